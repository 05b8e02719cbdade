"""Telling formats apart by their first bytes, and the arguments that their files settle."""

import csv
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nwbtui.recordings.catalogue.entry import HEAD_BYTES, Folder, Signature, read_at
from nwbtui.recordings.catalogue.frame_times import frame_time_files
from nwbtui.recordings.listing import files_below, is_litter, size_of

_HDF5 = b"\x89HDF\r\n\x1a\n"
_MOST_HEADER_BYTES = 65536
_SCANIMAGE = (
    b"SI.VERSION_MAJOR", b"SI.LINE_FORMAT_VERSION", b"SI.hChannels", b"scanimage.SI",
    b"state.acq.", b"state.configPath",
)  # fmt: skip
_WHITEMATTER = re.compile(r"_(\d{1,4})ch_(\d{1,6})sps")


def begins(*magic: bytes) -> Signature:
    return lambda path, folder: folder.head(path).startswith(magic)


def mentions(*words: bytes) -> Signature:
    return lambda path, folder: all(word in folder.head(path) for word in words)


def called(name: str, signature: Signature) -> Signature:
    return lambda path, folder: path.name == name and signature(path, folder)


def beside(suffix: str, signature: Signature | None = None) -> Signature:
    """The file has a namesake with this suffix, which fits the signature."""
    return lambda path, folder: any(
        other.suffix.lower() == suffix and (signature is None or signature(other, folder))
        for other in folder.namesakes(path)
    )


def hdf5(*members: str) -> Signature:
    def fits(path: Path, folder: Folder) -> bool:
        head = folder.head(path)
        if not (head.startswith(_HDF5) or head[512:].startswith(_HDF5)):  # MATLAB puts its own header first
            return False
        import h5py

        with h5py.File(path, "r", locking=False) as file:
            return all(member in file for member in members)

    return fits


def abf(path: Path, folder: Folder) -> bool:
    return folder.head(path).startswith((b"ABF ", b"ABF2"))


def abf_perhaps_extracellular(path: Path, folder: Folder) -> bool:
    """Sweeps with a channel in picoamperes or nanoamperes are patch clamp; anything else could be either."""
    head = folder.head(path)
    if head.startswith(b"ABF2"):
        (protocol,), (strings, size) = (
            struct.unpack_from("<I", head, 76),
            struct.unpack_from("<II", head, 220),
        )
        (mode,) = struct.unpack("<h", read_at(path, protocol * 512, 2))
        units = read_at(path, strings * 512, min(size, _MOST_HEADER_BYTES)).split(b"\0")
    elif head.startswith(b"ABF "):
        (mode,) = struct.unpack_from("<h", head, 8)
        sampled = struct.unpack_from("<16h", head, 410)[: struct.unpack_from("<h", head, 120)[0]]
        units = [head[602 + 8 * channel :][:8].strip(b" \0") for channel in sampled]
    else:
        return False
    return not (mode == 5 and {b"pA", b"nA"} & set(units))


def edf(path: Path, folder: Folder) -> object:
    head = folder.head(path)
    return head.startswith((b"0       ", b"\xffBIOSEMI")) and re.match(rb"(\d\d\D\d\d\D..){2}", head[168:184])


def blackrock_spikes(path: Path, folder: Folder) -> bool:
    return folder.head(path).startswith((b"NEURALEV", b"BREVENTS"))


def mda_firings(path: Path, folder: Folder) -> bool:
    """Raw data has the same layout, but a sorting has a few rows of doubles or long integers."""
    code, width, dimensions, rows = struct.unpack_from("<4i", folder.head(path))
    named = "firings" in path.name.lower()
    return -8 <= code <= -2 and width in (4, 8) and abs(dimensions) == 2 and (named or rows in (3, 4))


def spike2(path: Path, folder: Folder) -> bool:
    return folder.head(path).startswith(b"S64") or b"(C) CED" in folder.head(path)[:16]


