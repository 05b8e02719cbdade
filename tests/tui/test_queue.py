"""Marking recordings, and converting them as a queue."""

import asyncio
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from nwbtui.batch import Batch
from nwbtui.core.progress import Progress
from tests.tui.test_unattended import FULL


async def test_marked_recordings_are_converted_past_a_failure(rig):
    broken, *_ = (rig.record(name) for name in ("m1", "m2", "m3"))
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "3 recordings · ")
        await pilot.press("space")
        await rig.see(app, "◆", "1 marked")
        await pilot.press("a", "a")
        await rig.see(app, gone=["◆"])
        await pilot.press("a", "enter")
        await rig.see(app, "dry run", "3 recordings", "free in ~/NWB")
        await pilot.press("end", "x")
        await rig.see(app, "2 recordings", gone=["m3"])
        assert rig.store.sessions() == []
        shutil.rmtree(broken)
        await pilot.press("enter")
        await rig.see(app, "summary", "✗ failed", "? needs you")
        await pilot.press("escape")
        await rig.see(app, "inbox 1", gone=["◆", "summary"])
        await pilot.press("B")
        await rig.see(app, "summary")
    assert [each.name for each in rig.output.glob("*.nwb")] == ["m2.nwb"]


@pytest.mark.parametrize(
    ("stage", "size"),
    [("dry_run", (80, 24)), ("running", (80, 24)), ("running", (120, 36))],
    ids=["dry_run-80x24", "running-80x24", "running-120x36"],
)
def test_screen(snap_compare, rig, monkeypatch, stage, size):
    async def hold(batch):
        """Stands still at one moment, so that no time or speed varies."""
        failed, writing, _ = batch.items
        failed.state, failed.failure = "failed", FULL
        writing.state, writing.progress = "converting", Progress(phase="writing", done_bytes=1, total_bytes=2)
        await asyncio.Event().wait()

    monkeypatch.setattr(Batch, "submit", lambda batch: None)
    monkeypatch.setattr(Batch, "run", hold)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=2 * 10**12))
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    for name in ("m14", "m15 [red]", "m16"):
        rig.record(name)

    async def settle(pilot):
        await rig.see(pilot.app, "3 recordings · ")
        await pilot.press("a", "enter")
        await rig.see(pilot.app, "dry run")
        if stage == "running":
            await pilot.press("enter")
            await rig.see(pilot.app, "Writing 50%")
            assert pilot.app.backend.recordings[str(Path(rig.folder, "m16"))].state.label == "○ queued"
            assert "will follow in turn: m16." in pilot.app.farewell()
        await pilot.pause()

    assert snap_compare(rig.app(), terminal_size=size, run_before=settle)
