"""Streams on one clock: generated sessions against their true times, and a real one against its own GUI."""

import json
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pytest

from nwbtui.align import ClockMap
from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb import clocks
from nwbtui.nwb.check.checksums import Manifest
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.clocks.acquisition import align_streams, match_streams
from nwbtui.nwb.clocks.record import Streams, streams_of
from nwbtui.nwb.edit.journal import editing
from nwbtui.nwb.write.contents import contents_of
from nwbtui.nwb.write.hdf5 import Draft
from nwbtui.recordings.model import AS_FIRST_RELEASE, StreamClock
from nwbtui.recordings.pulses import sync_pulses
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one
from tests.rigs.session import LINES, WANDERS, Crystal, write_session
from tests.running import convert_here, read_nwb

PROMISED = 1e-4


def write(source, target, first_release=False):
    """With `first_release`, the file is as 0.1.0 wrote it: no stream is aligned or recorded."""
    options = {AS_FIRST_RELEASE: "yes"} if first_release and "run_g0" in source.name else {}
    experiment = find_one(source).load(options, Ledger())[0]
    if first_release:
        experiment.streams = []
        for each in (*experiment.series, *experiment.events, *experiment.spikes):
            each.stream = ""
    draft = Draft(experiment, target, Manifest(source="", label=experiment.label), "fast")
    draft.write(datetime(2024, 3, 5, tzinfo=UTC), lambda done: None, dict)
    draft.publish(replace=False)
    return target


def aligned(source):
    """What would be written, and the rows of the table of clocks by name."""
    experiment = find_one(source).load({}, Ledger())[0]
    contents = contents_of(experiment)
    stored = align_streams(experiment.streams, streams_of(experiment.streams, contents), contents)
    return contents, {each.alignment.source: each.alignment for each in stored}


def worst_sample(session, contents):
    worst, files = 0.0, {file.bin.name: file for files in session.files.values() for file in files}
    for path, series in contents.series.items():
        true, scales = files[Path(series.file).name].times, contents.scales[path]
        if "rate" in scales:
            times = scales["starting_time"] + np.arange(len(true)) / scales["rate"]
        else:
            times = contents.streamed[f"{path}/timestamps"].read(0, len(true))
        worst = max(worst, np.abs(times - true).max())
    return worst


def all_times(path):
    with read_nwb(path) as nwb:
        series = {name: np.asarray(each.get_timestamps()) for name, each in nwb.acquisition.items()}
        return series | {name: table["timestamp"][:] for name, table in nwb.events.items()}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return write_session(tmp_path_factory.mktemp("rig"), 24, crystals={"imec1": WANDERS}, channels=1)


@pytest.fixture(scope="module")
def path(session, tmp_path_factory):
    return write(session.run, tmp_path_factory.mktemp("out") / "new.nwb")


def test_every_sample_and_edge_is_within_a_tenth_of_a_millisecond(session, path):
    times = all_times(path)
    for stream in session.files:
        names = [name for name in times if name.endswith(stream.replace(".", "_"))]
        assert len(names) == 2
        for name in names:
            assert np.abs(times[name] - session.times(stream)).max() < PROMISED, name
    with read_nwb(path) as nwb:
        for stream in ("imec0.ap", "imec0.lf", "imec1.ap", "nidq"):
            edges = nwb.events[f"Edges_{stream.replace('.', '_')}_{'XD0' if stream == 'nidq' else 'SY0'}"]
            true = session.times(stream, edges["sample_index"][:])
            assert np.abs(edges["timestamp"][:] - true).max() < PROMISED
        assert nwb.acquisition["Analog_nidq"].rate == pytest.approx(25_000 / 1.00014, rel=2e-6)
        wandering = nwb.acquisition["ElectricalSeries_imec1_ap"]
        assert wandering.rate is None
        assert np.array_equal(wandering.data[:], session.files["imec1.ap"][0].samples[:, :1])


def test_a_stranger_finds_each_map_and_can_undo_it(session, path):
    with read_nwb(path) as nwb:
        rows = nwb.analysis["clocks"].to_dataframe().set_index("source")
        stamps = nwb.acquisition["ElectricalSeries_imec1_ap"].timestamps[30_000:-30_000]
    assert rows["method"].to_dict() == {
        "imec0": "main clock",
        "imec1": "sync wave on line 6",
        "nidq": "sync wave on line 0",
    }
    assert rows.loc["nidq", "drift_ppm"] == pytest.approx(140, abs=2)
    assert rows.loc["nidq", "offset_seconds"] == pytest.approx(0.011, abs=3e-5)
    assert len(rows.loc["nidq", "pulses_own"]) == rows.loc["nidq", "pulses_matched"] == 24
    own = np.interp(stamps, rows.loc["imec1", "knots_main"], rows.loc["imec1", "knots_own"])
    assert np.abs(own - (30_000 + np.arange(len(own))) / 30_000.25).max() < 1e-9


