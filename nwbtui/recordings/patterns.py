"""A recipe's patterns of files. `*` and `?` stay within a name, `**` is any number of folders, and case is ignored."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.listing import Listing, is_searched


def matching(folder: Path, pattern: str, apart: Path | None = None) -> list[Path]:
    """The files and folders below `folder`, in natural order. Hidden ones, and the folder `apart`, are passed over."""
    parts = pattern.split("/")
    return list(_below(folder, parts, _widened(parts, {0}), apart, set()))


def fits(names: Sequence[str], pattern: str) -> bool:
    parts = pattern.split("/")
    places = _widened(parts, {0})
    for name in names:
        places = _after(parts, places, name)
    return len(parts) in places


def _below(
    folder: Path, parts: list[str], places: set[int], apart: Path | None, seen: set[Path]
) -> Iterator[Path]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    # The receipt names a folder that cannot be listed.
    with contextlib.suppress(NwbtuiError):
        listing = Listing.of(folder)
        for name in listing.files:
            if not name.startswith((".", "~$")) and len(parts) in _after(parts, places, name):
                yield folder / name
        for name in filter(is_searched, listing.folders):
            if folder / name == apart or not (onward := _after(parts, places, name)):
                continue
            if len(parts) in onward and parts[-1] != "**":
                yield folder / name
            else:
                yield from _below(folder / name, parts, onward, apart, seen)


def _after(parts: list[str], places: set[int], name: str) -> set[int]:
    """`places` are how many parts of the pattern the path so far may have used up."""
    open_places = [at for at in places if at < len(parts)]
    stayed = {at for at in open_places if parts[at] == "**"}
    return _widened(parts, stayed | {at + 1 for at in open_places if _is_like(name, parts[at])})


def _widened(parts: list[str], places: set[int]) -> set[int]:
    for at, part in enumerate(parts):
        if at in places and part == "**":
            places.add(at + 1)
    return places


def _is_like(name: str, part: str) -> bool:
    name, part = (unicodedata.normalize("NFC", each).casefold() for each in (name, part))
    return fnmatchcase(name, re.sub(r"\[", "[[]", part))
