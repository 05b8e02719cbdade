import os
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from nwbtui.core.processes import using_launcher
from nwbtui.core.review import Change
from nwbtui.nwb.add.sources import Addition, add_sources
from nwbtui.nwb.check import validate
from nwbtui.nwb.check.checksums import read_manifest
from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources import kilosort as reader
from nwbtui.recordings.sources import sorting as model
from nwbtui.sessions.review import Reviews
from tests.launchers import JobsHere
from tests.rigs import catalogue, openephys
from tests.rigs import kilosort as rig
from tests.rigs.session import write_session
from tests.running import SUBJECT, convert_here, read_nwb, times_of

AREAS = {"recording_location": "imec0 V1, imec1 MOs"}
PROBES = ("imec0.ap", "imec0.lf", "imec1.ap")


def converted(folder, **options):
    session = write_session(folder / "rig", **options)
    with pytest.MonkeyPatch.context() as patch, using_launcher(JobsHere()):
        patch.setitem(os.environ, "NWBTUI_HOME", str(folder / "home"))
        return session, Path(convert_here(session.run, folder / "out", SUBJECT | AREAS).nwb_file_path)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return converted(tmp_path_factory.mktemp("whole"), seconds=6, streams=PROBES)


@pytest.fixture(scope="module")
def in_parts(tmp_path_factory):
    takes = {"g0_t0": (0, 3), "g0_t1": (4, 3)}
    return converted(tmp_path_factory.mktemp("parts"), takes=takes, streams=("imec0.ap", "imec1.ap"))


@pytest.fixture
def session(whole):
    return whole[0]


@pytest.fixture
def path(whole, tmp_path):
    return Path(shutil.copy(whole[1], tmp_path / "day.nwb"))


def add(path, *sortings, replacing=False, separate=False, **options):
    sources = [reader.read(each.folder, options, Ledger()) for each in sortings]
    named = [replace(each, name=f"{each.path.parent.name}/{each.name}") for each in sources]
    return add_sources(path, [Addition(each) for each in named], replace=replacing, separate=separate)


def question(path, sorting, **options):
    ((asked,),) = add(path, sorting, **options).questions.values()
    return asked


def both(session, folder):
    return [rig.sort_probe(session, probe, folder / probe / "kilosort4") for probe in ("imec0", "imec1")]


def assert_on_own_samples(nwb, probe, sorting, times):
    rows = [row for row, each in enumerate(nwb.units["probe"][:]) if each == probe]
    assert list(nwb.units["cluster_id"][rows]) == sorted(sorting.samples)
    for row, cluster in zip(rows, sorted(sorting.samples), strict=True):
        np.testing.assert_allclose(
            nwb.units["spike_times"][row], times[sorting.samples[cluster]], atol=1e-6, rtol=0
        )


def raw_times(nwb, probe):
    names = sorted(name for name in nwb.acquisition if name.startswith(f"ElectricalSeries_{probe}_ap"))
    return [times_of(nwb.acquisition[name]) for name in names]


def test_the_units_of_two_probes_are_in_one_table(session, path, tmp_path, monkeypatch):
    from spikeinterface.extractors import read_nwb_sorting

    monkeypatch.setattr(model, "BLOCK_SPIKES", 150)
    monkeypatch.setattr(reader, "BLOCK_SPIKES", 150)
    sortings = both(session, tmp_path)
    assert len(add(path, *sortings).added) == 2
    assert verify(path).verified
    with read_nwb(path) as nwb:
        units = nwb.units
        assert list(units.id[:]) == [0, 1, 2, 4, 1_000_000, 1_000_001, 1_000_002, 1_000_004]
        assert [each.name for each in units["electrode_group"][:]] == ["imec0"] * 4 + ["imec1"] * 4
        assert list(units["location"][:]) == ["VISp"] * 4 + ["MOs"] * 4
        assert list(units["quality"][:4]) == ["good", "mua", "good", "good"]
        assert list(units["ContamPct"][4:]) == [0, 1.5, 3, 6]
        for first, probe, sorting in zip((0, 4), ("imec0", "imec1"), sortings, strict=True):
            assert_on_own_samples(nwb, probe, sorting, *raw_times(nwb, probe))
            for row, peak in enumerate(sorting.peaks.values(), first):
                largest = units["electrodes"][row].iloc[0]
                assert (largest["group_name"], largest["channel_name"]) == (probe, f"AP{peak}")
                np.testing.assert_allclose(units["template_waveform"][row][:, 0], rig.WAVEFORM, atol=1e-6)
        clusters, amplitudes = (
            np.load(sortings[1].folder / f"{n}.npy") for n in ("spike_clusters", "amplitudes")
        )
        assert np.array_equal(units["spike_amplitudes"][6], amplitudes[clusters == 2])
    read = read_nwb_sorting(path, electrical_series_path="acquisition/ElectricalSeries_imec1_ap")
    assert len(read.unit_ids) == 8
    assert np.array_equal(read.get_unit_spike_train(1_000_002), sortings[1].samples[2])


