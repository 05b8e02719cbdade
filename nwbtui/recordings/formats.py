"""Every format that nwbtui reads. Where two fit a folder, the earlier one has it."""

from nwbtui.recordings.model import Format
from nwbtui.recordings.openephys.binary import OPENEPHYS_BINARY

FORMATS: tuple[Format, ...] = (OPENEPHYS_BINARY,)
