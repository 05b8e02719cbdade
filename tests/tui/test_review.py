"""The validation tree and its forms, on NWB files that no session made."""

import os
from datetime import UTC, datetime

import pynwb
import pytest
from textual.widgets import Input

from nwbtui.tui.app import NwbtuiApp


def stand_ins(rig):
    for name in ("m12.nwb", "m14 [red].nwb"):
        (rig.folder / name).write_bytes(b"")


def highlighted(rig, app):
    return next((line for line in reversed(rig.text(app).splitlines()) if line.startswith("│▌")), "")


def sex_in(path):
    with pynwb.NWBHDF5IO(path) as io:
        return io.read().subject.sex


async def test_a_fix_is_refused_on_a_changed_file_then_made_and_undone(rig):
    path = rig.folder / "other.nwb"
    subject = pynwb.file.Subject(subject_id="m1", species="Mus musculus", age="P60D", sex="[b]x")
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(pynwb.NWBFile("A session", "one", datetime(2024, 3, 5, tzinfo=UTC), subject=subject))
    app = NwbtuiApp(path, rig.output)
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "1 critical", "Now: [b]x", "Blocks DANDI")
        await pilot.press("enter")
        await rig.type(pilot, "purple")
        await rig.see(app, "✗ ", "Enter saves")
        os.utime(path, (1e9, 1e9))
        await rig.type(pilot, "female")
        await rig.see(app, "Ctrl+R reads the file again")
        assert sex_in(path) == "[b]x"
        await pilot.press("ctrl+r")
        await rig.see(app, "[b]x → F")
        await pilot.press("enter")
        await rig.see(app, "0 critical", "✓ valid", gone=["Enter saves"])
        await rig.until(lambda: "fixable" in highlighted(rig, app))
        assert sex_in(path) == "F"
        await pilot.press("w")
        await rig.type(pilot, "not known")
        await rig.see(app, "Waived (1)", gone=["Enter saves"])
        await pilot.press("u")
        await rig.see(app, "1 critical")
    assert sex_in(path) == "[b]x"


async def test_an_empty_age_is_asked_for_and_shown_in_words(rig):
    path = rig.folder / "other.nwb"
    subject = pynwb.file.Subject(subject_id="m1", species="Mus musculus", age="", sex="F", strain="")
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(pynwb.NWBFile("A session", "one", datetime(2024, 3, 5, tzinfo=UTC), subject=subject))
    app = NwbtuiApp(path, rig.output)
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "1 critical", "Blocks DANDI")
        await pilot.press("s")
        await rig.see(app, "strain: an empty text is removed")
        await pilot.press("n", "enter", "enter")
        await rig.see(app, "For example: P60", "Type the value first.")
        app.focused.value = "8 weeks"
        await rig.see(app, "(empty) → P56D (56 days)")


async def test_a_brain_area_sent_to_many_files_replaces_no_other_location(rig):
    places = {"a": ["unknown", "unknown"], "b": ["CA1", "unknown"], "c": ["VISp", "deep"]}
    for name, locations in places.items():
        subject = pynwb.file.Subject(subject_id="m1", species="Mus musculus", age="P60D", sex="F")
        file = pynwb.NWBFile("A session", name, datetime(2024, 3, 5, tzinfo=UTC), subject=subject)
        group = file.create_electrode_group("shank", "A shank", "unknown", file.create_device("probe"))
        for location in locations:
            file.add_electrode(group=group, location=location)
        with pynwb.NWBHDF5IO(rig.folder / f"{name}.nwb", "w") as io:
            io.write(file)
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "3 NWB files · ", "✓ valid")
        await pilot.press("enter", "m", "a", "enter")
        await rig.type(pilot, "CA3")
        await rig.see(app, "2 of 3 files took the fix", "does not have this issue")
    for name, expected in {"a": ["CA3", "CA3"], "b": ["CA1", "CA3"], "c": ["VISp", "deep"]}.items():
        with pynwb.NWBHDF5IO(rig.folder / f"{name}.nwb") as io:
            assert list(io.read().electrodes["location"][:]) == expected


async def test_moving_filtering_searching_and_asking(rig, fixed_reviews):
    stand_ins(rig)
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "2 NWB files", "✗ critical", "○ unchecked")
        await pilot.press("enter", "n", "n")
        await rig.until(lambda: "(3)" in highlighted(rig, app))
        await pilot.press("right", "j", "j")
        await rig.until(lambda: "[b]lick1" in highlighted(rig, app))
        await pilot.resize_terminal(80, 16)
        await pilot.press("end")
        await rig.see(app, "No institution", gone=["Critical ("])
        await pilot.press("f")
        await rig.see(app, "only critical", gone=["Warnings"])
        await rig.until(lambda: "age is missing" in highlighted(rig, app))
        await pilot.resize_terminal(80, 24)
        await pilot.press("f", "f", "f")
        await rig.see(app, "only fixable", "Critical", gone=["Warnings"])
        await pilot.press("f", "slash", *"lick2", "enter")
        await rig.see(app, "Warnings (1)", gone=["Critical"])
        await pilot.press("slash", "escape", "a")
        await rig.see(app, "What does check_subject_age mean", "Blocks DANDI", "To fix it")


PRESSES = {
    "fix": ["enter", "enter", "8", "w"],
    "start_time": ["f4", *["down"] * 4, "enter", "backspace"],
    "waive": ["enter", "w"],
    "safe": ["enter", "s"],
    "fixes": ["enter", "h"],
    "files": ["enter", "m"],
    "electrodes": ["enter", "e", "down"],
    "atlas": ["enter", "e", "enter", "C", "A", "down"],
}


# The others are states of the fix form, the reader and the confirmation, and need only one size.
SCREENS = [
    *((state, (80, 24)) for state in PRESSES),
    *((state, (120, 36)) for state in PRESSES if state in ("fix", "waive", "files", "electrodes")),
]


@pytest.mark.parametrize(("state", "size"), SCREENS, ids=[f"{state}-{w}x{h}" for state, (w, h) in SCREENS])
def test_screen(snap_compare, rig, fixed_reviews, state, size):
    stand_ins(rig)

    async def settle(pilot):
        await pilot.pause()
        await rig.see(pilot.app, "2 NWB files · ", "model: off", "✗ critical")
        await pilot.press(*PRESSES[state])
        if state == "start_time":
            pilot.app.focused.value = "2024-03-05T15:30:00+01:00"
            await rig.see(pilot.app, "→ 2024-03-05T15:30:00+01:00")
        for line in pilot.app.screen.query(Input):
            line.cursor_blink = False
        await pilot.pause()

    assert snap_compare(rig.app(), terminal_size=size, run_before=settle)
