"""What NeuroScope's XML file says, where NeuroConv's interface does not look."""

import math
from pathlib import Path
from typing import Any

from defusedxml.ElementTree import fromstring

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.header_text import read_header_text

INTERFACES = ("NeuroScopeRecordingInterface", "NeuroScopeLFPInterface")


def is_lfp(interface: str, path: Path) -> bool:
    """Neo gives these files the rate of the wideband .dat."""
    return interface in INTERFACES and path.suffix.lower() in (".lfp", ".eeg")


def lfp_rate(path: Path) -> dict[str, float]:
    try:
        rate = float(_setting(path, "fieldPotentials/lfpSamplingRate"))
    except ValueError:
        return {}
    return {"sampling_frequency": rate} if 0 < rate < math.inf else {}


def check_bits(path: Path) -> None:
    """Neo reads 16-bit samples only, and fails on any other width with no word of why."""
    if (bits := _setting(path, "acquisitionSystem/nBits").strip()) not in ("16", ""):
        message = f"{path} has samples of {bits} bits, and only NeuroScope files of 16 bits can be read."
        raise NwbtuiError("format_refused", message, [f"Check nBits in {path.with_suffix('.xml').name}."])


def _setting(path: Path, name: str) -> str:
    return str(fromstring(read_header_text(path.with_suffix(".xml"))).findtext(name, ""))


def set_rate(recording: Any, rate: float) -> None:
    """The reader gives an LFP file the rate of the raw one."""
    recording._sampling_frequency = rate
