"""pyControl's logs: .txt before version 2, and .tsv since."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nwbtui.recordings.catalogue.tested import UNPROVEN
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.logs.model import TRIAL_KEYS, TaskLog, Visit
from nwbtui.recordings.sources.model import Column, EventTable, Options, SourceFormat
from nwbtui.recordings.sources.text_files import head_of, text_of, unusable

_HEADS = re.compile(r"time\ttype\t(subtype|name)\t(content|value)")
_NUMBERED = re.compile(r"""["']([^"']+)["']: *(\d{1,9})""")
_MESSAGES = {"P": "print", "V": "variable", "!": "error"}


class _Line(NamedTuple):
    seconds: float
    kind: str
    subtype: str
    content: str


def recognises(path: Path) -> bool:
    if path.suffix.lower() not in (".txt", ".tsv"):
        return False
    head = head_of(path).decode("utf-8-sig", "replace")
    return bool(_HEADS.match(head) or (head.startswith("I Experiment name") and "\nI Task name" in head))


def read(path: Path, options: Options, ledger: Ledger) -> TaskLog:
    log = TaskLog(path.name, PYCONTROL.name, path, [path], options=dict(options))
    *texts, last = text_of(path, log.warnings).split("\n")
    if last.strip():
        # "D 1500 1" may be what is left of "D 1500 12".
        ledger.lost(f"{path.name} ends in the middle of line {len(texts) + 1}, which is left out.")
    is_table = bool(texts and _HEADS.match(texts[0]))
    lines = list(_tsv(path, texts) if is_table else _txt(path, texts))
    info = {line.subtype: line for line in lines if line.kind == "info"}
    entries = [line for line in lines if line.kind == "state"]
    events: dict[str, list[_Line]] = defaultdict(list)
    for line in lines:
        if line.kind == "event":
            events[line.content].append(line)
    if not entries and not events:
        raise unusable(path, "it has no states or events")
    ends = [
        *(line.seconds for line in entries[1:]),
        info["end_time"].seconds if "end_time" in info else np.nan,
    ]
    log.add_states([Visit(line.content, line.seconds, end) for line, end in zip(entries, ends, strict=False)])
    for name, found in events.items():
        causes = {"subtype": _words("What raised it.", [line.subtype for line in found])} if is_table else {}
        log.add_event(name, (line.seconds for line in found), "", **causes)
    _add_messages(log, [line for line in lines if line.kind not in ("state", "event")])
    log.add_trials_between(options)
    log.subject = info["subject_id"].content if "subject_id" in info else None
    with contextlib.suppress(KeyError, ValueError):
        log.began = (
            datetime.fromisoformat(info["start_time"].content).replace(tzinfo=UTC)
            if is_table
            else datetime.fromisoformat(info["start_date"].content.replace("/", "-"))
        )
    ledger.left_behind(path, UNPROVEN)
    return log


def _words(description: str, words: list[str]) -> Column:
    return Column(description, np.array(words, object))


def _add_messages(log: TaskLog, lines: list[_Line]) -> None:
    if not lines:
        return
    columns = {
        "type": _words("info, print, variable, warning or error.", [line.kind for line in lines]),
        "subtype": _words("What the line is about, or what wrote it.", [line.subtype for line in lines]),
        "content": _words("The text, as it was written.", [line.content for line in lines]),
    }
    about = f"The other lines of {log.path.name}. One with no time of its own has that of the line before."
    log.contents.append(
        EventTable("task_messages", about, np.array([line.seconds for line in lines]), columns=columns)
    )


def _tsv(path: Path, texts: list[str]) -> Iterator[_Line]:
    """Nothing is quoted, and a print may hold tabs. The first tables had an event's name in the third column."""
    seconds, name_first = 0.0, texts[0].split("\t")[2] == "name"
    for number, text in enumerate(texts[1:], 2):
        if not text.strip():
            continue
        time, kind, subtype, content = [*text.split("\t", 3), "", "", ""][:4]
        if re.fullmatch(r"\d{1,12}(\.\d+)?", time):
            seconds = float(time)
        elif kind in ("state", "event", ""):
            raise unusable(path, f"line {number} does not begin with a time")
        if name_first and kind in ("state", "event"):
            subtype, content = content, subtype
        yield _Line(seconds, kind, subtype, content)


def _txt(path: Path, texts: list[str]) -> Iterator[_Line]:
    """The names of states and events are written as Python, and are read here as text."""
    names: dict[int, tuple[str, str]] = {}
    seconds = 0.0
    for number, text in enumerate(texts, 1):
        letter, _, rest = text.strip().partition(" ")
        if letter in ("S", "E") and rest.startswith("{"):
            kind = "state" if letter == "S" else "event"
            names |= {int(code): (kind, name) for name, code in _NUMBERED.findall(rest)}
        elif letter == "I" and " : " in rest:
            key, _, value = rest.partition(" : ")
            yield _Line(seconds, "info", "_".join(key.lower().split()), value.strip())
        elif letter == "D":
            if not (data := re.fullmatch(r"(\d{1,15}) (\d{1,9})", rest)) or int(data[2]) not in names:
                raise unusable(path, f"line {number} is not a time and the number of a state or an event")
            seconds, (kind, name) = int(data[1]) / 1000, names[int(data[2])]
            yield _Line(seconds, kind, "", name)
        elif letter in ("P", "V") and (timed := re.fullmatch(r"(\d{1,15})(?: (.*))?", rest)):
            seconds = int(timed[1]) / 1000
            yield _Line(seconds, _MESSAGES[letter], "", timed[2] or "")
        elif letter:
            yield _Line(seconds, _MESSAGES.get(letter, "print"), "", rest if letter in _MESSAGES else text)


PYCONTROL = SourceFormat("pycontrol", "pyControl log", recognises, read, TRIAL_KEYS)