def test_pynapple_reads_the_units(session, path, tmp_path):
    nap = pytest.importorskip("pynapple")
    sortings = both(session, tmp_path)
    add(path, *sortings)
    file = nap.load_file(str(path))
    units = file["units"]
    assert list(units.location) == ["VISp"] * 4 + ["MOs"] * 4
    np.testing.assert_allclose(units[4].t, sortings[0].times[4], atol=1e-6)
    file.close()


def content(path):
    with h5py.File(path) as file:
        manifest = read_manifest(file)
    return [
        {key: each for key, each in record.items() if key.startswith("units")}
        for record in (manifest.arrays, manifest.meaning)
    ]


def test_later_and_replaced_sortings_give_the_table_that_adding_them_at_once_does(session, path, tmp_path):
    first, second = both(session, tmp_path)
    at_once = Path(shutil.copy(path, tmp_path / "once.nwb"))
    rig.write_table(second.folder / "cluster_snr.tsv", "snr", {0: 7, 1: 2, 2: 3, 4: 9})
    (first.folder / "amplitudes.npy").unlink()
    add(path, second)
    add(path, first)
    rig.curate(first)
    assert add(path, first).outdated == add(path, first, replacing=True).replaced == ["imec0/kilosort4"]
    add(at_once, first, second)
    assert content(path) == content(at_once)
    assert verify(path).verified
    with read_nwb(path) as nwb:
        units = nwb.units
        assert_on_own_samples(nwb, "imec0", first, *raw_times(nwb, "imec0"))
        assert_on_own_samples(nwb, "imec1", second, *raw_times(nwb, "imec1"))
        assert list(units["quality"][:4]) == ["noise", "", "good", "good"]
        assert list(units["quality_from"][:4]) == ["Phy", "", "Phy", "Kilosort"]
        assert list(units["KSLabel"][:3]) == ["good", "good", "mua"]
        assert units["electrodes"][2].iloc[0]["channel_name"] == f"AP{first.peaks[5]}"
        np.testing.assert_array_equal(units["snr"][:], [np.nan] * 3 + [7, 2, 3, 9])


def test_units_follow_a_fix_of_their_electrodes_and_its_undoing(session, path, tmp_path, jobs_here):
    add(path, *both(session, tmp_path))
    reviews = Reviews()
    review = reviews.apply(path, reviews.open(path).stamp, [Change.of_location("imec1 10-30 um", "CA1")])
    assert not [each for each in review.report.issues if each.severity == "critical"]
    with read_nwb(path) as nwb:
        assert list(nwb.electrodes["location"][-4:]) == ["MOs", "MOs", "CA1", "CA1"]
        assert list(nwb.units["location"][3:]) == ["VISp", "MOs", "CA1", "CA1", "MOs"]
    assert verify(path).verified
    reviews.undo(path, review.stamp)
    reviews.close()
    with read_nwb(path) as nwb:
        assert list(nwb.units["location"][4:]) == ["MOs"] * 4
    assert verify(path).verified


def test_a_separate_file_gets_the_same_units(session, path, tmp_path):
    sortings = both(session, tmp_path)
    separate = add(path, *sortings, separate=True).path
    add(path, *sortings)
    assert content(separate) == content(path)


@pytest.mark.parametrize(
    ("folder", "options", "field", "words"),
    [
        ("ks", {"dat_path": "temp_wh.dat"}, "probe", "Neither its folder"),
        ("imec1", {}, "probe", "dat_path names imec0, and its folder imec1"),
        ("imec2", {"dat_path": "temp_wh.dat"}, "probe", "names imec2, and the file has imec0, imec1"),
        ("imec0", {"channels": 384}, "misfit", "sorted from 385 channels, and imec0 has 4"),
        ("imec0", {"rate": 20_000.0}, "misfit", "sorted at 20 kHz"),
        ("imec0", {"dat_path": r"D:\user\day2_g0_t0.imec0.ap.bin"}, "misfit", "of another run"),
    ],
)
def test_a_sorting_that_does_not_fit_is_a_question(session, path, tmp_path, folder, options, field, words):
    asked = question(path, rig.sort_probe(session, "imec0", tmp_path / folder / "sorted", **options))
    assert asked.field == field
    assert f"{folder}/sorted" in asked.prompt and words in asked.prompt


def test_a_run_of_the_same_name_on_another_day_is_a_question(session, path, tmp_path):
    sorting = rig.sort_probe(session, "imec0", tmp_path / "imec0" / "sorted", dat_path="temp_wh.dat")
    meta = session.files["imec0.ap"][0].meta
    (tmp_path / "imec0" / meta.name).write_text(meta.read_text().replace("2024-03-05", "2024-03-06"))
    assert "recorded on 2024-03-06" in question(path, sorting).prompt


