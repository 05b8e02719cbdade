"""Real sessions of five vendors' rigs, against Neo and against what other programs read from the same files."""

from datetime import UTC, datetime

import numpy as np
import pytest

from tests.running import gains_of, read_nwb, times_of


@pytest.fixture
def converted(attempt):
    def run(source, dated=True):
        result = attempt(source, dated)
        assert result.verified and not result.receipt.losses, result.error or result.questions
        return read_nwb(result.nwb_file_path)

    return run


def neo_of(name, path, **options):
    import neo.rawio

    reader = getattr(neo.rawio, f"{name}RawIO")(filename=str(path), **options)
    reader.parse_header()
    return reader


def trains_of(nwb):
    keys = zip(nwb.units["source"][:], nwb.units["cluster_id"][:].tolist(), strict=True)
    return dict(zip(keys, nwb.units["spike_times"][:], strict=True))


def assert_waveforms(series, times, stored):
    assert np.array_equal(series.data[:][np.isin(series.timestamps[:], times)], stored)


def test_blackrock(converted, real_data):
    source = real_data.parent / "samples" / "blackrock"
    neo = neo_of("Blackrock", source / "example_1")
    with converted(source) as nwb:
        assert nwb.session_start_time == datetime(2010, 12, 10, 10, 50, 10, 156_000, UTC)
        trains = trains_of(nwb)
        assert (len(trains), sum(map(len, trains.values()))) == (324, 14_210)
        for index, (electrode, unit) in enumerate(neo.internal_unit_ids):
            times = neo.get_spike_timestamps(0, 0, index) / 30_000
            assert np.array_equal(trains[f"chan{electrode}", unit], times)
            spikes = nwb.acquisition[f"Spikes_chan{electrode}"]
            assert_waveforms(spikes, times, neo.get_spike_raw_waveforms(0, 0, index))
            assert spikes.conversion == pytest.approx(neo.header["spike_channels"]["wf_gain"][index] * 1e-6)
        ticks, _, words = neo.get_event_timestamps(0, 0, 0)
        digital = nwb.events["DigitalInput"]
        assert len(digital) == 8 and np.array_equal(digital["timestamp"][:], ticks / 30_000)
        assert list(digital["value"][:]) == list(map(int, words))


@pytest.mark.parametrize("name", ["mne-testing-data/nsx/Test_anonymized.ns3", "NDR-matlab/ns2/example_2.ns2"])
def test_blackrock_samples(converted, public, name):
    neo, dated = neo_of("Blackrock", source := public(name)), name.endswith("ns3")
    with converted(source, dated) as nwb:
        (series,) = nwb.acquisition.values()
        theirs = neo.get_analogsignal_chunk(0, 0, stream_index=0)
        # Neo leaves out the last sample of a version 2.1 file.
        assert np.array_equal(series.data[: len(theirs)], theirs) and len(series.data) == len(theirs) + (
            not dated
        )
        assert (series.starting_time, series.rate) == (
            neo.get_signal_t_start(0, 0, 0),
            neo.get_signal_sampling_rate(0),
        )
        if dated:
            np.testing.assert_allclose(gains_of(series), neo.header["signal_channels"]["gain"] * 1e-6)
        else:
            assert series.unit == "unknown"


