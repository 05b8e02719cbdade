import asyncio
import threading

import h5py
import numpy as np
import pytest

from nwbtui.tui.view.amounts import amount
from nwbtui.tui.view.requests import request
from nwbtui.tui.view.screen import LookScreen


@pytest.fixture
def nwb(rig):
    """Twelve electrodes, of which one is flat and one saturated, with a pause, and markup in their names."""
    random, times = np.random.default_rng(3), np.r_[0:1200, 1500:20000] / 10_000
    samples = 300 * np.sin(times[:, None] * 40 * np.arange(1, 13)) + random.normal(0, 30, (len(times), 12))
    samples[:, 2], samples[:, 3] = 0, (samples[:, 3] * 3).clip(-512, 511)
    path = rig.folder.parent / "m12 [red].nwb"
    with h5py.File(path, "w") as file:
        file.attrs["nwb_version"] = "2.9.0"
        series = file.create_group("acquisition/[b]probe")
        series.update(data=samples.astype("i2"), timestamps=times, electrodes=np.arange(12))
        series.attrs["neurodata_type"] = "ElectricalSeries"
        series["data"].attrs.update(unit="volts", conversion=1e-6)
        wheel = file.create_group("acquisition/wheel")
        wheel.update(data=np.arange(100.0), starting_time=0.0)
        wheel["starting_time"].attrs["rate"] = 50.0
        file.create_group("events/TTL").update(timestamp=[0.05, 0.2], line=[2, 2], state=[1, 0])
        file.create_group("general/extracellular_ephys/electrodes").update(
            channel_name=["[/]A0", *(f"A{at}" for at in range(1, 12))],
            rel_x=np.arange(12) % 2 * 32.0,
            rel_y=np.arange(12) * 20.0,
        )
    return path


async def press(pilot, *keys):
    for key in (None, *keys):
        if key:
            await pilot.press(key)
        await pilot.pause()
        while any(each.group.startswith("look.") for each in pilot.app.workers):
            await pilot.pause(0.01)
    await pilot.pause()


SCREENS = {
    "traces-80x24": ((80, 24), ["down"], "2 TTL edges"),
    "traces-120x36": ((120, 36), ["down"], "2 TTL edges"),
    "noise-80x24": ((80, 24), ["2", "n"], "1 flat channel"),
    "probe-80x24": ((80, 24), ["3", "down"], "@ A1"),
    "contents-80x24": ((80, 24), ["4", "down", "right", "down", "right", "down"], "Values"),
}


@pytest.mark.parametrize("name", SCREENS)
def test_tab(snap_compare, rig, nwb, name):
    size, keys, awaited = SCREENS[name]

    async def settle(pilot):
        await pilot.app.push_screen(LookScreen(rig.folder, nwb, {}))
        await rig.see(pilot.app, "a lane")
        await press(pilot, *keys)
        await rig.see(pilot.app, awaited)

    assert snap_compare(rig.app(), terminal_size=size, run_before=settle)


async def test_the_keys(rig, nwb):
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        screen = LookScreen(rig.record("m12"), nwb, {})
        await app.push_screen(screen)
        await rig.see(app, "1/2 [b]probe", "m12 [red].nwb", "▌[/]A0", "500 ms wide", "1 mV a lane", "Blank")
        await pilot.press("plus", "right_square_bracket", "right", "right", "pagedown")
        await rig.see(app, "200 ms wide", "500 µV a lane", "▌A5", "1 TTL edge on line 2", gone=["A0"])
        assert screen.traces.seen.start == pytest.approx(0.2)
        await pilot.press("end")
        await rig.until(lambda: screen.traces.seen.stop == pytest.approx(2, abs=1e-3))
        await press(pilot, "w", "2", "n", "n", "enter")
        await rig.see(app, "2 s wide", "▌A3", "saturated")
        await press(pilot, "s", "3")
        await rig.see(app, "There is no map of wheel")
        await pilot.press("1", "o")
        await rig.see(app, "Source m12", "▌CH1")
        for size in ((12, 5), (15, 9), (80, 24)):
            await pilot.resize_terminal(*size)
            await press(pilot, "down")
        nwb.write_bytes(b"no longer")
        await pilot.press("o")
        await rig.see(app, "NWB m12", "HDF5")
        await pilot.press("escape")
        assert app.screen is not screen


async def test_a_stale_request_stops_and_is_not_shown(rig):
    app, heard, began, go_on = rig.app(), [], threading.Event(), threading.Event()

    def slow(checkpoint):
        began.set()
        go_on.wait()
        try:
            checkpoint()
            heard.append("read on")
        finally:
            heard.append("ended")

    async with app.run_test():
        request(app.screen, "window", slow, heard.append, heard.append)
        await asyncio.to_thread(began.wait)
        request(app.screen, "window", lambda checkpoint: "latest", heard.append, heard.append)
        await rig.until(lambda: heard)
        go_on.set()
        await rig.until(lambda: "ended" in heard)
    assert heard == ["latest", "ended"]


def test_amounts():
    said = [amount(*each) for each in [(1.234e-5, "volts"), (0, "V"), (3600, "seconds"), (2.5, "pixels")]]
    assert said == ["12.3 µV", "0 V", "3,600 s", "2.5 pixels"]