def test_spikes_past_the_end_leave_only_their_sorting_out_until_it_is_answered(session, path, tmp_path):
    late = rig.write_sorting(tmp_path / "imec0" / "late", {3: [10, 180_000, 210_000]})
    added = add(path, late, rig.sort_probe(session, "imec1", tmp_path / "imec1" / "ks"))
    assert added.added == ["imec1/ks"]
    assert "2 spikes past the end of imec0's samples, by up to 1 s" in added.questions["imec0/late"][0].prompt
    assert "no probe imec7" in question(path, late, probe="imec7").prompt
    assert "as you asked" in add(path, late, misfit="keep").held["imec0/late"].warnings[0]


def test_channels_that_were_left_out_before_sorting_are_found_by_position(session, path, tmp_path):
    sorting = rig.sort_probe(session, "imec1", tmp_path / "a" / "b", dat_path="recording.dat", channels=2)
    np.save(sorting.folder / "channel_positions.npy", rig.positions_of([0, 3]))
    add(path, sorting, probe="imec1")
    with read_nwb(path) as nwb:
        assert list(nwb.units["electrodes"][0]["channel_name"]) == ["AP3", "AP0"]


JOINED = "run_g0_tcat.imec1.ap.bin"
# imec1's second file starts at its sample 120,001, and its first has 90,001.
FILLED, SHORTENED, ABUTTING = 120_001, 105_001, 90_001


@pytest.mark.parametrize(
    ("dat_path", "second", "offsets", "answer"),
    [
        (JOINED, FILLED, False, None),
        (JOINED, SHORTENED, True, None),
        (JOINED, ABUTTING, False, "all, end to end"),
        ("temp_wh.dat", FILLED, False, None),
        ("temp_wh.dat", ABUTTING, False, "all, end to end"),
        ("run_g0_t0.imec1.ap.bin', 'run_g0_t1.imec1.ap.bin", ABUTTING, False, None),
        ("run_g0_t1.imec1.ap.bin", 0, False, None),
    ],
)
def test_spikes_of_a_join_land_on_their_own_samples(in_parts, tmp_path, dat_path, second, offsets, answer):
    path, rows = Path(shutil.copy(in_parts[1], tmp_path / "day.nwb")), np.arange(0, 90_000, 1001)
    samples = {0: rows, 1: rows + second} if second else {1: rows}
    sorting = rig.write_sorting(tmp_path / "run_g0_imec1" / "kilosort4", samples, dat_path)
    if offsets:
        (tmp_path / "run_g0_ct_offsets.txt").write_text(f"smp_imap0:\t0\t105000\nsmp_imap1:\t0\t{second}\n")
    if answer:
        assert answer in question(path, sorting).choices
    assert add(path, sorting, **({"sorted_from": answer} if answer else {})).added
    with read_nwb(path) as nwb:
        for spikes, times in zip(
            nwb.units["spike_times"][:][::-1], raw_times(nwb, "imec1")[::-1], strict=False
        ):
            np.testing.assert_allclose(spikes, times[rows], atol=1e-6, rtol=0)


def test_an_open_ephys_sorting_is_known_by_the_folder_that_it_lies_in(tmp_path, jobs_here):
    streams = [openephys.Stream("Left", adc=2), openephys.Stream("Right", source_id=102, gaps={1000: 600})]
    recordings = [openephys.Recording(streams), openephys.Recording(streams, after_play=9.0)]
    rig_folder = openephys.write_session(tmp_path / "rig", experiments={1: recordings}).path
    path = Path(convert_here(rig_folder, tmp_path / "out").nwb_file_path)
    (folder,) = rig_folder.glob("*/experiment1/recording2/continuous/*Right")
    sorting = rig.write_sorting(folder / "kilosort4", {0: [5, 999, 1000, 2999]}, "../continuous.dat")
    assert add(path, sorting).added
    with read_nwb(path) as nwb:
        assert_on_own_samples(
            nwb, "Right", sorting, times_of(nwb.acquisition["ElectricalSeries_Right_recording2"])
        )


def test_units_that_a_file_was_written_with_stay_beside_a_new_sorting(tmp_path, jobs_here):
    start = {"session_start_time": "2024-03-05 14:30"}
    path = Path(convert_here(catalogue.phy(tmp_path), tmp_path / "out", SUBJECT | start).nwb_file_path)
    assert add(path, rig.write_sorting(tmp_path / "later", {0: [30, 60], 1: [90]})).added
    assert verify(path).verified
    with read_nwb(path) as nwb:
        units = nwb.units
        assert list(units.id[:]) == [*catalogue.UNIT_IDS, 1_000_000, 1_000_001]
        assert list(units["quality"][:]) == ["good", "", "noise", "", "good", "mua"]
        assert np.array_equal(units["spike_amplitudes"][1], catalogue.AMPLITUDES[catalogue.SPIKE_UNITS == 3])
        assert list(units["spike_times"][4]) == [0.001, 0.002]


def test_a_negative_time_among_many_spikes_is_still_reported(path, tmp_path, monkeypatch):
    monkeypatch.setattr(validate, "_SPIKES_AT_ONCE", 2)
    add(path, rig.write_sorting(tmp_path / "imec0" / "ks", {0: [1, 2, 3], 1: [-4, 9]}))
    assert "check_negative_spike_times" in {each.check_name for each in validate.validate(path).issues}
