"""The signals of an NWB file, of any schema from NWB 1 on."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError, cause_of
from nwbtui.nwb.check.checksums import read_manifest
from nwbtui.nwb.open import open_nwb
from nwbtui.nwb.view.signals import EdgeTable, Opened, Signal, Site, electrodes_first, is_ttl, span_of
from nwbtui.recordings.model import Rows
from nwbtui.recordings.rows import ComputedRows

# Short reads that fall in one large chunk should unpack it once.
CACHE_BYTES = 2**26
# A series that is wider is an image or a matrix, or has its axes the wrong way round.
MOST_CHANNELS = 2**14


@contextlib.contextmanager
def reading(path: Path, previews: bool = False) -> Iterator[h5py.File]:
    """A preview may be looked at, but never handed on."""
    with open_nwb(path) as file:
        if not previews and (manifest := read_manifest(file)) and manifest.preview_seconds:
            message = f"{path} is a preview, and does not hold all of the data."
            raise NwbtuiError("preview_only", message, ["Convert the recording without --preview."])
        try:
            yield file
        except (OSError, KeyError, RuntimeError) as error:
            raise NwbtuiError(
                "damaged_nwb",
                f"Cannot read part of {path}: {cause_of(error)}.",
                ["If it has changed, open this view again.", "If not, check it with `nwbtui verify`."],
            ) from None


def lies_elsewhere(dataset: h5py.Dataset) -> bool:
    """A file may point at any other file on the computer, and none of those is ours to show."""
    return bool(dataset.external or dataset.is_virtual)


def signals_of(path: Path) -> list[Signal]:
    """Every series of numbers over time in an NWB file, those with electrodes first. Reads no samples."""
    with reading(path, previews=True) as file:
        groups = list(_groups(file, set()))
        tables = [group.name for group in groups if _edge_table(group)]
        signals = (_signal(path, group, tables) for group in groups if group.name not in tables)
        return electrodes_first([signal for signal in signals if signal])


def _groups(parent: h5py.Group, seen: set[Any]) -> Iterator[h5py.Group]:
    for name in parent:
        if name != "specifications" and isinstance(parent.get(name, getlink=True), h5py.HardLink):
            child = parent[name]
            if isinstance(child, h5py.Group) and child.id not in seen:
                seen.add(child.id)
                yield child
                yield from _groups(child, seen)


def _dataset(group: h5py.Group, name: str, kinds: str = "biuf") -> h5py.Dataset | None:
    found = None if isinstance(group.get(name, getlink=True), h5py.ExternalLink) else group.get(name)
    if isinstance(found, h5py.Dataset) and found.size and found.dtype.kind in kinds:
        return None if lies_elsewhere(found) else found
    return None


def column_of(group: h5py.Group, name: str, least: int = 1, kinds: str = "biuf") -> h5py.Dataset | None:
    found = _dataset(group, name, kinds)
    return found if found is not None and found.ndim == 1 and len(found) >= least else None


def _number(value: Any, otherwise: float) -> float:
    try:
        number = float(np.ravel(value)[0])
    except (TypeError, ValueError, IndexError):
        return otherwise
    return number if math.isfinite(number) else otherwise


def _edge_table(group: h5py.Group) -> EdgeTable | None:
    name = group.name.rpartition("/")[2]
    times = column_of(group, "timestamp")
    if times is None or not is_ttl(name, list(group)):
        return None
    return EdgeTable(name, times, column_of(group, "line", len(times)), column_of(group, "state", len(times)))


def _signal(path: Path, group: h5py.Group, tables: list[str]) -> Signal | None:
    data, stamps = _dataset(group, "data"), column_of(group, "timestamps")
    if data is None or data.ndim not in (1, 2) or "Spike" in as_text(group.attrs.get("neurodata_type", "")):
        return None
    length, width, rate = len(data), math.prod(data.shape[1:]), None
    if stamps is not None:
        length = min(length, len(stamps))
        start, stop = span_of(_rows(stamps), length)
    elif (starting := _dataset(group, "starting_time")) is not None:
        start, rate = _number(starting[()], math.nan), _number(starting.attrs.get("rate"), 0)
        stop = start + length / rate if rate > 0 else math.nan
    else:
        return None
    if width > MOST_CHANNELS or not math.isfinite(stop - start):
        return None
    gains = np.full(width, _number(data.attrs.get("conversion"), 1), float)
    if (each := column_of(group, "channel_conversion", width)) is not None:
        gains *= each[:width]
    wiring = column_of(group, "electrodes", width, "iu") or column_of(group, "electrode_idx", width, "iu")
    names, sites = _electrodes(wiring, width) if wiring else ([], [])
    return Signal(
        name=group.name.rpartition("/")[2],
        path=group.name.lstrip("/"),
        unit=as_text(data.attrs.get("unit", "")),
        length=length,
        channels=names or [str(number) for number in range(width)],
        start=start,
        stop=stop,
        rate=rate,
        gains=gains,
        offset=_number(data.attrs.get("offset"), 0),
        has_electrodes=bool(wiring),
        sites=sites,
        open=partial(_opened, path, group.name, rate is None, tables),
    )


def _electrodes(wiring: h5py.Dataset, width: int) -> tuple[list[str], list[Site]]:
    rows, ephys = wiring[:width], wiring.file.get("general/extracellular_ephys")
    if not isinstance(ephys, h5py.Group):
        return [], []
    columns = _electrode_columns(ephys)
    picked = {
        key: values[rows] for key, values in columns.items() if 0 <= rows.min() <= rows.max() < len(values)
    }
    names = [as_text(name) for name in picked.get("channel_name", picked.get("id", []))]
    groups = picked.get("group_name", [""] * width)
    for keys in (("rel_x", "rel_y"), ("x", "y")):
        xs, ys = ([_number(value, math.nan) for value in picked.get(key, [])] for key in keys)
        if np.isfinite(xs).any() and np.isfinite(ys).any():
            return names, [Site(at, as_text(groups[at]), xs[at], ys[at]) for at in range(width)]
    return names, []


def _electrode_columns(ephys: h5py.Group) -> dict[str, np.ndarray]:
    """The table has been a group of columns, before that one compound dataset, and in NWB 1 a map."""
    wanted = ("id", "channel_name", "group_name", "rel_x", "rel_y", "x", "y")
    if isinstance(table := ephys.get("electrodes"), h5py.Group):
        return {key: column[:] for key in wanted if (column := column_of(table, key, kinds="iufOS"))}
    if compound := column_of(ephys, "electrodes", kinds="V"):
        return {key: compound[key] for key in wanted if key in (compound.dtype.names or ())}
    places = _dataset(ephys, "electrode_map")
    return dict(zip("xy", places[:].T, strict=False)) if places and places.ndim == 2 else {}


def _rows(dataset: h5py.Dataset) -> Rows:
    return ComputedRows(dataset.shape, dataset.dtype, lambda start, stop: dataset[start:stop])


def _cached(group: h5py.Group, name: str) -> h5py.Dataset:
    access = h5py.h5p.create(h5py.h5p.DATASET_ACCESS)
    access.set_chunk_cache(10007, CACHE_BYTES, 0.75)
    return h5py.Dataset(h5py.h5d.open(group.id, name.encode(), access), readonly=True)


@contextlib.contextmanager
def _opened(path: Path, name: str, stamped: bool, tables: list[str]) -> Iterator[Opened]:
    with reading(path, previews=True) as file:
        data = _cached(file[name], "data")

        def samples(start: int, stop: int, channels: Sequence[int]) -> np.ndarray:
            if data.ndim == 1:
                return data[start:stop][:, None][:, list(channels)]
            low = min(channels)
            return data[start:stop, low : max(channels) + 1][:, [channel - low for channel in channels]]

        edges = [table for each in tables if (table := _edge_table(file[each]))]
        yield Opened(samples, _rows(_cached(file[name], "timestamps")) if stamped else None, edges)