@pytest.mark.parametrize(
    "name",
    [
        "pyramid/plexon/16sp_lfp_with_2coords.plx",
        "pyramid/plexon/opx141ch1to3analogOnly003.plx",
        "pyramid/plexon/opx141spkOnly004.plx",
        "NDR-matlab/plx/explore1.plx",
    ],
)
def test_plexon(converted, public, name):
    """Neo's own reading misplaces blocks of unequal length, so its index of the blocks is followed instead."""
    neo = neo_of("Plexon", source := public(name), progress_bar=False)
    content, blocks = np.asarray(neo._memmap), neo._data_blocks

    def stored(block):
        return content[block["pos"] : block["pos"] + block["size"]].view("<i2")

    with converted(source) as nwb:
        assert nwb.session_start_time.replace(tzinfo=None) == neo.raw_annotations["blocks"][0]["rec_datetime"]
        columns = {}
        for series in (each for each in nwb.acquisition.values() if each.data.ndim == 2):
            names = series.electrodes[:]["channel_name"]
            columns |= {name: (series, column) for column, name in enumerate(names)}
        assert set(columns) == set(neo.header["signal_channels"]["name"])
        for channel in neo.header["signal_channels"]:
            (series, column), own = columns[channel["name"]], blocks[5][int(channel["id"])]
            assert np.array_equal(series.data[:, column], np.concatenate([stored(each) for each in own]))
            assert gains_of(series)[column] == pytest.approx(channel["gain"] / 1000)
            firsts = times_of(series)[np.cumsum(own["size"] // 2) - own["size"] // 2]
            np.testing.assert_allclose(firsts, own["timestamp"] / 40_000, rtol=0, atol=1e-9)
        trains = trains_of(nwb) if nwb.units else {}
        assert len(trains) == len(neo.internal_unit_ids)
        for (number, unit), channel in zip(neo.internal_unit_ids, neo.header["spike_channels"], strict=True):
            own = blocks[1][number][blocks[1][number]["unit_id"] == unit]
            times = own["timestamp"] / 40_000
            assert np.array_equal(trains[channel["name"], unit], times)
            if own["size"].any():
                spikes = nwb.acquisition[f"Spikes_{channel['name']}"]
                assert_waveforms(spikes, times, [[stored(each)] for each in own])
                assert spikes.conversion == pytest.approx(channel["wf_gain"] / 1000)
        for channel in neo.header["event_channels"]:
            if len(own := blocks[4][int(channel["id"])]):
                table = nwb.events[channel["name"].partition("\0")[0].replace(" ", "_")]
                assert np.array_equal(table["timestamp"][:], own["timestamp"] / 40_000)
                assert "value" not in table or list(table["value"][:]) == list(map(int, own["label"]))


def test_neuralynx(converted, public):
    """The .mat files beside the others are what Neuralynx's own MATLAB reader gave."""
    from scipy.io import loadmat

    folder = public("mne-testing-data/neuralynx")
    events = loadmat(folder / "Events.mat", squeeze_me=True)
    zero = events["Timestamps"].min()
    with converted(folder) as nwb:
        assert nwb.session_start_time == datetime(2023, 11, 2, 13, 39, 55, 971_990, UTC)
        assert np.array_equal(
            nwb.events["Events"]["timestamp"][:], (np.sort(events["Timestamps"]) - zero) / 1e6
        )
        columns = {
            column.tobytes(): (series, gain)
            for series in nwb.acquisition.values()
            for column, gain in zip(series.data[:].T, gains_of(series), strict=True)
        }
        paths = list(folder.glob("*.ncs"))
        assert len(columns) == len(paths) == 8
        for path in paths:
            theirs = loadmat(path.with_suffix(".mat"), squeeze_me=True)
            valid = theirs["NumberOfValidSamples"].astype(int)
            series, gain = columns[
                theirs["Samples"].T[np.arange(512) < valid[:, None]].astype(np.int16).tobytes()
            ]
            firsts = times_of(series)[np.cumsum(valid) - valid]
            np.testing.assert_allclose(firsts, (theirs["Timestamps"] - zero) / 1e6, rtol=0, atol=4e-6)
            (line,) = (each for each in theirs["Header"] if str(each).startswith("-ADBitVolts"))
            assert gain == pytest.approx(-float(line.split()[1]))


def test_neuralynx_events_alone(converted, public):
    source = public("Behavioral_Event_Analysis_II/Events.nev")
    from neo.rawio.neuralynxrawio.neuralynxrawio import nev_dtype

    theirs = np.fromfile(source, nev_dtype, offset=2**14)
    with converted(source) as nwb:
        assert nwb.session_start_time == datetime(2019, 5, 14, 10, 50, 54, 921_000, UTC)
        events = nwb.events["Events"]
        assert np.array_equal(events["timestamp"][:], (theirs["timestamp"] - theirs["timestamp"][0]) / 1e6)
        assert np.array_equal(events["ttl"][:], theirs["ttl_input"].astype(np.uint16))


def test_axona(converted, public):
    """The .npy files are what pyxona gave, in microvolts, with its spikes upside down."""
    saved = public("pyxona/test_data")
    with converted(public("pyxona/axona_raw_data")) as nwb:
        assert nwb.session_start_time == datetime(2013, 10, 31, 17, 20, 11, tzinfo=UTC)
        volts = nwb.acquisition["ElectricalSeries_eeg"].get_data_in_units()
        for column in (0, 1):
            np.testing.assert_allclose(
                volts[:, column], np.load(saved / f"analog_signal_{column}.npy").ravel() * 1e-6
            )
        assert nwb.acquisition["ElectricalSeries_egf"].data.shape == (1_891_200, 2)
        trains, cuts = trains_of(nwb), {1: 0, 2: 1, 3: 2, 4: 3, 8: 4}
        for tetrode in range(1, 9):
            spikes, times = (
                nwb.acquisition[f"Spikes_tetrode{tetrode}"],
                np.load(saved / f"spike_train_times{tetrode - 1}.npy").ravel(),
            )
            assert np.array_equal(spikes.timestamps[:], times)
            if tetrode in (1, 2, 4, 5, 6):
                theirs = np.load(saved / f"spike_train_waveforms{tetrode - 1}.npy")
                np.testing.assert_allclose(spikes.data[:] * spikes.conversion, theirs * -1e-6)
            clusters = (
                np.load(saved / f"cut_indices{cuts[tetrode]}.npy")
                if tetrode in cuts
                else np.zeros(len(times))
            )
            for cluster in np.unique(clusters):
                assert np.array_equal(trains[f"Tetrode {tetrode}", cluster], times[clusters == cluster])
        inputs = nwb.events["Inputs"]
        assert np.array_equal(inputs["timestamp"][:], np.load(saved / "inp_times.npy").ravel())
        assert list(inputs["type"][:]) == list(np.load(saved / "inp_event_type.npy").ravel())
        assert np.array_equal(inputs["value"][:], np.load(saved / "inp_value.npy").view(">u2").ravel())


def test_axona_positions(converted, public):
    folder = public("RatGPS/r1838_10-12-14")
    content = (folder / "83812141.pos").read_bytes().split(b"data_start")[1][:-12]
    words = np.frombuffer(content, ">u2").reshape(-1, 10)[:, 2:6]
    with converted(folder) as nwb:
        lights = [nwb.acquisition[f"Position_{light}"] for light in (1, 2)]
        assert np.array_equal(np.nan_to_num(np.hstack([each.data[:] for each in lights]), nan=1023), words)
        assert len(words) / lights[0].rate == len(nwb.acquisition["ElectricalSeries_eeg"].data) / 250 == 1201


def test_neuroscope(converted, public):
    folder = public("pynapple/A2929-200711")
    with converted(folder, dated=False) as nwb:
        trains, expected = trains_of(nwb), {}
        for group in (1, 2):
            ticks, clusters = (
                np.loadtxt(folder / f"{folder.name}.{kind}.{group}", int) for kind in ("res", "clu")
            )
            expected |= {
                (f"Spike group {group}", each): ticks[clusters[1:] == each] / 20_000
                for each in set(clusters[1:])
            }
        assert trains.keys() == expected.keys() and len(nwb.electrodes) == 16
        assert all(np.array_equal(trains[key], times) for key, times in expected.items())
        from spikeinterface.extractors import read_neuroscope_sorting

        theirs = read_neuroscope_sorting(folder_path=folder)
        ours = [times for (_, cluster), times in trains.items() if cluster]
        assert sorted(map(len, ours)) == sorted(filter(None, theirs.count_num_spikes_per_unit().values()))
