"""One standard for every first-class format, held against what its rig really wrote."""

import importlib
import random
import shutil

import numpy as np
import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.model import Regular
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one, find_recordings
from tests.running import convert_here, gains_of, read_nwb, state_of, times_of

RIGS = {
    "openephys-binary": "openephys",
    "openephys-legacy": "openephys_legacy",
    "spikeglx": "spikeglx",
    "intan": "intan",
}
every_format = pytest.mark.parametrize("name", RIGS)


def sample(name, folder):
    folder.mkdir(parents=True)
    return importlib.import_module(f"tests.rigs.{RIGS[name]}").sample(folder)


@every_format
def test_samples_gains_times_and_events_are_those_recorded(name, tmp_path, out):
    root = tmp_path / "sé ance [1]"
    truth = sample(name, root)
    for folder in [root, *(path for path in root.rglob("*") if path.is_dir())]:
        (folder / ".DS_Store").write_bytes(b"litter")
    for path in [path for path in root.rglob("*") if path.is_file()]:
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
        path.chmod(0o444)
    before = state_of(root)
    assert [found.format.name for found in find_recordings(tmp_path)] == [name]

    result = convert_here(truth.path, out, timezone="UTC")
    assert (result.error, result.exit_status, result.receipt.holds_all_data) == (None, 0, True)
    accounted = {entry.path for entry in result.receipt.files}
    assert {str(path) for path in before if not path.name.startswith(".")} <= accounted
    with read_nwb(result.nwb_file_path) as nwb:
        shift = (nwb.session_start_time - truth.start).total_seconds()
        columns = {}
        for series in [*nwb.acquisition.values(), *nwb.stimulus.values()]:
            if series.data.ndim == 2:
                for column, gain in zip(series.data[:].T, gains_of(series), strict=True):
                    columns.setdefault(column.astype("i8").tobytes(), []).append((series, gain))
        for trace in truth.traces:
            assert any(
                gain == pytest.approx(trace.gain, rel=1e-6)
                and series.offset == pytest.approx(trace.offset, rel=1e-6)
                and np.allclose(times_of(series) + shift, trace.times, rtol=0, atol=2e-6)
                and hasattr(series, "electrodes") == trace.electrode
                for series, gain in columns[trace.samples.astype("i8").tobytes()]
            )
        tables = [table["timestamp"][:] + shift for table in nwb.events.values()]
        assert truth.edges
        for edges in truth.edges:
            assert any(np.abs(table[:, None] - edges).min(axis=0).max() < 2e-6 for table in tables)
    assert verify(out / result.nwb_file_path, truth.path).verified
    assert state_of(root) == before


def read(path):
    """The ledger, the receipt, each channel's samples and times, and the number of events."""
    found, ledger = find_one(path), Ledger()
    survey = found.survey({})
    channels, events = [], 0
    for experiment in found.load({}, ledger):
        assert experiment.label in survey.starts
        events += sum(len(table.times) for table in [*experiment.events, *experiment.spikes])
        for series in experiment.series:
            length, clock = series.samples.shape[0], series.times
            regular = isinstance(clock, Regular)
            times = clock.start + np.arange(length) / clock.rate if regular else clock.read(0, length)
            channels += [(column, times) for column in series.samples.read(0, length).T]
    return ledger, ledger.receipt(found.files(survey)), channels, events


def is_part_of(samples, times, whole, whole_times, check_times):
    """Whether these are samples of `whole`, each at its own time to within an offset that they all share."""
    at = whole.tobytes().find(samples[:16].tobytes())
    if at < 0 or at % whole.itemsize:
        return False
    at //= whole.itemsize
    if not check_times and np.array_equal(whole[at : at + len(samples)], samples):
        return True
    times = times - times[0] + whole_times[at]
    rows = np.searchsorted(whole_times, times - 5e-6).clip(max=len(whole) - 1)
    return np.array_equal(whole[rows], samples) and np.abs(whole_times[rows] - times).max() < 5e-6


@every_format
def test_a_damaged_session_comes_out_right_or_its_loss_is_named(name, tmp_path):
    pristine, damaged = tmp_path / "pristine" / "session", tmp_path / "damaged" / "session"
    truth = sample(name, pristine)
    whole_ledger, _, whole, all_events = read(truth.path)
    files = sorted(path.relative_to(pristine) for path in pristine.rglob("*") if path.is_file())
    chance, named = random.Random(name), 0
    for _ in range(60):
        shutil.rmtree(damaged, ignore_errors=True)
        shutil.copytree(pristine, damaged)
        victim = damaged / chance.choice(files)
        size = victim.stat().st_size
        kept = chance.choice([None, 0, chance.randrange(size + 1), max(0, size - chance.randrange(1, 9))])
        case = f"{victim.relative_to(damaged)} cut from {size} to {kept}"
        if kept is None:
            victim.unlink()
        else:
            victim.write_bytes(victim.read_bytes()[:kept])
        try:
            ledger, receipt, channels, events = read(damaged)
        except NwbtuiError as error:
            assert error.failure.remedies, case
            continue
        warned = len(ledger.warnings) > len(whole_ledger.warnings) or not receipt.holds_all_data
        for samples, times in channels:
            assert any(is_part_of(samples, times, *other, not warned) for other in whole), case
        if sum(len(each[0]) for each in channels) < sum(len(each[0]) for each in whole):
            assert ledger.losses or nothing_shows_it(name, victim, kept), case
            named += 1
        if events < all_events:
            assert warned or nothing_shows_it(name, victim, kept), case
    assert named


def nothing_shows_it(name, victim, kept):
    """Intan keeps no list of its time-split files, so a first or last one can vanish without a trace."""
    return name == "intan" and kept is None and victim.suffix in (".rhd", ".rhs")
