"""A binary session as its headers and file sizes show it. Nothing here reads more than one sample number."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.text import count
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.npy import Npy, open_npy
from nwbtui.recordings.openephys.folders import Place, places, recordings_beside, session_folder, unlistable
from nwbtui.recordings.openephys.settings import Settings, read_settings
from nwbtui.recordings.openephys.structure import (
    STRUCTURE,
    SpikeSite,
    StreamHeader,
    TableHeader,
    read_structure,
)
from nwbtui.recordings.openephys.sync import Sync, read_sync
from nwbtui.recordings.receipt import Ledger

SAMPLES = "continuous.dat"

# What GUI 0.4 and 0.5 call the files, and what later ones do.
_RENAMED = {
    "channel_states": "states",
    "spike_times": "sample_numbers",
    "spike_waveforms": "waveforms",
    "spike_clusters": "clusters",
    "spike_electrode_indices": "electrode_indices",
    "synchronized_timestamps": "timestamps",
}


@dataclass
class Stream:
    """`recorded` counts the frames that were provably written, and `frames` those that are still there."""

    header: StreamHeader
    frames: int
    recorded: int
    numbers: Npy | None
    stamps: Npy | None
    first_number: int | None


@dataclass
class Table:
    """Events or spikes. `arrays` has the folder's files, by the names that GUI 0.6 gives them."""

    header: TableHeader
    arrays: dict[str, Npy]
    sites: list[SpikeSite] | None

    @property
    def recorded(self) -> int:
        return max((array.once_held for array in self.arrays.values()), default=0)

    @property
    def length(self) -> int:
        """The entries that still have a time."""
        timed = (self.arrays[name].length for name in ("sample_numbers", "timestamps") if name in self.arrays)
        return max(timed, default=0)


@dataclass
class Recording:
    place: Place
    sync: Sync
    settings: Settings | None
    streams: list[Stream]
    tables: list[Table]

    @property
    def has_data(self) -> bool:
        return any(stream.frames for stream in self.streams) or any(table.length for table in self.tables)

    @property
    def had_data(self) -> bool:
        return any(each.recorded for each in self.streams) or any(each.recorded for each in self.tables)

    @property
    def first_second(self) -> float | None:
        """When it began, counted from Play."""
        streams = [stream for stream in self.streams if stream.recorded] or self.streams
        known = (each.first_number / each.header.rate for each in streams if each.first_number is not None)
        return min(known, default=None)


@dataclass
class Session:
    """`experiments` has the recordings that hold data, by experiment number.

    `outliers` counts each table's events that lie outside the samples, until one warning gives them all.
    """

    path: Path
    ledger: Ledger
    experiments: dict[int, list[Recording]] = field(default_factory=dict)
    outliers: dict[str, dict[Path, int]] = field(default_factory=dict)

    def note_outliers(self, table: Path, times: np.ndarray, first: float, last: float) -> None:
        for outside, where in (
            (times < first, "before the first sample"),
            (times > last, "past the last sample"),
        ):
            if number := int(outside.sum()):
                tables = self.outliers.setdefault(where, {})
                tables[table] = tables.get(table, 0) + number

    def show(self, path: Path) -> str:
        """A file's name for messages: short, and the same on every system."""
        inside = path != self.path and path.is_relative_to(self.path)
        return path.relative_to(self.path).as_posix() if inside else path.name


def label_of(experiment: int) -> str:
    return "" if experiment == 1 else f"experiment{experiment}"


def warn_of_outliers(session: Session, experiment: int) -> None:
    parts = [
        f"{count(sum(tables.values()), 'event')} {where} "
        f"(in {session.show(next(iter(tables))) if len(tables) == 1 else count(len(tables), 'table')})"
        for where, tables in sorted(session.outliers.items())
    ]
    if parts:
        session.ledger.warn(f"Experiment {experiment} has {' and '.join(parts)}. They are kept.")
    session.outliers.clear()


