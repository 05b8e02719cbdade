"""Reading just enough of an NWB file, or of a source recording, to draw it. Needs only h5py and numpy.

    signal = signals_of(path)[0]                    # series with electrodes come first
    seen = window(signal, [0, 1], signal.start, signal.start + 1, columns=600)
    flagged = [each for each in noise(signal) if each.flag]
    sites = positions(signal)

No file stays open between calls, so a fix can take its lock. A file that cannot be read raises NwbtuiError.
"""

from nwbtui.nwb.view.noise import Noise, noise
from nwbtui.nwb.view.signals import Signal, Site, positions
from nwbtui.nwb.view.source import signals_in
from nwbtui.nwb.view.stored import signals_of
from nwbtui.nwb.view.traces import Edge, Window, window

__all__ = [
    "Edge",
    "Noise",
    "Signal",
    "Site",
    "Window",
    "noise",
    "positions",
    "signals_in",
    "signals_of",
    "window",
]