def whitematter(path: Path, folder: Folder) -> bool:
    """The file is an 8-byte stamp and whole frames of the channels that the rig put in its name."""
    channels = whitematter_arguments(path, folder).get("num_channels")
    return bool(channels and size_of(path) > 8 and (size_of(path) - 8) % (2 * channels) == 0)


def whitematter_arguments(path: Path, folder: Folder) -> dict[str, Any]:
    named = _WHITEMATTER.search(path.name)
    return {"num_channels": int(named[1]), "sampling_frequency": float(named[2])} if named else {}


neuroscope = beside(".xml", mentions(b"<acquisitionSystem", b"<nChannels"))


def neuroscope_sorting(path: Path, folder: Folder) -> bool:
    return folder.has(path.name.replace(".res", ".clu")) and folder.head(path)[:1].isdigit()


def suite2p(path: Path, folder: Folder) -> bool:
    return all(read_at(path / name, 0, 6) == b"\x93NUMPY" for name in ("ops.npy", "stat.npy"))


def suite2p_files(path: Path, folder: Folder) -> list[Path]:
    planes = [path / name for name in folder.listing.folders if name.startswith("plane")]
    return [file for plane in planes for file in everything(plane, folder) if file.suffix == ".npy"]


def everything(path: Path, folder: Folder) -> list[Path]:
    return sorted(file for file in files_below(path) if not is_litter(file.name))


def _tiff_pages(path: Path, folder: Folder) -> tuple[bytes, bool] | None:
    """The first page's description and software tags, and whether there is a second page."""
    head = folder.head(path)
    if head[:4] not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        return None
    order, big = "<" if head[:1] == b"I" else ">", b"+" in head[:4]
    word = "Q" if big else "I"
    counter, tag = struct.Struct(order + ("Q" if big else "H")), struct.Struct(f"{order}HH{word}{word}")
    (first,) = struct.unpack_from(order + word, head, 8 if big else 4)
    page = read_at(path, first, HEAD_BYTES)
    end = counter.size + counter.unpack_from(page)[0] * tag.size
    text = b"".join(
        read_at(path, offset, min(length, HEAD_BYTES))
        for code, _, length, offset in tag.iter_unpack(page[counter.size : end])
        if code in (270, 305) and length > 8
    )
    return text, struct.unpack_from(order + word, page, end)[0] != 0


def _tiff_maker(path: Path, folder: Folder) -> str | None:
    pages = _tiff_pages(path, folder)
    if pages is None:
        return None
    text, several = pages
    if any(mark in text for mark in _SCANIMAGE):
        # Since 2016 the settings have a block of their own, which is lost when another program saves the file.
        has_block = struct.unpack_from("<I", folder.head(path), 16)[0] == 117637889
        return "scanimage" if has_block else "scanimage-legacy"
    if struct.unpack_from("<I", folder.head(path), 8)[0] == 54773648:  # Micro-Manager's index map header
        return "micromanager"
    return "stack" if several else None


def tiff(maker: str) -> Signature:
    return lambda path, folder: _tiff_maker(path, folder) == maker


def thor(path: Path, folder: Folder) -> bool:
    """The series is opened by its first file."""
    return (
        folder.has("Experiment.xml")
        and path.name == folder.by_suffix[path.suffix.lower()][0]
        and b"<ThorImageExperiment" in folder.head(folder.path / "Experiment.xml")
    )


def thor_files(path: Path, folder: Folder) -> list[Path]:
    return [folder.path / "Experiment.xml", *folder.ending(".tif", ".tiff")]


def scanimage_files(path: Path, folder: Folder) -> list[Path]:
    """ScanImage numbers the files of one acquisition, and the reader follows the numbers."""
    numbered = re.fullmatch(r"(.+_\d{5}_)(\d{5})", path.stem)
    files: list[Path] = []
    while numbered:
        name = f"{numbered[1]}{int(numbered[2]) + len(files) + 1:05}{path.suffix}"
        if not folder.has(name):
            break
        files.append(folder.path / name)
    return files