def note_unlistable(session: Session) -> None:
    for error in unlistable(session.path):
        session.ledger.lost(f"{error} Whatever was recorded there is not converted.")


def open_session(path: Path, ledger: Ledger) -> Session:
    """Tells the ledger of the damage that sizes show."""
    session = Session(path, ledger)
    errors = []
    note_unlistable(session)
    settings: dict[Path | None, Settings | None] = {None: None}
    for place in places(path):
        if place.settings and place.settings not in settings:
            settings[place.settings] = open_settings(session, place.settings)
        try:
            recording = _open_recording(session, place, settings[place.settings])
        except NwbtuiError as error:
            errors.append(error)
            ledger.lost(f"{session.show(place.path)} is not converted. {error}")
            ledger.left_behind(place.path / STRUCTURE, str(error))
            continue
        if recording.has_data:
            session.experiments.setdefault(place.experiment, []).append(recording)
            if not place.settings:
                ledger.warn(f"There is no settings.xml for {session.show(place.path.parent)}.")
        elif not recording.had_data:
            ledger.warn(f"{session.show(place.path)} is empty, and is left out.")
            ledger.unfinished(f"{session.show(place.path)} is empty.")
            for file in (place.path / STRUCTURE, place.path / "sync_messages.txt", place.settings):
                if file and os.path.isfile(file):  # noqa: PTH113
                    ledger.not_needed(file, "describes an empty recording")
    if not session.experiments:
        raise errors[0] if errors else nothing_in(session)
    if others := recordings_beside(path):
        ledger.warn(
            f"This is a part of the session {session_folder(path)}, which has "
            f"{count(len(others), 'more recording')}. Convert that folder to get everything."
        )
    session.experiments = dict(sorted(session.experiments.items()))
    return session


def nothing_in(session: Session) -> NwbtuiError:
    return NwbtuiError(
        "empty_recording",
        " ".join([f"{session.path} holds no samples, events or spikes.", *session.ledger.losses[:2]]),
        ["If it is a copy, copy it again from the rig.", "Check that the recording has finished."],
    )


def open_settings(session: Session, path: Path) -> Settings | None:
    try:
        return read_settings(path)
    except NwbtuiError as error:
        session.ledger.warn(f"{error} The rig's time zone and any probe geometry are unknown.")
        session.ledger.unfinished(str(error))
        return None


def _open_recording(session: Session, place: Place, settings: Settings | None) -> Recording:
    structure, sync = read_structure(place.path), read_sync(place.path)
    streams = [_open_stream(session, header, sync) for header in structure.streams if header.signals]
    # Before GUI 0.6, several event channels of one processor could share a folder.
    headers = {header.folder: (header, sites) for header, sites in structure.spikes}
    tables = [
        _open_table(session, header, None)
        for header in {header.folder: header for header in structure.events}.values()
    ]
    tables += [_open_table(session, header, sites) for header, sites in headers.values()]
    return Recording(place, sync, settings, streams, tables)


def _open_arrays(session: Session, folder: Path, only: tuple[str, ...] = ()) -> dict[str, Npy]:
    arrays = {}
    for file in Listing.of(folder).files:
        stem = file.removesuffix(".npy")
        name = _RENAMED.get(stem, stem)
        if stem == file or (only and name not in only):
            continue
        try:
            array = open_npy(folder / file)
        except NwbtuiError as error:
            session.ledger.warn(str(error))
            session.ledger.left_behind(folder / file, str(error))
            continue
        if stem == "timestamps" and array.dtype.kind in "iu":
            name = "sample_numbers"
        kinds = {"sample_numbers": "iu", "timestamps": "f"}.get(name)
        if kinds and (array.dtype.kind not in kinds or array.shape[1:] not in ((), (1,))):
            session.ledger.left_behind(array.path, "does not hold one time for each entry")
            continue
        if not array.once_held:
            session.ledger.not_needed(array.path, "has no entries")
        arrays[name] = array
    if stale := [array for array in arrays.values() if array.stale]:
        session.ledger.unfinished(f"The .npy headers in {session.show(folder)} are out of date.", True)
        session.ledger.warn(
            f"The .npy headers in {session.show(folder)} are out of date, as after a crash: "
            f"{count(stale[0].length, 'entry', 'entries')} recovered where they say {stale[0].declared:,}."
        )
    return arrays


