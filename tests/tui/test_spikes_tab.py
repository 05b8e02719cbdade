"""The raster and the PSTH, on a file that stock pynwb wrote."""

from datetime import UTC, datetime

import numpy as np
import pytest
from pynwb import NWBHDF5IO, NWBFile

from nwbtui.nwb.view import spikes
from nwbtui.sessions.view import events_of, raster, units_of
from nwbtui.tui.view.screen import LookScreen

STARTS = np.arange(1.0, 41, 2)
WATER = STARTS + np.random.default_rng(0).uniform(0.2, 0.8, 20)
RANDOM = np.random.default_rng(1).uniform(0, 42, 900)


def write(path, units):
    file = NWBFile("test", "id", datetime(2024, 3, 5, tzinfo=UTC))
    for name in ("t_water", "contrast"):
        file.add_trial_column(name, "")
    for start, water in zip(STARTS, WATER, strict=True):
        file.add_trial(start, start + 1, t_water=water if start > 1 else np.nan, contrast=0.5)
    for times in units:
        file.add_unit(spike_times=times)
    with NWBHDF5IO(path, "w") as io:
        io.write(file)
    return path


@pytest.fixture(scope="module")
def nwb(tmp_path_factory):
    return write(tmp_path_factory.mktemp("spikes") / "day1.nwb", [WATER + 0.0205, RANDOM, []])


def test_each_spike_has_its_row_and_its_lag(nwb, monkeypatch):
    units, events = units_of(nwb), events_of(nwb)
    assert [each.name for each in events] == ["trials: start_time", "trials: stop_time", "trials: t_water"]
    seen = raster(nwb, units[1], events[0], 2)
    lags = np.sort(RANDOM) - STARTS[:, None]
    assert np.array_equal(seen.rows, np.nonzero(abs(lags) < 2)[0]) and np.array_equal(
        seen.lags, lags[abs(lags) < 2]
    )
    assert raster(nwb, units[0], events[2], 0.5).rates(100).tolist() == [0] * 52 + [100] + [0] * 47
    monkeypatch.setattr(spikes, "MOST_SPIKES", 10)
    some = raster(nwb, units[0], events[2], 0.5)
    assert some.events == 10 and some.rates(100).max() == 100


async def test_the_tab_gives_the_latency_of_any_unit_to_any_event(rig, nwb, tmp_path):
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await app.push_screen(LookScreen(None, nwb, {}))
        await pilot.press("6")
        await rig.see(app, "1/3 Unit 0", "trials: start_time · 20 events")
        await pilot.press("left")
        await rig.see(app, "t_water · 19 events", "Peak 100 spikes/s from +20 to +30 ms")
        await pilot.press(*"+++")
        await rig.see(app, "Peak 1,000 spikes/s from +20 to +21 ms")
        await pilot.press("pagedown")
        await rig.see(app, "3/3 Unit 2", "No spike in this window")
        await app.switch_screen(LookScreen(None, write(tmp_path / "unsorted.nwb", []), {}))
        await pilot.press("6")
        await rig.see(app, "no sorted units")
