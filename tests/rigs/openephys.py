"""Writes Open Ephys binary sessions to the published format, sharing no code with the reader.

    truth = write_session(folder)                                     # one of everything, GUI 0.6
    truth = write_session(folder, version="0.5.3", nodes=(101, 105), experiments={
        1: [Recording([Stream(channels=8, aux=3, gaps={1500: 300})])],
        2: [Recording([Stream(channels=12)], after_play=600)],
    })

Times in the truth are in seconds from their experiment's first sample.
"""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from tests.rigs import truth as shared

START = datetime(2024, 3, 5, 19, 30, 15, 250_000, tzinfo=UTC)
MICROVOLTS, AUX_VOLTS, ADC_VOLTS = 0.195, 0.0000374, 0.00015258789
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


@dataclass
class Stream:
    """`gaps` maps a row to the samples dropped before it. `clock` gives the synchronised seconds of
    sample numbers, and the first `unsynchronised` rows have -1 instead. Events are spread over the rows.
    """

    name: str = "Rhythm Data"
    source: str = "Acquisition Board"
    source_id: int = 100
    rate: float = 30_000.0
    frames: int = 3000
    channels: int = 4
    aux: int = 0
    adc: int = 0
    gaps: dict = field(default_factory=dict)
    clock: object = None
    unsynchronised: int = 0
    ttl_edges: int = 6
    spikes: int = 0
    stereotrodes: int = 1


@dataclass
class Recording:
    """Messages are spread over the first stream's rows."""

    streams: list = field(default_factory=lambda: [Stream()])
    after_play: float = 2.0
    messages: tuple = ("light on", "light off")


@dataclass
class StreamTruth:
    """`gains` are in volts. `spikes` has (times, waveforms, clusters) for each stereotrode."""

    experiment: int
    node: int
    recording: int
    folder: Path
    ttl_folder: Path
    names: list
    gains: np.ndarray
    electrodes: int
    samples: np.ndarray
    numbers: np.ndarray
    times: np.ndarray
    ttl_times: np.ndarray
    ttl_states: np.ndarray
    spikes: list


@dataclass
class Truth:
    """`starts` are in UTC, and `messages` are (time, text), both by experiment number."""

    path: Path
    starts: dict = field(default_factory=dict)
    recordings: list = field(default_factory=list)
    streams: list = field(default_factory=list)
    messages: dict = field(default_factory=dict)


def write_session(
    folder, *, version="0.6.7", nodes=(101,), experiments=None, start=START, offset_minutes=-300, seed=0
):
    """Experiment N starts N - 1 hours after `start`. GUI 0.4 has no Record Node level."""
    truth, random = Truth(Path(folder)), np.random.default_rng(seed)
    for number, recordings in (experiments or {1: [Recording()]}).items():
        began = truth.starts[number] = start + timedelta(hours=number - 1)
        local = began + timedelta(minutes=offset_minutes)
        zero = min(
            (
                _seconds(each, _numbers(one, each)[:1])[0]
                for one in recordings
                for each in one.streams
                if each.frames
            ),
            default=0.0,
        )
        truth.messages[number] = []
        for node in nodes:
            home = truth.path if version.startswith("0.4") else truth.path / f"Record Node {node}"
            for index, recording in enumerate(recordings, 1):
                path = home / f"experiment{number}" / f"recording{index}"
                utc = began + timedelta(seconds=recording.after_play - recordings[0].after_play)
                _Writer(truth, path, version, (number, node, index), zero, random).write(recording, utc)
            date = f"{local.day} {MONTHS[local.month - 1]} {local:%Y %H:%M:%S}"
            (home / ("settings.xml" if number == 1 else f"settings_{number}.xml")).write_text(
                '<?xml version="1.0" encoding="UTF-8"?>\n'
                f"<SETTINGS><INFO><VERSION>{version}</VERSION><DATE>{date}</DATE></INFO></SETTINGS>\n"
            )
    return truth


def sample(folder):
    """Two streams, a pause, a gap, AUX and ADC channels, TTL edges, messages and spikes."""
    streams = [
        Stream(aux=3, adc=2, spikes=5, gaps={2000: 300}),
        Stream("Slow", "Second Board", 103, rate=2500.0, channels=2),
    ]
    written = write_session(folder, experiments={1: [Recording(streams), Recording(streams, after_play=10)]})
    traces = [
        shared.Trace(stream.samples[:, column], stream.times, gain, electrode=column < stream.electrodes)
        for stream in written.streams
        for column, gain in enumerate(stream.gains)
    ]
    return shared.Truth(written.path, START, traces, [stream.ttl_times for stream in written.streams])


