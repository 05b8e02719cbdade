"""A model may draft a recipe's names from prose. The text, the recording and the pulses decide."""

import json

import pytest

import nwbtui
from tests.llm.provider import Turn
from tests.promises.in_process import command
from tests.rigs.session import write_session

NOTES = """\
We wired the valve that gives the reward into input three this time round, and the spout's lick sensor into 2.
A laser feeds input 7. We did not plug the strobe into input 1.
"""


def entries(*rows):
    return Turn(
        json.dumps({"entries": [dict(zip(("place", "name", "quote"), row, strict=True)) for row in rows]})
    )


@pytest.fixture
def folder(tmp_path):
    folder = write_session(tmp_path / "study/day1", streams=("imec0.ap", "nidq"), seconds=4.0).folder
    (folder / "notes.txt").write_text(NOTES)
    return folder


def test_only_what_the_notes_and_the_recording_bear_out_is_proposed(provider, folder):
    provider.script = [
        entries(
            ("line 3", "reward", "gives the reward into input three"),
            ("line 2", "lick", "lick sensor into 2"),
            ("line 4", "trial start", "the trial start is on 4"),
            ("line 4", "lick", "lick sensor into 2"),
            ("line 1", "strobe", "the strobe into input 1"),
            ("line 7", "laser", "A laser feeds input 7"),
        )
    ]
    learned = nwbtui.recipe(folder)
    assert {name: each["line"] for name, each in learned.recipe["lines"].items()} == {"reward": 3, "lick": 2}
    assert learned.proposals[-1].evidence.startswith('the model tiny read in notes.txt: "gives the reward')
    disclosure, *remarks = learned.warnings
    causes = ["not in the text", "does not hold both", "denies it", "has nothing on line 7"]
    assert "127.0.0.1" in disclosure and all(
        cause in each for cause, each in zip(causes, remarks, strict=True)
    )


def test_the_users_own_prose_is_drafted_and_checked(provider, folder):
    (folder / "notes.txt").unlink()
    words = "we lowered imec0 right down to CA1, with the treadmill plugged into XA0"
    provider.script = [
        entries(
            ("imec0", "CA1", "imec0 right down to CA1"), ("XA0", "treadmill", "treadmill plugged into XA0")
        )
    ]
    recipe = nwbtui.recipe(folder, say=words).recipe
    assert (recipe["locations"], list(recipe["lines"])) == ({"imec0": "CA1"}, ["treadmill"])

    provider.script = [entries(("imec0", "VISp", "imec0 right down"))]
    assert "did not understand" in command("recipe", folder, "--say", words).complaints
    provider.requests.clear()
    assert (command("recipe", folder, "--say", words, "--no-llm").status, provider.requests) == (2, [])


def test_a_model_that_fails_costs_nothing(provider, folder):
    provider.script = [Turn('{"entries": 5}')]
    learned = nwbtui.recipe(folder, say="line 3 is reward")
    assert list(learned.recipe["lines"]) == ["reward"] and "Carrying on without it" in learned.warnings[-1]
