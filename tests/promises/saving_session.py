"""A whole session as a release left it: converted by a recipe, packed and uploaded. Its original is gone."""

import json
import os
import shutil
from contextlib import closing

import pytest

from nwbtui.core.processes import using_launcher
from nwbtui.recordings.demo_study import RECIPE, write_study
from tests.dandi.conftest import UploadsHere, use_archive
from tests.dandi.loopback_archive import LoopbackArchive, Refusal
from tests.promises.in_process import document
from tests.running import state_of

SESSION, NWB, ZIP = "study/m1/2024-03-05", "nwb/m1_20240305_g0.nwb", "nwb/m1_20240305_g0.rest.zip"
FILES = (NWB, ZIP, "nwb/nwb-videos")
PLACES = {
    "recipe.yaml": "study/nwbtui-recipe.yaml",
    "pack.json": "nwb/.m1_20240305_g0.nwb.pack.json",
    "sent.json": "nwb/.m1_20240305_g0.nwb.sent.json",
    "report.json": "nwb/m1_20240305_g0.report.json",
}


def files_of(folder):
    return {path.relative_to(folder).as_posix(): list(state) for path, state in state_of(folder).items()}


def work_a_session(root, modified):
    """Gives the texts to save, by their names."""
    (made,) = write_study(root / "study", 1, subjects=["m1"], recipe=RECIPE, seconds=6)
    for path in made.folder.rglob("*"):
        os.utime(path, (modified, modified))
    document("convert", SESSION, "--timezone", "UTC")
    document("pack", NWB)
    with (
        closing(LoopbackArchive()) as archive,
        using_launcher(UploadsHere()),
        pytest.MonkeyPatch.context() as patch,
    ):
        use_archive(archive, patch)
        # A first try that fails leaves its checkpoint.
        archive.once("validate", Refusal(403))
        document("upload", NWB, "--dandiset", "000001", "--yes", status=2)
        texts = {"upload.checkpoint": next((root / "home/uploads").glob("*.checkpoint")).read_text("utf-8")}
        sent = document("upload", NWB, "--dandiset", "000001", "--yes")
    texts["upload.json"] = (root / f"home/uploads/{sent['upload_id']}.json").read_text("utf-8")
    texts["original.json"] = json.dumps(files_of(made.folder), indent=1)
    shutil.rmtree(made.folder)
    return texts | {name: (root / place).read_text("utf-8") for name, place in PLACES.items()}
