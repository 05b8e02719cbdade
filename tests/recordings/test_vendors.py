"""The readers of Blackrock, Plexon, Neuralynx, Axona and NeuroScope, on sessions that are irregular or damaged."""

import random
from datetime import UTC, datetime

import numpy as np
import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.write.contents import contents_of
from nwbtui.nwb.write.first_seconds import shorten
from nwbtui.recordings.model import Regular
from nwbtui.recordings.pieces import gathered
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one, find_recordings
from tests.rigs import catalogue, ephys, vendors
from tests.rigs.ephys import SAMPLES

RIGS = [vendors.axona, vendors.blackrock, vendors.neuralynx, vendors.neuroscope, vendors.plexon]


def load(path, **options):
    (experiment,) = find_one(path, options).load(options, ledger := Ledger())
    return experiment, ledger


def all_of(rows):
    return rows.read(0, rows.shape[0])


def times_of(series):
    if isinstance(series.times, Regular):
        return series.times.start + np.arange(series.samples.shape[0]) / series.times.rate
    return all_of(series.times)


def warned(ledger, words):
    return any(words in each for each in ledger.warnings)


@pytest.mark.parametrize("rig", RIGS)
def test_any_file_of_a_session_stands_for_all_of_it(rig, tmp_path):
    path = rig(tmp_path)
    for file in filter(lambda each: each.is_file(), tmp_path.rglob("*")):
        found = find_one(file)
        survey = found.survey({})
        assert (found.path, found.format.name, survey.questions, survey.offers) == (
            path,
            rig.__name__,
            [],
            [],
        )
        assert file in found.files(survey)


@pytest.mark.parametrize("name", ["plexon-lfp", "plexon-sorting", "PlexonRecordingInterface"])
def test_the_released_names_of_a_files_parts_give_all_of_it(name, tmp_path):
    experiment, _ = load(vendors.plexon(tmp_path), format=name)
    assert (len(experiment.series), len(experiment.units), experiment.parts) == (4, 3, [])


def test_including_a_sessions_own_file_adds_nothing(tmp_path):
    experiment, _ = load(vendors.blackrock(tmp_path), include=f"{tmp_path / 'm1.nev'}\n{tmp_path / 'm1.ns2'}")
    assert (len(experiment.series), len(experiment.units), experiment.parts) == (2, 2, [])


@pytest.mark.parametrize(
    ("rig", "name", "options", "interface"),
    [
        (vendors.blackrock, "m1.ns2", {}, "BlackrockRecordingInterface"),
        (vendors.blackrock, "m1.nev", {}, "BlackrockSortingInterface"),
        (vendors.plexon, "", {"format": "plexon"}, "PlexonRecordingInterface"),
        (ephys.axona, "", {}, "AxonaRecordingInterface"),
        (ephys.neuralynx, "", {}, "NeuralynxRecordingInterface"),
        (catalogue.neuroscope, "", {}, "NeuroScopeRecordingInterface"),
    ],
)
def test_what_the_first_release_wrote_is_read_as_it_was(rig, name, options, interface, tmp_path):
    rig(tmp_path)
    (experiment,) = find_one(tmp_path / name, options, first_release=True).load(options, Ledger())
    assert [part.interface for part in experiment.parts] == [interface] and not experiment.series


def test_a_sorted_copy_of_a_nev_is_offered_and_other_sessions_are_not(tmp_path):
    path = vendors.blackrock(tmp_path)
    copy, other = vendors.nev(tmp_path / "m1-01.nev"), vendors.nev(tmp_path / "m2.nev")
    assert {each.path: each.is_companion for each in find_recordings(tmp_path)} == {
        path: False,
        copy: True,
        other: False,
    }
    assert [each.path for each in find_one(path).survey({}).offers] == [str(copy)]


def test_recordings_below_a_neuralynx_folder_are_found(tmp_path):
    folder = ephys.neuralynx(tmp_path)
    inner = vendors.plexon(folder / "other")
    assert [each.path for each in find_recordings(tmp_path)] == [folder, inner]


def test_a_cellexplorer_folder_is_one_neuroscope_session(tmp_path):
    path = vendors.neuroscope(tmp_path / "rat")
    (path.parent / "rat.session.mat").write_bytes(b"MATLAB")
    assert [each.path for each in find_recordings(tmp_path)] == [path]


