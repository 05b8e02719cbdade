"""The chat hands the names of lines on to the recipe."""

import pytest

from nwbtui.agents.conversation.recipe import for_recipe
from nwbtui.recordings.demo_study import write_study
from nwbtui.sessions.sessions import Sessions
from tests.agents.talking import Talk
from tests.systems import QUOTE


@pytest.mark.parametrize(
    ("text", "has_session", "said"),
    [
        ("make a recipe", True, []),
        ("/recipe the valve is wired to input 3", True, ["the valve is wired to input 3"]),
        ("NI: 2 lick, 3 reward", True, ["NI: 2 lick, 3 reward"]),
        ("imec0 is in VISp", False, ["imec0 is in VISp"]),
        ("imec0 is in VISp", True, None),
        ("is line 3 reward", True, None),
        ("what is a recipe?", True, None),
        ("/set description line 3 is reward", True, None),
        ("description: line 3 is reward", True, None),
    ],
)
def test_which_lines_are_for_the_recipe(text, has_session, said):
    assert for_recipe(text, has_session) == said


async def test_a_chat_with_no_screen_offers_the_recipe_and_gives_its_command(tmp_path, out):
    (made,) = write_study(tmp_path / "study", 1, seconds=2)
    talk = await Talk.about(made.folder, out)
    assert 'Type "recipe"' in Sessions().chat(talk.id)[0].text
    session, reply = await talk("line 3 is reward, 22 g")
    assert f"nwbtui recipe {made.folder} --say {QUOTE}line 3 is reward, 22 g{QUOTE}" in reply
    assert list(session.given) == ["weight"]
