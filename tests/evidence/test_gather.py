import pytest

from nwbtui.agents.requests import Open
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions
from tests.running import SUBJECT


@pytest.fixture
def opened(tmp_path, out):
    async def open_one(name, values=None):
        folder = write_demo(tmp_path / "rig" / name, channels=2, seconds=0.01)
        (folder / "notes.md").unlink()
        return await Sessions().agents.send(Open(path=folder, output_dir=out, values=values or {}))

    return open_one


@pytest.mark.parametrize(
    ("name", "subject"),
    [("M7_2024-03-05", "m7"), ("m7/day2", "m7"), ("m70_day2", None), ("calibration", None)],
)
async def test_a_known_subject_is_recognised_in_a_folder_name(opened, name, subject):
    await opened("first", SUBJECT)
    session = await opened(name)
    assert session.metadata["subject_id"].value == subject
    assert session.metadata["species"].value == (subject and "Mus musculus")
    assert bool(session.questions) == (subject is None)
    assert ("From the library: m7" in Sessions().chat(session.id)[0].text) == bool(subject)


async def test_a_path_pattern_from_the_settings_is_evidence(opened, home):
    (home / "settings.toml").write_text('path_patterns = ["rig/{subject_id}/{session_id}"]')
    session = await opened("ab3/maze")
    assert (session.metadata["subject_id"].value, session.metadata["session_id"].value) == ("ab3", "maze")
