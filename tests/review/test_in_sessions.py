import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.outputs import report_path_of, stamp_of
from nwbtui.core.review import Change
from nwbtui.nwb.check.verify import verify
from nwbtui.review import session_sync
from nwbtui.store.store import Store
from tests.running import convert_here, read_nwb


def changes(**texts):
    return [Change(target=target, text=text) for target, text in texts.items()]


def test_a_session_follows_fixes_undo_and_a_crash(reviews, demo, out, monkeypatch):
    result = convert_here(demo, out, values={})
    path, store = Path(result.nwb_file_path), Store()
    assert result.exit_status == 3
    review = reviews.apply(
        path, reviews.open(path).stamp, [*changes(age="P60"), Change.of_location("0-1", "DG")]
    )
    session = store.get(result.session_id)
    assert (session.result().exit_status, session.metadata["age"].value) == (0, "P60D")
    assert (session.finished_revision, session.outputs[0].stamp) == (session.revision, stamp_of(path))

    reviews.waive(path, review.report.issues[:1], "Known.")
    assert convert_here(demo, out, values={}).exit_status == 0
    assert stamp_of(path) == review.stamp
    assert json.loads(report_path_of(path).read_text())["issues"][0]["waiver"]["reason"] == "Known."
    assert verify(path, demo).verified

    store.leases.grant(session.id, os.getpid())
    with pytest.raises(NwbtuiError, match="still running"):
        reviews.undo(path, review.stamp)
    store.leases.release(session.id)
    review = reviews.undo(path, review.stamp)
    assert "age" not in review.values
    assert [question.field for question in store.get(session.id).questions] == ["age"]

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(session_sync, "note_written", lambda *_: sys.exit())
        reviews.apply(path, review.stamp, changes(age="P70"))
    assert reviews.open(path).values["age"] == store.get(session.id).metadata["age"].value == "P70D"


def test_the_files_of_a_session_share_their_subject(reviews, demo, out):
    (node,) = demo.glob("Record Node*")
    shutil.copytree(node / "experiment1", node / "experiment2")
    later = {"session_start_time.experiment2": "2024-06-01 10:00"}
    first, second = map(Path, convert_here(demo, out, values={"age": "P60", **later}).nwb_files)
    start = reviews.open(first).values["session_start_time"]
    wanted = changes(strain="C57BL/6N", session_start_time="2024-06-01T11:00+00:00")
    review = reviews.apply(second, reviews.open(second).stamp, wanted)
    assert review.values["session_start_time"] == "2024-06-01T11:00:00+00:00"
    with read_nwb(first) as nwb:
        assert (nwb.subject.strain, nwb.session_start_time.isoformat()) == ("C57BL/6N", start)
    reviews.undo(second, review.stamp)
    assert reviews.open(first).values.get("strain") != "C57BL/6N"
