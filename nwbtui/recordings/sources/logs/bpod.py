"""The SessionData that Bpod saves from MATLAB."""

import contextlib
import io
import warnings
import zlib
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.logs.matlab import fault_in
from nwbtui.recordings.sources.logs.model import TaskLog, Trial, Visit, single_values
from nwbtui.recordings.sources.model import Options, SourceFormat
from nwbtui.recordings.sources.text_files import bytes_of, head_of, unusable

_FIRST_VARIABLE = 136
_TAKEN = (
    "RawEvents",
    "RawData",
    "Info",
    "nTrials",
    "TrialStartTimestamp",
    "TrialEndTimestamp",
    "SettingsFile",
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_SAVE_AGAIN = "Load it in MATLAB, and save it again with save(name, 'SessionData', '-v7')."


def recognises(path: Path) -> bool:
    if path.suffix.lower() != ".mat" or not (head := head_of(path)).startswith(b"MATLAB 5"):
        return False
    head = head[_FIRST_VARIABLE:]
    with contextlib.suppress(zlib.error):
        head = zlib.decompressobj().decompress(head, 2**14)
    return b"RawEvents\0" in head and b"TrialStartTimestamp" in head


def read(path: Path, options: Options, ledger: Ledger) -> TaskLog:
    session = _session(path)
    log = TaskLog(path.name, BPOD.name, path, [path], options=dict(options))
    try:
        trials = _trials(session, log)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise unusable(
            path, "its SessionData lacks the states, events or start times of its trials"
        ) from None
    if not trials:
        raise unusable(path, "it has no trials")
    info = dict(single_values(session["Info"])) if isinstance(session.get("Info"), dict) else {}
    log.began = _began(info)
    log.add_trials(
        trials, "\n".join([f"Bpod's trials, from {path.name}.", *(f"{k}: {v}" for k, v in info.items())])
    )
    ledger.left_behind(path, "only its trials, states, events and each trial's single values are copied")
    return log


def _session(path: Path) -> dict[str, Any]:
    """SciPy reads MATLAB's objects and functions as plain arrays, and runs nothing."""
    from scipy.io import loadmat

    raw = bytes_of(path)
    if raw.startswith(b"MATLAB 7.3"):
        raise unusable(path, "it was saved as version 7.3, which Bpod itself does not write", _SAVE_AGAIN)
    if fault := fault_in(raw):
        raise unusable(path, fault)
    try:
        with warnings.catch_warnings(action="ignore"):
            variables = loadmat(io.BytesIO(raw), simplify_cells=True)
    except Exception:  # SciPy raises whatever a damaged part happens to cause
        raise unusable(path, "it is cut short, damaged, or not a MATLAB file") from None
    for value in variables.values():
        if isinstance(value, dict) and "RawEvents" in value:
            return value
    raise unusable(
        path, "it has no SessionData with RawEvents", "Give the file from Bpod's Session Data folder."
    )


def _each(value: Any) -> list[Any]:
    """MATLAB does not tell one thing from a list of one."""
    return list(value) if isinstance(value, list) or np.ndim(value) == 1 else [value]


def _numbers(value: Any) -> np.ndarray:
    return np.asarray(value, np.float64).ravel()


def _fields(value: Any) -> dict[str, Any]:
    """Of a struct, which is an empty array if it has none."""
    return (
        value
        if isinstance(value, dict)
        else {name: getattr(value, name) for name in getattr(value, "_fieldnames", ())}
    )


def _trials(session: dict[str, Any], log: TaskLog) -> list[Trial]:
    raw = [_fields(each) for each in _each(session["RawEvents"]["Trial"])]
    starts, stops = _numbers(session["TrialStartTimestamp"]), _numbers(session.get("TrialEndTimestamp", ()))
    if len(raw) != len(starts):
        counts = f"{log.path.name} has {len(raw):,} trials but {len(starts):,} start times"
        log.warnings.append(f"{counts}, so only the first {min(len(raw), len(starts)):,} are taken.")
    trials = [
        Trial(
            start,
            stops[row] if row < len(stops) else np.nan,
            [
                Visit(state, *stay)
                for state, stays in _fields(each["States"]).items()
                for stay in np.asarray(stays, np.float64).reshape(-1, 2).tolist()
            ],
            {name: _numbers(times).tolist() for name, times in _fields(each.get("Events")).items()},
        )
        for row, (each, start) in enumerate(zip(raw, starts.tolist(), strict=False))
    ]
    own = {key: value for key, value in session.items() if key not in _TAKEN}
    _share_out(own, "", trials)
    return trials


def _share_out(fields: dict[str, Any], prefix: str, trials: list[Trial]) -> None:
    """A field with a value for each trial. Protocols often prepare one trial more than they run."""
    for key, value in fields.items():
        if isinstance(value, dict) and len(trials) > 1:
            _share_out(value, f"{prefix}{key}_", trials)
        elif 0 <= len(values := _each(value)) - len(trials) <= 1 or (
            key == "TrialTypes" and len(values) > len(trials)
        ):
            for trial, each in zip(trials, values, strict=False):
                trial.values.update(single_values({prefix + key: each}))


def _began(info: dict[str, Any]) -> datetime | None:
    """SessionStartTime_UTC is the computer's local time, whatever its name says."""
    try:
        day, month, year = str(info["SessionDate"]).split("-")
        number = _MONTHS.index(month.lower()) + 1
        return datetime.fromisoformat(f"{year}-{number:02}-{day}T{info['SessionStartTime_UTC']}")
    except (KeyError, ValueError):
        return None


BPOD = SourceFormat("bpod", "Bpod session", recognises, read)
