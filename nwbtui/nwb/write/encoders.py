"""Chunks as HDF5's own shuffle and gzip filters would write them, only faster.

Each is one ordinary zlib stream, so any HDF5 library reads it with no plug-in.
"""

import struct
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import deflate
import numpy as np
from isal import isal_zlib

from nwbtui.core.settings import Preset

_STORED_BLOCK = 0xFFFF


@dataclass(frozen=True)
class Encoder:
    name: str
    shuffle: bool
    compress: Callable[[np.ndarray], bytes | bytearray]

    def encode(self, chunk: np.ndarray) -> bytes | bytearray:
        flat = np.ascontiguousarray(chunk).reshape(-1)
        return self.compress(_planes(flat) if self.shuffle else flat.view(np.uint8))


def decode(stored: bytes, shuffled: bool, dtype: np.dtype[Any], shape: Sequence[int]) -> np.ndarray:
    """Raises ValueError for a chunk that is damaged."""
    size = int(np.prod(shape)) * dtype.itemsize
    try:
        raw = np.frombuffer(deflate.zlib_decompress(stored, size), np.uint8)
    except deflate.DeflateError as error:
        raise ValueError("the chunk does not decompress") from error
    if shuffled:
        planes = raw.reshape(dtype.itemsize, -1)
        if dtype.itemsize == 2:
            raw = planes[1].astype("<u2")
            raw <<= 8
            raw |= planes[0]
        else:
            raw = np.ascontiguousarray(planes.T)
    return raw.reshape(-1).view(dtype).reshape(shape)


def _planes(flat: np.ndarray) -> np.ndarray:
    """All first bytes, then all second bytes, and so on."""
    if flat.itemsize != 2:
        return np.ascontiguousarray(flat.view(np.uint8).reshape(-1, flat.itemsize).T)
    # Casts are vectorised, and four times as fast as a transposition.
    planes = np.empty((2, flat.size), np.uint8)
    np.copyto(planes[0], flat.view("<u2"), casting="unsafe")
    np.right_shift(flat.view("<u2"), 8, out=planes[1], casting="unsafe")
    return planes


def _store_low_bytes(compress: Callable[[Any], bytes | bytearray]) -> Callable[[np.ndarray], bytes]:
    """The low bytes of noise do not compress, so they go into deflate's stored blocks untouched."""

    def encode(planes: np.ndarray) -> bytes:
        low = planes[0].data
        parts: list[Any] = [b"\x78\x01"]
        for start in range(0, len(low), _STORED_BLOCK):
            block = low[start : start + _STORED_BLOCK]
            parts += [struct.pack("<BHH", 0, len(block), len(block) ^ 0xFFFF), block]
        parts += [compress(planes[1:].reshape(-1).data), struct.pack(">I", deflate.adler32(planes.data))]
        return b"".join(parts)

    return encode


def _libdeflate(level: int) -> Callable[[np.ndarray], bytes | bytearray]:
    return lambda data: deflate.zlib_compress(data.reshape(-1).data, level)


def _isal(data: np.ndarray) -> bytes:
    return isal_zlib.compress(data.reshape(-1).data, 1)


# Each tier is slower than the one before. No one encoder wins on both noisy and quiet data.
QUICK = (
    Encoder("isal, low bytes stored", True, _store_low_bytes(lambda data: isal_zlib.compress(data, 1, -15))),
    Encoder("isal", False, _isal),
    Encoder("isal, shuffled", True, _isal),
)
MIDDLING = (
    Encoder("libdeflate 1", False, _libdeflate(1)),
    Encoder("libdeflate 1, shuffled", True, _libdeflate(1)),
    Encoder("libdeflate 4, shuffled", True, _libdeflate(4)),
)
THOROUGH = (
    Encoder("libdeflate 6, shuffled", True, _libdeflate(6)),
    Encoder("libdeflate 6", False, _libdeflate(6)),
)
ENCODERS = (*QUICK, *MIDDLING, *THOROUGH)
# What "fast" gives up for a quicker encoder, and what "balanced" keeps in hand as samples are not the whole.
FAST_ALLOWANCE = 1.05
BALANCED_MARGIN = 0.995


def choose_encoder(samples: Sequence[np.ndarray], preset: Preset = "balanced") -> tuple[Encoder, float]:
    """The first encoder that packs the samples as well as the preset asks, and its size ratio.

    "balanced" asks for no more than NeuroConv's gzip 4 needs, and "small" for the least of all.
    """
    samples = [np.ascontiguousarray(sample) for sample in samples]

    @cache
    def size(encoder: Encoder) -> int:
        return sum(len(encoder.encode(sample)) for sample in samples)

    # Storing the low bytes suits 16-bit samples only: a timestamp's compress well.
    candidates = (QUICK if preset == "fast" else ENCODERS)[samples[0].itemsize != 2 :]
    if preset == "balanced":
        enough = BALANCED_MARGIN * sum(len(zlib.compress(sample.data, 4)) for sample in samples)
    else:
        enough = min(map(size, candidates)) * (FAST_ALLOWANCE if preset == "fast" else 1)
    chosen = next((each for each in candidates if size(each) <= enough), None) or min(candidates, key=size)
    return chosen, size(chosen) / sum(sample.nbytes for sample in samples)