def test_blackrock_spikes_a_little_out_of_order_are_all_kept(tmp_path):
    vendors.nev(tmp_path / "a.nev", [(200, 1, 1), (190, 1, 1), (400, 2, 1)])
    experiment, ledger = load(vendors.nsx(tmp_path / "a.ns6"))
    assert np.array_equal(all_of(experiment.series[0].samples), SAMPLES[:600, :2])
    assert [list(unit.times) for unit in experiment.units] == [[190 / 30_000, 200 / 30_000], [400 / 30_000]]
    assert np.array_equal(
        all_of(experiment.spikes[0].waveforms)[:, 0], [vendors.WAVEFORM + 1, vendors.WAVEFORM]
    )
    assert warned(ledger, "out of order") and not ledger.losses


def test_blackrock_data_after_a_restart_of_the_clock_is_kept_apart(tmp_path):
    vendors.nev(tmp_path / "a.nev", [(90_000, 1, 1), (30, 1, 1)], words=[])
    experiment, ledger = load(vendors.nsx(tmp_path / "a.ns6", blocks=[(89_990, 1), (0, 500)]))
    found = [(each.name, each.samples.shape[0], each.times.start) for each in experiment.series]
    assert found == [
        ("ElectricalSeries_ns6_clock1", 1, 89_990 / 30_000),
        ("ElectricalSeries_ns6_clock2", 500, 0),
    ]
    assert {unit.source: list(unit.times) for unit in experiment.units} == {
        "elec1_clock1": [3],
        "elec1_clock2": [0.001],
    }
    assert warned(ledger, "starts again 1 time")


@pytest.mark.parametrize(("stated", "lost"), [(0, False), (700, True)])
def test_a_blackrock_file_that_was_not_closed_or_is_cut_keeps_its_samples(stated, lost, tmp_path):
    experiment, ledger = load(vendors.nsx(tmp_path / "a.ns6", stated=stated))
    assert np.array_equal(all_of(experiment.series[0].samples), SAMPLES[:600, :2])
    assert bool(ledger.losses) == lost and warned(
        ledger, "lacks its last 100 samples" if lost else "never closed"
    )


def test_blackrock_spikes_and_samples_share_a_network_clock_that_has_a_gap(tmp_path):
    zero, numbers = 1_551_795_316_250_000_000, np.r_[:1000, 1300:3300]
    path = catalogue.blackrock(tmp_path, zero + np.rint(numbers / 30_000 * 1e9).astype(np.int64))
    vendors.nev(path.with_suffix(".nev"), [(zero + 1_000_001, 1, 1)], [], ticks=10**9)
    experiment, ledger = load(path)
    np.testing.assert_allclose(times_of(experiment.series[0]), numbers / 30_000, rtol=0, atol=2e-9)
    assert list(experiment.units[0].times) == [0.001000001] and warned(ledger, "dropped 300 samples")


def test_blackrock_keeps_its_pause_and_each_channels_gain(tmp_path):
    electrodes, analog = load(catalogue.blackrock(tmp_path))[0].series
    assert np.array_equal(np.hstack([all_of(electrodes.samples), all_of(analog.samples)]), catalogue.TRACES)
    np.testing.assert_allclose(times_of(analog), np.r_[:2000, 60_000:61_000] / 30_000)
    np.testing.assert_allclose([*electrodes.gains, *analog.gains], [0.25e-6] * 3 + [5 / 32764])


def test_blackrock_samples_keep_the_pace_of_a_network_clock(tmp_path):
    seconds = np.arange(len(catalogue.TRACES)) / 29_990
    path = catalogue.blackrock(tmp_path, 1_551_795_316_250_000_000 + np.rint(seconds * 1e9).astype(np.int64))
    electrodes, _ = load(path)[0].series
    assert np.array_equal(all_of(electrodes.samples), catalogue.TRACES[:, :3])
    np.testing.assert_allclose(times_of(electrodes), seconds, rtol=0, atol=1e-8)


def test_plexon_has_every_block_at_its_own_time(tmp_path):
    wide, _ = load(ephys.plexon(tmp_path))[0].series
    assert np.array_equal(all_of(wide.samples), SAMPLES[:600, :2])
    np.testing.assert_allclose(times_of(wide), np.r_[400:800, 4000:4200] / 40_000)


