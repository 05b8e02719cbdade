"""A session that a release packed and uploaded still gives its original back, and still knows where it went."""

import json

import pytest

from nwbtui.core.pack import Proof
from nwbtui.core.sent import SentRecord, sent_state
from nwbtui.core.session import SavedReport
from nwbtui.dandi.job import Job
from nwbtui.dandi.parts import Checkpoint
from tests.promises.in_process import document, working_in
from tests.promises.saving import SAVED, lay_out
from tests.promises.saving_session import NWB, PLACES, SESSION, files_of
from tests.promises.test_saved import lost
from tests.running import read_nwb


@pytest.fixture(params=sorted(SAVED.glob("*/session")), ids=lambda folder: folder.parent.name)
def saved(request, tmp_path):
    lay_out(request.param, PLACES, tmp_path)
    with working_in(tmp_path):
        yield request.param


def times_of(path):
    with read_nwb(path) as file:
        return list(file.trials["start_time"][:]), list(file.units["spike_times"].target[:])


def test_the_pack_gives_the_original_back_and_the_recipe_converts_it_as_before(saved, tmp_path):
    document("restore", NWB, "-o", SESSION)
    assert files_of(tmp_path / SESSION) == json.loads((saved / "original.json").read_bytes())
    assert document("verify", NWB, "--source", SESSION)["verified"]
    again = document("convert", SESSION, "-o", "again", "--timezone", "UTC")["nwb_file_path"]
    for before, now in zip(times_of(tmp_path / NWB), times_of(again), strict=True):
        assert before and now == pytest.approx(before, abs=1e-4)


def test_the_records_beside_the_file(saved, tmp_path):
    texts = {name: (tmp_path / place).read_text("utf-8") for name, place in PLACES.items()}
    opened = {
        "pack.json": Proof.read(tmp_path / NWB),
        "sent.json": SentRecord.read(tmp_path / NWB),
        "report.json": SavedReport.from_json(texts["report.json"]),
    }
    for name, record in opened.items():
        assert lost(json.loads(texts[name]), record.model_dump(mode="json")) == []
    assert sent_state([tmp_path / NWB]) == "sent"


def test_an_upload_and_its_checkpoint(saved, tmp_path):
    text = (saved / "upload.json").read_bytes()
    upload = json.loads(text)["upload"]
    (tmp_path / "uploads").mkdir()
    (tmp_path / f"uploads/{upload['upload_id']}.json").write_bytes(text)
    assert lost(upload, Job(tmp_path, upload["upload_id"]).current().model_dump(mode="json")) == []
    text = (saved / "upload.checkpoint").read_bytes()
    assert lost(json.loads(text), Checkpoint.from_json(text).model_dump(mode="json")) == []
