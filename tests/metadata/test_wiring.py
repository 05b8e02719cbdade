import random

import pytest

from nwbtui.core.recipe import Recipe
from nwbtui.evidence.recipe_file import read_recipe, recipe_text
from nwbtui.metadata.wiring import names_in

BOTH = {"lick": 2, "reward": 3}


def read(text):
    return {each.name: each.line.channel or each.line.line for each in names_in(text)}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("NI: 2 lick, 3 reward", BOTH),
        ("ni-daq lines: 2=lick; 3=reward.", BOTH),
        ("- **TTL inputs:** 2 - lick, 3 - reward", BOTH),
        ("NI:\r\n  - 2 lick\r\n  - 3: reward\r\n\r\n4 mice", BOTH),
        ("NI: lick 2, reward 3", BOTH),
        ("Line 2 is lick and line 3 is the reward.", BOTH),
        ("line 2 is lick, 3 reward", BOTH),
        ("lick is on line 2. reward: TTL3", BOTH),
        ("P0.2 lick\nDIGITAL-IN-03 = reward (left valve)", BOTH),
        ("line 4 of the NI card is trial start", {"trial_start": 4}),
        ("NI: 3 reward, XA0 wheel", {"reward": 3, "wheel": "XA0"}),
        ("line 3 is reward, 8 weeks old, 22 g, 5 V", {"reward": 3}),
        ("NI: 2 unused, 3 reward", {"reward": 3}),
    ],
)
def test_names_as_people_write_them(text, names):
    assert read(text) == names


@pytest.mark.parametrize(
    "text",
    [
        "line 3 is not reward",
        "is line 3 reward?",
        "line 3 is maybe reward",
        "line 3 was noisy today",
        "line 3 is broken",
        "line 3 is high",
        "2 lick, 3 reward",
        "Line: 129 Sv",
        "Strain: line 3",
        "Ai32 mouse",
        "MA12 is female",
        "the mouse line 3 is wildtype",
        "imec0 is in VISp",
    ],
)
def test_what_names_no_line(text):
    assert read(text) == {}


def test_any_name_that_is_read_can_be_saved(tmp_path):
    pieces = [
        "NI:",
        "line",
        "3",
        "is",
        "XA0",
        "é",
        "-",
        "on",
        ",",
        "\n",
        "'",
        "{x}",
        "#",
        "yes",
        "a" * 70,
        "lick",
        "²",
    ]
    chance, path = random.Random(0), tmp_path / "r.yaml"
    texts = (
        chance.choice(["", "line 3 ", "NI: 3 "]) + " ".join(chance.choices(pieces, k=3)) for _ in range(3000)
    )
    recipe = Recipe(lines={each.name: each.line for text in texts for each in names_in(text)})
    path.write_text(recipe_text(recipe), encoding="utf-8")
    assert len(recipe.lines) > 20 and read_recipe(path) == recipe
