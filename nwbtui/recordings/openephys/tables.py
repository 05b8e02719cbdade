"""TTL edges, messages, plug-in events and detected spikes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nwbtui.core.text import count, size_text
from nwbtui.recordings.channels import Signal
from nwbtui.recordings.model import Column, Electrode, Events, Rows, Spikes
from nwbtui.recordings.npy import Npy
from nwbtui.recordings.openephys.layout import Recording, Session, Stream, Table
from nwbtui.recordings.openephys.structure import SpikeSite
from nwbtui.recordings.openephys.timing import Timeline, note_copy_of
from nwbtui.recordings.rows import ComputedRows

MOST_COLUMN_BYTES = 1_000_000_000
WAVEFORMS_AT_ONCE = 8192

_COLUMNS = {
    "sample_numbers": ("sample_number", "The sample number in its stream, counted from Play."),
    "full_words": ("full_word", "The state of all lines after this edge; line 1 is the lowest bit."),
    "text": ("text", "The message."),
    "channels": ("channel", "The event channel, as Open Ephys numbers it."),
    "data_array": ("data", "The values that the plug-in sent."),
    "clusters": ("cluster", "The unit that online sorting gave the spike; 0 is unsorted."),
}

Wiring = Mapping[Path, list[Signal]]
"""Each stream's signals with their electrodes, by the stream's folder."""


def stream_of(table: Table, recording: Recording) -> Stream | None:
    """The stream whose sample numbers a table counts in, if it was recorded."""
    header = table.header
    streams = [stream for stream in recording.streams if stream.header.rate == header.rate]
    for stream in streams:
        if stream.header.folder.name == header.folder.parent.name or stream.header.key == header.stream_key:
            return stream
    if header.stream_name is not None:
        streams = [stream for stream in streams if stream.header.name == header.stream_name]
    return streams[0] if streams else None


def read_events(
    session: Session, recording: Recording, table: Table, timeline: Timeline, suffix: str
) -> list[Events]:
    times, columns = _read(session, recording, table, timeline)
    header = table.header
    origin = header.folder.parent.name if header.folder.parent.name != "events" else header.folder.name
    if "states" in table.arrays or header.folder.name.startswith("TTL"):
        number = header.folder.name.removeprefix("TTL").removeprefix("_1")
        name = f"TTL_{origin}{number}"
    elif origin.replace("_", "").startswith("MessageCenter"):
        name = "Messages"
    else:
        name = f"Events_{origin}_{header.folder.name}"
    about = ". ".join(filter(None, [f"{header.name}, from {header.source or origin}", header.description]))
    return [Events(name + suffix, f"{about.rstrip('.')}.", times, columns)] if len(times) else []


def read_spikes(
    session: Session,
    recording: Recording,
    table: Table,
    timeline: Timeline,
    suffix: str,
    wiring: Wiring,
    node: str,
) -> list[Spikes | Events]:
    """One entry for each site. Spikes whose waveforms or gains are lost keep their times, as events."""
    times, columns = _read(session, recording, table, timeline)
    sites, waveforms, shown = (
        table.sites or [],
        table.arrays.get("waveforms"),
        session.show(table.header.folder),
    )
    # Before GUI 0.6, the sites of one kind share a folder and are told apart by an index from 1.
    indices = columns.get("electrode_indices")
    owners = np.full(len(times), 0 if len(sites) == 1 else -1)
    if len(sites) == 1:
        columns.pop("electrode_indices", None)
    elif indices and indices.values.ndim == 1 and indices.values.dtype.kind in "iu":
        owners = indices.values.astype(int) - 1
    stream = stream_of(table, recording)
    bare = np.ones(len(times), bool)
    found: list[Spikes | Events] = []

    def pick(rows: np.ndarray) -> dict[str, Column]:
        return {name: Column(column.description, column.values[rows]) for name, column in columns.items()}

    for index, site in enumerate(sites):
        electrodes, gain = _electrodes(site, stream, wiring, f"{table.header.stream_name}{node}")
        if not waveforms or not gain or not _fits(waveforms, len(electrodes)):
            continue
        if len(rows := np.flatnonzero(owners[: waveforms.length] == index)):
            bare[rows] = False
            found.append(
                Spikes(
                    name=f"Spikes_{'_'.join(site.name.split())}{suffix}",
                    description=f"Spikes that Open Ephys detected on {site.name}, from {shown}.",
                    times=times[rows],
                    waveforms=_some_waveforms(waveforms, rows, len(electrodes)),
                    gains=[gain] * len(electrodes),
                    electrodes=electrodes,
                    columns=pick(rows),
                )
            )
    if waveforms and waveforms.length:
        if waveforms.length > np.count_nonzero(~bare):
            session.ledger.left_behind(
                waveforms.path, "has waveforms whose time, channels or gain are unknown"
            )
        session.ledger.converted(waveforms.path)
    if len(rows := np.flatnonzero(bare)):
        session.ledger.lost(
            f"{shown} has no usable waveform for {count(len(rows), 'spike')}. The times are kept."
        )
        name = f"SpikeTimes_{table.header.folder.name}{suffix}"
        found.append(Events(name, f"Spikes without waveforms, from {shown}.", times[rows], pick(rows)))
    return found


def _fits(waveforms: Npy, channels: int) -> bool:
    sides = waveforms.shape[1:]
    return (
        waveforms.dtype.kind == "i"
        and bool(sides)
        and sides[:-1] in ((channels,), () if channels == 1 else None)
    )


def _electrodes(
    site: SpikeSite, stream: Stream | None, wiring: Wiring, group: str
) -> tuple[list[Electrode], float | None]:
    """A site's electrodes and their one gain: the GUI scales every channel by that of the first."""
    signals = wiring[stream.header.folder] if stream else []
    wired = [signal for signal in signals if signal.electrode]
    group = next((signal.electrode.group for signal in signals if signal.electrode), group)
    if site.signals:
        by_name = {signal.name: signal.electrode for signal in wired}
        electrodes = [by_name.get(signal.name) or Electrode(group, signal.name) for signal in site.signals]
        return electrodes, site.signals[0].gain
    if not stream or not site.sources or any(key != stream.header.key for key, _ in site.sources):
        return [], None
    places = stream.header.source_indices
    recorded = [signals[places.index(index)] if index in places else None for _, index in site.sources]
    electrodes = [
        (signal and signal.electrode) or Electrode(group, f"source channel {index}")
        for signal, (_, index) in zip(recorded, site.sources, strict=True)
    ]
    gains = {recorded[0].gain} if recorded[0] else {signal.gain for signal in wired}
    return electrodes, gains.pop() if len(gains) == 1 else None


