"""A line that switches optogenetic light, as NWB's stimulus."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pynwb.ogen import OptogeneticSeries

from nwbtui.core.recipe import Light
from nwbtui.core.text import printable
from nwbtui.nwb.add.tables import packed
from nwbtui.nwb.add.target import Target
from nwbtui.nwb.clocks import Pulses
from nwbtui.recordings.sources.model import ToMain


@dataclass(frozen=True)
class LightPulses:
    """`name` is the line's, whose pulses are on the main clock."""

    name: str
    description: str
    light: Light
    pulses: Pulses

    def retimed(self, to_main: ToMain) -> Self:
        return self


def write_light(table: LightPulses, target: Target) -> None:
    """The series has a sample at each switch: the power at an onset, and 0 at its end, where that was recorded."""
    light, nwbfile, onsets = table.light, target.nwbfile, table.pulses.onsets
    times = np.column_stack([onsets, onsets + table.pulses.durations]).ravel()
    watts, known = np.tile([light.power / 1000, 0.0], len(onsets)), np.isfinite(times)
    about = f"{light.wavelength:g} nm at {light.power:g} mW, as the recipe states."
    device = nwbfile.create_device(
        name=target.name(f"{table.name}_light_source", "general/devices"),
        description=f"The source of the light that the line {table.name} switches.",
    )
    site = nwbfile.create_ogen_site(
        name=target.name(f"{table.name}_site", "general/optogenetics"),
        device=device,
        description=f"Where the light fell: {about}",
        excitation_lambda=light.wavelength,
        location=printable(light.site),
    )
    series = OptogeneticSeries(
        name=target.name(f"{table.name}_light", "stimulus/presentation"),
        description=printable(f"{table.description} Each value holds until the next. The light was {about}"),
        data=packed(watts[known]),
        timestamps=packed(times[known]),
        site=site,
    )
    nwbfile.add_stimulus(series)
