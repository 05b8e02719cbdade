"""Which folders belong together: session / Record Node / experiment / recording, under any names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.listing import Listing, natural
from nwbtui.recordings.openephys.settings import read_settings, settings_files
from nwbtui.recordings.openephys.structure import STRUCTURE, read_structure
from nwbtui.recordings.openephys.sync import SYNC_MESSAGES, read_sync

NODE = re.compile(r"Record[ _]?Node[ _]?([0-9]{1,6})", re.IGNORECASE)
_EXPERIMENT = re.compile(r"experiment([0-9]{1,6})", re.IGNORECASE)
_RECORDING = re.compile(r"recording([0-9]{1,6})", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    """A recording folder, and where it stands in its session."""

    path: Path
    node: Path
    experiment: int
    settings: Path | None


def find(listing: Listing) -> list[Path]:
    return [listing.path] if _recordings_of(listing) else []


def widen(path: Path) -> Path | None:
    """The recording folder around a file or folder, which lies at most four levels inside it."""
    for inner, folder in zip([path, *path.parents], list(path.parents)[:5], strict=False):
        ours = inner.name in (STRUCTURE, SYNC_MESSAGES, "continuous", "events", "spikes")
        if ours and _is_recording(listing_of(folder)):
            return folder
    if path in settings_files(around := listing_of(path.parent)).values() and find(around):
        return path.parent
    return None


def places(path: Path) -> list[Place]:
    """The recordings at or below `path`, each with the settings that lie above it."""
    recordings = _recordings_of(Listing.of(path))
    homes = {folder: _home_of(folder) for folder in {recording.parent for recording in recordings}}
    found = []
    for recording in recordings:
        node, number, settings = homes[recording.parent]
        found.append(
            Place(recording, node, number, settings_files(listing_of(recording)).get(number, settings))
        )
    return found


def session_folder(path: Path) -> Path:
    """The folder that the GUI named for the session, as far as the names above `path` show it."""
    for folder in reversed([path, *path.parents][:3]):
        if NODE.fullmatch(folder.name):
            return folder.parent
    for folder in (path.parent, path):
        if _EXPERIMENT.fullmatch(folder.name):
            return folder.parent
    return path.parent if _RECORDING.fullmatch(path.name) else path


def recordings_beside(path: Path) -> list[Path]:
    """The recordings of the same session that lie outside `path`."""
    if (session := session_folder(path)) == path:
        return []
    return [other for other in _recordings_of(listing_of(session)) if not other.is_relative_to(path)]


def unlistable(path: Path, depth: int = 3) -> Iterator[NwbtuiError]:
    """An error for each Record Node, experiment or recording folder below `path` that cannot be listed."""
    try:
        names = Listing.of(path).folders
    except NwbtuiError as error:
        yield error
        return
    for name in names if depth else ():
        if any(level.fullmatch(name) for level in (NODE, _EXPERIMENT, _RECORDING)):
            yield from unlistable(path / name, depth - 1)


def first_recording(place: Place) -> Path | None:
    """The recording that the date in the settings belongs to, if it is still there."""
    if _number(_RECORDING, place.path) == 1 or (place.settings and place.settings.parent == place.path):
        return place.path
    siblings = _recordings_in(listing_of(place.path.parent))
    renamed = [path for path in siblings if _number(_RECORDING, path) is None]
    for path in siblings:
        if _number(_RECORDING, path) == 1:
            return path
    if len(renamed) > 1 and place.node == place.path.parent:
        return None
    return min(renamed, key=lambda path: min(read_sync(path).first_numbers.values(), default=0), default=None)


def listing_of(path: Path) -> Listing:
    """A folder that cannot be listed looks empty here. The scan and the receipt both name it."""
    try:
        return Listing.of(path)
    except NwbtuiError:
        return Listing(path, [], [])


def _inside(listing: Listing) -> Iterator[Listing]:
    return (listing_of(listing.path / name) for name in listing.folders if not name.startswith("."))


def _number(level: re.Pattern[str], path: Path) -> int | None:
    match = level.fullmatch(path.name)
    return int(match[1]) if match else None


def _any_named(level: re.Pattern[str], listing: Listing) -> bool:
    return any(map(level.fullmatch, listing.folders))


def _is_recording(listing: Listing) -> bool:
    """One that has lost its header still counts, so that the loss is named."""
    if STRUCTURE in listing.files:
        return True
    return "continuous" in listing.folders and (
        SYNC_MESSAGES in listing.files or bool(_RECORDING.fullmatch(listing.path.name))
    )


def _recordings_in(listing: Listing) -> list[Path]:
    return [inner.path for inner in _inside(listing) if _is_recording(inner)]


def _recordings_of(listing: Listing) -> list[Path]:
    """The recordings of the one session, or part of a session, that a folder is. Else nothing."""
    if _is_recording(listing):
        return [listing.path]
    if _EXPERIMENT.fullmatch(listing.path.name) and (found := _recordings_in(listing)):
        return found
    if NODE.fullmatch(listing.path.name) and (found := _as_node(listing)):
        return found
    found = _as_session(listing) or _as_node(listing) or _as_experiment(listing)
    # A folder of sessions with one stray level among them is not itself a session.
    return [] if found and _holds_others(listing, set(found), 4) else found


def _as_experiment(listing: Listing) -> list[Path]:
    if not _any_named(_RECORDING, listing):
        return []
    found = _recordings_in(listing)
    in_a_node = NODE.fullmatch(listing.path.parent.name) or settings_files(listing_of(listing.path.parent))
    return found if in_a_node or all(_RECORDING.fullmatch(path.name) for path in found) else []


def _as_node(listing: Listing) -> list[Path]:
    if NODE.fullmatch(listing.path.name) or settings_files(listing):
        return [path for inner in _inside(listing) for path in _recordings_in(inner)]
    named = filter(_EXPERIMENT.fullmatch, listing.folders)
    return [path for name in named for path in _recordings_in(listing_of(listing.path / name))]


def _as_session(listing: Listing) -> list[Path]:
    """Renamed Record Nodes belong together if their settings have one date and their ids differ."""
    nodes = [_as_node(listing_of(listing.path / name)) for name in listing.folders if NODE.fullmatch(name)]
    nodes = list(filter(None, nodes))
    named = len(nodes)
    for name in listing.folders:
        folder = listing.path / name
        if NODE.fullmatch(name) or not _has_settings(folder) or not (node := _as_node(listing_of(folder))):
            continue
        if not all(_recorded_together(node[0], other[0]) for other in nodes):
            return []
        nodes.append(node)
    return [path for node in nodes for path in node] if named or len(nodes) > 1 else []


def _has_settings(folder: Path) -> bool:
    try:
        return (folder / "settings.xml").is_file()
    except OSError:
        return False


def _recorded_together(*recordings: Path) -> bool:
    try:
        one, other = (read_settings(path.parents[1] / "settings.xml").date for path in recordings)
        if not one or not other or abs((one - other).total_seconds()) > 2:
            return False
        ours, theirs = ({each.node_id for each in read_structure(path).streams} for path in recordings)
    except NwbtuiError:
        return False
    return not ours & theirs


def _holds_others(listing: Listing, members: set[Path], depth: int) -> bool:
    for inner in _inside(listing):
        if inner.path in members:
            continue
        if _is_recording(inner) or (depth > 1 and _holds_others(inner, members, depth - 1)):
            return True
    return False


def _home_of(experiment: Path) -> tuple[Path, int, Path | None]:
    """The Record Node folder, number and settings of a folder that holds recordings."""
    number = _number(_EXPERIMENT, experiment)
    if own := settings_files(listing_of(experiment)):
        chosen = number or (next(iter(own)) if len(own) == 1 else None)
        return experiment.parent if number else experiment, chosen or 1, own.get(chosen or 0)
    node = listing_of(experiment.parent)
    settings = settings_files(node)
    if number is not None:
        return node.path, number, settings.get(number)
    if not settings and not NODE.fullmatch(node.path.name):
        return experiment, 1, None
    # Renamed experiments take the numbers that no folder has, in the order in which they were recorded.
    taken = {_number(_EXPERIMENT, node.path / name) for name in node.folders}
    renamed = {
        inner.path: read_sync(found[0]).utc
        for inner in _inside(node)
        if not _EXPERIMENT.fullmatch(inner.path.name) and (found := _recordings_in(inner))
    }
    renamed.setdefault(experiment, None)
    dated = all(renamed.values())
    rank = sorted(renamed, key=lambda path: (dated and renamed[path], natural(path.name))).index(experiment)
    spare = sorted(settings.keys() - taken)
    if len(spare) == len(renamed) and (dated or len(spare) == 1):
        return node.path, spare[rank], settings[spare[rank]]
    free = (number for number in count(1) if number not in taken)
    return node.path, [next(free) for _ in renamed][rank], None
