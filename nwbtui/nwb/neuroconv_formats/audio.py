"""A WAV file.

NeuroConv's interface loads 24-bit sound whole, takes a file that is cut short for a whole one, and puts any
number of channels into a type that allows two. So the file is read here.
"""

import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pynwb import NWBFile, TimeSeries

from nwbtui.core.errors import malformed
from nwbtui.core.text import count
from nwbtui.nwb.neuroconv_formats.lazy import Deferred
from nwbtui.nwb.write.contents import legal_name, unique
from nwbtui.recordings.model import Rows
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows, FileRows

INTERFACE = "AudioInterface"
MOST_CHUNKS = 1000
MOST_ACOUSTIC_CHANNELS = 2

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_TYPES = {(_PCM, 1): "u1", (_PCM, 2): "i2", (_PCM, 3): "i4", (_PCM, 4): "i4", (_PCM, 8): "i8"}
_TYPES |= {(_FLOAT, 4): "f4", (_FLOAT, 8): "f8"}
_UNSTATED = 0xFFFFFFFF
# Padding, and what the samples themselves show.
_NO_DATA = {b"JUNK", b"junk", b"PAD ", b"FLLR", b"fact", b"PEAK"}


@dataclass
class Chunks:
    """The samples are `held` bytes from `offset`. `stated` is None where their size was never filled in."""

    order: str
    form: bytes = b""
    offset: int = 0
    held: int = 0
    stated: int | None = None
    others: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Sound:
    samples: Rows
    rate: float
    frame_bytes: int
    chunks: Chunks


def read_sound(path: Path) -> Sound:
    chunks = _chunks(path)
    if len(chunks.form) < 16 or not chunks.offset:
        raise malformed(path, "it is not a WAV file with both a format and samples")
    coding, channels, rate, _, frame_bytes = struct.unpack_from(f"{chunks.order}HHIIH", chunks.form)
    if coding == _EXTENSIBLE and len(chunks.form) >= 28:
        (coding,) = struct.unpack_from(f"{chunks.order}I", chunks.form, 24)
    width, spare = divmod(frame_bytes, channels or 1)
    if not channels or not rate or spare or (coding, width) not in _TYPES:
        raise malformed(path, "its samples are not plain integers or floating-point numbers")
    if not (frames := chunks.held // frame_bytes):
        raise malformed(path, "it holds no samples")
    shape = (frames, channels) if channels > 1 else (frames,)
    samples: Rows = FileRows(path, np.dtype(chunks.order + _TYPES[coding, width]), shape, chunks.offset)
    if width == 3:
        samples = _widened(FileRows(path, np.dtype("u1"), (*shape, 3), chunks.offset), chunks.order)
    return Sound(samples, float(rate), frame_bytes, chunks)


def add_sound(path: Path, nwbfile: NWBFile, ledger: Ledger) -> None:
    from ndx_sound import AcousticWaveformSeries

    sound = read_sound(path)
    samples, chunks = sound.samples, sound.chunks
    acoustic = samples.shape[1:] <= (MOST_ACOUSTIC_CHANNELS,)
    nwbfile.add_acquisition(
        (AcousticWaveformSeries if acoustic else TimeSeries)(
            name=unique(legal_name(path.stem), nwbfile.acquisition),
            description=f"The sound in {path.name}.",
            data=Deferred(samples),
            unit="n.a.",
            offset=-128.0 if samples.dtype.kind == "u" else 0.0,
            starting_time=0.0,
            rate=sound.rate,
        )
    )
    ledger.converted(path)
    recorded = -(-(chunks.stated or chunks.held) // sound.frame_bytes)
    if samples.shape[0] < recorded:
        ledger.lost(
            f"{path.name} is cut short: it holds {samples.shape[0]:,} of {count(recorded, 'sample')} a channel, "
            f"so {(recorded - samples.shape[0]) / sound.rate:.6g} s are missing from its end."
        )
    if chunks.stated is None:
        ledger.warn(f"{path.name} does not give its length, as after a crash. All that it holds is kept.")
    if chunks.others:
        ledger.left_behind(path, f"converted but for {', '.join(dict.fromkeys(chunks.others))}")


def _chunks(path: Path) -> Chunks:
    size = path.stat().st_size
    with path.open("rb") as file:
        lead = file.read(12)
        chunks, large = Chunks(">" if lead.startswith(b"RIFX") else "<"), None
        position = 12 if lead[8:] == b"WAVE" else size
        for _ in range(MOST_CHUNKS):
            file.seek(position)
            head = file.read(48)
            if len(head) < 8 or not head[:4].isascii() or not head[:4].decode().isprintable():
                break
            name, length = struct.unpack_from(f"{chunks.order}4sI", head)
            position += 8
            if name == b"fmt ":
                chunks.form = head[8 : 8 + length]
            elif name == b"ds64":  # RF64 keeps the sizes that do not fit in 32 bits here
                large = int.from_bytes(head[16:24], "little")
            elif name == b"data" and not chunks.offset:
                closed = struct.unpack_from(f"{chunks.order}I", lead, 4)[0] + 8 == size
                chunks.stated = large or None if length == _UNSTATED else length if length or closed else None
                length = size - position if chunks.stated is None else chunks.stated
                chunks.offset, chunks.held = position, min(length, size - position)
            elif name not in _NO_DATA:
                chunks.others.append(f"its {name.decode().strip()} chunk")
            position += length + length % 2
    if position < size:
        chunks.others.append(f"its last {count(size - position, 'byte')}")
    return chunks


def _widened(triples: Rows, order: str) -> Rows:
    """24-bit samples as 32-bit integers of the same value."""

    def read(start: int, stop: int) -> np.ndarray:
        words = np.zeros((stop - start, *triples.shape[1:-1], 4), np.uint8)
        words[..., 1:] = triples.read(start, stop)[..., :: 1 if order == "<" else -1]
        return words.view("<i4")[..., 0] >> 8

    return ComputedRows(triples.shape[:-1], np.dtype(np.int32), read)
