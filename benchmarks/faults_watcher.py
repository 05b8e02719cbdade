"""Kills workers and the watcher at random moments, and fills the disk, while a backlog is converted."""

import asyncio
import contextlib
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import psutil

from nwbtui.agents.conversion.retries import PASSING
from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.leases import Lease
from tests.running import state_of

SETTINGS = 'timezone = "UTC"\n[limits]\nmegabytes_per_second = 4\nlow_priority = false\n'
FAULTS = ("worker", "worker", "watcher", "both", "disk")
MOMENTS = ("any", "any", "any", "writing", "validating")
LONGEST_WAIT_SECONDS = 6
FINISH_SECONDS = 240


class Run:
    """The store and the output share the small disk, so a full disk hits both."""

    def __init__(self, root: Path, disk: Path, mounted: bool, seed: int) -> None:
        self.root, self.rig, self.out, self.disk, self.mounted = (
            root,
            root / "rig",
            disk / "out",
            disk,
            mounted,
        )
        self.random = random.Random(seed)
        self.home = disk / "home"
        self.home.mkdir()
        self.rig.mkdir()
        (self.home / "settings.toml").write_text(SETTINGS)
        os.environ["NWBTUI_HOME"] = str(self.home)
        self.sessions = Sessions()
        self.sources: dict[Path, tuple[str, int]] = {}
        self.recordings: list[Path] = []
        self.whole: dict[Path, int] = {}
        self.tally: Counter[str] = Counter()
        self.problems: list[str] = []
        self.watcher: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        self.kill_watcher()
        self.kill_workers()
        self.sessions.store.close()
        if self.problems:
            for log in (self.root / "watcher.log", *(self.home / "logs").iterdir()):
                print(log.name, log.read_text(errors="replace")[-3000:], file=sys.stderr)

    def round(self) -> None:
        fault, moment = self.random.choice(FAULTS), self.random.choice(MOMENTS)
        delay = self.random.uniform(0, 1)
        if len(self.recordings) == len(self.whole):
            self.record()
        self.wait(
            lambda: moment == "any" or any(each.progress.phase == moment for each in self.leases()),
            LONGEST_WAIT_SECONDS,
        )
        time.sleep(delay)
        if fault in ("watcher", "both"):
            self.kill_watcher()
            self.tally["watcher killed"] += 1
        if fault in ("worker", "both"):
            self.tally.update(f"worker killed while {phase}" for phase in self.kill_workers())
        if fault == "disk":
            self.fill_disk(0.5 + delay)
        self.check_files()

    def record(self) -> None:
        number = len(self.recordings)
        made = write_demo(self.root / f"day{number}", channels=16, seconds=4 + number / 100)
        self.recordings.append(made.rename(self.rig / made.name))
        self.sources |= state_of(self.recordings[-1])

    def wait(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            self.look_after()
            if (met := condition()) or time.monotonic() > deadline:
                return met
            time.sleep(0.1)

    def look_after(self) -> None:
        """Do as a service manager and a person would, and spare the run the minutes between retries."""
        if self.watcher and self.watcher.poll() is not None:
            self.problems.append(f"the watcher ended by itself, with status {self.watcher.returncode}")
            self.watcher = None
        if not self.watcher:
            arguments = ["watch", str(self.rig), "-o", str(self.out), "--settle", "0.5", "--json"]
            with (self.root / "watcher.log").open("ab") as log:
                self.watcher = subprocess.Popen(
                    [sys.executable, "-m", "nwbtui", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
        store = self.sessions.store
        for seen in store.due(float("inf")):
            if seen.retry_at:
                with store.edit(seen.id) as session:
                    session.retry_at = session.retry_at and 0.0
        for incident in self.sessions.incidents():
            if incident.code not in PASSING:
                self.problems.append(f"{incident.code}: {incident.cause}")
            if incident.session_id:
                self.tally["incident retried"] += 1
                asyncio.run(self.sessions.retry_incident(incident.id))
            else:
                self.sessions.dismiss_incident(incident.id)
        # As an open app does, beside the watcher.
        asyncio.run(self.sessions.tend())

    def leases(self) -> list[Lease]:
        store = self.sessions.store
        return [lease for session in store.due(0) if (lease := store.leases.get(session.id))]

    def kill_watcher(self) -> None:
        if self.watcher:
            self.watcher.kill()
            self.watcher.wait()
            self.watcher = None

    def kill_workers(self) -> list[str]:
        """Only this run's own: each holds a lease in its store, and was started on that store."""
        phases = []
        for lease in self.leases():
            with contextlib.suppress(psutil.NoSuchProcess):
                if (process := lease.process()) and str(self.home) in process.cmdline():
                    process.kill()
                    phases.append(lease.progress.phase)
        return phases

    def fill_disk(self, seconds: float) -> None:
        if not self.mounted:
            self.tally["disk not filled, as no tmpfs may be mounted here"] += 1
            return
        filler = self.disk / "filler"
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
        time.sleep(seconds)
        filler.unlink()
        self.tally["disk filled"] += 1

    def check_files(self) -> None:
        for path in self.out.glob("*.nwb"):
            inode = path.stat().st_ino
            if path not in self.whole:
                self.check_against_source(path)
            elif self.whole[path] != inode:
                self.problems.append(f"{path.name} was written twice")
            self.whole[path] = inode

    def check_against_source(self, path: Path) -> None:
        self.problems += [f"{path.name}: {each}" for each in verify(path, self.rig / path.stem).problems]

    def finish(self) -> None:
        def done() -> bool:
            stages = [session.stage for session in self.sessions.store.sessions()]
            return len(stages) >= len(self.recordings) and set(stages) == {"completed"}

        self.wait(done, FINISH_SECONDS)
        self.kill_watcher()
        asyncio.run(self.sessions.reconcile())
        self.check_files()
        for path in self.whole:
            self.check_against_source(path)
        sessions = self.sessions.store.sessions()
        if sorted(Path(each.dataset.dataset_path) for each in sessions) != sorted(self.recordings):
            self.problems.append("a session was lost or doubled")
        self.problems += [
            f"{each.name} ended as {each.stage}: {each.result().summary}"
            for each in sessions
            if each.stage != "completed" or not each.result().verified
        ]
        wanted = {each.name + ending for each in self.recordings for ending in (".nwb", ".report.json")}
        if odd := wanted ^ {path.name for path in self.out.glob("*")}:
            self.problems.append(f"missing or left over: {sorted(odd)}")
        if state_of(self.rig) != self.sources:
            self.problems.append("a source changed")
