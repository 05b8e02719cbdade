"""A video or poses that are written with a file, not added to one: converted alone, to Zarr, or in a preview."""

from pathlib import Path

from pynwb import NWBFile

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Question
from nwbtui.core.text import set_flag
from nwbtui.nwb.add.poses import add_poses
from nwbtui.nwb.add.video import add_video
from nwbtui.nwb.videos import KeptVideo
from nwbtui.recordings.model import Experiment, Part
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.deeplabcut import DEEPLABCUT
from nwbtui.recordings.sources.model import Source, Text
from nwbtui.recordings.sources.poses import Poses
from nwbtui.recordings.sources.sleap import SLEAP
from nwbtui.recordings.sources.video import VIDEO, Video

# By the catalogue's interface, for which nwbtui's own reader stands in.
_READERS = {"DeepLabCutInterface": DEEPLABCUT, SLEAP.name: SLEAP, "ExternalVideoInterface": VIDEO}


def is_camera(part: Part) -> bool:
    return part.interface in _READERS


def camera_questions(part: Part) -> list[Question]:
    return _questions(part, _read(part, Ledger()))


def add_camera(
    part: Part, nwbfile: NWBFile, experiment: Experiment, ledger: Ledger
) -> list[tuple[Path, KeptVideo]]:
    """Gives the video, if it is one, that must be kept beside the file."""
    source = _read(part, ledger)
    if questions := _questions(part, source):
        remedies = [f"Answer with {set_flag(each.field, 'VALUE')}." for each in questions]
        raise NwbtuiError("reader_needs_answer", questions[0].prompt, remedies)
    for warning in source.warnings:
        ledger.warn(warning)
    experiment.sources.update(source.files)
    videos = []
    for content in source.contents:
        if isinstance(content, Video):
            videos.append((content.path, add_video(content, nwbfile)))
        elif isinstance(content, Poses):
            add_poses(content, nwbfile)
        elif isinstance(content, Text):
            clash = experiment.settings.get(content.name, content.text) != content.text
            experiment.settings[f"{source.path.parent.name} {content.name}" if clash else content.name] = (
                content.text
            )
    return videos


def _read(part: Part, ledger: Ledger) -> Source:
    return _READERS[part.interface].read(part.files[0], part.answers, ledger)


def _questions(part: Part, source: Source) -> list[Question]:
    prefix = f"reader.{source.path.name}." if part.companion else "reader."
    return [each.model_copy(update={"field": f"{prefix}{each.field}"}) for each in source.questions]
