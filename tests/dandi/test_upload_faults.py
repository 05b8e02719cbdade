"""An upload with DANDI's own client, through what can go wrong on the way."""

import json
import os
import signal
import threading
import time

import h5py
import numpy as np
import psutil
import pytest

from nwbtui.core.sent import sent_state
from nwbtui.core.upload import UploadRequest
from nwbtui.dandi.uploads import Uploads
from nwbtui.dandi.worker import plan_here
from nwbtui.sessions.sessions import Sessions
from tests.dandi.loopback_archive import ETAG, KEY, PART_BYTES, SIGNATURE, Refusal, storage_error
from tests.dandi.test_upload import NAME, TO_OURS, send, states
from tests.running import nwbtui, start, wait_for
from tests.systems import not_on_windows


@pytest.fixture
def uploads():
    sessions = Sessions()
    yield Uploads(sessions)
    sessions.store.close()


def begin(uploads, file):
    return uploads.start(plan_here(UploadRequest(paths=[str(file)], dandiset="000001"))).upload_id


def lengthen(file, size):
    """HDF5 ignores what follows its own end."""
    with file.open("ab") as opened:
        opened.write(np.arange(size // 8).tobytes())


def holding(text, *folders):
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in paths if text.encode() in path.read_bytes()]


@not_on_windows("it sends a hangup")
@pytest.mark.usefixtures("real_starts")
def test_it_outlives_a_hangup_and_after_a_kill_in_mid_file_sends_only_what_is_lacking(
    archive, file, home, out
):
    lengthen(file, PART_BYTES + 2**23)
    (home / "settings.toml").write_text("[limits]\nlow_priority = false\n")
    hung_up, killed = threading.Event(), threading.Event()

    def hold(request, upload_id, number):
        hung_up.wait(120)
        if number == "2":
            killed.wait(120)
            raise storage_error(400, "IncompleteBody")

    def parts_done():
        return [json.loads(path.read_text())["done"] for path in home.glob("uploads/*.checkpoint")]

    # The log is the worker's own here, and the archive quotes the key and a part's link in a fault.
    archive.once("initialize", Refusal(500, f"token {KEY}, {SIGNATURE}"))
    archive.before["part"] = hold
    front = start("upload", file, *TO_OURS, "--yes", start_new_session=True)
    wait_for(lambda: archive.calls["part"] == 2)
    (worker,) = psutil.Process(front.pid).children()
    try:
        os.killpg(front.pid, signal.SIGHUP)
        front.communicate()
        hung_up.set()
        wait_for(lambda: parts_done() == [[1]])
    finally:
        worker.kill()
        killed.set()
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert archive.files() == {} and sent_state([file]) == "not_sent"

    del archive.before["part"]
    status, reply = nwbtui("upload", file, *TO_OURS, "--yes")
    assert (status, states(reply)) == (0, [("sent", True)]) and sent_state([file]) == "sent"
    assert archive.files() == {NAME: file.read_bytes()}
    assert archive.parts == {1: 1, 2: 1} and archive.calls["part"] == 3
    assert holding(KEY, home, out) == holding(SIGNATURE, home, out) == [] and KEY not in json.dumps(reply)


def test_a_500_or_a_dropped_part_is_tried_again_and_the_upload_is_not_begun_again(archive, file):
    archive.once("put_asset", Refusal(500))
    refusals = [storage_error(400, "RequestTimeout"), storage_error(500, "InternalError")]

    def refuse(*arguments):
        if refusals:
            raise refusals.pop()

    archive.before["part"] = refuse
    assert states(send(file, *TO_OURS)) == [("sent", True)]
    assert archive.files() == {NAME: file.read_bytes()}
    assert [archive.calls[name] for name in ("initialize", "part", "put_asset")] == [1, 3, 2]


def test_a_fault_in_joining_keeps_the_parts(archive, file):
    archive.once("join", storage_error(200, "InternalError"))
    assert send(file, *TO_OURS, status=1)["error"]["code"] == "dandi_unreachable"
    assert states(send(file, *TO_OURS)) == [("sent", True)] and archive.calls["part"] == 1


def test_an_expired_link_to_a_part_begins_the_file_again(archive, file):
    archive.before["part"] = lambda *arguments: next(iter(archive.uploads.values())).update(expired=True)
    assert states(send(file, *TO_OURS)) == [("sent", True)]
    assert archive.files() == {NAME: file.read_bytes()} and archive.calls["initialize"] == 2


def test_a_wrong_key_is_named_and_never_shown(archive, file, home, monkeypatch, caplog):
    monkeypatch.setenv("DANDI_OTHER_API_KEY", wrong := KEY[::-1])
    reply = send(file, *TO_OURS, status=2)
    assert reply["error"]["code"] == "wrong_dandi_key" and "DANDI_OTHER_API_KEY" in reply["error"]["message"]
    assert wrong not in json.dumps(reply) + caplog.text and holding(wrong, home) == []
    assert set(archive.calls) == {"token"}


@pytest.mark.parametrize("where", ["part", "joined", "asset"])
def test_a_wrong_digest_never_counts_as_sent(archive, file, where):
    def spoil_the_asset(*arguments):
        for asset in archive.assets().values():
            asset["metadata"]["digest"][ETAG] = "0" * 32 + "-1"

    if where == "part":
        archive.spoil = lambda part: part[::-1]
    elif where == "joined":
        archive.before["validate"] = lambda request, upload: archive.uploads[upload].update(joined=[b"other"])
    else:
        archive.before["list_assets"] = spoil_the_asset
    assert states(send(file, *TO_OURS, status=1)) == [("failed", False)]
    assert sent_state([file]) == "not_sent"


def test_a_damaged_file_is_not_sent(archive, file):
    with h5py.File(file, "r+") as opened:
        series = next(each for each in opened["acquisition"].values() if "electrodes" in each)
        series["data"][5, 0] += 1
    (asset,) = send(file, *TO_OURS, status=1)["assets"]
    assert "does not match its checksum" in asset["problems"][0] and not archive.calls["initialize"]


def test_a_file_that_changes_on_the_way_does_not_reach_the_dandiset(archive, file):
    archive.before["join"] = lambda *arguments: lengthen(file, 8)
    assert "changed" in send(file, *TO_OURS, status=1)["assets"][0]["problems"][0]
    assert archive.files() == {}


def test_it_gives_way_to_a_recording_keeps_to_its_rate_and_can_be_cancelled(archive, file, home, uploads):
    lengthen(file, 2**24)
    (home / "settings.toml").write_text("[limits]\nupload_megabytes_per_second = 0.5\n")
    upload_id = begin(uploads, file)

    def progress(phase):
        return (now := uploads.get(upload_id).progress) and now.phase == phase and now.done_bytes and now

    wait_for(lambda: archive.calls["initialize"])
    began = time.monotonic()
    wait_for(lambda: progress("sending"))
    assert begin(uploads, file) == upload_id and len(uploads.under_way()) == 1
    sessions = Sessions()
    sessions.store.acquisitions.announce(file, 120)
    sessions.store.close()
    paused = wait_for(lambda: progress("paused"))
    time.sleep(1)
    assert wait_for(lambda: progress("paused")).done_bytes == paused.done_bytes
    assert paused.done_bytes < 0.5e6 * (time.monotonic() - began) + 2**20
    assert uploads.cancel(upload_id).state == "cancelled"
    assert archive.files() == {} and archive.calls["token"] == 1 and uploads.under_way() == []
