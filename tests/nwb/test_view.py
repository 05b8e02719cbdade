import io
from pathlib import Path

import h5py
import numpy as np
import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.edit.journal import editing
from nwbtui.nwb.view import noise, positions, signals_in, signals_of, window
from nwbtui.nwb.view.traces import MOST_EDGES, MOST_VALUES
from nwbtui.nwb.view.tree import children_of, detail_of
from nwbtui.recordings.model import Column, Electrode, Events, Experiment, Regular, Series
from nwbtui.recordings.rows import ComputedRows, array_rows
from nwbtui.sessions.view import counterpart, source_signals
from tests.running import convert_here, gains_of, read_nwb, times_of

RANDOM = np.random.default_rng(7)


def signal_of(samples, times=None, electrodes=True, events=()):
    rows = array_rows(samples) if isinstance(samples, np.ndarray) else samples
    width = rows.shape[1]
    wired = [Electrode("shank", f"CH{at}") for at in range(width)] if electrodes else None
    series = Series("signal", "", rows, times or Regular(0, 1000), [2.0] * width, electrodes=wired)
    return signals_in(Experiment(series=[series], events=list(events)))[0]


def test_source_and_output_show_what_pynwb_reads(demo, tmp_path):
    convert_here(demo, tmp_path / "out", timezone="UTC")
    [path] = (tmp_path / "out").rglob("*.nwb")
    stored = signals_of(path)[0]
    source = counterpart(stored, source_signals(demo, {}))
    with read_nwb(path) as nwbfile:
        series = nwbfile.acquisition[stored.name]
        volts = (series.data[12000:24000] * gains_of(series))[:, [3, 1]].reshape(100, -1, 2)
        start, stop = times_of(series)[[12000, 24000]]
    for signal in (stored, source):
        seen = window(signal, [3, 1], start, stop, 100)
        assert signal.channels == ["CH1", "CH2", "CH3", "CH4"] and not seen.sampled
        np.testing.assert_allclose(seen.low, volts.min(axis=1).T, rtol=1e-6)
        np.testing.assert_allclose(seen.high, volts.max(axis=1).T, rtol=1e-6)
        assert [(round(e.time, 6), e.line, e.rising) for e in seen.edges] == [(0.5, 1, True), (0.6, 1, False)]
        assert all(10e-6 < each.rms < 20e-6 and not each.flag for each in noise(signal))
    with editing(path) as file:  # Its lock is free.
        file.attrs["touched"] = 1


@pytest.mark.parametrize("step", [1e-3, 1e-6], ids=["whole", "sampled"])
def test_a_gap_stays_empty_and_nothing_else_does(step):
    times = np.r_[np.arange(0, 1, step), np.arange(3, 4, step)]
    signal = signal_of(np.ones((len(times), 1), np.int8), array_rows(times))
    seen = window(signal, [0], 0, 4, 40)
    assert seen.sampled == (step < 1e-3)
    assert np.flatnonzero(np.isnan(seen.low[0])).tolist() == list(range(10, 30))


def test_neighbouring_samples_are_joined_but_not_across_a_gap():
    times = np.array([0, 1, 2, 3, 9, 10, 11.0])
    seen = window(signal_of(times[:, None], array_rows(times)), [0], 0, 12, 120)
    drawn = np.isfinite(seen.low[0])
    assert np.flatnonzero(~drawn).tolist() == [*range(31, 90), *range(111, 120)]
    np.testing.assert_allclose(seen.low[0, drawn], 2 * seen.times[drawn], atol=0.11)
    assert np.isnan(window(signal_of(times[:, None], array_rows(times)), [0], 5, 6, 10).low).all()


def test_a_long_source_is_sampled():
    asked = []

    def read(start, stop):
        asked.append(stop - start)
        return np.zeros((stop - start, 384), np.int16)

    times = np.arange(100_000) / 10
    edges = Events("TTL", "", times, {"state": Column("", np.arange(len(times)) % 2)})
    signal = signal_of(ComputedRows((10**9, 384), np.dtype("i2"), read), Regular(0, 30000), events=[edges])
    assert not asked
    assert not window(signal, [0], 100, 100.1, 200).sampled and sum(asked) <= 3005
    asked.clear()
    seen = window(signal, [0], signal.start, signal.stop, 200)
    assert seen.share_read == sum(asked) / 10**9 and sum(asked) * 384 <= MOST_VALUES
    assert np.isfinite(seen.low).all()
    assert seen.edge_count == len(times) and len(seen.edges) <= MOST_EDGES
    asked.clear()
    assert noise(signal)[0].rows_read == sum(asked) == 12 * 2048