def write_pulses(stream, rows, width):
    """Replace a written stream's TTL edges. `rows` has the samples at which each line's pulses begin."""
    edges = [(at + width * (sign < 0), sign * line) for line in rows for at in rows[line] for sign in (1, -1)]
    at, states = np.array(sorted(edges)).T
    words = np.cumsum(np.sign(states) << (np.abs(states) - 1))
    np.save(stream.ttl_folder / "states.npy", states.astype("<i2"))
    np.save(stream.ttl_folder / "full_words.npy", words.astype("<u8"))
    for name in ("sample_numbers.npy", "timestamps.npy"):
        np.save(stream.ttl_folder / name, np.load(stream.folder / name)[at])


def make_stale(path, declared=0):
    """Leave a .npy header as a crash does: with too low a count, before a whole payload."""
    array = np.load(path)
    header = np.lib.format.header_data_from_array_1_0(array) | {"shape": (declared, *array.shape[1:])}
    with Path(path).open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.write(array.tobytes())


def cut(path, size):
    Path(path).write_bytes(Path(path).read_bytes()[:size])


def _numbers(recording, stream):
    numbers = round(recording.after_play * stream.rate) + np.arange(stream.frames, dtype=np.int64)
    for row, dropped in stream.gaps.items():
        numbers[row:] += dropped
    return numbers


def _seconds(stream, numbers):
    return stream.clock(numbers) if stream.clock else numbers / stream.rate


def _spread(frames, number):
    return np.linspace(0, frames - 1, number + 2).astype(int)[1:-1] if frames else np.zeros(0, int)