def test_neuralynx_keeps_short_gaps_and_the_events_of_a_pause(tmp_path):
    records = (0, 512), (512, 500), (1062, 512), (32_000, 512)
    experiment, ledger = load(ephys.neuralynx(tmp_path, records, [(0, 0), (500_000, 4), (1_010_000, 1)]))
    (series,) = experiment.series
    assert np.array_equal(all_of(series.samples), SAMPLES[:2036, :2])
    assert np.array_equal(series.samples.read(1000, 1030), SAMPLES[1000:1030, :2])
    expected = np.r_[:1012, 1062:1574, 32_000:32_512] / 32_000
    np.testing.assert_allclose(times_of(series), expected, rtol=0, atol=1e-6)
    assert list(experiment.events[0].times) == [0, 0.5, 1.01] and warned(ledger, "2 times, first at 0.032 s")


def test_axona_raw_tetrodes_keep_their_numbers_and_gains_and_nothing_of_another_trial(tmp_path):
    ephys.axona_eeg(tmp_path, "other")
    (series,) = load(ephys.axona(tmp_path))[0].series
    assert np.array_equal(all_of(series.samples), SAMPLES[:300])
    assert np.array_equal(series.samples.read(4, 11), SAMPLES[4:11])
    assert [each.name for each in series.electrodes[3:5]] == ["1d", "3a"]
    np.testing.assert_allclose(series.gains, 1.5 / 32768 / np.repeat([1000, 3000], 4))


def test_plexon_channels_of_unequal_length_are_all_kept(tmp_path):
    channels = {
        "FP01": (1000, [(0, 10), (400, 10)]),
        "FP02": (1000, [(0, 15), (600, 5)]),
        "FP03": (1000, [(0, 19)]),
    }
    experiment, ledger = load(vendors.plx(tmp_path, channels))
    both, short = experiment.series
    assert np.array_equal(all_of(both.samples), SAMPLES[:20, :2]) and np.array_equal(
        both.samples.read(12, 17), SAMPLES[12:17, :2]
    )
    assert np.array_equal(all_of(short.samples), SAMPLES[:19, 2:3]) and warned(ledger, "differ in length")


def test_a_plexon_tetrodes_spike_is_one_spike(tmp_path):
    experiment, _ = load(vendors.plx(tmp_path, {}, [(80, wire, 1) for wire in (1, 2, 3, 4)], wires=4))
    ((unit,), (spikes,)) = experiment.units, experiment.spikes
    assert (list(unit.times), len(unit.electrodes)) == ([0.002], 4)
    assert np.array_equal(all_of(spikes.waveforms)[0], SAMPLES[:32, 1:5].T)


def test_neuralynx_channels_of_unequal_length_are_all_kept(tmp_path):
    ephys.ncs(folder := ephys.neuralynx(tmp_path), 2, 32_000, [(0, 512), (512, 100)])
    experiment, ledger = load(folder)
    assert [each.samples.shape for each in experiment.series] == [(1536, 2), (612, 1)]
    assert warned(ledger, "differ in length")


@pytest.mark.parametrize(
    ("hour", "closed", "moment", "offset"),
    [
        (10, [], "2021-05-06T10:00:30.250000", None),
        (10, ["-TimeClosed 2021/05/06 18:00:00"], "2021-05-06T10:00:30.250000", None),
        (14, [], "2021-05-06T14:00:30.250000+00:00", -240),
        (8, ["-TimeClosed 2021/05/06 10:05:00"], "2021-05-06T08:00:30.250000+00:00", 120),
    ],
)
def test_neuralynx_starts_at_its_first_record_if_that_has_a_date(hour, closed, moment, offset, tmp_path):
    first = round(datetime(2021, 5, 6, hour, 0, 30, 250_000, UTC).timestamp() * 1e6)
    folder = vendors.dated_ncs(tmp_path, first, *closed)
    survey = find_one(folder).survey({})
    assert (survey.starts[""].moment, survey.starts[""].offset_minutes, survey.problems) == (
        moment,
        offset,
        [],
    )
    assert load(folder)[0].series[0].times == Regular(0, 32_000)


def test_a_neuralynx_date_that_its_header_contradicts_is_a_question(tmp_path):
    start = find_one(vendors.dated_ncs(tmp_path, 1_500_000_000 * 10**6)).survey({}).starts[""]
    assert (start.moment, start.choices) == (None, ["2017-07-14T02:40:00", "2017-07-14T02:40:00+00:00"])


