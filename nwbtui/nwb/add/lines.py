"""The recipe's named lines, made from the edges and analog channels that a finished file holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Question
from nwbtui.core.recipe import Line
from nwbtui.core.source_plan import LEAVE_OUT, USE
from nwbtui.nwb.add.channel import Channel
from nwbtui.nwb.add.light import LightPulses
from nwbtui.nwb.clocks import Pulses, analog_channel, channel_pulses, line_pulses, lines_in
from nwbtui.recordings.sources.model import EventTable, Source

FORMAT = "line"


def source_name(name: str) -> str:
    return f"line {name}"


@dataclass
class Lines:
    """Each line's pulses are found once, when they are first needed: an analog channel has to be read for them."""

    file: h5py.File
    named: Mapping[str, Line]
    _pulses: dict[str, Pulses] = field(default_factory=dict)

    def onsets(self, name: str) -> np.ndarray:
        """Empty for a line that the recording lacks, which has a question of its own."""
        try:
            return self._pulses_of(name).onsets
        except NwbtuiError:
            return np.empty(0)

    def source(self, name: str) -> Source:
        source = Source(source_name(name), FORMAT, Path(name), [], needs_sync=False)
        try:
            self._fill(source, name, self.named[name])
        except NwbtuiError as error:
            prompt = (
                f"The recipe's line {name} does not fit this recording. {error} {error.failure.remedies[0]}"
            )
            source.questions.append(Question(field=USE, prompt=prompt, choices=[LEAVE_OUT]))
        return source

    def _fill(self, source: Source, name: str, line: Line) -> None:
        told = f"{line.description.rstrip('.')}. " if line.description else ""
        place = f"channel {line.channel}" if line.channel else f"line {line.line}"
        place += f" of {line.stream}" if line.stream else ""
        if line.channel:
            columns = analog_channel(self.file, line.stream, line.channel)
            unit = as_text(self.file[columns[0].path]["data"].attrs["unit"])
            if unit != "volts" and (line.unit or line.has_pulses):
                cause = f"{line.channel} is in {unit}, and a gain or a threshold is for volts."
                raise NwbtuiError("not_volts", cause, ["Take those out of the recipe."])
            scale = f" One volt is {line.gain:g} {line.unit}." if line.gain else ""
            about = f"{told}The samples of {place}.{scale}"
            source.contents.append(Channel(name, about, columns, line.unit or unit, line.gain or 1.0))
        if not line.has_pulses:
            return
        pulses = self._pulses_of(name)
        if not len(pulses.onsets):
            cause = f"There is no pulse on {place}."
            raise NwbtuiError("no_pulses", cause, [f"{self._active()}Correct the recipe, or leave it out."])
        high = f"above {line.threshold:g} V" if line.channel else "high"
        about = f"{told}A row for each time that {place} was {high}."
        source.contents.append(EventTable(name, about, pulses.onsets, pulses.durations))
        if line.light:
            source.contents.append(
                LightPulses(name, f"{told}On while {place} was {high}.", line.light, pulses)
            )

    def _pulses_of(self, name: str) -> Pulses:
        if name not in self._pulses:
            line = self.named[name]
            if line.line is not None:
                self._pulses[name] = line_pulses(self.file, line.stream, line.line)
            else:
                where = (line.stream, str(line.channel))
                self._pulses[name] = channel_pulses(self.file, *where, line.threshold or 0.0)
        return self._pulses[name]

    def _active(self) -> str:
        lines = (
            f"{stream} {', '.join(map(str, numbers))}" for stream, numbers in lines_in(self.file).items()
        )
        return f"The lines with pulses are {listed}. " if (listed := "; ".join(lines)) else ""
