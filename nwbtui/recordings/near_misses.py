"""What a path with no recording seems to hold, and what it lacks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import count
from nwbtui.recordings.catalogue.entry import suffix_of
from nwbtui.recordings.catalogue.table import ENTRIES
from nwbtui.recordings.listing import files_below, is_litter, natural, size_of
from nwbtui.recordings.sources.text_files import head_of

MOST_FILES = 2000
MOST_TOLD = 3
_COPY = "Copy the whole folder again from the rig or from a backup."
_FORMAT = "Name its format with --format; `nwbtui formats` lists them."


class Miss(NamedTuple):
    """`seems` follows the file's name. In it and in `lacking`, {stem} stands for that name without its ending.

    It is not said where a file beside it has a name that ends in `lacking`.
    """

    seems: str
    remedy: str = _COPY
    lacking: str | None = None


def _lacks(what: str, part: str, lacking: str | None = None) -> Miss:
    return Miss(f"seems to be {what}, and lacks {part}" + f" ({lacking})" * bool(lacking), _COPY, lacking)


def _unread(what: str, export: str) -> Miss:
    return Miss(f"seems to be {what}, which nwbtui does not read", f"Export it as {export}.")


_TABLE = Miss(
    "seems to be a table, but no column is headed as the times of trials or events",
    "If it holds times, convert it with --format trials or --format events, and nwbtui asks for the column.",
)
_RAW = "If it holds plain samples, give the file's own path, and nwbtui asks how to read it."
_BY_ENDING = {
    ".nwb": Miss("is an NWB file already", "Check it with `nwbtui validate`."),
    ".zip .tar .gz .tgz .7z .rar .bz2 .xz": Miss(
        "seems to be an archive", "Unpack it, and give that folder."
    ),
    ".bin": Miss("seems to be samples, and lacks a header, such as SpikeGLX's {stem}.meta", _RAW),
    ".dat .lfp": Miss(
        "seems to be samples, and lacks a header, such as NeuroScope's {stem}.xml, Intan's info.rhd or "
        "Open Ephys's structure.oebin",
        _RAW,
    ),
    ".cbin .ch .meta": Miss(
        "seems to belong to SpikeGLX samples, but its name does not say which stream",
        "Give the files their own endings back, such as .imec0.ap.meta, with nothing added to their names.",
    ),
    ".tev .sev .tbk .tdx": _lacks("a part of a Tucker-Davis block", "the block's index", ".tsq"),
    ".tsq": _lacks("the index of a Tucker-Davis block", "its samples", "{stem}.tev"),
    ".sbx": _lacks("a Scanbox movie", "its header", "{stem}.mat"),
    ".tif .tiff": Miss(
        "seems to be a single image, or a stack that is cut short", "Give a whole stack with several frames."
    ),
    ".csv .tsv .xlsx .xlsm": _TABLE,
    ".xls .ods": _unread("a workbook of an older or another kind", "an .xlsx or CSV file"),
    ".mat .h5 .hdf5 .npy .npz .pkl .pickle": Miss(
        "seems to hold arrays in a layout of the lab's own, with nothing that says what they are",
        "Give the files that the acquisition software wrote.",
    ),
    ".mcd": _unread("a recording of MC_Rack", "raw binary with a header, with MC_DataTool"),
    ".vhdr .vmrk": _unread("a BrainVision recording", "EDF"),
    ".fif .fdt .cnt .mff": _unread("an EEG or MEG recording", "EDF"),
    ".wcp .axgx .axgd .ibw .pxp .pul": _unread("a patch-clamp recording", "ABF"),
    ".nd2 .czi .lif .lsm .oir .oib": _unread("a microscope maker's own movie", "a TIFF stack"),
    ".kwik .kwd .kwx": _unread("a Kwik file", "a Phy folder, or as plain samples"),
}
_BY_NAMES = {
    "spike_times.npy": _lacks("a Kilosort or Phy result", "each spike's cluster", "spike_clusters.npy"),
    "spike_clusters.npy spike_templates.npy templates.npy cluster_group.tsv cluster_kslabel.tsv params.py": _lacks(
        "a part of a Kilosort or Phy result", "the spikes' times", "spike_times.npy"
    ),
    "f.npy fneu.npy spks.npy iscell.npy stat.npy ops.npy": _lacks(
        "a part of a Suite2p result", "a folder plane0 that holds both ops.npy and stat.npy"
    ),
    "timestamps.csv": _lacks("the frame times of a Miniscope", "its films and their metaData.json"),
}
_MISSES = {key: miss for keys, miss in (_BY_NAMES | _BY_ENDING).items() for key in keys.split()}
_EMPTY = Miss("is empty")
_NOT_FETCHED = Miss(
    "is only a link or a pointer to a file that is not here",
    "Fetch the data itself, as with `git lfs pull` or `datalad get`, or connect the disk that holds it.",
)


def no_recording(path: Path) -> NwbtuiError:
    """The likeliest files come first: those known by name, and then the largest."""
    below = (each for each in files_below(path) if not _is_hidden(each, path))
    files = sorted(islice(below, MOST_FILES), key=lambda each: natural(str(each)))
    kinds: dict[Miss, list[Path]] = {}
    for file in sorted(files, key=lambda each: (each.name.lower() not in _MISSES, -size_of(each))):
        if miss := _miss(file):
            kinds.setdefault(miss, []).append(file)
    told = dict(islice(kinds.items(), MOST_TOLD))
    sentences = list(_sentences(told, path)) or [_contents(files, path)]
    remedies = [miss.remedy for miss in told] or [
        "Give the folder that the acquisition software made.",
        "Run `nwbtui scan` on a folder above it.",
    ]
    message = " ".join([f"There is no recording that nwbtui can read in {path}.", *sentences])
    return NwbtuiError("no_recording", message, dict.fromkeys([*remedies, _FORMAT]))


def _is_hidden(file: Path, top: Path) -> bool:
    return any(name.startswith(".") or is_litter(name) for name in file.relative_to(top).parts)


def _miss(file: Path) -> Miss | None:
    ending = suffix_of(file.name)
    # Text files and settings are too common to suggest a format.
    titles = [each.title for each in ENTRIES if ending in set(each.suffixes) - {"", ".txt", ".json", ".xml"}]
    miss = _MISSES.get(file.name.lower()) or _MISSES.get(ending)
    if not (miss or titles):
        return None
    if not file.exists() or head_of(file, 64).startswith((b"version https://git-lfs", b"/annex/objects")):
        return _NOT_FETCHED
    if not size_of(file):
        return _EMPTY
    lacking = miss and miss.lacking and miss.lacking.replace("{stem}", file.stem).lower()
    if lacking and any(each.name.lower().endswith(lacking) for each in file.parent.iterdir()):
        return None
    if ending in (".tif", ".tiff") and not head_of(file, 2).startswith((b"II", b"MM")):
        miss, titles = None, ["TIFF"]
    return miss or Miss(
        f"is named like a file of {titles[0].partition(',')[0]}, but lacks the header that such a file has: "
        "it is cut short, damaged, or of another format"
    )


def _sentences(kinds: dict[Miss, list[Path]], top: Path) -> Iterator[str]:
    for miss, (file, *others) in kinds.items():
        name = file.name if file == top else file.relative_to(top).as_posix()
        more = f" So it is with {count(len(others), 'other file')}." if others else ""
        yield f"{name} {miss.seems.replace('{stem}', file.stem)}.{more}"


def _contents(files: list[Path], path: Path) -> str:
    if files == [path]:
        return "Neither its ending nor its first bytes are those of a format that nwbtui knows."
    if not files:
        return "The folder has no files."
    names = ", ".join(each.name for each in files[:MOST_TOLD])
    return f"None of its files ({names}{', …' * (len(files) > MOST_TOLD)}) is of a format that nwbtui knows."
