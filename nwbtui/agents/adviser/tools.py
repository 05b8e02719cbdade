"""What a model may look up in the chat. Nothing here writes, and no tool takes a path."""

import json
from collections import Counter
from collections.abc import Callable

from nwbtui.agents.adviser.excerpts import MOST_CHARACTERS, notes_of, pages_of
from nwbtui.agents.answers import Known
from nwbtui.agents.answers.asked import LONGEST, Asked
from nwbtui.agents.answers.manual import search
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.front import Front
from nwbtui.core.public_json import FIELDS
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.study import SIGNS, summary_of
from nwbtui.core.text import printable
from nwbtui.llm.exchange import Tool, object_of
from nwbtui.metadata.values.parse import parse_value

_MOST_ENTRIES = 50
_MOST_PASSAGES = 6
_LONGEST_RESULT = MOST_CHARACTERS + 6000


def _metadata(known: Known) -> object:
    return known.stored.model_dump(include={"metadata", "questions", "metadata_warnings", "timezone_used"})


def _notes(known: Known) -> object:
    return [page._asdict() for page in pages_of(notes_of(known.stored))]


def _dataset(known: Known) -> object:
    shown = {"workflow_stage", "nwb_files", "verified", "summary", "warnings", "error"}
    shown |= {"may_delete", "may_delete_reason"}
    return known.stored.dataset.model_dump() | known.stored.result().model_dump(include=shown)


def _receipt(known: Known) -> object:
    if not (receipt := known.session.receipt):
        return "There is no receipt until the recording is converted."
    files = sorted(receipt.files, key=lambda entry: (entry.rank, entry.fate == "converted"))
    return receipt.model_dump(exclude={"files"}) | {
        "file_counts": Counter(entry.fate for entry in files),
        "first_files": [entry.model_dump() for entry in files[:_MOST_ENTRIES]],
    }


def _issues(known: Known) -> object:
    reports = []
    for output in known.stored.outputs:
        if not (report := SavedReport.read(output.report_path)):
            continue
        # One check can fire on each of hundreds of electrodes.
        times = Counter(issue.check_name for issue in report.issues)
        first = {issue.check_name: issue for issue in reversed(report.issues)}
        shown = {"nwb_file_path", "overall_status", "metadata_completeness_score", "best_practices_score"}
        issues = [first[name].model_dump() | {"times": number} for name, number in times.items()]
        reports.append(report.model_dump(include=shown) | {"issues": issues[:_MOST_ENTRIES]})
    return reports or "No file has been validated yet."


def _alignments(known: Known) -> object:
    every = [each for output in known.stored.outputs for each in output.alignments]
    told = [each.model_dump(exclude={"residuals"}) for each in every[:_MOST_ENTRIES]]
    return told or known.unfinished() or "The NWB file records no second clock."


def _recipe(known: Known) -> object:
    plan = known.stored.plan
    if not (plan.recipe_path or plan.sources):
        return "This session has no recipe."
    return plan.model_dump(
        include={"recipe_path", "lines", "sources", "awaited", "pack"}, exclude_defaults=True
    )


def _study(known: Known) -> object:
    """The counts are of every session, however many rows are left out."""
    if (rows := known.study) is None:
        return "Only this session can be seen from here."
    states = Counter(f"{name} {part.state}" for row in rows for name, part in row.parts.items())
    shown = {"name", "subject_id", "status", "next_step", "ready", "may_delete"}
    return {
        "summary": summary_of(rows),
        "states_mean": {state: meaning for state, (_, meaning) in SIGNS.items()},
        "sessions_by_part_and_state": states,
        "rows_left_out": max(0, len(rows) - _MOST_ENTRIES),
        "rows": [
            row.model_dump(include=shown) | {name: part.state for name, part in row.parts.items()}
            for row in rows[:_MOST_ENTRIES]
        ],
    }


def _manual(arguments: str) -> object:
    try:
        words = str(json.loads(arguments)["words"])[:LONGEST]
    except (ValueError, LookupError, TypeError, RecursionError):
        return 'Give JSON with the string "words".'
    passages = search(Asked(words), _MOST_PASSAGES)
    return [each._asdict() for each in passages] or "No passage has all of those words. Try fewer."


_LOOKUPS: dict[str, tuple[Callable[[Known], object], str]] = {
    "metadata": (_metadata, "Each metadata value with its source and quote, and the open questions."),
    "notes": (_notes, "The text of the lab's notes on this recording."),
    "dataset": (_dataset, "The recording's format, size and problems, and how its conversion stands."),
    "receipt": (_receipt, "What became of each source file, and whether the NWB files hold all of the data."),
    "issues": (_issues, "The validation verdict, scores and issues of each NWB file."),
    "alignments": (
        _alignments,
        "How each probe, card, table and video was put on the main clock, or why not.",
    ),
    "recipe": (
        _recipe,
        "The recipe as it stands for this session: named lines, sources, and what is awaited.",
    ),
    "study": (_study, "A row for each session of the study, with the state of each part and the next step."),
}
MANUAL = Tool(
    "manual",
    "The passages of nwbtui's manual that hold all of two or three words.",
    object_of(words={"type": "string"}),
)
PROPOSE = Tool(
    "propose",
    "Draft a new value for a metadata field, written as a person would type it. The user accepts or rejects it.",
    object_of(field={"type": "string", "enum": FIELDS}, value={"type": "string"}),
)
TOOLS = (
    *(Tool(name, description, object_of()) for name, (_, description) in _LOOKUPS.items()),
    MANUAL,
    PROPOSE,
)


def look_up(name: str, session: Session, front: Front | None = None, arguments: str = "") -> str:
    known = Known(session, front or Front())
    if name not in (*_LOOKUPS, MANUAL.name):
        return "There is no such tool."
    try:
        found = _manual(arguments) if name == MANUAL.name else _LOOKUPS[name][0](known)
    except NwbtuiError as error:
        found = str(error)
    text = printable(json.dumps(found, ensure_ascii=False))
    return text if len(text) <= _LONGEST_RESULT else f"{text[:_LONGEST_RESULT]}… (the rest is left out)"


def propose(arguments: str, model_name: str, draft: dict[str, Claim]) -> str:
    """Adds to `draft` if the value passes. The answer is for the model."""
    try:
        given = json.loads(arguments)
        field, value = given["field"], given["value"]
    except (ValueError, LookupError, TypeError, RecursionError):
        field = value = None
    if not (isinstance(field, str) and isinstance(value, str)):
        return 'Not drafted. Give JSON with the strings "field" and "value".'
    try:
        claim, warning = parse_value(field, value, f"model {model_name}", "model")
    except NwbtuiError as error:
        return " ".join(["Not drafted.", str(error), *error.failure.remedies])
    if not claim.value:
        choices = f"Ask the user which is meant: {', '.join(claim.choices)}."
        return f"Not drafted. {choices if claim.choices else 'That is a placeholder.'}"
    draft[field] = claim
    return f"Drafted as {claim.text}. Nothing changes unless the user accepts it. {warning or ''}".strip()
