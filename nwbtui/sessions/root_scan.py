"""Finding recordings without leaving the roots, by a link or by looking upward."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import READER
from nwbtui.core.public_json import Dataset, Shape
from nwbtui.evidence.recipe import is_source
from nwbtui.metadata.notes import find_notes
from nwbtui.recordings.listing import Listing, walk
from nwbtui.recordings.scan import (
    Found,
    find_one,
    find_recordings,
    recordings_below,
)
from nwbtui.sessions.roots import Roots

_PATH_OPTION = re.compile(r"\.(in|ex)clude$|(path|file|folder|dir)s?$")
_PATH_TEXT = re.compile(r"^([/\\~]|[A-Za-z]:)|(^|[/\\])\.\.([/\\]|$)")


class Scan(Shape):
    """`warnings` name what was not searched."""

    datasets: list[Dataset] = []
    warnings: list[str] = []


def whole(roots: Roots, given: Path | str) -> Path:
    """The resolved path, if it and every link below it lie inside the roots."""
    top = roots.inside(given)
    pending, seen = [top], {top}
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                onward = [Path(entry.path) for entry in entries if entry.is_symlink() or entry.is_dir()]
        except OSError:
            continue
        for path in onward:
            if not roots.holds(path):
                raise _leads_out(path)
            if (resolved := path.resolve()) not in seen:
                seen.add(resolved)
                pending.append(resolved)
    return top


def recording(roots: Roots, given: Path | str, options: Mapping[str, str]) -> Found:
    found = find_one(whole(roots, given), dict(options))
    whole(roots, found.path)
    return found


def reader_values(roots: Roots, values: Mapping[str, str]) -> dict[str, str]:
    """The values, with each path that is meant for a reader resolved and checked."""

    def held(field: str, text: str) -> str:
        if not field.startswith(READER):
            return text
        return "\n".join(
            str(whole(roots, os.path.expanduser(line.strip())))  # noqa: PTH111 - this one never raises
            if line.strip() and (_PATH_OPTION.search(field) or _PATH_TEXT.search(line.strip()))
            else line
            for line in text.split("\n")
        )

    return {field: held(field, text) for field, text in values.items()}


def scan(roots: Roots, given: Path | str | None) -> Scan:
    result = Scan()
    for top in roots.folders if given is None else [roots.inside(given)]:
        warned = len(result.warnings)
        found = list(_below(roots, top, result.warnings)) if os.path.isdir(top) else []  # noqa: PTH112
        if not found and len(result.warnings) == warned:
            found = list(find_recordings(top))
        for each in found:
            if top in each.path.parents and is_source(each.path, None, roots.output_dir, roots.holds):
                continue
            try:
                whole(roots, each.path)
                for file in _parts(each):
                    roots.inside(file)
            except NwbtuiError as error:
                result.warnings.append(str(error))
                continue
            dataset = each.describe()
            dataset.metadata_files = [str(note) for note in find_notes(each.path) if roots.holds(note)]
            result.datasets.append(dataset)
    result.warnings = list(dict.fromkeys(result.warnings))
    return result


def _parts(found: Found) -> list[Path]:
    """A recording that is named by one file may take in others beside it."""
    try:
        return found.files(found.format.survey(found.path, {})) if found.path.is_file() else []
    except NwbtuiError:
        return []


def _leads_out(link: Path) -> NwbtuiError:
    return NwbtuiError(
        "outside_root",
        f"{link} is a link that leads outside the folders that this server may use.",
        ["Put the files themselves there.", "Or start the server with a --root that holds them too."],
    )


def _below(roots: Roots, top: Path, warnings: list[str]) -> Iterator[Found]:
    def warn(error: NwbtuiError) -> None:
        warnings.append(str(error))

    def within(listing: Listing) -> Listing:
        for names in (listing.files, listing.folders):
            for name in [name for name in names if not roots.holds(listing.path / name)]:
                warn(_leads_out(listing.path / name))
                names.remove(name)
        return listing

    return recordings_below(map(within, walk(top, warn)), warn)
