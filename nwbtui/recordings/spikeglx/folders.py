"""Which files make one SpikeGLX recording, by their names.

A recording's path is its folder where one run has that folder to itself, and otherwise one of the run's files.
"""

import re
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.recordings.listing import Listing, files_below, is_litter, natural
from nwbtui.recordings.spikeglx import cbin

_FILE = re.compile(r"(.+?)\.(?:(?:(imec\d{0,4})\.)?(ap|lf)|(nidq)|(obx\d{1,4})\.obx)\.(?:c?bin|ch|meta)")
_TAKE = re.compile(r"(.+)_g(\d{1,9})_t(\d{1,9}|cat)((?:[._].*)?)")
_GATE_FOLDER = re.compile(r".+_g\d+")
_PROBE_FOLDER = re.compile(r"(?:(.+?)(?:_g\d+)?_)?imec\d+")
_IBL_FOLDER = re.compile(r"probe\d\d")
_COMPRESSED = (cbin.SUFFIX, cbin.INDEX_SUFFIX)
# Some disks keep a folder's time to 2 s, so a younger folder may change and keep its time.
_SETTLED_NS = 3_000_000_000


@dataclass(frozen=True)
class Pair:
    """A `.bin` and its `.meta`, either of which may be absent. `extra` follows the trigger (".exported").

    `bin` is the `.cbin` where the samples are there only in that form.
    """

    bin: Path
    run: str
    gate: int | None
    trigger: int | None
    catgt: bool
    extra: str
    device: str
    band: str

    @property
    def meta(self) -> Path:
        return self.bin.with_suffix(".meta")

    @property
    def files(self) -> list[Path]:
        index = [self.bin.with_suffix(cbin.INDEX_SUFFIX)] if self.is_compressed else []
        return [path for path in (self.meta, self.bin, *index) if path.exists()]

    @property
    def is_compressed(self) -> bool:
        return self.bin.suffix == cbin.SUFFIX

    @property
    def stream(self) -> str:
        return f"{self.device}.{self.band}" if self.band else self.device

    @property
    def take(self) -> str:
        """What the files that were written at the same time have in common."""
        return (
            "" if self.gate is None else f"g{self.gate}_t{'cat' if self.catgt else self.trigger}{self.extra}"
        )

    def label(self, among_takes: bool) -> str:
        """What ends the names of its series and tables."""
        return (f"{self.stream}_{self.take}" if among_takes else self.stream).replace(".", "_")


def pair_of(path: Path) -> Pair | None:
    if not (named := _FILE.fullmatch(path.name)):
        return None
    base, probe, band, nidq, onebox = named.groups()
    device, samples = nidq or onebox or probe or "imec", path.with_suffix(".bin")
    if not samples.exists() and any(path.with_suffix(each).exists() for each in _COMPRESSED):
        samples = path.with_suffix(cbin.SUFFIX)
    if not (take := _TAKE.fullmatch(base)):
        return Pair(samples, base, None, None, False, "", device, band or "")
    run, gate, trigger, extra = take.groups()
    catgt = trigger == "cat"
    return Pair(samples, run, int(gate), None if catgt else int(trigger), catgt, extra, device, band or "")


def _probe_run(folder: Path) -> str | None:
    """The run that a probe folder's name gives, which may be empty. None for any other folder."""
    if named := _PROBE_FOLDER.fullmatch(folder.name):
        return named[1] or ""
    # IBL renames them. Its probes of phase 3A have no number, and each was recorded by itself.
    is_ibl = _IBL_FOLDER.fullmatch(folder.name) and any(folder.glob(f"*.imec[0-9]*{cbin.SUFFIX}"))
    return "" if is_ibl else None


