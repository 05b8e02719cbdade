"""TTL edges, messages and detected spikes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.core.text import count, size_text
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.model import Column, Electrode, Events, Spikes
from nwbtui.recordings.openephys.layout import Session
from nwbtui.recordings.openephys.legacy.nodes import Listed
from nwbtui.recordings.openephys.legacy.records import HEADER_BYTES, MOST_NUMBER, amount, read_fields
from nwbtui.recordings.openephys.tables import MOST_COLUMN_BYTES, WAVEFORMS_AT_ONCE, column_of, narrowed
from nwbtui.recordings.rows import ComputedRows, read_into

TTL = 3
MOST_EVENT_TYPE = 20
MOST_WAVEFORM_VALUES = 100_000

_EVENT = np.dtype(
    [
        *[("number", "<i8"), ("sample_position", "<i2"), ("event_type", "u1"), ("processor", "u1")],
        *[("event_id", "u1"), ("channel", "u1"), ("recording", "<u2")],
    ]
)
_SPIKE_LEAD = [
    *[("event_type", "u1"), ("number", "<i8"), ("software_time", "<i8"), ("processor", "<u2")],
    *[("channels", "<u2"), ("length", "<u2"), ("cluster", "<u2"), ("electrode_id", "<u2")],
    *[("trigger_channel", "<u2"), ("colour", "u1", 3), ("projections", "<f4", 2), ("rate", "<u2")],
]
_MESSAGE = re.compile(r"(-?[0-9]{1,18}),? (.*)", re.DOTALL)
_AT_RECORD = re.compile(r"Software [Tt]ime[: ]|Start Time for .* Hz|Processor: .* start time: \d+@")


@dataclass(frozen=True)
class Timer:
    """From the sample numbers of a stream to seconds."""

    stream: str
    seconds: Callable[[np.ndarray], np.ndarray]


"""From sample numbers to the experiment's seconds."""


def _stored(name: str, values: np.ndarray) -> Column:
    return Column(f"The values that Open Ephys stored as {name.replace('_', ' ')}.", narrowed(values))


def _whole_records(session: Session, path: Path, record: np.dtype[np.void], what: str) -> int:
    records, spare = divmod(size_of(path) - HEADER_BYTES, record.itemsize)
    if spare:
        session.ledger.lost(f"{session.show(path)} is cut short after {count(records, f'whole {what}')}.")
    session.ledger.converted(path)
    return records


def _note_corrupt(session: Session, path: Path, sound: np.ndarray, what: str) -> None:
    if number := int(np.count_nonzero(~sound)):
        session.ledger.lost(f"{session.show(path)} has {count(number, f'corrupt {what}')}, left out.")
        session.ledger.left_behind(path, f"has {count(number, f'corrupt {what}')}")


def _is_number(numbers: np.ndarray) -> np.ndarray:
    return (numbers > -MOST_NUMBER) & (numbers < MOST_NUMBER)


def read_events(session: Session, path: Path, timer_of: Callable[[int], Timer], suffix: str) -> list[Events]:
    """For each processor, a table of its TTL edges and one of its other events."""
    read_fields(path)
    if size_of(path) > MOST_COLUMN_BYTES:
        raise malformed(path, f"it is over {size_text(MOST_COLUMN_BYTES)}, which is more than rigs write")
    events = read_into(path, HEADER_BYTES, np.empty(_whole_records(session, path, _EVENT, "event"), _EVENT))
    sound = _is_number(events["number"]) & (events["event_type"] <= MOST_EVENT_TYPE)
    sound &= events.view(np.uint8).reshape(-1, _EVENT.itemsize).any(axis=1)
    _note_corrupt(session, path, sound, "event")
    events, tables = events[sound], []
    for processor in np.unique(events["processor"]).tolist():
        for is_ttl in (True, False):
            rows = events[(events["processor"] == processor) & ((events["event_type"] == TTL) == is_ttl)]
            if not len(rows):
                continue
            if is_ttl:
                lines = rows["channel"].astype(np.int16) + 1
                columns = column_of("states", np.where(rows["event_id"], lines, -lines))
            else:
                columns = {name: _stored(name, rows[name]) for name in ("event_type", "event_id", "channel")}
            columns |= column_of("sample_numbers", rows["number"].copy())
            if rows["sample_position"].any():
                columns["sample_position"] = _stored("sample_position", rows["sample_position"])
            kind, what = ("TTL", "TTL edges") if is_ttl else ("Events", "Events other than TTL edges")
            about = f"{what} from processor {processor}, in {session.show(path)}."
            timer, name = timer_of(processor), f"{kind}_{processor}{suffix}"
            tables.append(Events(name, about, timer.seconds(rows["number"]), columns, timer.stream, is_ttl))
    return tables


