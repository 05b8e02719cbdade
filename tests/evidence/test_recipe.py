"""A recipe as people type it, its patterns, and the folder that they start from."""

import contextlib
import random
import re

import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.recipe import RECIPE_NAME, Light, Line, Recipe, SourceEntry, Sync
from nwbtui.evidence.recipe import plan_for, study_for
from nwbtui.evidence.recipe_file import read_recipe, recipe_text
from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.patterns import fits, matching
from tests.docs.pages import blocks

TEXT = """\
version: 1
sessions: "{subject_id}/*"
metadata: {lab: Example Lab, experimenter: ["Lovelace, Ada", "Curie, Marie"]}
lines:
  start: {stream: nidq, line: 04}
  wheel: {channel: XA0, unit: cm/s, gain: -2.5e1}
  laser: {channel: XA1, threshold: 2.5 V, light: {wavelength: 470 nm, site: VISp, power: 5mW}}
sources:
  - files: '.\\task\\*.csv'
    format: trials
    start: 007
    times: [t_water]
    descriptions: {t_water: "When: the valve opened"}
    sync: {line: start, column: 007}
  - files: "*.mp4"
    sync: {offset: -1.5 s}
pack: yes
"""
RECIPE = Recipe(
    sessions="{subject_id}/*",
    metadata={"lab": "Example Lab", "experimenter": "Lovelace, Ada; Curie, Marie"},
    lines={
        "start": Line(stream="nidq", line=4),
        "wheel": Line(channel="XA0", unit="cm/s", gain=-25),
        "laser": Line(channel="XA1", threshold=2.5, light=Light(wavelength=470, site="VISp", power=5)),
    },
    sources=[
        SourceEntry(
            files="task/*.csv",
            format="trials",
            sync=Sync(line="start", column="007"),
            settings={
                "start": "007",
                "times": ["t_water"],
                "descriptions": {"t_water": "When: the valve opened"},
            },
        ),
        SourceEntry(files="*.mp4", sync=Sync(offset=-1.5)),
    ],
    pack=True,
)


def read(tmp_path, text):
    (tmp_path / "recipe.yaml").write_text(text, "utf-8")
    return read_recipe(tmp_path / "recipe.yaml")


def test_a_recipe_is_read_and_written_back(tmp_path):
    assert read(tmp_path, TEXT) == RECIPE
    written = recipe_text(RECIPE)
    assert "\n  start: {stream: nidq, line: 4}\n" in written and "\n  - files: task/*.csv\n" in written
    assert read(tmp_path, written) == RECIPE
    assert read(tmp_path, recipe_text(Recipe())) == Recipe()


def test_the_manuals_recipes_are_read(tmp_path):
    recipes = [read(tmp_path, text) for text in blocks("docs/recipe.md", "yaml")]
    assert recipes and all(recipe.lines for recipe in recipes)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("version: 1", "version: 2", 1, "only version 1"),
        ("{subject_id}/*", "{colour}/*", 2, "not a field"),
        ("lab: Example Lab", "labs: Example Lab", 3, "Did you mean lab?"),
        ("lab: Example Lab", "sex: blue", 3, "blue"),
        ("lines:", "line:", 4, "Did you mean lines?"),
        ("line: 04", "line: 4.5", 5, "whole number"),
        ("line: 04", "line: 4, channel: XA0", 5, "either"),
        ("line: 04", "line: 4, gain: 2", 5, "analog"),
        ("  wheel:", "  a/b:", 6, "letters"),
        (", gain: -2.5e1", "", 6, "together"),
        ("2.5 V", "2500 mV", 7, "number"),
        (", power: 5mW", "", 7, "a power"),
        ("'.", "'..", 9, "below the session's folder"),
        ("format: trials", "format: trial", 10, "Did you mean trials?"),
        ("times:", "time:", 12, "Did you mean times?"),
        ("line: start,", "line: strat,", 14, "Did you mean start?"),
        ("line: start,", "line: wheel,", 14, "no pulses"),
        ("column: 007", "column: a, event: b", 14, "at most one"),
        ('"*.mp4"', "*.mp4", 15, "quotes"),
        ("-1.5 s", "1e999", 16, "number"),
        ("pack: yes", "pack: always", 17, "true or false"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, right, wrong, line, words):
    with pytest.raises(NwbtuiError) as raised:
        read(tmp_path, TEXT.replace(right, wrong))
    failure = raised.value.failure
    assert (failure.code, failure.exit_status) == ("bad_recipe", 2)
    assert f"line {line}:" in failure.message and words in " ".join([failure.message, *failure.remedies])


