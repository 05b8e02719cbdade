"""The layouts with a header file and .dat files: one for each signal type, or one for each channel."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import count
from nwbtui.recordings.intan.header import Channel, Header, read_header
from nwbtui.recordings.intan.stored import Stored, Stream
from nwbtui.recordings.intan.traditional import no_samples
from nwbtui.recordings.listing import Listing, size_of
from nwbtui.recordings.model import Rows
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import FileRows, columns_of, read_into

TIME = "time.dat"

# Each kind's one file, and how the names of its channels' own files begin.
_FILES = {
    "amplifier": ("amplifier.dat", "amp"),
    "lowpass": ("lowpass.dat", "low"),
    "highpass": ("highpass.dat", "high"),
    "dc": ("dcamplifier.dat", "dc"),
    "stim": ("stim.dat", "stim"),
    "aux": ("auxiliary.dat", "aux"),
    "supply": ("supply.dat", "vdd"),
    "adc": ("analogin.dat", "board"),
    "dac": ("analogout.dat", "board"),
    "digital_in": ("digitalin.dat", "board"),
    "digital_out": ("digitalout.dat", "board"),
}
_SIGNED = ("amplifier", "lowpass", "highpass")
# The header does not say which bands were saved. These switches in settings.xml do.
_SWITCHES = {"amplifier": "SaveWideband", "lowpass": "SaveLowpass", "highpass": "SaveHighpass"}
_LOWPASS_STEPS = [2**power for power in range(8)]
_TILE = 512  # rows turned round at a time, to stay in the processor's cache


def is_samples(name: str) -> bool:
    per_channel = re.fullmatch(r"(amp|low|high|dc|stim|aux|vdd|board)-[A-Z]+-.+\.dat", name)
    return bool(per_channel) or any(name == whole for whole, _ in _FILES.values())


@dataclass
class _File:
    path: Path
    kind: str
    channels: list[Channel]
    columns: int
    step: int = 1

    def __post_init__(self) -> None:
        self.size = size_of(self.path)

    @property
    def length(self) -> int:
        return self.size // (2 * self.columns)

    @property
    def stored(self) -> np.dtype[Any]:
        return np.dtype("<i2" if self.kind in _SIGNED else "<u2")


@dataclass
class _Folder:
    listing: Listing
    header: Header
    settings: str
    ledger: Ledger
    per_channel: bool
    files: list[_File] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)

    def setting(self, name: str) -> str | None:
        found = re.search(rf'\b{name}\w{{0,40}}="([^"]{{0,20}})"', self.settings)
        return found[1].lower() if found else None

    def gather(self, kind: str, channels: list[Channel]) -> None:
        whole, prefix = _FILES[kind]
        wanted = {f"{prefix}-{each.name}.dat": [each] for each in channels}
        wanted = wanted if self.per_channel else {whole: channels}
        present = wanted.keys() & set(self.listing.files)
        for name, held in wanted.items():
            if name in present:
                columns = 1 if kind.startswith("digital") else len(held)
                self.files.append(_File(self.listing.path / name, kind, held, columns))
        expected = True
        if kind in _SWITCHES and not present:
            saved = self.setting(_SWITCHES[kind])
            expected = saved == "true" or (saved is None and kind == "amplifier")
        # A channel has its own stimulation file only if it was set to stimulate.
        if expected and not (kind == "stim" and self.per_channel):
            self.absent += [name for name in wanted if name not in present]


def open_dat(listing: Listing, info: Path, settings: str, ledger: Ledger) -> Stored:
    """`settings` is the text of settings.xml. Tells the ledger of the damage that sizes show."""
    header = read_header(info)
    per_channel = any("-" in name and is_samples(name) for name in listing.files)
    folder = _Folder(listing, header, settings, ledger, per_channel)
    for kind in _FILES:
        if channels := header.channels.get("amplifier" if kind in _SIGNED else kind):
            folder.gather(kind, channels)
    time = listing.path / TIME
    timed = size_of(time) // 4
    _find_aux_among_amplifiers(folder, timed)
    length = max([timed, *(file.length for file in folder.files)])
    _find_lowpass_step(folder, length)
    spikes = [listing.path / name for name in listing.files if re.fullmatch(r"spike(-.+)?\.dat", name)]
    if not any(file.length for file in folder.files) and not (spikes and timed):
        raise _no_files(info, folder.absent) if folder.absent else no_samples(info)
    if folder.absent:
        ledger.lost(f"The header lists channels whose samples are missing: no {_some(folder.absent)}.")
    if not spikes and folder.setting("SaveSpikeData") == "true":
        ledger.lost("settings.xml says that spikes were saved, and their files are missing.")
    _account_for(folder, length)
    if timed < length:
        ledger.unfinished(f"{TIME} is shorter than the samples.")
        fault = f"numbers only {timed:,} of the {length:,} samples" if timed else "is missing or empty"
        ledger.warn(f"{TIME} {fault}. Samples with no number are taken to follow on without a gap.")
    if timed:
        ledger.converted(time)
    if size_of(info) > header.size:
        ledger.left_behind(info, "has more in it than a header")
    ledger.read_for_metadata(info)
    counter = FileRows(time, np.dtype("<i4"), (timed, 1)) if timed else None
    files = [info, *([time] if timed else []), *(file.path for file in folder.files), *spikes]
    return Stored({info: header}, length, counter, _streams(folder), files, spikes)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


def _no_files(info: Path, absent: list[str]) -> NwbtuiError:
    return NwbtuiError(
        "empty_recording",
        f"{info} has no samples beside it: no {_some(absent)}.",
        ["If it is a copy, copy the whole folder again from the rig."],
    )


def _find_aux_among_amplifiers(folder: _Folder, timed: int) -> None:
    """RHX can put the auxiliary inputs into amplifier.dat as extra columns, which the header does not tell."""
    file = next((each for each in folder.files if each.kind == "amplifier"), None)
    if not file or (name := _FILES["aux"][0]) not in folder.absent:
        return
    wide = file.columns + len(folder.header.channels["aux"])
    lengths = {timed, *(each.length for each in folder.files if each is not file)}
    told = folder.setting("SaveAuxInWithAmp")
    if told == "true" or (told is None and file.size in {2 * wide * each for each in lengths}):
        file.columns = wide
        folder.absent.remove(name)
    elif told is None and file.size not in {2 * file.columns * each for each in lengths}:
        _give_up(folder, file, "nothing shows whether it also holds the auxiliary inputs")


def _find_lowpass_step(folder: _Folder, length: int) -> None:
    files = [file for file in folder.files if file.kind == "lowpass"]
    longest = max((file.length for file in files), default=0)
    told = re.match(r"[0-9]+", folder.setting("LowpassWaveformDownsample") or "")
    step = int(told[0]) if told else length / max(longest, 1)
    for file in files:
        if step in _LOWPASS_STEPS:
            file.step = int(step)
        else:
            _give_up(folder, file, "nothing shows its sampling rate")


def _give_up(folder: _Folder, file: _File, reason: str) -> None:
    folder.files.remove(file)
    folder.ledger.left_behind(file.path, reason)
    folder.ledger.lost(f"{file.path.name} is not converted: {reason}.")


def _account_for(folder: _Folder, length: int) -> None:
    short: dict[tuple[int, int], list[str]] = {}
    for file in folder.files:
        spare = file.size % (2 * file.columns)
        if spare:
            folder.ledger.left_behind(file.path, f"ends with {count(spare, 'byte')} of an unfinished sample")
        elif file.length:
            folder.ledger.converted(file.path)
        if spare or file.length < length // file.step:
            short.setdefault((file.length, file.step), []).append(file.path.name)
    for (held, step), names in short.items():
        recorded = max(length // step, held + 1)
        folder.ledger.lost(
            f"{_some(names)} {'is' if len(names) == 1 else 'are'} cut short, with {held:,} of at least "
            f"{recorded:,} samples a channel: {(recorded - held) * step / folder.header.rate:.6g} s are missing."
        )


def _streams(folder: _Folder) -> list[Stream]:
    """Channels of unequal length go into separate streams, so that none is clipped or filled."""
    alike: dict[tuple[str, int], list[_File]] = {}
    for file in sorted(folder.files, key=lambda file: -file.length):
        if file.length:
            alike.setdefault((file.kind, file.length), []).append(file)
    streams = []
    for (kind, length), files in alike.items():
        file, channels = files[0], [channel for each in files for channel in each.channels]
        rows: Rows = (
            FileRows(file.path, file.stored, (length, file.columns))
            if len(files) == 1
            else AbreastRows([each.path for each in files], file.stored, (length, len(files)))
        )
        if file.columns > len(file.channels):
            aux = columns_of(rows, range(len(channels), file.columns))
            streams.append(Stream("aux", folder.header.channels["aux"], aux))
            rows = columns_of(rows, range(len(channels)))
        streams.append(Stream(kind, channels, rows, file.step, "digital" in kind and not folder.per_channel))
    return streams


@dataclass(frozen=True)
class AbreastRows:
    """Files of one channel each, side by side."""

    paths: Sequence[Path]
    stored: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.stored.newbyteorder("=")

    def read(self, start: int, stop: int) -> np.ndarray:
        traces = np.empty((len(self.paths), stop - start), self.stored)
        for path, trace in zip(self.paths, traces, strict=True):
            read_into(path, 2 * start, trace)
        rows = np.empty(traces.shape[::-1], self.dtype)
        for low in range(0, len(rows), _TILE):
            rows[low : low + _TILE] = traces[:, low : low + _TILE].copy().T
        return rows