def read_messages(session: Session, path: Path, text: str, timer: Timer, suffix: str) -> list[Events]:
    """The lines that Record itself writes are no messages, and some of them count on another clock."""
    *lines, unfinished = text.replace("\0", "").split("\n")
    if unfinished.strip():
        session.ledger.lost(f"{session.show(path)} is cut short: its last message is unfinished.")
    elif not lines:
        session.ledger.lost(f"{session.show(path)} is empty, though every Record writes to it.")
    numbers: list[int] = []
    texts: list[str] = []
    in_message = False
    for line in (line.removesuffix("\r") for line in lines):
        match = _MESSAGE.fullmatch(line)
        if match and _AT_RECORD.match(match[2]):
            in_message = False
        elif match and abs(int(match[1])) < MOST_NUMBER:
            numbers.append(int(match[1]))
            texts.append(match[2])
            in_message = True
        elif in_message and line:
            texts[-1] += f"\n{line}"
    session.ledger.converted(path)
    counted = np.array(numbers, np.int64)
    columns = column_of("text", np.array(texts, object)) | column_of("sample_numbers", counted)
    about = f"Messages, from {session.show(path)}."
    return (
        [Events(f"Messages{suffix}", about, timer.seconds(counted), columns, timer.stream)] if numbers else []
    )


def read_spikes(
    session: Session, path: Path, listed: Listed | None, known: set[float], timer: Timer, suffix: str
) -> list[Spikes]:
    """`known` are the microvolts a count of the channels that were recorded beside these spikes."""
    fields, first = read_fields(path)
    if listed and size_of(path) < listed.position:
        session.ledger.lost(f"{session.show(path)} is cut short: it ends before its last recording begins.")
    channels = int(amount(path, fields, "num_channels", 1))
    stated = "samplesPerSpike" in fields
    length = (
        int(amount(path, fields, "samplesPerSpike", 1)) if stated else int.from_bytes(first[21:23], "little")
    )
    if channels * length > MOST_WAVEFORM_VALUES:
        raise malformed(path, "its waveforms are longer than rigs write")
    shapes = [("waveform", "<u2", (channels, length)), ("gains", "<f4", (channels,))]
    record = np.dtype([*_SPIKE_LEAD, *shapes, ("thresholds", "<i2", (channels,)), ("recording", "<u2")])
    total = _whole_records(session, path, record, "spike")

    def records(start: int, stop: int) -> np.ndarray:
        return read_into(path, HEADER_BYTES + start * record.itemsize, np.empty(stop - start, record))

    small = np.dtype([(name, record[name]) for name in record.names or () if name != "waveform"])
    spikes = np.empty(total, small)
    for low in range(0, total, WAVEFORMS_AT_ONCE):
        high = min(total, low + WAVEFORMS_AT_ONCE)
        spikes[low:high] = records(low, high)[list(small.names or ())]
    sound = (spikes["channels"] == channels) & (spikes["length"] == length) & _is_number(spikes["number"])
    sound &= ((spikes["gains"] > 0) & (spikes["gains"] < 1e12)).all(axis=1)
    _note_corrupt(session, path, sound, "spike")
    site = fields.get("electrode") or path.stem
    known = {listed.bit_volts} if listed and listed.bit_volts else known
    found = []
    for stored in np.unique(spikes["gains"][sound], axis=0):
        rows = np.flatnonzero(sound & (spikes["gains"] == stored).all(axis=1))
        own, name = spikes[rows], "_".join(site.split()) + suffix
        columns = column_of("sample_numbers", own["number"].copy()) | column_of("clusters", own["cluster"])
        for extra in ("thresholds", "trigger_channel", "projections", "colour", "software_time"):
            if own[extra].any():
                columns[extra] = _stored(extra, own[extra].copy())
        found.append(
            Spikes(
                name=f"Spikes_{name}",
                description=f"Spikes that Open Ephys detected on {site}, from {session.show(path)}.",
                times=timer.seconds(own["number"]),
                waveforms=_waveforms(records, rows, (channels, length)),
                gains=[_microvolts(float(gain), known) * 1e-6 for gain in stored],
                electrodes=[Electrode(name, f"{site} channel {each + 1}") for each in range(channels)],
                columns=columns,
                stream=timer.stream,
            )
        )
    return found


def _microvolts(stored: float, known: set[float]) -> float:
    """The GUI rounds counts a microvolt down before it stores them, which turns 0.195 into 0.2."""
    fitting = [gain for gain in known if int(1 / gain + 1e-4) * 1000 == stored]
    return fitting[0] if len(fitting) == 1 else 1000 / stored


def _waveforms(
    records: Callable[[int, int], np.ndarray], rows: np.ndarray, shape: tuple[int, int]
) -> ComputedRows:
    def read(start: int, stop: int) -> np.ndarray:
        wanted = rows[start:stop]
        low, high = (int(wanted[0]), int(wanted[-1]) + 1) if len(wanted) else (0, 0)
        # Zero volts is stored as 32,768.
        return (records(low, high)["waveform"][wanted - low] ^ np.uint16(0x8000)).view(np.int16)

    return ComputedRows((len(rows), *shape), np.dtype(np.int16), read)
