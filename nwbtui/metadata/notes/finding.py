"""Which files are notes on a recording, judged by name alone."""

import os
import re
from pathlib import Path

from nwbtui.metadata.notes.files import READERS

_LEVEL = re.compile(r"record ?node.*|experiment\d+|recording\d+", re.IGNORECASE)
_NOT_NOTES = re.compile(
    r"[.~].*|sync_messages.*|messages(_\d+)?\.txt|.*\.report\.json|(licen[cs]e|copying|requirements)\b.*"
    r"|dandiset\.yaml|environment\.ya?ml|.*\.x[adf]_.*\.txt",
    re.IGNORECASE,
)


def find_notes(dataset_path: Path) -> list[Path]:
    """The nearest notes come first. Notes that may be about another recording are left out."""
    path = Path(os.path.abspath(dataset_path))  # noqa: PTH100 - a link's notes lie beside the link
    if not os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, this never raises
        files, _ = _entries(path.parent)
        recordings = [file.stem for file in files if file.suffix == path.suffix]
        notes = [file for file in _notes(files) if file != path]
        return [note for note in notes if _named_after(note, recordings) in (None, path.stem)]
    found = _notes(_entries(path)[0])
    while path != path.parent:
        files, folders = _entries(path.parent)
        names = [folder.name for folder in folders]
        within_session = _LEVEL.fullmatch(path.name)
        owners = (path.name, None) if within_session or names == [path.name] else (path.name,)
        found += [note for note in _notes(files) if _named_after(note, names) in owners]
        if not within_session:
            break
        path = path.parent
    return found


def _entries(folder: Path) -> tuple[list[Path], list[Path]]:
    files: list[Path] = []
    folders: list[Path] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.name.startswith("."):
                    (folders if os.path.isdir(entry) else files).append(folder / entry.name)  # noqa: PTH112
    except OSError:
        # The scan of the recording reports a folder that it cannot list; one above it may well be private.
        pass
    return sorted(files), folders


def _notes(files: list[Path]) -> list[Path]:
    return [
        file
        for file in files
        if (file.suffix.lower() in READERS or file.name.lower() in ("readme", "notes"))
        and not _NOT_NOTES.fullmatch(file.name)
    ]


def _named_after(note: Path, names: list[str]) -> str | None:
    """The longest name that stands whole in the note's name, so that m12_day2.txt is not about m1 or m12."""
    stem = note.stem.casefold()
    named = [
        name
        for name in names
        if name.casefold() in stem
        and re.search(rf"(?<![^\W_]){re.escape(name.casefold())}(?![^\W_]|[-_.]\d)", stem)
    ]
    return max(named, key=len, default=None)
