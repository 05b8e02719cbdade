"""Every format that nwbtui reads. Where two fit a folder, the earlier one has it."""

from nwbtui.recordings.axona.reader import AXONA
from nwbtui.recordings.blackrock.reader import BLACKROCK
from nwbtui.recordings.intan.reader import INTAN
from nwbtui.recordings.model import Format
from nwbtui.recordings.neuralynx.reader import NEURALYNX
from nwbtui.recordings.neuroscope.reader import NEUROSCOPE
from nwbtui.recordings.openephys.binary import OPENEPHYS_BINARY
from nwbtui.recordings.openephys.legacy.reader import OPENEPHYS_LEGACY
from nwbtui.recordings.photometry.neurophotometrics import NEUROPHOTOMETRICS
from nwbtui.recordings.photometry.pyphotometry import PYPHOTOMETRY
from nwbtui.recordings.plexon.reader import PLEXON
from nwbtui.recordings.spikeglx.reader import SPIKEGLX

FORMATS: tuple[Format, ...] = (
    OPENEPHYS_BINARY,
    OPENEPHYS_LEGACY,
    INTAN,
    SPIKEGLX,
    PYPHOTOMETRY.as_recording,
    NEUROPHOTOMETRICS.as_recording,
    AXONA,
    BLACKROCK,
    NEURALYNX,
    NEUROSCOPE,
    PLEXON,
)


def format_called(name: str | None) -> Format | None:
    return next((each for each in FORMATS if each.name == name), None)
