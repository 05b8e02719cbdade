"""What goes where, with DANDI's own client and an archive on this machine."""

import io
import sys
from pathlib import Path

import h5py
import pytest

import nwbtui
from nwbtui.core.sent import sent_state
from nwbtui.dandi import instances
from nwbtui.nwb.edit.fields import put, write_values
from tests.dandi.loopback_archive import ETAG, etag_of
from tests.promises.in_process import command, document
from tests.rigs.camera import write_video
from tests.running import convert_here, state_of

NAME = "sub-m7/sub-m7_ses-day1_ecephys.nwb"
TO_OURS = ("--dandiset", "000001")


def send(*arguments, status=0):
    return document("upload", *arguments, "--yes", status=status)


def states(reply):
    return [(asset["state"], asset["digest_matches"]) for asset in reply["assets"]]


def change(path, **values):
    with h5py.File(path, "r+") as opened:
        write_values(opened, values)


def test_nothing_leaves_until_the_user_confirms(archive, file, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    planned = document("upload", file, *TO_OURS, status=3)
    assert planned["state"] == "unconfirmed" and planned["assets"][0]["path"] == NAME
    monkeypatch.setattr(sys, "stdin", Terminal("\n"))
    ran = command("upload", file, *TO_OURS)
    assert ran.status == 3 and f"to dandiset 000001 at {archive.url}?" in ran.complaints
    assert nwbtui.upload(file, "000001").state == "unconfirmed"
    assert not archive.calls

    monkeypatch.setattr(sys, "stdin", Terminal("y\n"))
    assert command("upload", file, *TO_OURS).status == 0
    assert archive.files() == {NAME: file.read_bytes()}


def test_a_dry_run_has_dandis_verdict_with_no_key_and_no_request(archive, file, out, monkeypatch):
    monkeypatch.delenv("DANDI_OTHER_API_KEY")
    ageless = out / "ageless.nwb"
    ageless.write_bytes(file.read_bytes())
    change(ageless, age=None, session_id="day2")
    before = state_of(out)
    reply = document("upload", out, *TO_OURS, "--dry-run", "--yes", status=3)
    refused, planned = reply["assets"]
    assert (refused["state"], planned["state"]) == ("refused", "planned")
    assert "age" in refused["problems"][0] and "nwbtui fix" in refused["problems"][-1]
    assert state_of(out) == before and not archive.calls


def test_without_the_client_a_dry_run_still_refuses_what_dandi_misreads(archive, file, monkeypatch):
    monkeypatch.setitem(sys.modules, "dandi", None)
    with h5py.File(file, "r+") as opened:
        put(opened, "general/subject/species", "Mustela putorius")
    reply = document("upload", file, *TO_OURS, "--dry-run", status=3)
    assert "NCBI Taxonomy" in reply["assets"][0]["problems"][0] and "not installed" in reply["warnings"][0]
    assert send(file, *TO_OURS, status=2)["error"]["code"] == "no_dandi_client"


def test_a_new_dandiset_is_drafted_from_the_files_and_made_once(archive, file):
    for name in ("Second", "Third"):
        archive.add_dandiset(name)
    asked = (file, "--create", "Ferret V1", "--embargo", "--license", "CC0-1.0")
    reply = send(*asked)
    made = archive.dandisets[reply["dandiset"]]
    about, asset = made["metadata"], archive.assets("000004")[NAME]["metadata"]
    assert made["embargoed"] and about["name"] == "Ferret V1" and about["license"] == ["spdx:CC0-1.0"]
    assert about["description"] == "1 session of 1 subject (Mustela putorius).\n\nOrientation tuning."
    assert [each["name"] for each in about["contributor"]] == ["Owner, Test", "Curie, Marie"]
    assert about["keywords"] == ["vision"]
    assert about["relatedResource"][0]["url"] == "https://doi.org/10.7554/eLife.78362"

    (animal,) = asset["wasAttributedTo"]
    assert animal["species"]["identifier"].endswith("NCBITaxon_9668")
    assert (animal["species"]["name"], animal["age"]["value"]) == ("Mustela putorius", "P60D/P70D")
    assert reply["assets"][0]["digest"] == asset["digest"][ETAG] == etag_of([file.read_bytes()])

    assert states(send(*asked)) == [("already_there", True)]
    assert archive.calls["create"] == archive.calls["part"] == 1
    assert send(file, "--create", "Ferret V1", status=2)["error"]["code"] == "dandiset_exists"


def test_a_session_is_sent_until_it_changes_and_then_replaces_its_earlier_self(archive, demo, out, tmp_path):
    def sent():
        return document("sessions")["sessions"][0]["sent"]

    file = Path(convert_here(demo, out).nwb_file_path)
    assert not sent()
    first = send(out, *TO_OURS)
    assert states(first) == [("sent", True)] and sent()

    video = tmp_path / "face.mp4"
    write_video(video, 10)
    command("add", file, video)
    assert not sent() and sent_state([file]) == "changed"
    second = send(out, *TO_OURS)
    assert states(second) == [("sent", True), ("replaced", True)] and sent() and not second["warnings"]
    name = second["assets"][1]["path"]
    assert name != first["assets"][0]["path"]
    with h5py.File(file) as opened:
        (link,) = next(
            each["external_file"] for each in opened["acquisition"].values() if "external_file" in each
        )
    assert archive.files() == {name: file.read_bytes(), f"sub-m7/{link.decode()}": video.read_bytes()}

    archive.assets()[f"sub-m7/{link.decode()}"]["metadata"]["digest"][ETAG] = "0" * 32 + "-1"
    assert states(send(out, *TO_OURS)) == [("replaced", True), ("already_there", True)]


def test_a_file_that_is_not_known_to_be_an_earlier_self_is_replaced_only_when_asked(archive, file, tmp_path):
    send(file, *TO_OURS)
    other = tmp_path / "other.nwb"
    other.write_bytes(file.read_bytes())
    change(other, lab="Another")
    assert "--replace" in send(other, *TO_OURS, status=3)["assets"][0]["problems"][0]
    assert archive.files() == {NAME: file.read_bytes()}
    assert states(send(other, *TO_OURS, "--replace")) == [("replaced", True)]
    assert archive.files() == {NAME: other.read_bytes()}


def test_the_sandbox_has_its_own_key_and_does_not_count_as_sent(archive, file, monkeypatch):
    here = instances.NAMED["dandi-sandbox"]._replace(api=f"{archive.url}/api", site=archive.url)
    monkeypatch.setitem(instances.NAMED, "dandi-sandbox", here)
    asked = (file, *TO_OURS, "--instance", "Sandbox")
    assert "DANDI_SANDBOX_API_KEY is not set" in send(*asked, status=2)["error"]["message"]
    monkeypatch.setenv("DANDI_SANDBOX_API_KEY", instances.instance_named(f"{archive.url}/other").key())
    assert states(send(*asked)) == [("sent", True)] and sent_state([file]) == "sandbox"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ((), "bad_upload"),
        ((*TO_OURS, "--create", "Both"), "bad_upload"),
        ((*TO_OURS, "--embargo"), "bad_upload"),
        (("--create", "x" * 151), "bad_upload"),
        ((*TO_OURS, "day1.rest.zip"), "bad_upload"),
        (("--dandiset", "12"), "bad_dandiset"),
        ((*TO_OURS, "--instance", "no such name"), "bad_instance"),
        (("--dandiset", "000009"), "unknown_dandiset"),
        (("--dandiset", "000002"), "not_owner"),
    ],
)
def test_a_wrong_destination_is_named(archive, file, arguments, code):
    archive.add_dandiset("Theirs", mine=False)
    error = send(file, *arguments, status=2)["error"]
    assert error["code"] == code and error["remedies"] and not archive.calls["part"]