def miniscope(path: Path, folder: Folder) -> bool:
    return path.name == "metaData.json" and b"Miniscope" in folder.head(path) and bool(folder.ending(".avi"))


def inscopix(data_type: int) -> Signature:
    """An .isxd file ends with a JSON description, a zero byte, and the description's length."""

    def fits(path: Path, folder: Folder) -> object:
        size = size_of(path)
        (length,) = struct.unpack("<Q", read_at(path, size - 8, 8))
        tail = min(length, _MOST_HEADER_BYTES)
        return re.search(rb'"type": ?%d\s*}\s*$' % data_type, read_at(path, size - 9 - tail, tail))

    return fits


def video(path: Path, folder: Folder) -> bool:
    head = folder.head(path)
    return (
        head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide")
        or head[8:12] == b"AVI "
        or head.startswith((b"\x1aE\xdf\xa3", b"FLV\x01", b"0&\xb2u"))
    )


def audio(path: Path, folder: Folder) -> bool:
    return folder.head(path)[8:12] == b"WAVE"


def deeplabcut(path: Path, folder: Folder) -> object:
    """DeepLabCut saves each result in both forms, and the HDF5 one stands for the two."""
    if path.suffix.lower() == ".h5":
        return hdf5("df_with_missing")(path, folder) or hdf5("tracks/table")(path, folder)
    head = folder.head(path)
    # The rows of heads can be longer than what is read of them.
    poses = b"likelihood" in head or (len(head) == HEAD_BYTES and head.count(b"\n") < 4)
    return re.match(rb"(\xef\xbb\xbf)?scorer[,;]", head) and poses and not beside(".h5")(path, folder)


def deeplabcut_arguments(path: Path, folder: Folder) -> dict[str, Any]:
    files = _deeplabcut_config(folder)
    return {"config_file_path": str(files[0])} if files else {}


def deeplabcut_files(path: Path, folder: Folder) -> list[Path]:
    return [*_deeplabcut_config(folder), *frame_time_files(path, folder)]


def _deeplabcut_config(folder: Folder) -> list[Path]:
    config = folder.path / "config.yaml"
    return [config] if folder.has(config.name) and b"scorer" in folder.head(config) else []


def fictrac(path: Path, folder: Folder) -> object:
    return re.match(rb"\d+(, ?[-+.\de]+){22,24}\r?\n", folder.head(path))


def _rows(path: Path, folder: Folder) -> Iterator[list[str]]:
    lines = folder.head(path).decode("utf-8-sig", "replace").splitlines()
    return csv.reader(lines, delimiter=_separator(path, folder))


def _separator(path: Path, folder: Folder) -> str:
    return max(",\t;", key=lambda each: folder.head(path).split(b"\n")[0].count(each.encode()))


def source(name: str) -> Signature:
    """The file is this kind of table or task log. A log is a table too, so the logs are tried first."""

    def fits(path: Path, folder: Folder) -> bool:
        from nwbtui.recordings.sources.logs import bpod, pybpod, pycontrol
        from nwbtui.recordings.sources.tables.reader import EVENTS, TRIALS

        readers = (bpod.BPOD, pybpod.PYBPOD, pycontrol.PYCONTROL, TRIALS, EVENTS)
        fitting = (reader.name for reader in readers if reader.recognises(path))
        return bool(folder.head(path)) and next(fitting, None) == name

    return fits


def columns(*heads: str) -> Signature:
    return lambda path, folder: set(heads) <= set(next(_rows(path, folder), []))


def miniscope_files(path: Path, folder: Folder) -> list[Path]:
    named = [path / name for name in ("metaData.json", "timeStamps.csv") if folder.has(name)]
    return [*folder.ending(".avi"), *named]


def minian_files(path: Path, folder: Folder) -> list[Path]:
    arrays = [f"{name}.zarr" for name in ("A", "C", "S", "b", "b0", "f", "max_proj")]
    return [file for name in arrays if folder.has(name) for file in everything(path / name, folder)]