def _some_waveforms(waveforms: Npy, rows: np.ndarray, channels: int) -> Rows:
    shape = (channels, waveforms.shape[-1])

    def read(start: int, stop: int) -> np.ndarray:
        wanted = rows[start:stop]
        batches = np.split(wanted, np.flatnonzero(np.diff(wanted // WAVEFORMS_AT_ONCE)) + 1)
        parts = [waveforms.read(int(at[0]), int(at[-1]) + 1)[at - at[0]] for at in batches if len(at)]
        return np.concatenate(parts or [waveforms.read(0, 0)]).reshape(-1, *shape)

    return ComputedRows((len(rows), *shape), waveforms.dtype, read)


def _read(
    session: Session, recording: Recording, table: Table, timeline: Timeline
) -> tuple[np.ndarray, dict[str, Column]]:
    """The times, and every other file in the folder as columns."""
    ledger, shown = session.ledger, session.show(table.header.folder)
    arrays = {
        name: array
        for name, array in table.arrays.items()
        if name not in ("waveforms", "original_timestamps")
    }
    if any(
        array.length * array.stored.itemsize * np.prod(array.shape[1:]) > MOST_COLUMN_BYTES
        for array in arrays.values()
    ):
        ledger.warn(f"{shown} has a file of over {size_text(MOST_COLUMN_BYTES)}, and is not converted.")
        return np.empty(0), {}
    stream = stream_of(table, recording)
    times = timeline.table_times(table, stream)
    # An edge with no line, or a message with no text, says nothing: keep the entries that are whole.
    meaning = next((arrays[name] for name in ("states", "text", "data_array") if name in arrays), None)
    if meaning:
        times = times[: meaning.length]
    elif table.sites is None and not arrays.keys() - {
        "sample_numbers",
        "timestamps",
        "channels",
        "full_words",
    }:
        ledger.lost(f"{shown} has the times of its events, but the file that says what they were is missing.")
    if len(times) < table.length:
        ledger.lost(f"{shown} is incomplete: {len(times):,} of its {table.recorded:,} entries are whole.")
    columns: dict[str, Column] = {}
    for name, array in arrays.items():
        if array.length > len(times):
            ledger.left_behind(array.path, f"only {len(times):,} of its {array.length:,} entries are whole")
        elif array.length < len(times) and name not in ("sample_numbers", "timestamps"):
            ledger.left_behind(array.path, "is cut short, so its column is left out")
        ledger.converted(array.path)
        if name == "timestamps":
            note_copy_of(session, array)
        elif array.length >= len(times):
            columns |= column_of(name, array.read(0, len(times)))
    if (
        "line" in columns
        and "channel" in columns
        and np.array_equal(columns["line"].values, columns["channel"].values)
    ):
        del columns["channel"]
    _note_outliers(session, recording, timeline, table, times)
    return times, dict(sorted(columns.items(), key=lambda item: item[0] not in ("line", "state", "text")))


def narrowed(values: np.ndarray) -> np.ndarray:
    """Small counts in one byte each. The full word of a lone line is 0 or 1, and needs no more."""
    small = values.dtype.kind in "iu" and values.size and values.min() >= 0 and values.max() < 256
    return values.astype(np.uint8) if small else values


def column_of(name: str, values: np.ndarray) -> dict[str, Column]:
    if values.dtype.names:
        fields = (column_of(f"{name}_{field}", values[field]) for field in values.dtype.names)
        return {key: column for columns in fields for key, column in columns.items()}
    if values.shape[1:] == (1,):
        values = values[:, 0]
    if name == "states" and values.dtype.kind == "i" and values.ndim == 1:
        return {
            "line": Column("The digital line, counted from 1.", np.abs(values)),
            "state": Column(
                "1 where the line went high, 0 where it went low.", (values > 0).astype(np.uint8)
            ),
        }
    if name == "full_words" and values.dtype == np.uint8 and values.ndim == 2 and values.shape[1] <= 8:
        values = np.ascontiguousarray(np.pad(values, ((0, 0), (0, 8 - values.shape[1])))).view("<u8")[:, 0]
    if values.dtype.kind == "S":
        texts = [text.partition(b"\0")[0].decode("utf-8", "replace") for text in values.reshape(-1).tolist()]
        values = np.array(texts, str).reshape(values.shape)
    if name in ("full_words", "channels", "clusters", "electrode_indices"):
        values = narrowed(values)
    title, description = _COLUMNS.get(name, (name, f"The values that Open Ephys stored as {name}."))
    return {title: Column(description, values)}


def _note_outliers(
    session: Session, recording: Recording, timeline: Timeline, table: Table, times: np.ndarray
) -> None:
    clocks = [timeline.clocks[stream.header.folder] for stream in recording.streams if stream.frames]
    if not clocks:
        return
    first = min(clock.first - 1 / clock.rate for clock in clocks) - timeline.zero
    last = max(clock.last + 1 / clock.rate for clock in clocks) - timeline.zero
    unchecked = all(not stream.numbers and not stream.stamps for stream in recording.streams)
    if unchecked and (times > last).any():
        session.ledger.lost(f"The samples of {session.show(recording.place.path)} end before its events do.")
    session.note_outliers(table.header.folder, times, first, last)
