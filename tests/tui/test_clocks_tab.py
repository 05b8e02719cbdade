"""The timeline and the residuals, in the app, the report's figures and the command's text."""

import h5py
import numpy as np
import pytest

from nwbtui.align import ClockMap, Refusal
from nwbtui.cli.output import show_clocks
from nwbtui.html_report.figures import figures_of
from nwbtui.nwb.clocks.table import StoredClock, main_clock, write_clocks
from nwbtui.sessions.view import alignments_of
from nwbtui.tui.view.screen import LookScreen
from nwbtui.tui.widgets.timeline import timeline_lines


@pytest.fixture(scope="module")
def nwb(tmp_path_factory):
    own = np.arange(1.0, 100)
    probe = ClockMap.from_pairs(own, own * (1 - 7e-6) + 0.004 + 2e-5 * (-1) ** own, "sync wave")
    trials = ClockMap.from_pairs(own[49:], own[49:] + 0.5 * (own[49:] > 75), "pulse intervals")
    clocks = [
        main_clock("imec0", (0, 100)),
        StoredClock(probe.alignment("imec1", (0, 100)), probe),
        StoredClock(trials.alignment("[b]trials.csv"), trials),
        StoredClock(Refusal("regular", "Its frames have no pulses.").alignment("顔.mp4", (0, 24))),
        StoredClock(Refusal("regular", "It has no sync.").alignment("far.csv", (1.7e9, 1.8e9))),
    ]
    path = tmp_path_factory.mktemp("clocks") / "day1.nwb"
    with h5py.File(path, "w") as file:
        file.attrs["nwb_version"] = "2.9.0"
        write_clocks(file, clocks)
    return path


def test_the_timeline_puts_each_source_in_its_place(nwb):
    alignments = alignments_of(nwb)
    assert [line.plain for line in timeline_lines(alignments, 65)] == [
        "✓ imec0         ━━━━━━━━━━━━━━━━━━━━━━ main clock",
        "✓ imec1         ━━━━━━━━━━━━━━━━━━━━━━ 99 pulses, ±0.021 ms",
        "✓ [b]trials.csv            ━━━━━╋━━━━━ 50 pulses, ±0.001 ms, 1 j…",
        "! 顔.mp4        ┄┄┄┄┄┄                 not aligned",
        "! far.csv                              not aligned",
        "                0 s              100 s",
    ]
    for width in (0, 20, 40, 200):
        assert all(line.cell_length <= max(2, width) for line in timeline_lines(alignments, width))
    assert timeline_lines([], 80) == []


async def test_the_tab_tells_of_the_chosen_source(rig, nwb):
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await app.push_screen(LookScreen(None, nwb, {}))
        await pilot.press("5")
        await rig.see(app, "imec1: sync wave; 99 pulses", "drift -7.0 ppm", "held out", "•")
        await pilot.press("down")
        await rig.see(app, "[b]trials.csv: pulse intervals", "╋")
        await pilot.press("down")
        await rig.see(app, "not aligned. Its frames have no pulses.", gone=["held out"])


def test_the_report_plots_each_map_that_has_pulses(nwb):
    clocks = figures_of(nwb).clocks
    assert [lane.reach for lane in clocks.timeline.lanes][1:] == [(0, 1), (0.5, 0.995), (0, 0.24), None]
    assert [(each.source, len(plot.marks)) for each, plot in clocks.residuals] == [
        ("imec1", 99),
        ("[b]trials.csv", 50),
    ]


def test_the_command_says_a_line_for_each_clock(nwb, capsys):
    show_clocks(alignments_of(nwb))
    said = capsys.readouterr().out.splitlines()
    assert said[1:3] == ["Clocks, against imec0:", "  - 顔.mp4: not aligned. Its frames have no pulses."]
    assert (
        said[4] == "  - imec1: sync wave; 99 pulses, offset +0.0040 s, drift -7.0 ppm, worst error 0.021 ms."
    )
    assert "jumps between 75.0 and 76.5 s" in said[5]
