"""The streams and clocks of an NWB file. All of it works from the file alone, with no need of the recording."""

from nwbtui.nwb.clocks.lines import (
    Analog,
    Pulses,
    analog_channel,
    channel_pulses,
    channels_in,
    line_pulses,
    lines_in,
    sample_times,
)
from nwbtui.nwb.clocks.old_files import align_file, streams_in
from nwbtui.nwb.clocks.record import HeldSeries, HeldStream
from nwbtui.nwb.clocks.table import StoredClock, alignments_in, clocks_in, remove_clock, store_clock

__all__ = [
    "Analog",
    "HeldSeries",
    "HeldStream",
    "Pulses",
    "StoredClock",
    "align_file",
    "alignments_in",
    "analog_channel",
    "channel_pulses",
    "channels_in",
    "clocks_in",
    "line_pulses",
    "lines_in",
    "remove_clock",
    "sample_times",
    "store_clock",
    "streams_in",
]
