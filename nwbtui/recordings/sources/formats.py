"""Every reader of sources. Where two recognise a path, the earlier one has it."""

from pathlib import Path

from nwbtui.recordings.sources.model import SourceFormat

SOURCE_FORMATS: tuple[SourceFormat, ...] = ()


def format_named(name: str) -> SourceFormat | None:
    return next((each for each in SOURCE_FORMATS if each.name == name), None)


def format_of(path: Path) -> SourceFormat | None:
    return next((each for each in SOURCE_FORMATS if each.recognises(path)), None)
