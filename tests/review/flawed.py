"""An NWB file, written by stock pynwb, with one of each kind of fault that metadata can clear."""

from datetime import UTC, datetime

import numpy as np
from pynwb import NWBHDF5IO, NWBFile, TimeSeries
from pynwb.behavior import CompassDirection, Position, SpatialSeries
from pynwb.file import Subject
from pynwb.ophys import OpticalChannel

from tests.systems import WINDOWS

# On Windows, HDMF itself cuts a name at its backslash.
DEVICE = "amp1" if WINDOWS else "amp\\1"


def write_flawed(path):
    start = datetime(1975, 3, 5, 14, 30, tzinfo=UTC)
    nwb = NWBFile(
        "A session.", "id-1", start, experimenter=["Marie Curie"], session_id="a/b", lab="", notes=""
    )
    nwb.related_publications = ["10.1000/xyz"]
    nwb.subject = Subject(subject_id="m/1", species="mouse", sex="female", age="P60", weight="25g")
    device = nwb.create_device(DEVICE)
    for name, location in (("left", "V1"), ("right", "left CA1")):
        group = nwb.create_electrode_group(name, "none", location, device)
        for _ in range(3):
            nwb.add_electrode(group=group, location=location)
    values = np.arange(20.0)
    nwb.add_acquisition(TimeSeries(name="lick", data=values, unit="", rate=10.0, resolution=0.0))
    module = nwb.create_processing_module("mine", "Behaviour.")
    given = {"data": values, "rate": 10.0, "reference_frame": "The door.", "description": "Tracked."}
    module.add(Position(SpatialSeries(name="place", unit="cm", **given)))
    module.add(CompassDirection(SpatialSeries(name="head", unit="deg", **given)))
    nwb.create_icephys_electrode(name="pipette", description="Glass.", device=device, location="M1")
    green = OpticalChannel(name="green", description="no description", emission_lambda=0.51)
    nwb.create_imaging_plane("plane", green, "Layer 2.", device, 0.92, "GCaMP6s", "V1")
    nwb.add_unit_column("quality", "")
    for number in range(3):
        nwb.add_unit(spike_times=[0.1 + number, 0.25 + number], quality=number * 0.3)
    with NWBHDF5IO(path, "w") as io:
        io.write(nwb)
    return path
