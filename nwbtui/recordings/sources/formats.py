"""Every reader of sources. Where two recognise a path, the earlier one has it."""

from pathlib import Path

from nwbtui.recordings.photometry.neurophotometrics import NEUROPHOTOMETRICS
from nwbtui.recordings.photometry.pyphotometry import PYPHOTOMETRY
from nwbtui.recordings.sources.deeplabcut import DEEPLABCUT
from nwbtui.recordings.sources.kilosort import KILOSORT, PHY
from nwbtui.recordings.sources.logs.bpod import BPOD
from nwbtui.recordings.sources.logs.encoder import ENCODER
from nwbtui.recordings.sources.logs.medpc import MEDPC
from nwbtui.recordings.sources.logs.pybpod import PYBPOD
from nwbtui.recordings.sources.logs.pycontrol import PYCONTROL
from nwbtui.recordings.sources.model import SourceFormat
from nwbtui.recordings.sources.sleap import SLEAP
from nwbtui.recordings.sources.tables.reader import EVENTS, TRIALS
from nwbtui.recordings.sources.video import VIDEO

SOURCE_FORMATS: tuple[SourceFormat, ...] = (
    KILOSORT,
    PHY,
    VIDEO,
    DEEPLABCUT,
    SLEAP,
    PYPHOTOMETRY.as_source,
    NEUROPHOTOMETRICS.as_source,
    BPOD,
    PYBPOD,
    ENCODER,
    PYCONTROL,
    MEDPC,
    TRIALS,
    EVENTS,
)


def format_named(name: str) -> SourceFormat | None:
    return next((each for each in SOURCE_FORMATS if each.name == name), None)


def format_of(path: Path) -> SourceFormat | None:
    return next((each for each in SOURCE_FORMATS if each.recognises(path)), None)
