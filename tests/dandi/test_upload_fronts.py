"""The servers and the app send nothing until the user has agreed to the plan."""

from contextlib import closing

import pytest
from mcp import Client
from starlette.testclient import TestClient

from nwbtui.server import mcp, rest
from nwbtui.server.service import Service
from nwbtui.sessions.roots import Roots
from nwbtui.tui.app import NwbtuiApp
from nwbtui.tui.screens.upload import UploadScreen
from tests.dandi.loopback_archive import KEY
from tests.dandi.test_upload import NAME
from tests.dandi.test_upload_faults import holding
from tests.running import wait_for
from tests.tui.conftest import Rig


@pytest.fixture
def service(file, out):
    with closing(Service(Roots([out], out), use_model=False)) as service:
        yield service


def test_rest_starts_only_the_plan_that_was_confirmed(archive, file, ferret, service):
    app, headers = rest.build(service, "token", 80), {"Authorization": "Bearer token"}
    http = TestClient(app, base_url="http://127.0.0.1:80/api/v1", headers=headers)
    asked = {"paths": [str(file)], "dandiset": "000001"}

    def refusal(**changes):
        return http.post("/uploads", json=asked | changes).json()["error"]["code"]

    planned = http.post("/uploads", json=asked).json()
    confirm = planned["upload_id"]
    assert planned["state"] == "unconfirmed"
    assert refusal(dandiset="000002", confirm=confirm) == "not_confirmed"
    assert refusal(instance=f"{archive.url}/other") == "not_allowed"
    assert http.post("/uploads", json=asked | {"paths": [ferret]}).status_code == 403
    assert http.get(f"/uploads/{confirm}").status_code == 404 and not archive.calls

    assert http.post("/uploads", json=asked | {"confirm": confirm}).status_code == 200
    wait_for(lambda: http.get(f"/uploads/{confirm}").json()["state"] == "finished")
    assert archive.files() == {NAME: file.read_bytes()}
    assert http.post(f"/uploads/{confirm}/cancel").json()["state"] == "finished"


async def test_mcp_gives_the_plan_and_then_sends(archive, file, service):
    async with Client(mcp.build(service)) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).structured_content

        asked = {"paths": [str(file)], "dandiset": "000001"}
        upload_id = (await call("upload", **asked))["upload_id"]
        assert not archive.calls
        reply = await call("upload", **asked, confirm=upload_id)
        await Rig.until(archive.files)
        while reply["state"] in ("queued", "running"):
            reply = await call("upload_status", upload_id=upload_id)
        assert reply["assets"][0]["digest_matches"] is True


async def test_the_dialog_asks_first_and_keeps_a_typed_key_nowhere(
    archive, file, tmp_path, home, monkeypatch
):
    monkeypatch.setenv("DANDI_OTHER_API_KEY", "")
    rig = Rig(tmp_path)
    app = NwbtuiApp(rig.folder, rig.output)
    with closing(rig.store):
        async with app.run_test(size=(80, 24)) as pilot:
            await app.push_screen(UploadScreen([file]))
            await pilot.press(*"000001", "enter")
            await rig.see(app, "Nothing was sent", NAME, "DANDI_OTHER_API_KEY is not set")
            await pilot.press("shift+tab")
            await rig.type(pilot, KEY)
            await rig.see(app, "Send 1 file", "dandiset 000001", NAME)
            await pilot.press("n")
            assert KEY not in await rig.see(app, "API key") and not archive.calls
            await pilot.press("enter")
            await rig.see(app, "Send 1 file")
            await pilot.press("y")
            await rig.see(app, "has 1 of 1 file")
            await pilot.press("escape")
            await app.push_screen(UploadScreen([file]))
            await rig.see(app, "000001", gone=["Embargo"])
            await pilot.press("tab")
            await pilot.press("T")
            await rig.see(app, "none: anyone can download", gone=["000001"])
    assert archive.files() == {NAME: file.read_bytes()} and holding(KEY, home, tmp_path) == []
