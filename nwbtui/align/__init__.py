"""Matches the pulses that two devices saw, and maps the clock of one onto that of the other."""

from nwbtui.align.clock_map import ClockMap
from nwbtui.align.matcher import match
from nwbtui.align.refusal import Refusal

__all__ = ["ClockMap", "Refusal", "match"]