def test_lines_channels_and_samples_come_from_the_file_alone(session, path):
    with h5py.File(path) as file:
        assert clocks.lines_in(file) == {"imec0": [6], "imec0.lf": [6], "imec1": [6], "nidq": [0, 1, 2, 3, 4]}
        assert clocks.channels_in(file) == {"nidq": ["XA0", "XA1", "XA2"]}
        for name in ("camera", "reward", "trial_start"):
            pulses = clocks.line_pulses(file, "nidq", LINES[name])
            assert pulses.onsets == pytest.approx(session.pulses[name], abs=PROMISED)
            assert pulses.durations == pytest.approx(session.widths[name], abs=PROMISED)
        screen = clocks.channel_pulses(file, None, "xa1", 2.5)
        assert screen.onsets == pytest.approx(session.pulses["screen"], abs=PROMISED)
        rows = np.array([700_000, 3, 350_000])
        found = clocks.sample_times(file, "acquisition/ElectricalSeries_imec1_ap")(rows)
        assert found == pytest.approx(session.times("imec1.ap", rows), abs=PROMISED)
        for ask, remedy in (
            (lambda: clocks.line_pulses(file, "ni", 1), "imec1, nidq"),
            (lambda: clocks.line_pulses(file, None, 6), "Name its stream"),
            (lambda: clocks.analog_channel(file, "nidq", "XA7"), "XA0, XA1, XA2"),
        ):
            with pytest.raises(NwbtuiError) as raised:
                ask()
            assert remedy in raised.value.failure.remedies[0]


def test_other_sources_keep_their_maps_in_the_same_table(session, path, tmp_path):
    copy = Path(shutil.copy(path, tmp_path))
    late = ClockMap.from_pairs([1, 2, 4, 7], [3, 4, 6, 9])
    with editing(copy) as file:
        clocks.store_clock(file, late.alignment("task.csv"), late)
        clocks.store_clock(file, late.alignment("gone.csv"), late)
        clocks.remove_clock(file, "gone.csv")
    with h5py.File(copy) as file:
        assert [each.source for each in clocks.alignments_in(file)] == ["imec1", "nidq", "task.csv"]
        assert clocks.clocks_in(file)[-1].map(5.0) == late(5.0)
    with read_nwb(copy) as nwb:
        assert nwb.analysis["clocks"]["pulses_main"][3].tolist() == [3, 4, 6, 9]
    assert verify(copy, session.run).problems == []
    with h5py.File(copy, "r+") as file:
        file["analysis/clocks/pulses_own"][30] += 0.01
    problems = verify(copy, session.run).problems
    assert "The sync pulses that aligned nidq are not those of the source." in problems
    assert any("analysis/clocks/pulses_own" in problem for problem in problems)


def test_a_file_of_the_first_release_verifies_and_is_aligned_in_place(session, path, tmp_path):
    old = write(session.run, tmp_path / "old.nwb", first_release=True)
    assert verify(old, session.run).problems == []
    changed = Path(shutil.copy(old, tmp_path / "changed.nwb"))

    def chunks():
        with h5py.File(old) as file:
            return [each["data"].id.get_chunk_info(0) for each in file["acquisition"].values()]

    before = chunks()
    assert clocks.align_file(old) == []
    assert chunks() == before
    np.testing.assert_equal(all_times(old), all_times(path))
    with h5py.File(old) as file, h5py.File(path) as new:
        assert clocks.streams_in(file) == clocks.streams_in(new)
        assert clocks.alignments_in(file) == clocks.alignments_in(new)
    assert verify(old, session.run).problems == []
    once = old.read_bytes()
    assert clocks.align_file(old) == []
    assert old.read_bytes() == once
    with h5py.File(changed, "r+") as file:
        file["acquisition/Analog_nidq/starting_time"][()] = 0.5
    with pytest.raises(NwbtuiError, match=r"Analog_nidq .* have changed"):
        clocks.align_file(changed)


@pytest.mark.parametrize("sync", ["digital", "analog"])
def test_gates_and_triggers_share_a_map(tmp_path, sync):
    takes = {"g0_t0": (30, 2), "g0_t1": (32, 3), "g1_t0": (90, 1), "g1_t1": (200, 3)}
    streams = ("imec0.ap", "imec1.ap", "imec1.lf", "nidq", "obx0.obx")
    session = write_session(tmp_path, sync=sync, takes=takes, streams=streams, channels=1)
    contents, rows = aligned(session.run)
    assert {name: row.pulses_matched for name, row in rows.items()} == {
        "imec0": 0,
        "imec1": 9,
        "nidq": 9,
        "obx0": 9,
    }
    assert rows["nidq"].method == f"sync wave on {'XA2' if sync == 'analog' else 'line 0'}"
    assert worst_sample(session, contents) < PROMISED