@dataclass(frozen=True)
class _Index:
    """One folder's own pairs, and its probe folders, each by the run that its name gives."""

    pairs: dict[str, list[Pair]]
    probes: dict[str, list[Path]]

    @classmethod
    def of(cls, listing: Listing) -> "_Index":
        index = cls({}, {})
        for name in listing.files:
            if name.endswith((".bin", ".meta", *_COMPRESSED)) and (pair := pair_of(listing.path / name)):
                index.pairs.setdefault(pair.run, []).append(pair)
        for name in listing.folders:
            if (run := _probe_run(listing.path / name)) is not None:
                index.probes.setdefault(run, []).append(listing.path / name)
        return index

    def run_of(self, anchor: Pair) -> list[Pair]:
        prefixes = {anchor.run, "", _probe_run(anchor.bin.parent) or ""}
        inside = (_index(folder) for prefix in prefixes for folder in self.probes.get(prefix, []))
        return _in_order([pair for index in (self, *inside) for pair in index.pairs.get(anchor.run, [])])


def _index(folder: Path) -> _Index:
    """Kept while the folder is unchanged, or a scan would list a shared folder once for every run in it."""
    try:
        changed = folder.stat().st_mtime_ns
    except OSError as error:
        raise unreadable(folder, error) from None
    settled = time.time_ns() - changed > _SETTLED_NS
    return _kept_index(folder, changed) if settled else _Index.of(Listing.of(folder))


@lru_cache(maxsize=32)
def _kept_index(folder: Path, changed: int) -> _Index:
    return _Index.of(Listing.of(folder))


def _in_order(pairs: list[Pair]) -> list[Pair]:
    def order(pair: Pair) -> tuple[object, ...]:
        return natural(pair.run), pair.catgt, natural(pair.take), natural(pair.stream), pair.bin

    return sorted(set(pairs), key=order)


def _home(file: Path) -> Path:
    return file.parent if _probe_run(file.parent) is None else file.parent.parent


def pairs_in(path: Path) -> list[Pair]:
    """A recording's pairs by run, gate and trigger, with CatGT's after SpikeGLX's."""
    if not path.is_dir():
        anchor = pair_of(path)
        return _index(_home(path)).run_of(anchor) if anchor else []
    files = (file for file in files_below(path) if not any(map(is_litter, file.relative_to(path).parts)))
    return _in_order([pair for file in files if (pair := pair_of(file))])


def _recordings_in(listing: Listing) -> dict[Path, list[Pair]]:
    index = _Index.of(listing)
    probes = [folder for folders in index.probes.values() for folder in folders]
    gate = _GATE_FOLDER.fullmatch(listing.path.name)
    pairs = [pair for run in index.pairs.values() for pair in run]
    if gate and not pairs and not probes:
        # Its probe folders may have been renamed.
        probes = [listing.path / name for name in listing.folders if not _GATE_FOLDER.fullmatch(name)]
    for folder in probes:
        try:
            pairs += [pair for run in _index(folder).pairs.values() for pair in run]
        except NwbtuiError:
            continue  # the scan or the receipt meets this folder again, and names it
    # The same name in two folders is two sessions that were given one run name.
    repeated = len({pair.bin.name for pair in pairs}) < len(set(pairs))
    if (
        len({pair.run for pair in pairs}) == 1
        and not repeated
        and (gate or len(probes) == len(listing.folders))
    ):
        return {listing.path: pairs}
    found: dict[Path, list[Pair]] = {}
    taken: set[Pair] = set()
    for pair in _in_order(pairs):
        if pair not in taken and _home(pair.bin) == listing.path and (files := pair.files):
            found[files[0]] = index.run_of(pair)
            taken.update(found[files[0]])
    return found


def find(listing: Listing) -> list[Path]:
    """A probe folder is found from the folder above it."""
    return list(_recordings_in(listing)) if _probe_run(listing.path) is None else []


def widen(path: Path) -> Path | None:
    if path.is_dir():
        if _probe_run(path) is None or not (mine := pairs_in(path)):
            return None
        home = path.parent
    elif pair := pair_of(path):
        mine, home = [pair], _home(path)
    else:
        return None
    for whole, pairs in _recordings_in(Listing.of(home)).items():
        # A probe folder that was copied alone does not make the folder above it a recording.
        alone = path.is_dir() and set(pairs) == set(mine) and not _GATE_FOLDER.fullmatch(home.name)
        if set(mine) <= set(pairs) and not alone:
            return whole
    return path
