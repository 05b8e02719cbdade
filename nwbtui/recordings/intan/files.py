"""Which files make up each recording."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.recordings.intan.dat import TIME, is_samples
from nwbtui.recordings.intan.header import is_intan
from nwbtui.recordings.intan.stored import stamp_in
from nwbtui.recordings.intan.traditional import Piece, recordings_among
from nwbtui.recordings.listing import Listing

SETTINGS = "settings.xml"
NOTES = "notes.txt"
# From RHX 3.3.1, the name has the time at which the recording or one of its files began.
DATED_NOTES = re.compile(r"notes_[0-9]{6}_[0-9]{6}\.txt")

_SUFFIXES = (".rhd", ".rhs")
_CROWD = 20
_REMEMBERED_SECONDS = 60


@dataclass
class _Crowd:
    """How the last folder of many recordings was divided, so that a scan does not divide it once for each."""

    changed: int = 0
    until: float = 0.0
    files: dict[Path, list[Path]] | None = None


_crowd = _Crowd()


def find(listing: Listing) -> list[Path]:
    if not _headers(listing):
        return [listing.path] if TIME in listing.files and any(map(is_samples, listing.files)) else []
    if info_in(listing):
        return [listing.path]
    recordings = _divide(listing)
    if len(recordings) == 1 and _made_by_rhx(listing):
        return [listing.path]
    return [pieces[0].path for pieces in recordings]


def widen(path: Path) -> Path | None:
    beside = path.name in (TIME, SETTINGS, NOTES) or path.suffix.lower() in _SUFFIXES
    if not (
        beside
        or DATED_NOTES.fullmatch(path.name)
        or is_samples(path.name)
        or path.name.startswith("spike")
        or is_intan(path)
    ):
        return None
    listing = Listing.of(path.parent)
    if path.suffix.lower() not in _SUFFIXES and is_intan(path):
        return path
    if find(listing) == [path.parent]:
        return path.parent
    return next((each[0].path for each in _divide(listing) if path in [one.path for one in each]), None)


def info_in(listing: Listing) -> Path | None:
    """The header of a folder of .dat files, even under another name."""
    if TIME not in listing.files and not any(map(is_samples, listing.files)):
        return None
    headers = _headers(listing)
    if named := [path for path in headers if path.stem.lower() == "info"]:
        return named[0]
    bare = [piece.path for piece in map(Piece.of, headers) if piece.header and not piece.blocks]
    return bare[0] if len(bare) == len(headers) == 1 else None


def pieces_of(path: Path, afresh: bool) -> tuple[list[Piece], bool]:
    """The traditional files of the recording at `path`, and whether it is the only one in its folder."""
    if not path.is_dir() and path.suffix.lower() not in _SUFFIXES:
        return [Piece.of(path)], False
    remembered = (_crowd.files or {}).get(path)
    if (
        remembered
        and not afresh
        and time.monotonic() < _crowd.until
        and _changed(path.parent) == _crowd.changed
    ):
        return [Piece.of(each) for each in remembered], False
    recordings = _divide(Listing.of(path if path.is_dir() else path.parent))
    for pieces in recordings:
        if path in [piece.path for piece in pieces] or (path.is_dir() and len(recordings) == 1):
            return pieces, len(recordings) == 1
    if not path.is_dir():
        return [Piece.of(path)], False
    raise NwbtuiError(
        "malformed_header",
        f"{path} has no info.rhd or info.rhs, without which its .dat files cannot be read.",
        ["Copy that file from the rig or from a backup into the folder."],
    )


def _headers(listing: Listing) -> list[Path]:
    return [listing.path / name for name in listing.files if name[-4:].lower() in _SUFFIXES]


def _divide(listing: Listing) -> list[list[Piece]]:
    """A file with Intan's suffix and not its magic number counts only as a damaged part of a recording."""
    changed = _changed(listing.path)
    recordings = [
        pieces
        for pieces in recordings_among(_headers(listing))
        if pieces[0].header or pieces[0].stamp or is_intan(pieces[0].path)
    ]
    if len(recordings) > _CROWD:
        _crowd.files = {pieces[0].path: [piece.path for piece in pieces] for pieces in recordings}
        _crowd.changed, _crowd.until = changed, time.monotonic() + _REMEMBERED_SECONDS
    return recordings


def _changed(folder: Path) -> int:
    try:
        return folder.stat().st_mtime_ns
    except OSError as error:
        raise unreadable(folder, error) from None


def _made_by_rhx(listing: Listing) -> bool:
    """To claim any other folder would hide whatever else is in it from the scan."""
    return not listing.folders and (SETTINGS in listing.files or bool(stamp_in(listing.path.name)))
