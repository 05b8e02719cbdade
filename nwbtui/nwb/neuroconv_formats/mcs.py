"""Multi Channel Systems' raw export."""

from pathlib import Path
from typing import Any

import numpy as np

INTERFACE = "MCSRawRecordingInterface"


def mend(interface: Any, path: Path) -> None:
    """Neo takes a signed export for unsigned, and gives every channel the electrodes' gain."""
    recording = interface.recording_extractor
    neo = recording.neo_reader
    if neo._info["adc_zero"] == 0:
        recording._dtype = np.dtype(np.int16)
        neo._buffer_descriptions[0][0]["0"]["dtype"] = "int16"
    electrode = np.char.startswith(neo._info["channel_names"], "El")
    for key, otherwise in (
        ("physical_unit", ""),
        ("gain_to_physical_unit", 1),
        ("offset_to_physical_unit", 0),
    ):
        recording.set_property(key, np.where(electrode, recording.get_property(key), otherwise))


def unfinished_bytes(recording: Any, path: Path) -> int:
    return int(
        (path.stat().st_size - recording.neo_reader._info["header_size"]) % (2 * recording.get_num_channels())
    )