def test_any_slip_gives_a_line_or_a_recipe_that_reads_back(tmp_path):
    choose, tokens = random.Random(5), re.findall(r"[\w.]+|\s+|.", TEXT)
    slips = [*tokens, "", "", "[]", "{}", "\t", "!x", "&a", "*a", "~", "null", "é", "\0", "? ", "|"]
    outcomes = set()
    for _ in range(250):
        changed = list(tokens)
        changed[choose.randrange(len(changed))] = choose.choice(slips)
        try:
            recipe = read(tmp_path, "".join(changed))
        except NwbtuiError as error:
            assert re.search(r", line \d+: ", str(error)) and error.failure.exit_status == 2
            outcomes.add("refused")
        else:
            assert read(tmp_path, recipe_text(recipe)) == recipe
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.mp4", ["a[1].mp4", "B.MP4"]),
        ("a[1].mp4", ["a[1].mp4"]),
        ("**/*.mp4", ["a[1].mp4", "B.MP4", "run/probe/c.mp4"]),
        ("**/ks?", ["ks4", "run/probe/ks4"]),
        ("*/*/ks4", ["run/probe/ks4"]),
    ],
)
def test_patterns(tmp_path, pattern, expected):
    names = ("a[1].mp4", "B.MP4", "._B.MP4", ".old/d.mp4", "nwb/e.mp4", "run/probe/c.mp4")
    for name in (*names, "ks4/x", "run/probe/ks4/x"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with contextlib.suppress(OSError):
        (tmp_path / "run/round").symlink_to(tmp_path, target_is_directory=True)
    found = [path.relative_to(tmp_path) for path in matching(tmp_path, pattern, tmp_path / "nwb")]
    assert [path.as_posix() for path in found] == expected
    assert all(fits(path.parts, pattern) for path in found) and not fits(["run"], pattern)


def test_the_nearest_recipe_wins_and_the_output_folders_comes_last(tmp_path):
    session, out = tmp_path / "study/m1/day1", tmp_path / "out"
    session.mkdir(parents=True)
    out.mkdir()
    assert study_for(None, session, out) is None
    for folder in (out, tmp_path / "study", session):
        (folder / RECIPE_NAME).write_text("version: 1")
        assert study_for(None, session, out).path == folder / RECIPE_NAME
    assert study_for(out / RECIPE_NAME, session, out).path == out / RECIPE_NAME


def test_patterns_never_reach_into_another_session(tmp_path):
    (tmp_path / RECIPE_NAME).write_text('version: 1\nsources: [{files: "**/*.mp4"}, {files: "*.csv"}]')
    day = tmp_path / "m1/day1"
    recording = write_demo(day / "ephys", channels=2, seconds=0.01)
    (tmp_path / "m1/day2").mkdir()
    (tmp_path / "m1/day2/face.mp4").touch()
    study = study_for(None, recording, tmp_path / "out")
    assert study.folder_of(recording, None) == recording
    (day / "face.mp4").touch()
    assert study.folder_of(recording, None) == day
    plan = plan_for(study, day, [], {"face.mp4.frames": "from-last", "other.mp4.frames": "from-first"})
    assert [(each.name, each.options) for each in plan.sources] == [("face.mp4", {"frames": "from-last"})]
    assert plan.awaited == ["*.csv"]
    write_demo(day / "ephys2", channels=2, seconds=0.01)
    assert study.folder_of(recording, None) == recording


def test_a_session_may_be_the_recordings_own_folder(tmp_path):
    session = write_demo(tmp_path / "R7/day1", channels=2, seconds=0.1)
    (tmp_path / RECIPE_NAME).write_text('version: 1\nsessions: "{subject_id}/*"\nsources: [{files: "*.mp4"}]')
    study = study_for(None, session, tmp_path)
    assert not study.is_source(session) and study.main_recording(session) == session
