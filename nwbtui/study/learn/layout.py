"""Where a session lies in its study, which other folders are sessions, and which folder names the subject."""

import contextlib
import re
import tempfile
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.metadata.notes.paths import folder_evidence
from nwbtui.recordings.listing import Listing, is_searched, walk
from nwbtui.recordings.scan import Found, recordings_below
from nwbtui.recordings.sources.formats import format_of
from nwbtui.study.learn.findings import Layout

SUBJECT = "{subject_id}"
# So many other folders are looked into, each as far as so many folders of its own.
MOST_TRIED, MOST_LISTED = 24, 60
Allows = Callable[[Path], bool]


def main_recordings(found: list[Found]) -> list[Found]:
    """A photometer's file is a recording only where there is no other."""
    mains = [each for each in found if not each.is_companion]
    return [each for each in mains if not format_of(each.path)] or mains


def session_folder(recording: Path, study: Path | None, may_search: Allows) -> Path:
    """The recording's own folder, or the widest one round it that has sources and no other recording."""
    best = recording if recording.is_dir() else recording.parent
    for folder in best.parents[:3]:
        if (
            folder == study
            or _is_too_high(folder)
            or not may_search(folder)
            or not _has_only(folder, recording)
        ):
            break
        listing = Listing.of(folder)
        beside = [folder / name for name in listing.folders if not recording.is_relative_to(folder / name)]
        files = (inner / name for inner in beside[:MOST_TRIED] for name in _listed(inner).files[:MOST_LISTED])
        if any(map(format_of, (*(folder / name for name in listing.files), *beside, *files))):
            best = folder
    return best


def layout_of(
    folder: Path,
    recording: Found,
    study: Path | None,
    subject: Claim | None,
    allows: Allows,
    may_search: Allows,
) -> tuple[Layout, list[Path]]:
    """And some of the other sessions. `study` is the folder that holds them all, if that is known."""
    named = subject.text if subject else None
    tops = [top for top in folder.parents[:2] if allows(top) and not _is_too_high(top)]
    if study and study in folder.parents:
        tops = list(folder.parents[: len(folder.relative_to(study).parts)])
    best, sessions = Layout(study=str(tops[0] if tops else folder)), []
    for depth, top in enumerate(tops, 1):
        tried = filter(may_search, islice(_at_depth(top, depth, folder), MOST_TRIED))
        found = {each: [one.format.name for one in _recordings_in(each)] for each in tried}
        others = [each for each, formats in found.items() if formats == [recording.format.name]]
        if any(len(formats) > 1 for formats in found.values()) and len(others) < len(found) / 2:
            break
        is_wider = any(not each.is_relative_to(tops[depth - 2]) for each in others) if depth > 1 else others
        if (
            is_wider
            or (top == study and depth == 2)
            or (named and _with_subject(folder.parts[-depth], named))
        ):
            best, sessions = Layout(study=str(top), levels=["*"] * depth, others=len(others)), others
    names = list(folder.parts[-len(best.levels) :]) if best.levels else []
    named = named or _likely_subject(names)
    for at, name in enumerate(names if named else ()):
        if level := _with_subject(name, named or ""):
            levels = [*best.levels[:at], level, *best.levels[at + 1 :]]
            if all(
                folder_evidence("/".join(levels), "/".join(each.parts[-len(names) :])) for each in sessions
            ):
                best.with_subject, best.subject = levels, named
                best.said_in = subject.source if subject else None
            break
    return best, sessions


def sessions_pattern(layout: Layout, folder: Path, recipe_folder: Path, with_subject: bool) -> str | None:
    """For a recipe that is kept in that folder. One that is not above the session goes by the last names."""
    levels, study = layout.with_subject if with_subject else layout.levels, Path(layout.study)
    if not levels or recipe_folder.is_relative_to(folder):
        return None
    if recipe_folder in study.parents:
        between = [re.sub(r"\{.*\}|[{}]", "*", each) for each in study.relative_to(recipe_folder).parts]
        levels = [*between, *levels]
    elif recipe_folder in folder.parents:
        levels = levels[-len(folder.relative_to(recipe_folder).parts) :]
    return "/".join(levels)


def _likely_subject(names: list[str]) -> str | None:
    """What to ask about where no note says: the folder above the sessions, or the NP01 of NP01_2024-03-05."""
    if len(names) > 1:
        return names[-2] if re.search(r"[^\W\d_]", names[-2]) else None
    found = re.match(r"(?:sub-)?([^\W\d_]+-?\d+)_.", "".join(names))
    return found[1] if found else None


def _with_subject(name: str, subject: str) -> str | None:
    """The pattern of a folder's name in which the id stands alone, first or last."""
    found = re.fullmatch(
        rf"(sub-)?{re.escape(subject)}(?:([_ -]).+)?|.+([_ -]){re.escape(subject)}", name, re.I
    )
    if not found or any(each and each in subject for each in found.groups()[1:]):
        return None
    if found[3]:
        return None if name.count(found[3]) > 1 else f"*{found[3]}{SUBJECT}"
    return f"{found[1] or ''}{SUBJECT}{f'{found[2]}*' if found[2] else ''}"


def _at_depth(top: Path, depth: int, apart: Path) -> Iterator[Path]:
    """The first few in each folder, so that each subject is among them."""
    inner = [top / name for name in _listed(top).folders if is_searched(name) and top / name != apart]
    if depth == 1:
        yield from inner
        return
    for each in inner[:MOST_TRIED]:
        yield from islice(_at_depth(each, depth - 1, apart), max(2, MOST_TRIED // len(inner)))


def _listed(folder: Path) -> Listing:
    with contextlib.suppress(NwbtuiError):
        return Listing.of(folder)
    return Listing(folder, [], [])


def _recordings_in(folder: Path, listed: Iterator[int] | None = None) -> list[Found]:
    """`listed` counts the folders that are looked into."""
    listed = listed or count()
    listings = walk(folder, stop=lambda: next(listed) > MOST_LISTED)
    return main_recordings(list(recordings_below(listings, lambda error: None)))


def _has_only(folder: Path, recording: Path) -> bool:
    """A folder too large to look through may well hold another."""
    listed = count()
    found = [each.path for each in _recordings_in(folder, listed)]
    return found == [recording] and next(listed) <= MOST_LISTED + 1


def _is_too_high(folder: Path) -> bool:
    return Path.home().is_relative_to(folder) or folder == Path(tempfile.gettempdir()).resolve()
