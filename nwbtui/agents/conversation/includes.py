"""Which sortings, poses and tables a session goes on including."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from nwbtui.agents.conversion.retries import PASSING
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import Conversion
from nwbtui.core.session import SavedReport, Session, options_less
from nwbtui.recordings.sources.formats import format_named, format_of
from nwbtui.recordings.sources.logs.medpc import NEUROCONV_ANSWER

INCLUDE, EXCLUDE = "include", "exclude"
# The old file is in the way, and the remedy is to ask again with --overwrite.
_IN_THE_WAY = {"output_exists", "output_edited", "source_shrank"}
# These say nothing against what was included.
_BLAMELESS = PASSING - {"unreadable"} | {"cancelled", "output_unwritable", "file_too_large"}


def included(options: Mapping[str, str], key: str = INCLUDE) -> list[str]:
    return [line for line in options.get(key, "").split("\n") if line.strip()]


def options_for(known: Session | None, request: Conversion, given: Mapping[str, str]) -> dict[str, str]:
    """The reader's options: those that are remembered, then those given, less what is excluded."""
    options = (_remembered(known, request, given) if known else {}) | dict(given)
    unwanted = {_resolved(line): line for line in included(options, EXCLUDE)}
    options = _without(options, [line for line in included(options) if _resolved(line) in unwanted])
    return {key: text for key, text in options.items() if text and key != EXCLUDE}


def source_options(
    options: Mapping[str, str], known: Session | None, overwrite: bool, has_recipe: bool
) -> dict[str, str]:
    """Those that are for sources, which are added to the file once it is written.

    What a file was written with stays with the recording, as does a path that only NeuroConv can read.
    """
    written = known.recording_options if known and known.outputs and not overwrite else {}
    earlier = known.source_options if known else {}
    later = [
        line
        for line in included(options)
        if line not in included(written) and (line in included(earlier) or _is_source(line, options))
    ]
    if not (later or earlier or has_recipe):
        return {}
    staying = _prefixes(line for line in included(options) if line not in later)
    answers = {
        key: text
        for key, text in options.items()
        if "." in key and key not in written and not key.startswith(staying)
    }
    return answers | ({INCLUDE: "\n".join(later)} if later else {})


def keeps_samples(session: Session, given: Mapping[str, str]) -> bool:
    """Whether the recording is read as before, with these options too."""
    options = {key: text for key, text in (session.reader_options | dict(given)).items() if text}
    others = source_options(options, session, False, bool(session.plan.recipe_path))
    own = session.plan.own_options | options_less(options, others)
    return not session.ending and own == session.recording_options


def _is_source(line: str, options: Mapping[str, str]) -> bool:
    if f"{Path(line).name}.{NEUROCONV_ANSWER}" in options:
        return False
    name = options.get(f"{Path(line).name}.format")
    return bool(format_named(name) if name else format_of(Path(_resolved(line))))


def check_excluded(known: Session | None, given: Mapping[str, str]) -> None:
    """A mistyped path would otherwise exclude nothing, in silence."""
    lines = included(known.reader_options) if known else []
    for line in included(given, EXCLUDE):
        if not os.path.lexists(path := _resolved(line)) and path not in map(_resolved, lines):
            remedy = f"Give one of these: {', '.join(lines)}." if lines else "Leave --exclude out."
            message = f"Cannot exclude {line}: it is not included, and there is no such file."
            raise NwbtuiError("bad_options", message, [remedy])


def _remembered(known: Session, request: Conversion, given: Mapping[str, str]) -> dict[str, str]:
    """What was included since the files were last written is forgotten once it has failed."""
    options, code = known.reader_options, known.error.code if known.error else None
    asked_again = request.overwrite if code in _IN_THE_WAY else request.resumed and code in PASSING
    if code is None or code in _BLAMELESS or asked_again or known.written:
        return options
    if (written := _written_with(known)) is None:
        return options
    failed = [line for line in included(options) if line not in included(written)]
    answered = any(key.startswith(_prefixes(failed)) for key in given)
    if not failed or answered:
        return options
    # A path that is included again keeps its answers.
    dropped = [line for line in failed if line not in included(given)]
    answers = {key: text for key, text in written.items() if key.startswith(_prefixes(included(written)))}
    return _without(options, dropped) | answers | {INCLUDE: written.get(INCLUDE, "")}


def _written_with(session: Session) -> dict[str, str] | None:
    """The options that gave the session's files, as their report has them. None if nothing says."""
    if not session.outputs or session.receipt is None:
        return {}
    report = SavedReport.read(session.outputs[0].report_path)
    return report.session.reader_options if report and report.session else None


def _without(options: Mapping[str, str], lines: list[str]) -> dict[str, str]:
    """Their answers go too, unless another of the same name shares them."""
    if not lines:
        return dict(options)
    staying = [line for line in included(options) if line not in lines]
    gone = tuple(set(_prefixes(lines)) - set(_prefixes(staying)))
    kept = {key: text for key, text in options.items() if not key.startswith(gone)}
    return kept | {INCLUDE: "\n".join(staying)}


def _prefixes(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{Path(line).name}." for line in lines)


def _resolved(line: str) -> str:
    return os.path.realpath(os.path.expanduser(line.strip()))  # noqa: PTH111 - this one never raises
