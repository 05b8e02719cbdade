"""A Kilosort or Phy folder. Phy saves its curation over Kilosort's files, so one reader serves both.

SpikeInterface's reader runs params.py, drops every unit that one of the tables omits, and calls the rest
"unsorted" where there are no tables. So the folder is read here.
"""

import contextlib
import math
import os
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from nwbtui.core.decode import decode
from nwbtui.core.errors import NwbtuiError, malformed, unreadable
from nwbtui.core.literals import read_literal
from nwbtui.core.public_json import Question
from nwbtui.recordings.header_text import read_header_text
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources import templates
from nwbtui.recordings.sources.cluster_tables import read_tables, tables_in
from nwbtui.recordings.sources.model import Options, Source, SourceFormat, Text
from nwbtui.recordings.sources.sorting import BLOCK_SPIKES, PerSpike, SortedFile, Sorting, Templates, mapped
from nwbtui.recordings.spikeglx.meta import read_meta

MOST_PARAMS_BYTES = 2**16
MOST_CLUSTERS = 100_000
KEYS = RATE, PROBE, SORTED_FROM, MISFIT = ("sample_rate", "probe", "sorted_from", "misfit")
_TIMES, _CLUSTERS, _TEMPLATES = "spike_times.npy", "spike_clusters.npy", "spike_templates.npy"
_MAP, _POSITIONS = "channel_map.npy", "channel_positions.npy"
# The column that each file becomes, what it holds, and the shape of one spike's value.
_PER_SPIKE = {
    "amplitudes.npy": ("spike_amplitudes", "Each spike's scaling of its template.", ()),
    _TEMPLATES: ("spike_templates", "The template that each spike matched.", ()),
    "spike_positions.npy": (
        "spike_positions",
        "Each spike's place on the probe, as the sorter estimated it.",
        (2,),
    ),
}


def recognises(path: Path) -> bool:
    return os.path.lexists(path / _TIMES) and any(
        os.path.lexists(path / each) for each in (_CLUSTERS, _TEMPLATES)
    )


def read(path: Path, options: Options, ledger: Ledger) -> Source:
    names = ("params.py", _TIMES, _CLUSTERS, _MAP, _POSITIONS, *_PER_SPIKE, *templates.FILES)
    files = [path / name for name in names if (path / name).exists()] + tables_in(path)
    source = Source(path.name, "kilosort", path, files, options=dict(options), needs_sync=False)
    source.contents.append(read_sorting(path, options, ledger))
    if (params := path / "params.py") in files:
        source.contents.append(
            Text(f"{path.parent.name}/{path.name}/{params.name}", read_header_text(params))
        )
        ledger.converted(params)
    return source


def sample_rate(folder: Path, options: Options) -> float | None:
    """None for a folder with no params.py, until the user gives one."""
    if RATE in options:
        with contextlib.suppress(ValueError, TypeError):
            if 100 <= (given := float(options[RATE])) < math.inf:
                return given
        message = f"The sampling rate of {folder} cannot be {options[RATE]!r}."
        raise NwbtuiError("bad_value", message, ["Give it in hertz as a plain number, such as 30000."])
    if not (folder / "params.py").exists():
        return None
    rate = _params(folder).get(RATE)
    if not isinstance(rate, int | float) or not 0 < rate < math.inf:
        raise malformed(folder / "params.py", "it does not give sample_rate as a plain number above zero")
    return float(rate)


def rate_question(folder: Path, field: str = RATE) -> Question:
    prompt = f"{folder.name} has no params.py. At what rate, in hertz, were its sorted samples recorded?"
    return Question(field=field, prompt=prompt)


def read_sorting(folder: Path, options: Options, ledger: Ledger) -> Sorting:
    rate, samples = sample_rate(folder, options), PerSpike(folder / _TIMES)
    clusters = PerSpike(folder / (_CLUSTERS if (folder / _CLUSTERS).exists() else _TEMPLATES))
    shape, labelled = samples.whole().shape, clusters.whole().shape
    if len(shape) != 1:
        raise malformed(samples.path, "it does not hold one sample number for each spike")
    if labelled != shape or not shape[0]:
        raise malformed(clusters.path, f"it labels {labelled[0]:,} spikes, and {_TIMES} has {shape[0]:,}")
    ledger.converted(samples.path, clusters.path)
    per_spike = {}
    for name, (column, description, value) in _PER_SPIKE.items():
        if (file := PerSpike(folder / name, description)).path.exists() and file.path != clusters.path:
            if file.whole().shape == (*shape, *value):
                per_spike[column] = file
                ledger.converted(file.path)
            else:
                ledger.left_behind(file.path, "it does not hold one value for each spike")
    matched = clusters if clusters.path.name == _TEMPLATES else per_spike.get("spike_templates")
    matches, last = _count(samples, clusters, matched or clusters)
    counts: Counter[int] = Counter()
    for (cluster, _), spikes in sorted(matches.items()):
        counts[cluster] += spikes
    sorted_file = _sorted_file(folder, ledger)
    return Sorting(
        folder=folder,
        rate=rate,
        samples=samples,
        clusters=clusters,
        ids=np.array(list(counts), np.int64),
        counts=np.array(list(counts.values()), np.int64),
        last_sample=last,
        sorted_file=sorted_file,
        per_spike=per_spike,
        columns=read_tables(folder, list(counts), ledger),
        templates=_templates(folder, matches, sorted_file, ledger) if matched else None,
    )


