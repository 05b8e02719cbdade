"""What a watcher costs: its share of a core when idle over 1,000 sessions, and its memory over many conversions.

python benchmarks/watch.py idle [SECONDS]
python benchmarks/watch.py memory [CONVERSIONS]
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import psutil

from nwbtui.recordings.demo import write_demo
from nwbtui.store.store import Store

SESSIONS = 1000
NWBTUI = [sys.executable, "-m", "nwbtui"]


@contextlib.contextmanager
def watching(scratch: Path, *options: str) -> Iterator[psutil.Popen]:
    command = [*NWBTUI, "watch", scratch / "rig", "-o", scratch / "out", "--json", "--no-llm", *options]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def idle(scratch: Path, seconds: int = 120) -> None:
    """One session is converted. The others are hard links to it, each with a copy of its record in the store."""
    rig = scratch / "rig"
    model = write_demo(rig / "day0", channels=4, seconds=1)
    with watching(scratch, "--settle", "0", "--set", "age=P60") as process:
        assert json.loads(process.stdout.readline())["verified"]
    store = Store()
    (session,), (sighting,) = store.sessions(), store.sightings.below(rig)
    for number in range(1, SESSIONS):
        path = shutil.copytree(model, rig / f"day{number}", copy_function=os.link)
        session.id = session.name = path.name
        session.dataset.dataset_path = str(path)
        store.save(session)
        store.sightings.save(replace(sighting, path=path, session_id=session.id))
    for name, options in (("events", ()), ("polling", ("--poll",))):
        for each in store.sightings.below(rig):
            store.sightings.save(replace(each, state="arriving"))
        began = time.monotonic()
        with watching(scratch, *options) as process:
            while sum(each.state == "done" for each in store.sightings.below(rig)) < SESSIONS:
                time.sleep(0.5)
            caught_up = time.monotonic() - began
            time.sleep(3)
            before = sum(process.cpu_times()[:2])
            time.sleep(seconds)
            share = (sum(process.cpu_times()[:2]) - before) / seconds
            megabytes = process.memory_info().rss / 1e6
        print(
            f"{name}: caught up in {caught_up:.1f} s, then {share:.2%} of a core over {seconds} s, {megabytes:.0f} MB",
            flush=True,
        )


def memory(scratch: Path, conversions: int = 200) -> None:
    (scratch / "rig").mkdir()
    print("conversions  MB  open files  threads  children")
    with watching(scratch, "--settle", "0.2", "--set", "age=P60") as process:
        for number in range(1, conversions + 1):
            write_demo(scratch / "new", channels=4, seconds=1).rename(scratch / "rig" / f"day{number}")
            assert json.loads(process.stdout.readline())["verified"]
            if number == 1 or number % max(1, conversions // 10) == 0:
                handles = process.num_handles() if psutil.WINDOWS else process.num_fds()
                print(
                    f"{number:>8}{process.memory_info().rss / 1e6:>7.1f}{handles:>12}"
                    f"{process.num_threads():>9}{len(process.children()):>10}",
                    flush=True,
                )


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in ("idle", "memory"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        os.environ["NWBTUI_HOME"] = str(scratch / "home")
        {"idle": idle, "memory": memory}[sys.argv[1]](scratch, *map(int, sys.argv[2:]))


if __name__ == "__main__":
    main()