class _Writer:
    def __init__(self, truth, path, version, place, zero, random):
        self.truth, self.path, self.version, self.place = truth, path, version, place
        self.zero, self.random, self.old = zero, random, version < "0.6"
        self.structure = {"GUI version": version, "continuous": [], "events": [], "spikes": []}

    def write(self, recording, utc):
        now = f"Software Time (milliseconds since midnight Jan 1st 1970 UTC): {round(utc.timestamp() * 1000)}"
        lines = ["Software time: 54523@1000000Hz" if self.old else now]
        for index, stream in enumerate(recording.streams):
            self.stream(stream, index, _numbers(recording, stream))
            first, rate, source = round(recording.after_play * stream.rate), f"{stream.rate:g}", stream.source
            lines.append(
                f"Processor: {source} Id: {stream.source_id} subProcessor: {index} "
                f"start time: {first}@{rate}Hz"
                if self.old
                else f"Start Time for {source} ({stream.source_id}) - {stream.name} @ {rate} Hz: {first}"
            )
        self.messages(recording)
        (self.path / "sync_messages.txt").write_bytes("".join(f"{line}\r\n" for line in lines).encode())
        (self.path / "structure.oebin").write_bytes(json.dumps(self.structure, ensure_ascii=False).encode())
        self.truth.recordings.append(self.path)

    def save(self, folder, stream, numbers, rows, old_names=("timestamps",), **arrays):
        """A folder of arrays with the times of `rows`, which it returns."""
        folder.mkdir(parents=True, exist_ok=True)
        seconds = _seconds(stream, numbers[rows])
        stamps = np.where(rows < stream.unsynchronised, -1.0, seconds)
        names = old_names if self.old else ("sample_numbers", "timestamps")
        for name, values in (dict(zip(names, (numbers[rows], stamps), strict=False)) | arrays).items():
            np.save(folder / f"{name}.npy", values)
        return seconds - self.zero

    def about(self, stream):
        return {"sample_rate": stream.rate} | ({} if self.old else {"stream_name": stream.name})

    def stream(self, stream, index, numbers):
        name = f"{stream.source.replace(' ', '_')}-{stream.source_id}.{index if self.old else stream.name}"
        kinds = [
            ("CH", stream.channels, MICROVOLTS),
            ("AUX", stream.aux, AUX_VOLTS),
            ("ADC", stream.adc, ADC_VOLTS),
        ]
        channels = []
        for kind, (prefix, number, gain) in enumerate(kinds):
            for each in range(number):
                channel = {"channel_name": f"{prefix}{each + 1}", "bit_volts": gain}
                channel |= (
                    {"units": "uV", "source_processor_index": len(channels)} if self.old else {"units": ""}
                )
                channels.append(channel | ({"type": kind} if self.version >= "1" else {}))
        self.structure["continuous"].append(
            self.about(stream)
            | ({"source_processor_sub_idx": index} if self.old else {})
            | {"folder_name": f"{name}/", "source_processor_name": stream.source}
            | {"source_processor_id": stream.source_id, "recorded_processor_id": self.place[1]}
            | {"num_channels": len(channels), "channels": channels}
        )
        folder = self.path / "continuous" / name
        old_names = ("timestamps",) if self.version < "0.5" else ("timestamps", "synchronized_timestamps")
        times = self.save(folder, stream, numbers, np.arange(stream.frames), old_names)
        samples = self.random.integers(-2000, 2000, (stream.frames, len(channels))).astype("<i2")
        samples.tofile(folder / "continuous.dat")
        gains = np.array([channel["bit_volts"] for channel in channels])
        gains[: stream.channels] *= 1e-6
        ttl_folder, ttl_times, states = self.ttl(stream, name, numbers)
        names = [channel["channel_name"] for channel in channels]
        spikes = self.spikes(stream, index, numbers) if stream.spikes else []
        signal = (names, gains, stream.channels, samples, numbers, times)
        self.truth.streams.append(
            StreamTruth(*self.place, folder, ttl_folder, *signal, ttl_times, states, spikes)
        )

    def ttl(self, stream, name, numbers):
        rows = _spread(stream.frames, stream.ttl_edges)
        lines = np.arange(len(rows)) // 2 % 3 + 1
        states = np.where(np.arange(len(rows)) % 2, -lines, lines).astype("<i2")
        words = np.where(states > 0, 1 << (lines - 1), 0)
        arrays = {"states": states, "full_words": words.astype("<u8")}
        if self.old:
            words = np.column_stack([words, 0 * words]).astype("u1")
            arrays = {"channel_states": states, "channels": lines.astype("<u2"), "full_words": words}
        inner = f"{name}/{'TTL_1' if self.old else 'TTL'}/"
        self.events(stream, inner, "TTL Input", "int16")
        folder = self.path / "events" / inner
        return folder, self.save(folder, stream, numbers, rows, **arrays), states

    def events(self, stream, inner, name, kind):
        entry = {"folder_name": inner, "channel_name": name, "type": kind, "source_processor": stream.source}
        self.structure["events"].append(entry | self.about(stream))

    def messages(self, recording):
        stream = recording.streams[0]
        texts = recording.messages if stream.frames else ()
        inner = "Message_Center-904.0/TEXT_group_1/" if self.old else "MessageCenter/"
        self.events(stream, inner, "Messages", "string")
        text = np.array([each.encode() for each in texts], "S513")
        rows = _spread(stream.frames, len(texts))
        times = self.save(self.path / "events" / inner, stream, _numbers(recording, stream), rows, text=text)
        self.truth.messages[self.place[0]] += zip(times.tolist(), texts, strict=True)

    def spikes(self, stream, index, numbers):
        rows = _spread(stream.frames, stream.spikes)
        sites = np.arange(len(rows)) % stream.stereotrodes
        waveforms = self.random.integers(-900, 900, (len(rows), 2, 40)).astype("<i2")
        clusters = self.random.integers(0, 4, len(rows)).astype("<u2")
        pairs = [(2 * site, 2 * site + 1) for site in range(stream.stereotrodes)]
        entry = self.about(stream) | {"pre_peak_samples": 8, "post_peak_samples": 32}
        if self.old:
            inner = f"Spike_Detector-110.0/spike_group_{index + 1}/"
            source = {"source_processor_id": stream.source_id, "source_processor_sub_idx": index}
            infos = [[source | {"source_processor_channel": each} for each in pair] for pair in pairs]
            channels = [
                {"channel_name": f"ST n{n}", "source_channel_info": info} for n, info in enumerate(infos)
            ]
            self.structure["spikes"].append(entry | {"folder_name": inner, "channels": channels})
            arrays = {"spike_waveforms": waveforms, "spike_clusters": clusters}
            arrays["spike_electrode_indices"] = (sites + 1).astype("<u2")
            self.save(self.path / "spikes" / inner, stream, numbers, rows, ("spike_times",), **arrays)
        for site, pair in enumerate([] if self.old else pairs):
            name, own = f"Stereotrode {site + 1}", sites == site
            inner = f"Spike_Detector-110.{stream.name}/{name}/"
            channels = [
                {"name": f"CH{each + 1}", "local_index": each, "bit_volts": MICROVOLTS} for each in pair
            ]
            self.structure["spikes"].append(
                entry | {"name": name, "folder": inner, "source_channels": channels}
            )
            arrays = {"waveforms": waveforms[own], "clusters": clusters[own]}
            arrays["electrode_indices"] = np.full(own.sum(), site, "<u2")
            self.save(self.path / "spikes" / inner, stream, numbers, rows[own], **arrays)
        times = _seconds(stream, numbers[rows]) - self.zero
        return [
            (times[own], waveforms[own], clusters[own]) for own in (sites == n for n in range(len(pairs)))
        ]
