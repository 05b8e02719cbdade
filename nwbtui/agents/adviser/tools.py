"""What a model may look up in the chat. Nothing here writes, and no tool takes a path."""

import json
from collections import Counter
from collections.abc import Callable

from nwbtui.agents.adviser.excerpts import MOST_CHARACTERS, notes_of, pages_of
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.public_json import FIELDS
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.text import printable
from nwbtui.llm.exchange import Tool, object_of
from nwbtui.metadata.values.parse import parse_value

_MOST_ENTRIES = 50
_LONGEST_RESULT = MOST_CHARACTERS + 6000


def _metadata(session: Session) -> object:
    return session.model_dump(include={"metadata", "questions", "metadata_warnings", "timezone_used"})


def _notes(session: Session) -> object:
    return [page._asdict() for page in pages_of(notes_of(session))]


def _dataset(session: Session) -> object:
    shown = {"workflow_stage", "nwb_files", "verified", "summary", "warnings", "error"}
    return session.dataset.model_dump() | session.result().model_dump(include=shown)


def _receipt(session: Session) -> object:
    if not (receipt := session.checked().receipt):
        return "There is no receipt until the recording is converted."
    files = sorted(receipt.files, key=lambda entry: (entry.rank, entry.fate == "converted"))
    return receipt.model_dump(exclude={"files"}) | {
        "file_counts": Counter(entry.fate for entry in files),
        "first_files": [entry.model_dump() for entry in files[:_MOST_ENTRIES]],
    }


def _issues(session: Session) -> object:
    reports = []
    for output in session.outputs:
        if not (report := SavedReport.read(output.report_path)):
            continue
        # One check can fire on each of hundreds of electrodes.
        times = Counter(issue.check_name for issue in report.issues)
        first = {issue.check_name: issue for issue in reversed(report.issues)}
        shown = {"nwb_file_path", "overall_status", "metadata_completeness_score", "best_practices_score"}
        issues = [first[name].model_dump() | {"times": number} for name, number in times.items()]
        reports.append(report.model_dump(include=shown) | {"issues": issues[:_MOST_ENTRIES]})
    return reports or "No file has been validated yet."


_LOOKUPS: dict[str, tuple[Callable[[Session], object], str]] = {
    "metadata": (_metadata, "Each metadata value with its source and quote, and the open questions."),
    "notes": (_notes, "The text of the lab's notes on this recording."),
    "dataset": (_dataset, "The recording's format, size and problems, and how its conversion stands."),
    "receipt": (_receipt, "What became of each source file, and whether the NWB files hold all of the data."),
    "issues": (_issues, "The validation verdict, scores and issues of each NWB file."),
}
PROPOSE = Tool(
    "propose",
    "Draft a new value for a metadata field, written as a person would type it. The user accepts or rejects it.",
    object_of(field={"type": "string", "enum": FIELDS}, value={"type": "string"}),
)
TOOLS = (*(Tool(name, description, object_of()) for name, (_, description) in _LOOKUPS.items()), PROPOSE)


def look_up(name: str, session: Session) -> str:
    if name not in _LOOKUPS:
        return "There is no such tool."
    text = printable(json.dumps(_LOOKUPS[name][0](session), ensure_ascii=False))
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