def _open_stream(session: Session, header: StreamHeader, sync: Sync) -> Stream:
    path, ledger = header.folder / SAMPLES, session.ledger
    arrays: dict[str, Npy] = {}
    size, fault = 0, None
    try:
        arrays = _open_arrays(session, header.folder, ("sample_numbers", "timestamps"))
        if not path.is_file():
            fault = "is missing"
        else:
            with path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
    except (NwbtuiError, OSError) as error:
        fault = "is missing"
        if os.path.lexists(header.folder):
            fault = "cannot be read"
            ledger.left_behind(path, str(unreadable(path, error) if isinstance(error, OSError) else error))
    frames, spare = divmod(size, 2 * len(header.signals))
    recorded = max([frames + bool(spare), *(array.once_held for array in arrays.values())])
    if fault:
        amount = f"its {count(recorded, 'sample')} a channel" if recorded else "any samples that it held"
        ledger.lost(f"{session.show(path)} {fault}, so {amount} cannot be converted.")
    elif frames < recorded:
        ledger.lost(
            f"{session.show(path)} is cut short: it holds {frames:,} of at least {recorded:,} samples a "
            f"channel, so {(recorded - frames) / header.rate:.6g} s are missing from its end."
        )
    elif not arrays:
        # The GUI writes the times with the samples, so an empty file with no times is not an empty stream.
        report = ledger.warn if frames else ledger.lost
        report(f"{session.show(path)} has no times beside it, so nothing shows whether it is whole.")
    if spare:
        ledger.left_behind(path, f"ends with {count(spare, 'byte')} of an unfinished sample")
    numbers, stamps = (arrays.get(name) for name in ("sample_numbers", "timestamps"))
    numbers = numbers if numbers and numbers.length else None
    first = numbers.read(0, 1).item() if numbers else sync.first_numbers.get(header.key)
    if frames and not numbers:
        ledger.warn(f"The sample numbers of {session.show(header.folder)} are missing.")
    return Stream(header, frames, recorded, numbers, stamps, first)


def _open_table(session: Session, header: TableHeader, sites: list[SpikeSite] | None) -> Table:
    shown = session.show(header.folder)
    if not os.path.lexists(header.folder):
        # The GUI makes the folder of every table that it lists, even one that stays empty.
        session.ledger.lost(f"{shown} is missing, with any events or spikes that it held.")
        return Table(header, {}, sites)
    try:
        table = Table(header, _open_arrays(session, header.folder), sites)
    except NwbtuiError as error:
        session.ledger.lost(str(error))
        return Table(header, {}, sites)
    if table.length < table.recorded:
        session.ledger.lost(
            f"{shown} is incomplete: only {table.length:,} of its "
            f"{count(table.recorded, 'entry', 'entries')} still have a time."
        )
    for name, array in table.arrays.items():
        if array.length < table.length and not name.endswith(("sample_numbers", "timestamps")):
            session.ledger.lost(
                f"{session.show(array.path)} is cut short: it has {array.length:,} of "
                f"{count(table.length, 'entry', 'entries')}."
            )
    if table.length and sites is not None and "clusters" not in table.arrays:
        session.ledger.lost(f"The clusters of the spikes in {shown} are missing.")
    # Not a loss, since the GUI can be told not to save them.
    if table.length and "states" in table.arrays and "full_words" not in table.arrays:
        session.ledger.warn(f"{shown} has no full_words.npy, so its edges have no full word.")
    return table