def test_a_file_is_read_only_where_it_is_drawn(tmp_path, monkeypatch):
    path, read = tmp_path / "long.nwb", []
    with h5py.File(path, "w") as file:
        file.attrs["nwb_version"] = "2.0"
        file["acquisition/long/data"] = np.ones((4_000_000, 4), np.int16)
        file["acquisition/long/timestamps"] = np.arange(4_000_000) / 1000

    class Counted(io.FileIO):
        def readinto(self, buffer):
            read.append(len(buffer))
            return super().readinto(buffer)

    with Counted(path) as counted:
        monkeypatch.setattr("nwbtui.nwb.view.stored.open_nwb", lambda path: h5py.File(counted))
        [signal] = signals_of(path)
        for look, share in [
            (lambda: window(signal, [0, 3], 2000, 2001, 100), 0.03),
            (lambda: window(signal, [0, 3], 0, 4000, 100), 0.25),
            (lambda: noise(signal), 0.03),
            (lambda: detail_of(path, "/acquisition/long/data"), 0.01),
        ]:
            read.clear()
            look()
            assert 0 < sum(read) < share * path.stat().st_size


def test_flat_and_saturated_channels_are_named():
    samples = RANDOM.normal(0, 60, (40_000, 8))
    samples[:, 1] = 5
    samples[:, 2] = RANDOM.integers(0, 2, len(samples))
    samples[:, 3] = 32767
    samples[:, 4] = (samples[:, 4] * 5).clip(-512, 511)
    samples[::20, 5] = -32768
    found = noise(signal_of(samples.astype(np.int16)))
    assert [each.flag for each in found] == ["", "flat", "flat", *["saturated"] * 3, "", ""]
    assert found[0].rms == pytest.approx(120, rel=0.05) and (found[4].low, found[4].high) == (-1024, 1022)
    assert noise(signal_of(samples[:, 2:3].astype(np.uint16), electrodes=False))[0].flag == ""


def test_values_that_are_not_numbers_are_left_out():
    samples = np.array([[1, np.nan], [np.inf, np.nan], [3, np.nan]])
    signal = signal_of(samples)
    assert window(signal, [0], 0, 1, 1).high.tolist() == [[6]]
    assert [(each.rms == 2, each.flag) for each in noise(signal)] == [(True, ""), (False, "flat")]


def test_an_nwb_1_file(tmp_path):
    with h5py.File(tmp_path / "old.nwb", "w") as file:
        file["nwb_version"] = "NWB-1.0.5"
        file["general/extracellular_ephys/electrode_map"] = [[0, 0, 0], [5, 20, 0]]
        series = file.create_group("acquisition/timeseries/probe")
        series.update(data=[[1, 2], [3, 4]], starting_time=10.0, electrode_idx=[1, 0])
        series["starting_time"].attrs["rate"] = 2.0
        series["data"].attrs.update(conversion=0.5, unit=np.bytes_("Volts"))
        file["acquisition/loop"] = file["acquisition"]
        file["acquisition/away"] = h5py.ExternalLink("other.nwb", "/data")
    [signal] = signals_of(tmp_path / "old.nwb")
    assert (signal.start, signal.stop, signal.unit) == (10, 11, "Volts")
    assert window(signal, [1], 10, 11, 2).low.tolist() == [[1, 2]]
    assert [(site.x, site.y) for site in positions(signal)] == [(5, 20), (0, 0)]
    assert children_of(tmp_path / "old.nwb", "/acquisition")[0][0].summary == "→ other.nwb:/data"
    detail = detail_of(tmp_path / "old.nwb", "/acquisition/timeseries/probe/data")
    assert (detail.facts["Shape"], detail.values) == ("2 × 2", ["1, 2", "3, 4"])
    assert detail.attributes == {"conversion": "0.5", "unit": "Volts"}


def test_every_item_of_other_peoples_files(real_data):
    def walk(path, inside):
        for item in children_of(path, inside)[0]:
            yield detail_of(path, item.path)
            if item.opens and item.name != "specifications":
                yield from walk(path, item.path)

    for path in (real_data / "nwb").glob("*.nwb"):
        assert {each.path: each for each in walk(path, "/")}["/identifier"].values
        for signal in signals_of(path):
            assert np.isfinite(window(signal, [0], signal.start, signal.stop, 50).low).any()


def test_a_real_probe(real_data):
    signal = source_signals(real_data / "openephys-0.6-neuropixels", {})[0]
    assert len({(site.x, site.y) for site in positions(signal)}) == 384


def test_a_file_that_is_not_nwb():
    with pytest.raises(NwbtuiError, match="not an NWB file"):
        signals_of(Path(__file__))
