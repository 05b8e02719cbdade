"""A whole session with five clocks and known truth: two probes, an NI card, a task's computer and a camera."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.rigs.camera import write_camera
from tests.rigs.kilosort import sort_probe
from tests.rigs.session import Crystal, Session, write_session

RECIPE = """\
version: 1
sessions: "{subject_id}/*"
metadata: {lab: Example Lab, species: mouse, sex: female, age: P90}
locations: {imec0: VISp, imec1: CA1}
lines:
  camera: {stream: nidq, line: 1}
  reward: {stream: nidq, line: 3}
  trial_start: {stream: nidq, line: 4}
  wheel: {stream: nidq, channel: XA0, unit: cm/s, gain: 20}
  screen: {stream: nidq, channel: XA1, threshold: 2.5}
sources:
  - files: "**/kilosort4"
    format: kilosort
  - files: "*_task.csv"
    format: trials
    start: t_begin
    stop: t_finish
    times: [t_water]
    time_unit: ms
    sync: {line: trial_start, column: t_begin}
  - files: "*.mp4"
    sync: {line: camera}
  - files: "*DLC*.csv"
    sync: {line: camera}
"""
# The task's computer had been running for over an hour when the recording began.
TASK_CLOCK = Crystal(-4321.5, 95)
TRIAL_SECONDS = 0.45


@dataclass
class Whole:
    """`sortings` are by probe, once `sort` has made them."""

    session: Session
    task: Path
    video: Path
    poses: Path
    frame_times: np.ndarray
    sortings: dict

    def sort(self):
        self.sortings = {probe: sort_probe(self.session, probe) for probe in ("imec0", "imec1")}
        return self


def write_task(path, starts, rewards):
    """In whole milliseconds of the task's own clock."""
    columns = [np.rint(1000 * TASK_CLOCK.own(each)) for each in (starts, starts + TRIAL_SECONDS, rewards)]
    rows = (
        f"{a:.0f},{b:.0f},{c:.0f},{'LR'[n % 2]}\n" for n, (a, b, c) in enumerate(zip(*columns, strict=True))
    )
    path.write_text("t_begin,t_finish,t_water,choice\n" + "".join(rows))
    return path


def write_whole(study, name="NP01/day1", recipe=RECIPE, **options):
    """Writes the recipe into `study`, and the session below it. `options` are those of `write_session`."""
    session = write_session(study / name, **options)
    (study / "nwbtui-recipe.yaml").write_text(recipe)
    task = write_task(session.folder / "np_task.csv", session.pulses["trial_start"], session.pulses["reward"])
    return Whole(session, task, *write_camera(session), {})
