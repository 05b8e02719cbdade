"""pybpod's logs: its own CSV file, and the lines of JSON that the International Brain Laboratory's rigs write."""

import contextlib
import csv
import io
import json
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.logs.encoder import add_encoder
from nwbtui.recordings.sources.logs.model import TaskLog, Trial, Visit, single_values
from nwbtui.recordings.sources.model import Options, SourceFormat
from nwbtui.recordings.sources.tables.cells import typed
from nwbtui.recordings.sources.text_files import head_of, text_of, unusable

_HEADS = "TYPE;PC-TIME;BPOD-INITIAL-TIME"
_STATES = "States timestamps"
# The rest of a trial's line may hold buffers of all trials so far, before its states.
_FIRST_TRIAL_BYTES = 2**18


def recognises(path: Path) -> bool:
    if path.suffix.lower() == ".csv":
        return _HEADS.encode() in head_of(path, 4096)
    return path.suffix.lower() in (".jsonable", ".jsonl") and _STATES.encode() in head_of(
        path, _FIRST_TRIAL_BYTES
    )


def read(path: Path, options: Options, ledger: Ledger) -> TaskLog:
    log = TaskLog(path.name, PYBPOD.name, path, [path], options=dict(options))
    text = text_of(path, log.warnings)
    trials = _from_csv(log, text) if _HEADS in text[:4096] else _from_json(log, text, ledger)
    if not trials:
        raise unusable(path, "it has no finished trials")
    log.add_trials(trials, f"Bpod's trials, from {path.name}.")
    if any(visit.stop > trial.stop - trial.start + 1 for trial in trials for visit in trial.visits):
        log.warnings.append(
            f"Some states in {path.name} outlast their trial, so their times may not count from its start, "
            "as pybpod's do. Check them."
        )
    add_encoder(log, options, ledger)
    ledger.left_behind(path, "only its trials, states, events and each trial's single values are copied")
    return log


def _from_json(log: TaskLog, text: str, ledger: Ledger) -> list[Trial]:
    trials, lines = [], text.rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        try:
            trials += [_trial(json.loads(line))] if line.strip() else []
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
            if number < len(lines) or not trials:
                raise unusable(
                    log.path, f"line {number} is not a trial with its start, states and events"
                ) from None
            ledger.lost(
                f"{log.path.name} ends in the middle of a trial, on line {number}, which is left out."
            )
    with contextlib.suppress(IndexError, KeyError, TypeError, ValueError):
        log.began = datetime.fromisoformat(trials[0].values["init_datetime"])
    return trials


def _trial(line: dict[str, Any]) -> Trial:
    timed = line.pop("behavior_data", None) or line
    states, events = timed.pop(_STATES), timed.pop("Events timestamps")
    return Trial(
        float(timed.pop("Trial start timestamp")),
        _seconds(timed.pop("Trial end timestamp", None)),
        [
            Visit(state, _seconds(start), _seconds(stop))
            for state, stays in states.items()
            for start, stop in stays
        ],
        {name: [_seconds(time) for time in times] for name, times in events.items()},
        {key: value for key, value in single_values(line) if value != ""},
    )


def _seconds(value: Any) -> float:
    return np.nan if value in (None, "") else float(value)


def _from_csv(log: TaskLog, text: str) -> list[Trial]:
    """A trial's start on Bpod's clock is written only once it has ended."""
    top = text.index(_HEADS)
    rows = csv.reader(io.StringIO(text[top:]), delimiter=";")
    trials: list[Trial] = []
    try:
        for row in rows:
            kind, _, first, last, message, more = [*row, *[""] * 6][:6]
            if kind == "TRIAL":
                trials.append(Trial(np.nan))
            elif (kind, message) == ("INFO", "SESSION-STARTED"):
                log.began = datetime.fromisoformat(more)
            elif not trials:
                continue
            elif (kind, message) == ("INFO", "TRIAL-BPOD-TIME"):
                trials[-1].start, trials[-1].stop = _seconds(first), _seconds(last)
            elif kind == "STATE":
                trials[-1].visits.append(Visit(message, _seconds(first), _seconds(last)))
            elif kind == "EVENT":
                trials[-1].events.setdefault(more or message, []).append(_seconds(first))
            elif kind == "VAL":
                trials[-1].values[message] = typed([more])[0]
    except (csv.Error, ValueError):
        line = text.count("\n", 0, top) + rows.line_num
        raise unusable(log.path, f"line {line} is not a row of pybpod's") from None
    if untimed := sum(bool(np.isnan(trial.start) and (trial.events or trial.visits)) for trial in trials):
        log.warnings.append(
            f"Trials of {log.path.name} with no time on Bpod's clock are left out: {untimed:,}."
        )
    return [trial for trial in trials if np.isfinite(trial.start)]


PYBPOD = SourceFormat("pybpod", "pybpod log", recognises, read, ("encoder", "encoder_state", "encoder_code"))
