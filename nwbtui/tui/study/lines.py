"""The lines of the study's table: one for each session, and a heading for each subject."""

import re
from dataclasses import dataclass
from pathlib import Path

from nwbtui.core.ages import age_words
from nwbtui.core.study import PARTS, SIGNS, NextAction, Part, PartState, StudyRow
from nwbtui.core.text import count
from nwbtui.tui.safe_text import BAD, BUSY, GOOD, QUIET, WARNING
from nwbtui.tui.state.row import Recording, State
from nwbtui.tui.widgets.table import Row

TONES: dict[PartState, str] = {
    "failed": BAD,
    "question": WARNING,
    "changed": WARNING,
    "unaligned": WARNING,
    "working": BUSY,
    "found": "",
    "awaited": QUIET,
    "done": GOOD,
    "left out": QUIET,
    "absent": QUIET,
}
_NEXT_TONES: dict[NextAction, str] = {
    "answer": WARNING,
    "retry": BAD,
    "fix": BAD,
    "delete": GOOD,
    "wait": QUIET,
}
# What only the app knows of a session, and the store does not.
_OWN_STATES = (State.RECORDING, State.ARRIVING, State.QUEUED, State.OPENING)
_SEXES = {"F": "female", "M": "male"}
NWB_FILES, NO_SUBJECT = "NWB files", "No subject yet"


@dataclass(frozen=True, eq=False)
class SessionLine:
    """`group` is the subject, or else the folder above. `words` are what the filter looks through.

    `shown` is all that the line, and what is said of it below the table, depend on.
    """

    recording: Recording
    row: StudyRow
    group: str
    order: tuple[int, str, str]
    words: str
    cells: Row
    shown: object


@dataclass(frozen=True, eq=False)
class Heading:
    group: str
    lines: list[SessionLine]
    folded: bool

    @property
    def remark(self) -> str:
        if self.group == NWB_FILES:
            return count(len(self.lines), "file")
        ready = f"{sum(each.row.ready for each in self.lines):,} of {len(self.lines):,} ready"
        sessions = (each.recording.session for each in reversed(self.lines))
        said = next((each.metadata for each in sessions if each), {})
        sex, age = (said[field].text if field in said else "" for field in ("sex", "age"))
        return " · ".join(
            filter(None, (_SEXES.get(sex), age_words(age) if len(self.lines) == 1 else "", ready))
        )


def line_of(recording: Recording, top: Path, before: SessionLine | None) -> SessionLine:
    """The line `before` itself, if nothing in it has changed."""
    row = _file_row(recording, top) if recording.is_nwb else _as_the_app_sees(recording, top)
    facts = (
        recording.dataset,
        recording.format_title,
        recording.session,
        recording.progress,
        recording.failure,
    )
    shown = (row, recording.marked, recording.state, *facts)
    if before and before.shown == shown:
        return before
    above, _, _ = row.name.partition("/") if "/" in row.name[1:] else ("", "", "")
    group = NWB_FILES if recording.is_nwb else row.subject_id or above or NO_SUBJECT
    name = row.name.removeprefix(f"{group}/")
    troubled = bool(recording.dataset.problems)
    cells = Row(
        (f"  {name} !", WARNING) if troubled else f"  {name}",
        *((_brief(part, row.parts[part]), TONES[row.parts[part].state]) for part in PARTS),
        (row.next_step, _NEXT_TONES.get(row.next_action, "")),
        marked=recording.marked,
    )
    lacking = (f"no-{part}" for part in PARTS if row.parts[part].state in ("absent", "awaited"))
    words = " ".join(
        (row.name, row.subject_id or "", row.next_step, row.status, "ready" * row.ready, *lacking)
    )
    order = ({NO_SUBJECT: 1, NWB_FILES: 2}.get(group, 0), _natural(group), _natural(name))
    return SessionLine(recording, row, group, order, words.casefold(), cells, shown)


def _natural(name: str) -> str:
    """Puts day2 before day10, as a text that is quick to compare."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def _brief(name: str, part: Part) -> str:
    """There is no room for the number of frames, which the timeline has."""
    return SIGNS["done"][0] if name in ("video", "poses") and part.state == "done" else part.text


def _as_the_app_sees(recording: Recording, top: Path) -> StudyRow:
    row, state = recording.study_row(top), recording.state
    if recording.packing:
        return row.model_copy(update={"next_action": "wait", "next_step": "packing"})
    if state in _OWN_STATES:
        return row.model_copy(update={"next_action": "wait", "next_step": state.label[2:]})
    if state is State.FAILED and not recording.session:
        raw = {"raw": Part(state="failed", detail="failed")}
        failed = {"status": "failed", "next_action": "retry", "next_step": "see why it failed"}
        return row.model_copy(update=failed | {"parts": row.parts | raw})
    return row


def _file_row(recording: Recording, top: Path) -> StudyRow:
    """An NWB file that no session here made."""
    verdicts: dict[State, tuple[Part, NextAction, str]] = {
        State.VALID: (Part(state="done", detail="ready"), "none", ""),
        State.CRITICAL: (Part(state="failed", detail="no"), "fix", "fix for DANDI"),
        State.UNREADABLE: (Part(state="failed", detail="no"), "fix", "see why it failed"),
        State.VALIDATING: (Part(state="working"), "wait", "validating"),
    }
    dandi, action, step = verdicts.get(recording.state, (Part(), "none", "open to check"))
    parts = dict.fromkeys(PARTS, Part()) | {"dandi": dandi}
    changes = {"parts": parts, "next_action": action, "next_step": step, "nwb_files": [recording.path]}
    return recording.study_row(top).model_copy(update=changes)
