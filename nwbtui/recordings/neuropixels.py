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


def contacts_of(layout: Any) -> list[dict[str, Any]]:
    """For each contact, the fields of an Electrode that place it."""
    columns = {"contact_id": layout.contact_ids, "shank": layout.shank_ids}
    columns |= {name: layout.contact_annotations.get(name) for name in ("adc_group", "adc_sample_order")}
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
