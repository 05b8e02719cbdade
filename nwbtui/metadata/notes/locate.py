"""Which files are notes on a recording, judged by name alone."""

import os
import re
import tempfile
import time
from functools import lru_cache
from pathlib import Path

from nwbtui.metadata.notes.by_suffix import SUFFIXES

LEVELS_ABOVE = 3
_MOST_ABOVE = 30
RIG_LEVEL = re.compile(r"record ?node.*|experiment\d+|recording\d+", re.IGNORECASE)
_NOT_NOTES = re.compile(
    r"[.~].*|sync_messages.*|messages(_\d+)?\.txt|.*\.report\.json|(licen[cs]e|copying|requirements)\b.*"
    r"|dandiset\.yaml|nwbtui-recipe\.yaml|environment\.ya?ml|.*\.x[adf]_.*\.txt"
    r"|(cluster_\w+|.*_(events|channels|electrodes|probes))\.tsv|(participants|package(-lock)?|.*_sessions)\.json"
    r"|(pyproject|cargo|pixi)\.toml|.*(DLC_|DeepCut_|timestamps|trials).*\.(csv|tsv|json)",
    re.IGNORECASE,
)
# A folder's time moves in steps of up to two seconds, so one changed more lately than that may change unseen.
_SETTLED_SECONDS = 2


def find_notes(dataset_path: Path) -> list[Path]:
    """The nearest notes come first. Notes that are named after another recording are left out."""
    path = absolute(dataset_path)
    found = own_notes(path)
    while RIG_LEVEL.fullmatch(path.name):
        path = path.parent
    if not os.path.isdir(path):  # noqa: PTH112
        path = path.parent
    for _ in range(LEVELS_ABOVE):
        if path.parent in _too_high() or path.parent == path.parent.parent:
            break
        owned, _ = _by_owner(path.parent, None)
        shared = owned.get(None, [])
        # A heap of files that are named after nothing here is not a lab's notes on these folders.
        found += sorted([*owned.get(path.name, ()), *(shared if len(shared) <= _MOST_ABOVE else ())])
        path = path.parent
    return list(dict.fromkeys(found))


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - a link's notes lie beside the link


def _too_high() -> set[Path]:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - unlike Path.home, this never raises
    return {home, *home.parents, Path(tempfile.gettempdir())}


def own_notes(path: Path) -> list[Path]:
    """The notes that can only be about this recording, or about those in its folder."""
    if not os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, this never raises
        owned, _ = _by_owner(path.parent, path.suffix)
        return [note for note in sorted([*owned.get(None, ()), *owned.get(path.stem, ())]) if note != path]
    found = _notes(_entries(path)[0])
    while path != path.parent:
        within_session = RIG_LEVEL.fullmatch(path.name)
        if path.parent in _too_high() and not within_session:
            break
        owned, siblings = _by_owner(path.parent, None)
        shared = owned.get(None, ()) if within_session or siblings == 1 else ()
        found += sorted([*owned.get(path.name, ()), *shared])
        if not within_session:
            break
        path = path.parent
    return found


def _by_owner(folder: Path, suffix: str | None) -> tuple[dict[str | None, list[Path]], int]:
    """A folder's notes by the subfolder, or the file with `suffix`, that each is named after, and how many of
    those there are. A scan asks this once for each recording in the folder, so the answer is kept."""
    try:
        changed = folder.stat().st_mtime
    except OSError:
        return {}, 0
    look = _owners if abs(time.time() - changed) > _SETTLED_SECONDS else _owners.__wrapped__
    return look(folder, suffix, changed)


@lru_cache(maxsize=64)
def _owners(folder: Path, suffix: str | None, changed: float) -> tuple[dict[str | None, list[Path]], int]:
    files, folders = _entries(folder)
    names = (
        [each.name for each in folders] if suffix is None else [f.stem for f in files if f.suffix == suffix]
    )
    owned: dict[str | None, list[Path]] = {}
    for note in _notes(files):
        owned.setdefault(_named_after(note, names), []).append(note)
    return owned, len(names)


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
        if (file.suffix.lower() in SUFFIXES or file.name.lower() in ("readme", "notes"))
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
