"""A Result and a saved report say only what still holds."""

import asyncio
from pathlib import Path

from nwbtui.agents.requests import Open, Say
from nwbtui.batch import plan
from nwbtui.sessions.sessions import Sessions
from tests.running import convert_here


def test_a_receipt_lapses_while_its_file_is_missing(demo, out):
    result, sessions = convert_here(demo, out), Sessions()
    assert result.receipt.holds_all_data
    Path(result.nwb_file_path).unlink()
    asyncio.run(sessions.reconcile())
    result = sessions.snapshot(result.session_id).result()
    assert (result.error.code, result.verified, result.receipt) == ("output_missing", False, None)


def test_a_zarr_folder_that_lost_a_chunk_is_not_called_verified(demo, out):
    result, store = convert_here(demo, out, zarr=True), Sessions().store
    assert plan.work_for(store.get(result.session_id)) == "nothing"
    next(Path(result.nwb_file_path).glob("acquisition/*/data/0.0")).unlink()
    result = convert_here(demo, out, zarr=True)
    assert (result.error.code, result.verified, result.receipt) == ("verification_failed", False, None)


def test_a_report_keeps_no_answer_that_was_replaced(demo, out):
    session_id, sessions = convert_here(demo, out).session_id, Sessions()
    for text in ("/set lab Mistyped", "/set lab Cajal"):
        asyncio.run(sessions.agents.send(Say(session_id=session_id, text=text)))
    report = Path(convert_here(demo, out).validation_report_path).read_text()
    assert "Cajal" in report
    assert "Mistyped" not in report


def test_a_preview_says_nothing_of_a_batch_s_speed(demo, out, monkeypatch):
    monkeypatch.setattr(plan, "SMALL_BYTES", 0)
    store = Sessions().store
    template = Open(path=demo, output_dir=out)
    convert_here(demo, out, preview=True)
    assert plan.make_plan(store, [], template, 1).measured == 0
    convert_here(demo, out)
    assert plan.make_plan(store, [], template, 1).measured == 1
