"""Two accounts take recordings through convert, add, pack, restore and upload in one folder, among faults."""

import contextlib
import json
import os
import random
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from faults_checks import Recording
from faults_forks import GROUP, Server, Start, kill

from tests.dandi.loopback_archive import LoopbackArchive

ACCOUNTS = (65533, 65534)
SETTINGS = 'timezone = "UTC"\n[limits]\nlow_priority = false\n'
JOBS = ("convert", *("add", "pack", "restore", "upload") * 2)
ANSWERS = ("format=events", "sync=0")
TIMED = "killed at a random time"
FAULTS = ("one killed", "one killed", "all killed", "disk filled", TIMED)
MOST_FAULTS_A_JOB = 12
TOGETHER = 0.15
FULL_SECONDS = 2
HUNG_SECONDS = 90


@dataclass
class Outcome:
    """`status` is None for a command that was killed."""

    status: int | None
    reply: Any
    complaints: str


class Run:
    def __init__(self, root: Path, disk: Path, mounted: bool, seed: int) -> None:
        if not mounted or os.geteuid():
            raise SystemExit(
                "This run needs root on Linux, to act as two accounts and to mount a small disk."
            )
        self.root, self.disk, self.random = root, disk, random.Random(seed)
        os.chown(root, 0, GROUP)
        root.chmod(0o750)
        self.recordings: list[Path] = []
        self.tally: Counter[str] = Counter()
        self.problems: list[str] = []
        # The steps and the seconds of each job's last run from its beginning with no fault.
        self.lengths: dict[str, tuple[int, float]] = {}
        self.ending = False
        self.archive = LoopbackArchive()
        environment = {"TZ": "UTC", "OPENBLAS_NUM_THREADS": "1", "HOME": str(root)}
        self.server = Server(root, self.archive.environment | environment)
        self.course = self.rounds()

    def close(self) -> None:
        self.server.close()
        self.archive.close()

    def round(self) -> None:
        next(self.course)

    def finish(self) -> None:
        self.ending = True
        next(self.course, None)
        self.problems += [f"a request was for {each}" for each in self.archive.outside]

    def rounds(self) -> Iterator[None]:
        """The first recording has no faults, and shows how long each job is."""
        while not self.ending:
            self.begin_recording()
            for job in JOBS:
                yield from self.see_through(job)
            for each in (self.disk / "lab", self.recording.folder.parent):
                shutil.rmtree(each)
            self.archive.blobs.clear()

    def begin_recording(self) -> None:
        lab = self.disk / "lab"
        for folder in (lab, lab / "nwb"):
            folder.mkdir()
            os.chown(folder, 0, GROUP)
            folder.chmod(0o2775)
        # With the second mask, neither account may write to a file that the other has made.
        umask, self.starts = self.random.choice((0o002, 0o022)), {}
        for account in ACCOUNTS:
            (home := lab / f"home{account}").mkdir()
            (home / "settings.toml").write_text(SETTINGS)
            os.chown(home, account, GROUP)
            environment = {"NWBTUI_HOME": str(home), "HOME": str(home), "USER": home.name}
            steps = str(self.root / f"steps{account}")
            self.starts[account] = Start(
                self.server.address, account, umask, environment, steps, str(lab / "filler")
            )
        root = self.root / f"rig{len(self.recordings)}"
        self.recording = Recording(root, lab, self.archive, self.random.getrandbits(32))
        self.recordings.append(self.recording.folder)

    def command(self, job: str) -> tuple[list[object], tuple[int, ...]]:
        """Its arguments, and the accounts that have the right to run it."""
        recording, nwb = self.recording, self.recording.nwb
        if job == "convert":
            return [recording.folder, "-o", nwb.parent, "--set", "age=P60"], ACCOUNTS
        if job == "add":
            tables = recording.arrive()
            answers = (f"--set=reader.{each.name}.{answer}" for each in tables for answer in ANSWERS)
            return [nwb, *tables, *answers], ACCOUNTS
        if job == "restore":
            return [nwb, "-o", recording.restored], (self.random.choice(ACCOUNTS),)
        return [nwb] if job == "pack" else [nwb, "--dandiset", recording.dandiset, "--yes"], ACCOUNTS

    def see_through(self, job: str) -> Iterator[None]:
        """Faults follow one another, each on what the last one left. Then the command has to succeed."""
        given, accounts = self.command(job)
        arguments, recording = (job, *map(str, given), "--json"), self.recording
        starts = [replace(self.starts[account], arguments=arguments) for account in accounts]
        self.story = [f"recording {len(self.recordings)}, umask {starts[0].umask:o}, {job}"]
        shutil.rmtree(recording.restored, ignore_errors=True)
        for _ in range(self.random.randint(1, MOST_FAULTS_A_JOB) if len(self.recordings) > 1 else 0):
            if self.ending:
                break
            if self.strike(job, self.random.sample(starts, len(starts))):
                yield
            if job == "restore" and recording.is_done(job):
                shutil.rmtree(recording.restored)
            elif recording.is_done(job) and self.random.random() < 0.5:
                break
        start = self.random.choice(starts)
        if job in ("convert", "add") and start.umask == 0o022 and recording.nwb.exists():
            start = replace(self.starts[recording.nwb.stat().st_uid], arguments=arguments)
        self.story.append(f"{start.account} with no fault")
        began = time.monotonic()
        (outcome,), _ = self.run([start])
        if len(self.recordings) == 1:
            self.lengths[job] = Path(start.steps).stat().st_size, time.monotonic() - began
        self.check(job, [outcome])
        if outcome.status != 0:
            self.note(f"it did not recover: {str(outcome.reply.get('error') or outcome.reply)[:900]}")

    def strike(self, job: str, starts: list[Start]) -> bool:
        """Whether the fault came before the command's end."""
        fault, share, (steps, seconds) = self.random.choice(FAULTS), self.random.random(), self.lengths[job]
        starts = starts[: 1 + (self.random.random() < TOGETHER)]
        if fault != TIMED:
            starts[0] = replace(starts[0], fault=fault, at=1 + int(share * steps))
        self.story.append(f"{'+'.join(str(each.account) for each in starts)} {fault} at {starts[0].at}")
        outcomes, struck = self.run(starts, share * seconds if fault == TIMED else None)
        self.check(job, outcomes)
        if struck:
            self.tally.update([f"in {job}", fault, *["both accounts at once"] * (len(starts) - 1)])
        return struck

    def run(self, starts: list[Start], kill_after: float | None = None) -> tuple[list[Outcome], bool]:
        first, running, struck = starts[0], [], False
        with contextlib.ExitStack() as stack:
            for start in starts:
                Path(start.steps).write_bytes(b"")
                streams = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
                running.append((stack.enter_context(start.fork(*streams)[1]), streams[1:]))
            if kill_after is not None and not self.server.wait(kill_after):
                children = self.server.children()
                chosen = self.random.sample(children, self.random.randint(bool(children), len(children)))
                struck = bool(kill(chosen, first.account))
            filler, deadline = Path(first.filler), time.monotonic() + HUNG_SECONDS
            while not self.server.wait(FULL_SECONDS):
                filler.unlink(missing_ok=True)
                if time.monotonic() > deadline:
                    self.note("it hung")
                    kill(self.server.children())
            filler.unlink(missing_ok=True)
            outcomes = []
            for line, streams in running:
                out, complaints = (os.pread(each.fileno(), 2**24, 0).decode() for each in streams)
                status = int(said) if (said := line.read()) else None
                outcomes.append(Outcome(status, json.loads(out) if said and out else {}, complaints))
        return outcomes, struck or 0 < first.at <= Path(first.steps).stat().st_size

    def check(self, job: str, outcomes: list[Outcome]) -> None:
        recording = self.recording
        self.note(*recording.problems())
        for outcome in outcomes:
            error = outcome.reply.get("error") or {}
            if error:
                self.story[-1] += f" ({error['code']})"
            if error.get("code") == "internal_error" or "Traceback" in outcome.complaints:
                self.note(f"a raw error: {error.get('message')} {outcome.complaints[-1500:]}")
            if outcome.status == 0 and not recording.is_done(job):
                self.note("it reported success, and the work is not done")
        asking = [replace(start, arguments=("sessions", "--json")) for start in self.starts.values()]
        for account, outcome in zip(self.starts, self.run(asking)[0], strict=True):
            if outcome.status:
                self.note(f"the sessions cannot be listed: {outcome.reply}")
            else:
                self.note(*recording.claim_problems(account, outcome.reply["sessions"]))

    def note(self, *problems: str) -> None:
        self.problems += [f"{problem} [{'; '.join(self.story)}]" for problem in problems]
