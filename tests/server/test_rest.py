"""REST, against one real server process."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest

from nwbtui.agents.requests import Open
from nwbtui.recordings.demo import write_demo
from nwbtui.server.guard import MOST_BODY_BYTES
from nwbtui.sessions.sessions import Sessions
from nwbtui.tui.app import NwbtuiApp
from tests.running import nwbtui, read_nwb
from tests.server.serving import Server, accepted, refused
from tests.systems import needs_links
from tests.tui.conftest import Rig

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("served"))
    yield server
    server.close()


@pytest.fixture(scope="module")
def elsewhere(server):
    return record(server.root.with_name("private") / "day1")


@pytest.fixture(scope="module")
def idle(server):
    """A cancelled session, which takes answers without starting a worker."""
    session = open_only(server, record(server.root / "idle" / "day1"))
    server.post(f"/sessions/{session.id}/cancel")
    return f"/sessions/{session.id}"


def record(folder):
    return write_demo(folder, channels=4, seconds=0.2)


def open_only(server, path):
    return asyncio.run(Sessions(server.store).agents.send(Open(path=path, output_dir=server.out)))


def initialize(server, path, **body):
    return server.http.post("/sessions/initialize", json={"dataset_path": str(path), **body})


def test_a_real_recording_goes_from_start_through_a_question_to_its_result(server, real_data):
    source = shutil.copytree(real_data / "openephys-0.5-binary", server.root / "real" / "day1")
    route = server.begin(source, timezone="America/New_York")
    refused(server.http.get(f"{route}/result"), 400, "no_result")
    asked = server.get(f"{route}/status")
    assert asked["requires_clarification"] and asked["clarification_prompt"]
    assert asked["current_agent"] == "conversion"

    values = {"subject_id": "r1", "species": "mouse", "experimenter": ["Lastname, Firstname"]}
    answered = server.post(f"{route}/clarify", user_input="female, 8 weeks", updated_metadata=values)
    assert "Mus musculus" in answered["message"] and not answered["requires_clarification"]
    events = server.events(route)
    assert events[-1]["data"]["progress_percentage"] == 100
    chat = [event for event in events if event["event"] == "chat"]
    resumed = server.events(route, **{"Last-Event-ID": chat[1]["id"]})
    assert [event for event in resumed if event["event"] == "chat"] == chat[2:]

    result = server.get(f"{route}/result")
    assert result["verified"] and result["overall_status"] != "failed" and result["validation_issues"]
    assert Path(result["validation_report_path"]).is_file()
    with read_nwb(result["nwb_file_path"]) as nwb:
        assert (nwb.subject.subject_id, nwb.subject.sex) == ("r1", "F")
        written = [each.data[:].tobytes() for each in nwb.acquisition.values() if hasattr(each, "electrodes")]
    recorded = [np.fromfile(each, "<i2").tobytes() for each in source.rglob("continuous.dat")]
    assert len(recorded) == 2 and all(each in written for each in recorded)
    assert "Write" in [step["action"] for step in server.get(f"{route}/history")["history"]]

    file = result["nwb_file_path"]
    assert server.post("/files/verify", path=file, source=str(source)) == {"verified": True, "problems": []}
    fixed = server.post("/files/fix", path=file, values={"strain": "C57BL/6J"})
    assert fixed["values"]["strain"] == "C57BL/6J"
    stale = server.http.post("/files/fix", json={"path": file, "undo": True, "stamp": "1:1"})
    refused(stale, 409, "file_changed")


async def test_a_session_started_over_rest_is_answered_in_the_app(server, monkeypatch):
    monkeypatch.setenv("NWBTUI_HOME", str(server.home))
    path = record(server.root / "shown" / "m12")
    app = NwbtuiApp(path.parent, server.out)
    screen = Rig.__new__(Rig)
    async with app.run_test(size=(120, 36)) as pilot:
        await screen.see(app, "m12")
        route = await asyncio.to_thread(server.begin, path)
        await screen.see(app, "inbox 1")
        await pilot.press("ctrl+n", "enter")
        await screen.see(app, 'or "skip"', gone=["Inbox ("])
        await screen.type(pilot, "8 weeks")
        await screen.until(lambda: not server.get(f"{route}/status")["requires_clarification"])
    assert server.get(f"{route}/result", partial=True)["metadata"]["age"]["value"] in ("P8W", "P56D")
    server.post(f"{route}/cancel")


def test_a_stale_edit_changes_nothing(server, idle):
    revision = server.get(f"{idle}/status")["revision"]
    server.post(f"{idle}/clarify", updated_metadata={"age": "P61"}, revision=revision)
    for edit in ({"updated_metadata": {"age": "P70"}}, {"user_input": "age: P70"}):
        refused(
            server.http.post(f"{idle}/clarify", json=edit | {"revision": revision}), 409, "stale_revision"
        )
    assert server.get(f"{idle}/result", partial=True)["metadata"]["age"]["value"] == "P61D"


@pytest.mark.parametrize("route", ["/api/v1/sessions", "/openapi.json", "/mcp", "/nothing"])
@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xe9"}]
)
def test_every_route_but_health_needs_the_token(server, route, headers):
    request = httpx.Request("GET", server.url + route, headers=headers)
    refused(server.http.send(request), 401, "no_token", "token")


def test_health_is_open_and_the_token_is_private(server):
    health = accepted(server.http.send(httpx.Request("GET", f"{server.url}/health")))
    assert health["agents_registered"] == ["conversation", "conversion", "evaluation"]
    assert os.name == "nt" or server.token_file.stat().st_mode & 0o777 == 0o600
    assert not any(server.token in log.read_text() for log in server.home.glob("logs/*"))


@pytest.mark.parametrize("route", ["/health", "/api/v1/sessions", "/mcp"])
def test_host_and_origin_are_checked_everywhere(server, route):
    refused(
        server.http.get(server.url + route, headers={"Host": "example.invalid"}), 421, "wrong_host", "Host"
    )
    for origin in ("http://example.invalid", "null"):
        response = server.http.get(server.url + route, headers={"Origin": origin})
        refused(response, 403, "wrong_origin")
        assert "access-control-allow-origin" not in response.headers


def test_bad_requests_are_explained(server):
    post, route, large = server.http.post, "/sessions/initialize", b" " * (MOST_BODY_BYTES + 1)
    refused(post(route, content=large, headers=JSON), 413, "body_too_large", "1,000,000")
    refused(post(route, content=iter([large[:9], large[9:]]), headers=JSON), 413, "body_too_large")
    for body in (b'{"dataset_path": ', b"\xff\xfe\xfd", b"[" * 100_000):
        refused(post(route, content=body, headers=JSON), 400, "malformed_json", "not valid JSON")
    refused(post(route, json={"path": "x"}), 422, "bad_request", "dataset_path")
    (server.root / "empty").mkdir()
    refused(initialize(server, "empty"), 400, "no_recording", "empty")
    refused(initialize(server, "absent"), 400, "unreadable", "absent")
    refused(server.http.get("/sessions/nobody/result"), 404, "unknown_session")
    refused(server.http.get(f"{server.url}/docs"), 404, "unknown_route")


@needs_links
def test_paths_and_links_outside_the_root_are_refused(server, elsewhere):
    folder = server.root / "linked"
    own, mixed = record(folder / "own"), record(folder / "mixed")
    (folder / "link").symlink_to(elsewhere)
    samples = next(mixed.rglob("continuous.dat"))
    samples.unlink()
    samples.symlink_to(next(elsewhere.rglob("continuous.dat")))
    for path in (elsewhere, "../private/day1", folder / "link", mixed, next(mixed.rglob("structure.oebin"))):
        refused(initialize(server, path), 403, "outside_root", "outside")
    refused(initialize(server, own, metadata={"reader.include": str(elsewhere)}), 403, "outside_root")
    (file := folder / "day.nwb").touch()
    for body in ({"sources": [str(folder / "link")]}, {"recipe": str(elsewhere)}):
        refused(server.http.post("/files/add", json={"path": str(file), **body}), 403, "outside_root")
    for action in ("validate", "verify", "review", "add"):
        refused(
            server.http.post(f"/files/{action}", json={"path": str(folder / "link")}), 403, "outside_root"
        )
    found = server.post("/scan", path="linked")
    assert [each["dataset_path"] for each in found["datasets"]] == [str(own)]
    assert len(found["warnings"]) == 2


def test_the_chat_cannot_leave_the_root_or_change_the_model(server, idle, elsewhere):
    for text in (f"/output {elsewhere.parent}", f"/set reader.include {elsewhere}"):
        refused(server.http.post(f"{idle}/clarify", json={"user_input": text}), 403, "outside_root")
    refused(server.http.post(f"{idle}/clarify", json={"user_input": "/model off"}), 403, "not_allowed")
    assert server.store.get(idle.rpartition("/")[2]).output_dir == str(server.out)
    assert not (server.home / "settings.toml").exists()


def test_sessions_outside_the_root_are_invisible(server, idle, elsewhere):
    hidden = open_only(server, elsewhere)
    listed = [f"/sessions/{each['session_id']}" for each in server.get("/sessions")["sessions"]]
    assert idle in listed and f"/sessions/{hidden.id}" not in listed
    for route in ("status", "chat", "history", "events"):
        refused(server.http.get(f"/sessions/{hidden.id}/{route}"), 404, "unknown_session")
    refused(server.http.post(f"/sessions/{hidden.id}/cancel"), 404, "unknown_session")


def test_the_library_is_edited_and_searched(server):
    accepted(server.http.patch("/library/subjects/z9", json={"values": {"species": "rat"}}))
    (entry,) = server.get("/library", words="rattus")["entries"]
    assert entry["name"] == "z9"
    accepted(server.http.delete("/library/subjects/z9"))
    refused(server.http.delete("/library/subjects/z9"), 404, "unknown_entry")


def test_a_busy_port_is_explained(server):
    port = httpx.URL(server.url).port
    status, said = nwbtui("serve", "--port", port, "--root", server.root, "-o", server.out)
    assert (status, said["error"]["code"]) == (2, "port_busy")
    assert str(port) in said["error"]["message"]


def test_schemathesis_finds_no_server_error(server, tmp_path):
    command = [sys.executable, "-X", "utf8", "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    command += ["-H", f"Authorization: Bearer {server.token}", "--checks", "not_a_server_error"]
    command += ["--phases", "fuzzing", "--max-examples", "3", "--seed", "1", "--exclude-path-regex", "events"]
    command += ["--request-timeout", "120"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=240)
    assert run.returncode == 0 and "passed" in run.stdout, run.stdout + run.stderr
