"""The recipe is learned, changed and saved in the app, from the study or from the chat."""

import contextlib

import pytest

from nwbtui.evidence.recipe_file import read_recipe
from nwbtui.recordings.demo_study import write_study
from nwbtui.study.learn.look import look


@pytest.fixture
def study(rig, monkeypatch):
    """Looked at in this process, which has the imports already. The servers' tests start the child."""
    monkeypatch.setattr("nwbtui.tui.recipe.state.look_apart", lambda request, started: look(request))
    sessions = write_study(rig.folder, 2, subjects=("NP01", "NP02"), seconds=6)
    for each in sessions:
        (each.folder / "notes.txt").unlink()
    return sessions


async def test_answers_and_statements_make_a_recipe_that_is_saved_where_the_user_says(rig, study):
    app = rig.app(study=True, use_model=False)
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "NP01", "make a recipe")
        await pilot.press("e")
        await rig.see(app, "Is NP01 the subject's id", "1. yes")
        await rig.type(pilot, "1")
        await rig.see(app, gone=["subject's id"])
        await rig.type(pilot, "[b]camera[/b]")
        await rig.see(app, '"[b]camera[/b]" will not do as the name of line 1')
        await rig.type(pilot, "face camera")
        await rig.type(pilot, "NI: 2 lick, 3 reward, 4 trial start")
        await rig.type(pilot, "imec0 is in VISp, imec1 in CA1")
        await rig.type(pilot, "mouse")
        await rig.see(app, "1 question.", "face.mp4 is video, timed by face_camera")
        await pilot.press("ctrl+d")
        await rig.see(app, "No question is left")
        await pilot.press(*["down"] * 5, "ctrl+d")
        await rig.see(app, gone=["is lick"])
        await pilot.press("escape")
        await rig.see(app, "is not saved")
        await pilot.press("n", "ctrl+s")
        await rig.see(app, "~/rig/nwbtui-recipe.yaml")
        await rig.type(pilot, "~/lab/visual.yaml")
        await rig.see(app, gone=["Save it as", "make a recipe"])
    recipe = read_recipe(path := rig.folder.parent / "lab/visual.yaml")
    assert (app.backend.recipe, recipe.sessions) == (str(path), "{subject_id}/*")
    assert (list(recipe.lines), len(recipe.sources)) == (["face_camera", "reward", "trial_start"], 4)
    assert (recipe.locations, recipe.metadata) == (
        {"imec0": "VISp", "imec1": "CA1"},
        {"species": "Mus musculus"},
    )


async def test_the_chat_opens_it_and_an_editors_mistake_is_kept_to_be_corrected(rig, study, monkeypatch):
    app, path = rig.app(study=True, use_model=False), rig.folder / "nwbtui-recipe.yaml"
    monkeypatch.setattr(app, "suspend", contextlib.nullcontext)
    async with app.run_test(size=(120, 36)) as pilot:
        await rig.see(app, "NP01", "make a recipe")
        await pilot.press("enter")
        await rig.type(pilot, "line 3 is reward")
        await rig.see(app, "line 3 of nidq is reward")
        for old, new, shown in (
            ("line: 3}", "line: x} # left", '"x" is not'),
            ("line: x", "line: 2", "line 2 of nidq is reward"),
        ):
            monkeypatch.setattr("click.edit", lambda text, old=old, new=new, **how: text.replace(old, new))
            await pilot.press("ctrl+e")
            await rig.see(app, shown)
        path.write_text("version: 1\npack: true\n")
        await pilot.press("ctrl+s", "enter")
        await rig.see(app, "Replace that recipe?")
        await pilot.press("y")
        await rig.until(lambda: "reward: {stream: nidq, line: 2}  # left" in path.read_text())
    assert app.backend.recipe is None
