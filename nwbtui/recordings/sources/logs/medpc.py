"""Med-PC's annotated text files. What an array means is known only to the program that filled it."""

import contextlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

from nwbtui.core.public_json import Question
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.logs.model import TRIAL_KEYS, TaskLog
from nwbtui.recordings.sources.model import Options, SourceFormat
from nwbtui.recordings.sources.settings import NONE, listed, pairs
from nwbtui.recordings.sources.text_files import head_of, text_of, unusable
from nwbtui.recordings.sources.time_units import ticks_per_second, unit_question

DECIMALS, FROM_START, FROM_PREVIOUS = "decimals", "from-start", "from-previous"
MOST_CODES = 200
# An answer that only NeuroConv's reader of these files takes, and that therefore chooses it.
NEUROCONV_ANSWER = "event_configuration"
_SEALED = -987.987
_NUMBER = re.compile(r"-?\d{1,20}(\.\d{1,20})?")


@dataclass
class _Session:
    header: dict[str, str] = field(default_factory=dict)
    arrays: dict[str, list[str]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        said = [self.header.get(key, "") for key in ("Start Date", "Start Time", "Subject")]
        return " ".join([*filter(None, said), f"box {self.header.get('Box', '')}"])

    def numbers(self, name: str) -> np.ndarray:
        """Up to the seal that a program may set, or else less the zeros of the places that it never filled."""
        values = np.array(self.arrays[name], np.float64)
        if (seals := np.flatnonzero(values == _SEALED)).size:
            return values[: seals[0]]
        return np.trim_zeros(values, "b")


def recognises(path: Path) -> bool:
    head = head_of(path, 4096)
    return all(word in head for word in (b"Start Date:", b"MSN:", b"Box:"))


def read(path: Path, options: Options, ledger: Ledger) -> TaskLog:
    log = TaskLog(path.name, MEDPC.name, path, [path], options=dict(options))
    sessions = _sessions(path, text_of(path, log.warnings))
    labels = [f"{number}: {each.label}" for number, each in enumerate(sessions, 1)]
    given = str(options.get("session", "")).partition(":")[0].strip()
    chosen = [each for number, each in enumerate(sessions, 1) if given == str(number) or len(sessions) == 1]
    if not chosen:
        prompt = f"{path.name} holds {len(sessions)} sessions. Which is this one?"
        log.questions.append(Question(field="session", prompt=prompt, choices=labels))
        return log
    (session,) = chosen
    log.subject = session.header.get("Subject") if session.header.get("Subject") != "0" else None
    stamp = f"{session.header.get('Start Date')} {session.header.get('Start Time')}"
    for year in "yY":
        with contextlib.suppress(ValueError):
            log.began = log.began or datetime.strptime(stamp, f"%m/%d/%{year} %H:%M:%S")
    if used := _add_events(log, session, options):
        log.add_trials_between(options)
        ledger.left_behind(path, f"only the events in {' and '.join(used)} are copied")
    return log


def _sessions(path: Path, text: str) -> list[_Session]:
    sessions: list[_Session] = []
    array: list[str] | None = None
    for number, line in enumerate(text.split("\n"), 1):
        key, colon, rest = (part.strip() for part in line.partition(":"))
        if key == "Start Date":
            sessions.append(_Session())
        if not sessions or not colon or key.startswith("\\"):
            continue
        if key.isdecimal():
            cells = rest.replace(",", ".").split()
            if array is None or key != str(len(array)) or not all(map(_NUMBER.fullmatch, cells)):
                raise unusable(path, f"line {number} does not carry on the array above it")
            array += cells
        elif re.fullmatch("[A-Z]", key) and not rest:
            array = sessions[-1].arrays[key] = []
        else:
            sessions[-1].header[key], array = rest, None
    if not sessions:
        raise unusable(
            path, "it has no line that begins with Start Date", "Save it in Med-PC's annotated format."
        )
    return sessions


def _add_events(log: TaskLog, session: _Session, options: Options) -> list[str]:
    """Gives the arrays that it used, or asks."""
    filled = {name: values for name in session.arrays if len(values := session.numbers(name))}
    if not filled:
        raise unusable(log.path, "its arrays are empty")
    names = [name.upper() for name in listed(options.get("times", []))]
    if not names or not set(names) <= set(filled):
        log.questions.append(_which_times(log.path, filled))
        return []
    codes = _codes(log, session, names, options)
    ticks = {name: np.floor(filled[name]) if codes == DECIMALS else filled[name] for name in names}
    counted = options.get("counted")
    if counted == FROM_PREVIOUS:
        ticks = {name: np.cumsum(values) for name, values in ticks.items()}
    elif counted != FROM_START and not all(map(_rises, ticks.values())):
        prompt = f"The times in {log.path.name} do not rise. Does each count from the start, or from the event before?"
        log.questions.append(Question(field="counted", prompt=prompt, choices=[FROM_START, FROM_PREVIOUS]))
    if not (rate := ticks_per_second(options.get("time_unit", ""))):
        what = f"the times in {', '.join(names)} of {log.path.name}"
        if (began := session.header.get("Start Time")) and (ended := session.header.get("End Time")):
            what += f", whose session ran from {began} to {ended}"
        units = ["s", "100 ms", "10 ms", "2 ms", "ms"]
        log.questions.append(
            unit_question(what, np.concatenate([*ticks.values()]), units, options.get("time_unit"))
        )
    if log.questions or not rate:
        return []
    events: dict[str, list[float]] = defaultdict(list)
    for name, values in ticks.items():
        marks = (
            [name] * len(values)
            if codes == NONE
            else _marks(session.arrays[name if codes == DECIMALS else codes], codes)
        )
        for mark, time in zip(marks, values.tolist(), strict=False):
            events[mark].append(time / rate)
    if len(events) > MOST_CODES:
        raise unusable(
            log.path, f"those `codes` name over {MOST_CODES} kinds of event", "Choose other codes, or none."
        )
    _name_events(
        log, session, events, "array" if codes == NONE else "code", pairs(log.path, options, "names")
    )
    return names if codes in (NONE, DECIMALS) else [*names, codes]


def _name_events(
    log: TaskLog, session: _Session, events: dict[str, list[float]], kind: str, names: dict[str, str]
) -> None:
    header = "; ".join(f"{key}: {value}" for key, value in session.header.items() if len(key) > 1)
    named: dict[str, list[str]] = defaultdict(list)
    for mark in sorted(events, key=lambda each: (len(each), each)):
        named[names.get(mark) or f"{kind}_{mark}"].append(mark)
    for name, marks in named.items():
        about = f"The {kind} {', '.join(marks)} of {log.path.name}. {header}"
        log.add_event(name, sorted(time for mark in marks for time in events[mark]), about)
    for mark, times in events.items():
        log.trains.setdefault(mark, np.sort(times))


def _marks(cells: list[str], codes: str) -> list[str]:
    if codes == DECIMALS:
        return [cell.partition(".")[2].lstrip("0") or "0" for cell in cells]
    return [f"{float(cell):.15g}" for cell in cells]


def _rises(values: np.ndarray) -> bool:
    return bool((np.diff(values) >= 0).all())


def _which_times(path: Path, filled: dict[str, np.ndarray]) -> Question:
    order = sorted(filled, key=lambda name: (not _rises(np.floor(filled[name])), -len(filled[name])))
    shown = "; ".join(
        f"{name}: {len(filled[name]):,} values, "
        f"{'rising to' if _rises(np.floor(filled[name])) else 'at most'} {filled[name].max():,.10g}"
        for name in order
    )
    prompt = f"Which array of {path.name} holds the times of events? Name several if each event has its own. ({shown})"
    return Question(field="times", prompt=prompt, choices=order)


def _codes(log: TaskLog, session: _Session, names: list[str], options: Options) -> str:
    """The array that says which event each time is, or DECIMALS, or NONE."""
    times = session.numbers(names[0])
    choices = [
        name
        for name, cells in session.arrays.items()
        if len(names) == 1 and name not in names and len(cells) >= len(times)
        if 0 < len(session.numbers(name)) <= len(times) + 1 and len(set(cells)) <= MOST_CODES
    ]
    choices += [DECIMALS] * any((session.numbers(name) % 1).any() for name in names)
    given = str(options.get("codes", "")).strip()
    if len(names) == 1 and len(session.arrays.get(given.upper(), ())) >= len(times):
        return given.upper()
    if given.lower() in (NONE, DECIMALS):
        return given.lower()
    if choices or given:
        prompt = (
            f"What says which event each time in {', '.join(names)} of {log.path.name} is: another array, the "
            f"{DECIMALS} of each time, or {NONE}, as each array is of one kind?"
        )
        log.questions.append(Question(field="codes", prompt=prompt, choices=[*choices, NONE]))
    return NONE


MEDPC = SourceFormat(
    "medpc",
    "Med-PC log",
    recognises,
    read,
    ("session", "times", "codes", "names", "counted", "time_unit", *TRIAL_KEYS),
)
