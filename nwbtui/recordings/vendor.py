"""What the readers of Blackrock, Plexon, Neuralynx, Axona and NeuroScope share.

Each of these rigs saves a session as loose files on one clock, with spikes that it detected as it recorded.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError, malformed, unreadable
from nwbtui.core.evidence import Claim, Start
from nwbtui.core.folder import is_litter
from nwbtui.recordings.listing import natural
from nwbtui.recordings.model import Electrode, Experiment, StreamClock, Unit
from nwbtui.recordings.pieces import head_of, rows_by_value
from nwbtui.recordings.receipt import Ledger

UNKNOWN_UNIT = "unknown"


def begins(path: Path, marks: bytes | tuple[bytes, ...]) -> bool:
    """A file that cannot be opened is left for the catalogue to report."""
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(32).startswith(marks)
    except OSError:
        return False


def mentions(path: Path, mark: bytes) -> bool:
    try:
        with path.open("rb", buffering=0) as file:
            return mark in file.read(4096)
    except OSError:
        return False


def named_from(folder: Path, stem: str) -> list[Path]:
    """The files whose names begin so. A scan asks this for each recording, so no other name is looked at."""
    try:
        names = [name for name in os.listdir(folder) if name.startswith(stem)]  # noqa: PTH208
    except OSError as error:
        raise unreadable(folder, error) from None
    paths = (folder / name for name in sorted(names, key=natural) if not is_litter(name))
    return [path for path in paths if path.is_file()]


def namesakes(path: Path) -> list[Path]:
    return [each for each in named_from(path.parent, path.stem) if each.stem == path.stem]


@contextlib.contextmanager
def unless_damaged(path: Path, ledger: Ledger) -> Iterator[None]:
    """One damaged file costs a session only that file, and the loss is named."""
    try:
        yield
    except NwbtuiError as error:
        if error.failure.code != "malformed_header":
            raise
        if head_of(path, 1):
            ledger.lost(str(error))
            ledger.left_behind(path, str(error))
        else:
            ledger.warn(f"{path.name} is empty. If it should not be, copy it again from the rig.")
            ledger.not_needed(path, "empty")


def start_at(parts: Sequence[int], path: Path, zone: tzinfo | None = None) -> Start:
    """From a header's year, month, day, hour, minute, second and perhaps microsecond."""
    year, month, day, hour, minute, second, *rest = parts
    try:
        moment = datetime(year, month, day, hour, minute, second, sum(rest), zone).isoformat()
    except (ValueError, OverflowError):
        return Start()
    local = "" if zone else " (the rig's local time, with no zone)"
    return Start(moment=moment, source=f"header: {path.name}{local}", quote=moment)


def maker_claims(device: str, manufacturer: str, path: Path) -> list[Claim]:
    return [
        Claim(field=field, value=value, confidence="medium", source=f"header: {path.name}")
        for field, value in {"device_name": device, "manufacturer": manufacturer}.items()
    ]


def as_lines(fields: Mapping[str, object]) -> str:
    return "".join(f"{name}: {value}\n" for name, value in fields.items())


def in_time(ticks: np.ndarray, path: Path, ledger: Ledger) -> np.ndarray:
    """The order that makes one channel's spikes or events rise."""
    if (ticks[1:] < ticks[:-1]).any():
        ledger.warn(f"{path.name} has spikes or events out of order. They are sorted, each at its own time.")
    return np.argsort(ticks, kind="stable")


def units_of(
    source: str,
    times: np.ndarray,
    numbers: np.ndarray,
    electrodes: list[Electrode],
    rate: float,
    meanings: Mapping[int, str],
) -> list[Unit]:
    """One for each number. `meanings` are the vendor's words for numbers that are no cell, such as 0."""
    return [
        Unit(
            f"{source} {meanings.get(number, f'unit {number}')}",
            source,
            number,
            times[rows],
            electrodes,
            rate,
        )
        for number, rows in rows_by_value(numbers)
    ]


def finished(
    experiment: Experiment, path: Path, rates: Mapping[str, float], ledger: Ledger
) -> list[Experiment]:
    """`rates` has each stream's, and the fastest that has samples is the clock that all the others count on."""
    if not (experiment.series or experiment.events or experiment.units):
        if ledger.losses:
            raise NwbtuiError("malformed_header", ledger.losses[0], malformed(path, "").failure.remedies)
        raise malformed(path, "it has a header, but no samples, spikes or events")
    sampled = {series.stream for series in experiment.series}
    main, *others = sorted(rates, key=lambda name: (name not in sampled, -rates[name]))
    experiment.streams = [StreamClock(main, rates[main])]
    experiment.streams += [StreamClock(name, rates[name], follows=main) for name in others]
    for events in experiment.events:
        events.stream = main
    for spikes in experiment.spikes:
        spikes.stream = main
    return [experiment]
