"""The limits on work, a restart, and what lies above a root."""

import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.demo import write_demo
from nwbtui.server.guard import find_token
from nwbtui.server.service import Service
from nwbtui.sessions.roots import Roots
from tests.running import read_nwb
from tests.server.serving import Server, refused
from tests.systems import needs_links


def record(folder):
    return write_demo(folder, channels=4, seconds=0.2)


def test_a_restart_loses_neither_the_running_job_nor_the_queued_one(tmp_path):
    server = Server(tmp_path, "--jobs", 1, "--queue", 1)
    try:
        paths = [record(server.root / name) for name in ("a", "b", "c")]
        routes = [server.begin(path, metadata={"age": "P60"}) for path in paths[:2]]
        full = server.http.post("/sessions/initialize", json={"dataset_path": "c"})
        refused(full, 429, "queue_full")
        waiting, running = server.get("/sessions")["sessions"]
        assert waiting["queued"] and running["workflow_stage"] == "converting"
        token = server.token
        server.kill()
        server.start()
        assert server.token == token
        for route, path in zip(routes, paths[:2], strict=True):
            assert server.settled(route)["workflow_stage"] == "completed"
            with read_nwb(server.get(f"{route}/result")["nwb_file_path"]) as nwb:
                assert nwb.subject.age == "P60D"
                written = [
                    each.data[:].tobytes() for each in nwb.acquisition.values() if hasattr(each, "data")
                ]
            assert next(path.rglob("continuous.dat")).read_bytes() in written
    finally:
        server.close()


@pytest.fixture
def serve(out):
    """Services with no place to run a job, so that each stays queued."""
    services = []

    def serve(root):
        services.append(Service(Roots([root], out), use_model=False, at_once=0))
        return services[-1]

    yield serve
    for service in services:
        service.close()


async def test_notes_above_the_root_are_not_read(tmp_path, serve):
    path = record(tmp_path / "lab" / "rig" / "day1")
    (tmp_path / "lab" / "notes.txt").write_text("Institution: Example University\n")
    for root, expected in ((path.parent, None), (tmp_path, "Example University")):
        service = serve(root)
        result = await service.result((await service.start(str(path))).session_id, partial=True)
        assert getattr(result.metadata.get("institution"), "value", None) == expected


@needs_links
async def test_notes_linked_from_outside_are_not_read(tmp_path, serve):
    path = record(tmp_path / "rig" / "day1")
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "notes.txt").write_text("Institution: Example University\n")
    (path.parent / "day1.txt").symlink_to(tmp_path / "private" / "notes.txt")
    service = serve(path.parent)
    result = await service.result((await service.start("day1")).session_id, partial=True)
    assert "Example University" not in result.to_json()
    assert "day1.txt" not in str((await service.scan()).datasets)


async def test_a_recording_is_not_widened_past_the_root(tmp_path, serve):
    service = serve(next(record(tmp_path / "day1").rglob("continuous.dat")).parent)
    with pytest.raises(NwbtuiError, match="outside the folders"):
        await service.start("continuous.dat")
    assert not (await service.scan()).datasets


async def test_a_queued_job_is_cancelled_and_retried(tmp_path, serve):
    service = serve(record(tmp_path / "rig" / "day1").parent)
    started = await service.start("day1")
    assert started.queued
    assert (await service.cancel(started.session_id)).error.code == "cancelled"
    assert (await service.retry(started.session_id)).queued


def test_the_token_comes_from_the_environment_first(tmp_path, monkeypatch):
    monkeypatch.setenv("NWBTUI_TOKEN", "given")
    assert find_token(tmp_path) == ("given", None)
    assert not list(tmp_path.iterdir())
