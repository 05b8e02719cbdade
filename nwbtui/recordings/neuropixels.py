"""Where the channels of a Neuropixels probe lie, by probeinterface."""

import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any


def layout_of(read: Callable[[Path], Any], name: str, header: bytes) -> Any:
    """probeinterface reads only files, so an edited header is given to it as one called `name`."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder) / name
        path.write_bytes(header)
        return read(path)


def _sample_shifts(probe: dict[str, Any], order: Any) -> Any:
    """The part of a sample by which each channel is read late, as SpikeInterface's `phase_shift` wants it."""
    turns, ap, lf = (
        probe.get(key) for key in ("num_channels_per_adc", "ap_sample_frequency_hz", "lf_sample_frequency_hz")
    )
    if order is None or not turns or not ap or lf is None:
        return None
    # A converter takes its channels in turn, and spends a further turn on the LF band if there is one.
    return order / round(turns * (1 + lf / ap))


def contacts_of(layout: Any) -> list[dict[str, Any]]:
    """For each contact, the fields of an Electrode that place it."""
    columns = {"contact_id": layout.contact_ids, "shank": layout.shank_ids}
    columns |= {name: layout.contact_annotations.get(name) for name in ("adc_group", "adc_sample_order")}
    columns["inter_sample_shift"] = _sample_shifts(layout.annotations, columns["adc_sample_order"])
    return [
        {
            "position_um": (float(position[0]), float(position[1])),
            "properties": {
                name: str(values[index]) if isinstance(values[index], str) else float(values[index])
                for name, values in columns.items()
                if values is not None and values[index] != ""
            },
        }
        for index, position in enumerate(layout.contact_positions)
    ]
