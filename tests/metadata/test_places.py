import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.core.places import areas_by_row, places_text, read_places, rows_at
from nwbtui.core.review import Electrode
from nwbtui.metadata.chat_answers import understand
from nwbtui.metadata.values.places import stated_places
from tests.agents.talking import Talk
from tests.rigs.session import write_session

BOTH = "imec0: VISp; imec1: MOs"
ELECTRODES = [
    Electrode(name="", group=group, location="", shank=shank, height_um=height)
    for group, shank, height in [
        *(("imec1", shank, height) for shank in (0, 1) for height in (0, 1500)),
        ("imec10", None, 0),
        ("ProbeA-AP", None, None),
        ("ProbeA-LFP", None, None),
    ]
]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("imec0 VISp, imec1 MOs", BOTH),
        ("imec0=VISp; imec1 in MOs.", BOTH),
        ("VISp (imec0), MOs (imec1)", BOTH),
        ("imec0 is in VISp and imec1 is in MOs", BOTH),
        ("imec0 shank 0 CA1, shank 1 CA3", "imec0 shank 0: CA1; imec0 shank 1: CA3"),
        ("imec0: 0-800 um CA1", "imec0 0-800 um: CA1"),
        ("imec0: Primary visual area, layer 4", "imec0: Primary visual area, layer 4"),
        ("CA1; 0-31: DG", "CA1; 0-31: DG"),
        ("CA1", ""),
        ("VISp; MOs", ""),
        ("Primary visual area, layer 4", ""),
    ],
)
def test_places_as_people_write_them(text, meant):
    assert places_text(read_places(text)) == meant


@pytest.mark.parametrize(
    ("place", "rows"),
    [
        ("imec1", [0, 1, 2, 3]),
        ("IMEC 1 shank 1", [2, 3]),
        ("imec1:1-2mm", [1, 3]),
        ("imec1 shank0 0 to 100 µm", [0]),
        ("probe A", [5, 6]),
        ("1-2,4", [1, 2, 4]),
        ("imec2", []),
        ("ProbeA 0-100 um", []),
    ],
)
def test_the_electrodes_of_a_place(place, rows):
    assert rows_at(ELECTRODES, place) == rows


def test_a_smaller_place_wins_in_any_order():
    areas = areas_by_row(ELECTRODES, {"imec1 shank 1": "DG", "imec1": "CA1"})
    assert areas == {0: "CA1", 1: "CA1", 2: "DG", 3: "DG"}


@given(
    st.lists(st.sampled_from(["imec0", " ", ":", "; ", ", ", "shank 1", "0-9", "um", "CA1", "(", ")", "\n"]))
)
def test_any_text_is_read_or_passed_over(parts):
    text = "".join(parts)
    assert set(areas_by_row(ELECTRODES, read_places(text))) <= set(range(len(ELECTRODES)))
    assert stated_places(text)[0].count("CA1") <= text.count("CA1")


@pytest.mark.parametrize(
    "text", ["imec0 is noisy", "imec0 is not in VISp", "is imec0 in VISp?", "imec0 is OK"]
)
def test_other_talk_of_a_probe_sets_nothing(text):
    assert not understand(text, None).claims


@pytest.fixture
def run(tmp_path):
    return write_session(tmp_path / "day", seconds=2, streams=("imec0.ap", "imec1.ap")).run


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", "species: mouse\nlocation: imec0 VISp, imec1 MOs\n"),
        ("notes.txt", "species: mouse\nimec0: V1\nimec1 location: M2\n"),
        (
            "notes.txt",
            "We recorded a mouse in V1. imec0 was in V1, and imec1 went into MOs. imec1 missed CA1.",
        ),
        ("notes.yaml", "species: mouse\nlocations:\n  imec0: VISp\n  imec1: MOs\n"),
        ("notes.yaml", "species: mouse\nimec0: {location: VISp}\nimec1: {brain area: MOs}\n"),
    ],
)
async def test_notes_give_each_probe_its_area(run, out, name, text):
    (run / name).write_text(text)
    session, _ = await (await Talk.about(run, out))("skip")
    assert session.metadata["recording_location"].value == BOTH


async def test_the_chat_adds_to_the_notes_and_to_itself(run, out):
    (run / "notes.txt").write_text("species: mouse\nlocation: imec0 CA1, imec1 CA3\n")
    talk = await Talk.about(run, out)
    session, reply = await talk("imec0 is in V1")
    assert "imec0: VISp; imec1: CA3" in reply
    session, _ = await talk("location: imec1 MOs")
    assert session.metadata["recording_location"].value == BOTH


async def test_two_areas_for_one_probe_are_a_question(run, out):
    (run / "notes.txt").write_text("brain area: imec0 CA1, imec1 CA3\n")
    (run / "README.md").write_text("brain area: imec1 DG\n")
    session, _ = await (await Talk.about(run, out))("skip")
    (asked,) = [each for each in session.questions if each.field == "recording_location"]
    assert sorted(asked.choices) == ["imec1: CA3", "imec1: DG"]
