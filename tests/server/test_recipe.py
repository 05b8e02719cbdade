"""Both servers learn a recipe, within their roots."""

from mcp import Client

from nwbtui.evidence.recipe_file import read_recipe
from nwbtui.recordings.demo_study import write_study
from nwbtui.server.mcp.server import build
from nwbtui.server.service import Service
from nwbtui.sessions.roots import Roots
from tests.running import state_of
from tests.server.serving import Server, refused


async def test_mcp_reads_and_writes_only_where_it_may(tmp_path, out):
    (session,) = write_study(tmp_path / "rig", 1, seconds=4)
    (session.folder / "notes.txt").rename(tmp_path / "rig/notes.txt")
    service = Service(Roots([session.folder], out), use_model=False)
    before = state_of(tmp_path / "rig")
    async with Client(build(service)) as client:
        for arguments in ({"path": str(tmp_path / "rig")}, {"path": ".", "save": str(session.folder)}):
            assert "outside" in (await client.call_tool("recipe", arguments)).content[0].text
        reply = await client.call_tool("recipe", {"path": ".", "say": ["line 3 is water"], "save": "."})
    service.close()
    assert reply.structured_content["saved_path"] == str(out / "nwbtui-recipe.yaml")
    assert "lick" not in (lines := read_recipe(out / "nwbtui-recipe.yaml").lines) and lines["water"].line == 3
    assert state_of(tmp_path / "rig") == before


def test_rest_gives_the_proposals_and_names_a_refusal(tmp_path):
    (session,) = write_study(tmp_path / "rig", 1, seconds=4)
    server = Server(tmp_path)
    try:
        learned = server.post("/study/recipe", path=str(session.folder), answers={"locations.imec0": "VISp"})
        outside = server.http.post("/study/recipe", json={"path": str(session.folder), "save": "../r.yaml"})
    finally:
        server.close()
    assert {"locations.imec0", "lines.reward", "sources.face.mp4"} <= {
        each["key"] for each in learned["proposals"]
    }
    assert (learned["saved_path"], learned["recipe"]["sessions"]) == (None, "{subject_id}/*")
    refused(outside, 403, "outside_root")