def test_an_axona_cut_of_another_length_is_named_and_the_spikes_are_kept(tmp_path):
    path = vendors.axona(tmp_path)
    (tmp_path / "t1_2.cut").write_text("Exact_cut_for: t0 spikes: 2\n1 1\n")
    experiment, ledger = load(path)
    assert [(unit.name, len(unit.times)) for unit in experiment.units] == [("Tetrode 2 unsorted", 3)]
    assert "clusters of 2 spikes, and there are 3" in ledger.losses[0]


def test_an_axona_eeg_with_no_settings_has_no_unit(tmp_path):
    vendors.axona(tmp_path).unlink()
    experiment, ledger = load(tmp_path)
    assert experiment.series[0].unit == "unknown" and warned(ledger, "No .set file gives the gain of t1.eeg")
    assert find_one(tmp_path).survey({}).starts[""].moment == "2021-05-06T10:00:01"


def test_a_neuroscope_rate_that_is_missing_is_asked_with_a_choice_from_the_files(tmp_path):
    path = catalogue.neuroscope(tmp_path, lfp_rate=None)
    catalogue.TRACES[::10].tofile(tmp_path / "rat.eeg")
    (tmp_path / "rat.whl").write_text("1.5 2 -1 -1\n3 4 5 6\n")
    lfp, positions = find_one(path).survey({}).questions
    assert (lfp.field, lfp.choices) == ("reader.lfp_sampling_frequency", ["2000"]) and "rat.eeg" in lfp.prompt
    assert positions.field == "reader.position_rate"
    assert "will not do" in find_one(path).survey({"lfp_sampling_frequency": "fast"}).questions[0].prompt
    experiment, _ = load(path, lfp_sampling_frequency="2 kHz", position_rate="39.0625")
    assert [each.times.rate for each in experiment.series] == [20_000, 2000, 39.0625, 39.0625]
    np.testing.assert_array_equal(all_of(experiment.series[3].samples), [[np.nan, np.nan], [5, 6]])


def test_a_preview_has_only_the_first_spikes(tmp_path):
    experiment, _ = load(
        vendors.nev(tmp_path / "a.nev", [(30, 1, 1), (60, 1, 1), (900_000, 1, 1), (900_001, 1, 2)])
    )
    shorten(experiment, 10)
    assert [list(unit.times) for unit in experiment.units] == [[0.001, 0.002]]


def test_scattered_pieces_come_in_the_order_asked_for(tmp_path):
    chance = np.random.default_rng(3)
    (path := tmp_path / "pieces").write_bytes(content := chance.bytes(400_000))
    for number in (1, 40, 12_000):
        cuts = np.sort(chance.choice(len(content), 2 * number, replace=False)).reshape(-1, 2)
        starts, ends = chance.permutation(cuts).T
        expected = b"".join(content[start:end] for start, end in zip(starts, ends, strict=True))
        assert gathered(path, starts, ends - starts).tobytes() == expected


def values_in(path):
    """How many stored values a conversion would hold, having read them all, and its ledger."""
    found = find_one(path)
    if found.survey({}).questions:
        return 0, None
    (experiment,) = found.load({}, ledger := Ledger())
    return sum(all_of(rows).size for rows in contents_of(experiment).arrays.values()), ledger


@pytest.mark.parametrize("rig", RIGS)
def test_a_damaged_file_gives_a_result_or_a_message_and_never_a_raw_error(rig, tmp_path):
    rig(tmp_path)
    everything, sound = values_in(tmp_path)
    chance, named = random.Random(rig.__name__), 0
    files = sorted(each for each in tmp_path.rglob("*") if each.is_file())
    for _ in range(80):
        victim = chance.choice(files)
        content = victim.read_bytes()
        at = chance.choice(
            [chance.randrange(len(content)), chance.randrange(min(400, len(content))), len(content) - 1]
        )
        cut = chance.random() < 0.5
        victim.write_bytes(content[:at] + (b"" if cut else chance.randbytes(4) + content[at + 4 :]))
        try:
            values, ledger = values_in(tmp_path)
        except NwbtuiError as error:
            assert error.failure.remedies
        else:
            if ledger and cut and at == len(content) - 1 and values < everything:
                assert ledger.losses or len(ledger.warnings) > len(sound.warnings), victim
            named += bool(ledger and ledger.losses)
        victim.write_bytes(content)
    assert named
