"""The logs of Bpod's wheel encoder, which counts microseconds on a clock of its own."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from nwbtui.align import Refusal, match
from nwbtui.core.public_json import Question
from nwbtui.recordings.catalogue.tested import UNPROVEN
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.logs.model import TaskLog
from nwbtui.recordings.sources.model import EventTable, Options, SourceFormat, Trace
from nwbtui.recordings.sources.settings import NONE
from nwbtui.recordings.sources.text_files import text_of, unusable

_TASK, _EVENTS, _POSITIONS = "taskData.raw.jsonable", "encoderEvents.raw.ssv", "encoderPositions.raw.ssv"
# Older rigs put words between the two numbers, and the computer's time after them.
_LINE = re.compile(r"(?:[A-Za-z]+ )?(\d{1,10}) (?:[A-Za-z]+ )?(-?\d{1,10})(?: .*)?")
_WRAP = 2**32


def read(path: Path, options: Options, ledger: Ledger) -> TaskLog:
    log = _read(path, ledger)
    log.options = dict(options)
    for file in log.files:
        ledger.left_behind(file, UNPROVEN)
    return log


def _read(path: Path, ledger: Ledger) -> TaskLog:
    log = TaskLog(path.name, ENCODER.name, path, [path])
    seconds, codes = _rows(path, log, ledger)
    for code in np.unique(codes).tolist():
        log.add_event(f"encoder_code_{code}", seconds[codes == code], f"The code {code} in {path.name}.")
        log.trains[str(code)] = log.trains[f"encoder_code_{code}"]
    positions = path.with_name(path.name.replace(_EVENTS, _POSITIONS))
    if positions != path and positions.is_file() and positions.stat().st_size:
        seconds, ticks = _rows(positions, log, ledger)
        about = f"The wheel's position in {positions.name}, with any resets that the task made."
        log.contents.append(Trace("wheel_position", about, ticks, seconds, "ticks", place="behavior"))
        log.files.append(positions)
    return log


def _rows(path: Path, log: TaskLog, ledger: Ledger) -> tuple[np.ndarray, np.ndarray]:
    *lines, last = text_of(path, log.warnings).split("\n")
    if last.strip():
        ledger.lost(f"{path.name} ends in the middle of line {len(lines) + 1}, which is left out.")
    rows = []
    for number, line in enumerate(lines, 1):
        if found := _LINE.fullmatch(line.strip()):
            rows.append((int(found[1]), int(found[2])))
        elif line.strip():
            raise unusable(path, f"line {number} is not a count of microseconds and a number")
    if not rows:
        raise unusable(path, "it is empty")
    micros, values = np.array(rows, np.int64).T
    # The counter starts again after 71.6 minutes.
    micros += _WRAP * np.r_[0, np.cumsum(np.diff(micros) < -0.75 * _WRAP)]
    if (np.diff(micros) < 0).any():
        log.warnings.append(f"The times in {path.name} go back in places, and are kept as they are.")
    return micros / 1e6, values


def add_encoder(log: TaskLog, options: Options, ledger: Ledger) -> None:
    """The encoder's log beside a task's, on Bpod's clock. The task sends it a code as it enters a state."""
    path = log.path.with_name(log.path.name.replace(_TASK, _EVENTS))
    if path == log.path or not path.is_file() or not path.stat().st_size:
        return
    if str(options.get("encoder", "")).lower() == NONE:
        return
    encoder = _read(path, ledger)
    state, code = str(options.get("encoder_state", "closed_loop")), str(options.get("encoder_code", 3))
    clock = match(encoder.trains.get(code, []), log.trains.get(state, []))
    if isinstance(clock, Refusal):
        prompt = (
            f"The code {code} in {path.name} does not match the state {state} in {log.path.name}. {clock.reason} "
            f"Give the right `encoder_state` and `encoder_code`, or answer {NONE} to go on without the encoder."
        )
        log.questions.append(Question(field="encoder", prompt=prompt, choices=[NONE]))
        return
    moved = encoder.retimed(clock)
    error = "" if clock.worst_error_ms is None else f", with a worst error of {clock.worst_error_ms:.2f} ms"
    how = (
        f"It is put on Bpod's clock by {clock.pulses_matched} of its code {code} against the state {state}{error}: "
        f"offset {clock.offset_seconds:.6f} s, drift {clock.drift_ppm:.2f} ppm."
    )
    log.contents += [
        replace(each, description=f"{each.description} {how}")
        for each in moved.contents
        if isinstance(each, EventTable | Trace)
    ]
    log.trains |= {name: times for name, times in moved.trains.items() if not name.isdigit()}
    log.files += encoder.files
    log.warnings += encoder.warnings
    for file in encoder.files:
        ledger.left_behind(file, UNPROVEN)


ENCODER = SourceFormat("pybpod-encoder", "Wheel encoder log", lambda path: path.name.endswith(_EVENTS), read)