def _count(samples: PerSpike, clusters: PerSpike, matched: PerSpike) -> tuple[Counter[tuple[int, int]], int]:
    """The spikes of each cluster and template, and the last spike's sample."""
    matches: Counter[tuple[int, int]] = Counter()
    last = 0
    for start in range(0, len(samples.whole()), BLOCK_SPIKES):
        last = max(last, int(_whole(samples, start, "sample numbers", 2**53).max()))
        first, second = (_whole(file, start, "cluster numbers", 2**30) for file in (clusters, matched))
        pairs, spikes = np.unique(first * 2**31 + second + 2**30, return_counts=True)
        if len(pairs) > 10 * MOST_CLUSTERS or len(np.unique(pairs >> 31)) > MOST_CLUSTERS:
            raise malformed(clusters.path, f"it has over {MOST_CLUSTERS:,} clusters")
        keys = zip((pairs >> 31).tolist(), (pairs % 2**31 - 2**30).tolist(), strict=True)
        matches.update(dict(zip(keys, spikes.tolist(), strict=True)))
    return matches, last


def _whole(file: PerSpike, start: int, what: str, limit: int) -> np.ndarray:
    block = file.block(start)
    in_range = -limit < float(block.min()) <= float(block.max()) < limit
    if not in_range or (block.dtype.kind == "f" and (block % 1).any()):
        raise malformed(file.path, f"it does not hold whole {what}")
    return block.astype(np.int64)


def _templates(
    folder: Path, matches: Counter[tuple[int, int]], sorted_file: SortedFile, ledger: Ledger
) -> Templates | None:
    if not (folder / templates.WAVEFORMS).exists():
        return None
    count = 0 if sorted_file.channel_map is None else len(sorted_file.channel_map)
    try:
        found = templates.read_templates(folder, matches, count)
        if count and found.channels.max() >= count:
            raise malformed(folder / templates.WAVEFORMS, f"it has more channels than {_MAP}")
    except NwbtuiError as error:
        ledger.warn(f"{error} The units have no waveforms.")
        return None
    return found


def _params(folder: Path) -> dict[str, Any]:
    """params.py is read line by line as text, and only literal values count."""
    path = folder / "params.py"
    try:
        if path.stat().st_size > MOST_PARAMS_BYTES:
            raise malformed(path, "it is far larger than any that a sorter writes")
        text = decode(path.read_bytes()).text
    except OSError as error:
        raise unreadable(path, error) from None
    params: dict[str, Any] = {}
    for line in text.splitlines():
        key, _, value = (part.strip() for part in line.partition("="))
        params[key.lower()] = None
        if key.lower() == "dat_path":
            # Sorters write a Windows path with its backslashes as they are, which is no Python literal.
            params["dat_path"] = tuple(
                one or other for one, other in re.findall(r"'([^']+)'|\"([^\"]+)\"", value)
            )
        else:
            with contextlib.suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
                params[key.lower()] = read_literal(value)
    return params


def _sorted_file(folder: Path, ledger: Ledger) -> SortedFile:
    params: dict[str, Any] = {}
    if (folder / "params.py").exists():
        params = _params(folder)
        ledger.read_for_metadata(folder / "params.py")
    channel_map = positions = None
    if (path := folder / _MAP).exists():
        channel_map = (
            _whole(PerSpike(path), 0, "channel numbers", 2**16).ravel() if mapped(path).size else None
        )
        ledger.read_for_metadata(path)
    if (path := folder / _POSITIONS).exists():
        places = mapped(path)
        if (
            places.ndim == 2
            and places.shape[1] >= 2
            and (channel_map is None or len(places) == len(channel_map))
        ):
            positions = places[:, :2].astype(np.float64)
            channel_map = np.arange(len(places)) if channel_map is None else channel_map
            ledger.read_for_metadata(path)
    count = params.get("n_channels_dat")
    paths = tuple(PureWindowsPath(each).as_posix() for each in params.get("dat_path") or ())
    return _with_headers(
        folder, SortedFile(paths, count if type(count) is int else None, channel_map, positions)
    )


def _with_headers(folder: Path, found: SortedFile) -> SortedFile:
    """Kilosort 2.5 and 3 name only their own whitened copy, so the SpikeGLX file beside them stands in."""
    named = [Path(each).with_suffix(".meta").name for each in found.paths if each.endswith(".ap.bin")]
    near = [folder, *folder.parents[:2]]
    metas = next(filter(None, (sorted(each.glob("[!.]*.ap.meta")) for each in near[:2])), [])
    metas = [each for each in metas if not named or each.name in named]
    if len(metas) == 1 and len(found.paths) <= 1:
        with contextlib.suppress(NwbtuiError):
            meta = read_meta(metas[0], "imec")
            size, created = meta.whole("fileSizeBytes"), meta.tags.get("fileCreateTime")
            found = replace(
                found,
                paths=found.paths if named else (metas[0].with_suffix(".bin").name,),
                created=meta.tags.get("fileCreateTime_original") if meta.catgt else created,
                length=size and size // (2 * meta.channels),
            )
    joined = re.fullmatch(r"(?:.*/)?(.+)_tcat\.imec(\d*)\.ap\.bin", "".join(found.paths))
    for place in [*near, *folder.parents[2:3]] if joined else ():
        with contextlib.suppress(NwbtuiError):
            if joined and (path := place / f"{joined[1]}_ct_offsets.txt").is_file():
                row = re.search(
                    rf"(?m)^smp_imap{joined[2] or 0}:((?:[ \t]+\d{{1,15}})+)", read_header_text(path)
                )
                return replace(found, offsets=tuple(map(int, row[1].split())) if row else ())
    return found


KILOSORT = SourceFormat("kilosort", "Kilosort or Phy sorting", recognises, read, KEYS)
PHY = replace(KILOSORT, name="phy")