def test_four_hours_of_drift_pass_half_a_period():
    card, wave = Crystal(0.011, 150, wander=0.002, wander_period=3000), np.arange(0.37, 14_400, 1.000012)
    seen = {"imec0": (wave, 30_000), "nidq": (card.own(wave), 25_000)}
    own = [
        StreamClock(
            name, rate, None, "line 0", sync_pulses([np.ceil(times * rate) / rate], rate), {"g0_t0": 0.0}
        )
        for name, (times, rate) in seen.items()
    ]
    streams = Streams(streams=[clocks.HeldStream(name=each.name, rate=each.rate) for each in own])
    seconds = np.linspace(0, 14_397, 50_000)
    assert np.abs(match_streams(own, streams, {})[1].map(seconds) - card.true(seconds)).max() < PROMISED


def test_with_no_sync_wave_nothing_moves_and_the_file_says_so(tmp_path):
    session = write_session(tmp_path, 4, sync=None, channels=1)
    with read_nwb(write(session.run, tmp_path / "a.nwb")) as nwb:
        assert {(each.starting_time, each.rate) for each in nwb.acquisition.values()} == {
            (0, rate) for rate in (30_000, 2500, 30_000.25, 25_000)
        }
        rows = nwb.analysis["clocks"].to_dataframe()
    assert rows["aligned"].tolist() == [True, False, False]
    assert rows["reason"][2] == "There is no sync wave on line 0 of nidq."


def test_a_sync_input_with_other_pulses_is_refused(tmp_path):
    session = write_session(tmp_path / "rig", 12, channels=1, syncNiChan=LINES["lick"])
    result = convert_here(session.run, tmp_path / "out")
    probe, card = result.alignments
    assert (probe.source, probe.aligned, probe.pulses_matched, probe.main_clock) == (
        "imec1",
        True,
        12,
        "imec0",
    )
    assert (card.source, card.aligned, result.exit_status) == ("nidq", False, 0)
    assert "line 2 do not match" in card.reason
    assert [each for each in result.warnings if card.reason in each]
    report = json.loads(Path(result.validation_report_path).read_text())
    assert [each["aligned"] for each in report["alignments"]] == [True, False]
    assert not [issue for issue in report["issues"] if "clocks" in issue["location"]]
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.acquisition["Analog_nidq"].rate == 25_000


@contextmanager
def counting_reads(monkeypatch):
    from nwbtui.recordings import rows
    from nwbtui.recordings.spikeglx import sweep

    sizes, read_into = [], rows.read_into

    def counted(path, offset, target):
        sizes.append(target.nbytes)
        return read_into(path, offset, target)

    with monkeypatch.context() as patch:
        for module in (rows, sweep):
            patch.setattr(module, "read_into", counted)
        yield sizes


def test_aligning_reads_no_more_than_the_checksums_do(tmp_path, monkeypatch):
    session = write_session(tmp_path, 6, sync="analog", channels=1)
    with counting_reads(monkeypatch) as sizes:
        _, rows = aligned(session.run)
    assert all(row.aligned for row in rows.values())
    assert sum(sizes) == sum(path.stat().st_size for path in session.run.rglob("*.bin"))


def test_a_large_file_with_no_checksum_is_aligned_from_a_few_samples(tmp_path, monkeypatch):
    monkeypatch.setattr("nwbtui.recordings.spikeglx.sweep.MOST_BYTES_FOR_SYNC", 0)
    session = write_session(tmp_path, 8, streams=("imec0.ap", "imec1.ap"), channels=1, fileSHA1=0)
    with counting_reads(monkeypatch) as sizes:
        contents, _ = aligned(session.run)
    assert len(sizes) < 2 * 8 * 20
    assert set(sizes) == {2}
    assert worst_sample(session, contents) < PROMISED


def test_real_streams_that_the_gui_did_not_synchronise(real_data, tmp_path):
    """Uses openephys-0.6-experiments, whose first experiment has 837 pulses on each of three streams."""
    original = real_data / "openephys-0.6-experiments"
    blank = Path(shutil.copytree(original, tmp_path / "blank", copy_function=shutil.copyfile))
    for stamps in blank.rglob("*timestamps.npy"):
        np.save(stamps, np.full(len(np.load(stamps)), -1.0))
    new, old = write(blank, tmp_path / "new.nwb"), write(blank, tmp_path / "old.nwb", first_release=True)
    with h5py.File(new) as file:
        probe, card = clocks.alignments_in(file)
        waves = [
            clocks.line_pulses(file, name, 1).onsets
            for name in ("ProbeB", "ProbeC", "NI-DAQmx-103.PXIe-6341")
        ]
    assert (probe.source, card.source, card.main_clock) == ("ProbeC", "PXIe-6341", "ProbeB")
    assert probe.pulses_matched == card.pulses_matched == 837
    assert (abs(probe.drift_ppm), abs(card.drift_ppm)) == pytest.approx((6.5, 116), abs=1)
    assert np.ptp(waves, axis=0).max() < PROMISED
    clocks.align_file(old)
    np.testing.assert_equal(all_times(old), all_times(new))
    assert verify(new, blank).problems == verify(old, blank).problems == []
    _, rows = aligned(original)
    assert [row.method for row in rows.values()] == ["main clock", *["synchronised by Open Ephys"] * 2]
