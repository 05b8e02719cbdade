"""Whole simulated sessions, each with the true time of everything in it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np

from nwbtui.recordings.demo_study import sources, spikeglx
from nwbtui.recordings.demo_study.task import Pulses, draw_pulses

SUBJECTS = ("demo-01", "demo-02", "demo-03")
FIRST_START = datetime(2024, 3, 5, 10, 30, 15)

BORN = "Date of birth: 2023-11-20\n"
NOTES = """\
These data are simulated. No animal was recorded.

Subject ID: {subject}
Species: mouse
Sex: {sex}
{born}Strain: C57BL/6J
Description: Simulated licking for water, with two probes and a camera
Experiment description: A simulated study for trying nwbtui
Keywords: simulated, demo
NI: 1 camera, 2 lick, 3 reward, 4 trial_start
"""

RECIPE = """\
version: 1
sessions: "{subject_id}/*"
locations: {imec0: VISp, imec1: CA1}
lines:
  camera: {stream: nidq, line: 1}
  lick: {stream: nidq, line: 2}
  reward: {stream: nidq, line: 3}
  trial_start: {stream: nidq, line: 4}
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


@dataclass(frozen=True)
class Simulated:
    """`run` is the SpikeGLX folder inside the session's. `spikes` has sample numbers by probe and unit."""

    folder: Path
    run: Path
    trials: Path
    video: Path
    poses: Path
    pulses: Pulses
    spikes: dict[str, dict[int, np.ndarray]]

    def spike_times(self, probe: str, unit: int) -> np.ndarray:
        return spikeglx.PROBES[probe].main(self.spikes[probe][unit] / spikeglx.PROBE_RATE)

    def sort(self, probes: Collection[str] = tuple(spikeglx.PROBES)) -> list[Path]:
        """Write each probe's Kilosort folder beside its samples."""
        files = {probe: spikeglx.probe_file(self.run, probe) for probe in probes}
        for probe, file in files.items():
            sources.write_sorting(file.with_name("kilosort4"), file, self.spikes[probe])
        return [file.with_name("kilosort4") for file in files.values()]


def write_session(
    study: Path, subject: str, day: int = 0, *, seconds: float = 12, quiet: Collection[str] = ()
) -> Simulated:
    """Make SUBJECT/DATE below `study`, not yet sorted. The same arguments give the same files.

    `day` counts from the study's first, and the lines named in `quiet` have no pulses.
    """
    random, number = np.random.default_rng([day, *subject.encode()]), sum(subject.encode())
    start = FIRST_START + timedelta(days=day, hours=number % 7)
    folder, name = study / subject / f"{start:%Y-%m-%d}", f"{subject}_{start:%Y%m%d}"
    pulses = draw_pulses(seconds, random)
    session = Simulated(
        folder,
        folder / f"{name}_g0",
        folder / f"{name}_task.csv",
        folder / "face.mp4",
        folder / f"face{sources.MODEL}.csv",
        pulses,
        {probe: sources.draw_spikes(own, seconds, pulses, random) for probe, own in spikeglx.PROBES.items()},
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "notes.txt").write_text(
        NOTES.format(subject=subject, sex=("female", "male")[number % 2], born=BORN)
    )
    sources.write_trials(session.trials, pulses, random)
    sources.write_video(session.video, pulses)
    sources.write_poses(session.poses, pulses, random)
    for probe, spikes in session.spikes.items():
        spikeglx.write_probe(session.run, probe, start, seconds, pulses, spikes)
    spikeglx.write_card(session.run, start, seconds, pulses, quiet)
    return session


def write_study(
    study: Path,
    sessions: int = 9,
    *,
    subjects: Sequence[str] = SUBJECTS,
    recipe: str | None = None,
    sort: bool = True,
    seconds: float = 12,
) -> list[Simulated]:
    """Each subject has a session a day, until there are enough. `recipe` is the text of one to save with them."""
    made = [
        write_session(study, subjects[number % len(subjects)], number // len(subjects), seconds=seconds)
        for number in range(sessions)
    ]
    for session in made if sort else ():
        session.sort()
    if recipe:
        (study / "nwbtui-recipe.yaml").write_text(recipe)
    return sorted(made, key=lambda session: session.folder)


def write_demo_study(study: Path) -> Path:
    """Two days of each subject, with no recipe, and with some of what goes wrong in a lab.

    One session has no reward pulses, one is not sorted yet, and one animal's notes lack its birth date.
    """
    _, second, third = SUBJECTS
    for subject, day in product(SUBJECTS, range(2)):
        session = write_session(study, subject, day, quiet=["reward"] * ((subject, day) == (second, 1)))
        if (subject, day) != (third, 1):
            session.sort()
        if subject == third:
            notes = session.folder / "notes.txt"
            notes.write_text(notes.read_text().replace(BORN, ""))
    return study
