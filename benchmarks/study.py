"""Time the study screen on many converted sessions, and `batch --dry-run` on more and more new ones.

python benchmarks/study.py [--sessions 2000] [--only screen|dry-run]

One simulated session (two probes, trials, video, poses and sortings) is really converted. The others are hard
links to its files, and copies of its record in the store. CPU time is given too, for a machine that is busy.
"""

import argparse
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from terminal import DOWN, PAGE_DOWN, app_on, press, press_until

import nwbtui
from nwbtui.core.session import Session
from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.demo_study import RECIPE, write_study
from nwbtui.store.store import Store

EACH_SUBJECT = 50
STARTS = 3
ROUNDS = 8


def converted_study(top: Path, sessions: int) -> tuple[Path, Path]:
    folder, output = top / "study", top / "NWB"
    (first,) = write_study(folder, 1, subjects=("m000",), recipe=RECIPE)
    result, store = nwbtui.convert(first.folder, output, timezone="UTC", use_model=False), Store()
    session = store.get(result.session_id)
    text, own = session.to_json(), first.folder.relative_to(folder).as_posix()
    with store.database.transaction():
        for number in range(1, sessions):
            subject, name = f"m{number // EACH_SUBJECT:03}", f"copy{number}"
            place = f"{subject}/day{number % EACH_SUBJECT}"
            shutil.copytree(first.folder, folder / place, copy_function=os.link)
            os.link(result.nwb_files[0], output / f"{name}.nwb")
            moved = text.replace(own, place).replace(f"{output}/{session.name}", f"{output}/{name}")
            copy = Session.from_json(moved.replace('"m000"', f'"{subject}"'))
            store.save(copy.model_copy(update={"id": name, "name": name}))
    store.close()
    return folder, output


def cpu_of(pid: int) -> float:
    """To the nanosecond where Linux tells it, as a key takes less than two of psutil's ticks."""
    tasks = list(Path(f"/proc/{pid}/task").glob("*/schedstat"))
    if not tasks:
        return float(sum(psutil.Process(pid).cpu_times()[:2]))
    return sum(int(each.read_text().split()[0]) for each in tasks) / 1e9


def screen_cpu_of(pid: int) -> float:
    """Of the thread that answers keys, without the scan's."""
    own = Path(f"/proc/{pid}/task/{pid}/schedstat")
    return int(own.read_text().split()[0]) / 1e9 if own.exists() else cpu_of(pid)


def time_keys(terminal: int, pid: int, title: str) -> None:
    pauses, times = random.Random(0), {}
    keys = (
        ("move", DOWN, "▌"), ("move", PAGE_DOWN, "▌"), ("move", DOWN, "▌"), ("mark", " ", "marked"),
        ("mark", " ", "filters"), ("filter", "/", "keeps"), ("filter", "7", "/7_"), ("filter", "\r", "opens"),
        ("open", "\r", "Chat"), ("back", "\x1b[27u", "session"), ("filter", "\x1b[27u", "filters"),
    )  # fmt: skip
    for _ in range(ROUNDS):
        for name, key, sign in keys:
            before = screen_cpu_of(pid)
            wall = press_until(terminal, key, sign)
            times.setdefault(name, []).append((wall, (screen_cpu_of(pid) - before) * 1000))
            time.sleep(pauses.uniform(0.1, 0.2))
    print(f"keys {title} (goal 50 ms)")
    for name, pairs in times.items():
        wall, cpu = zip(*pairs, strict=True)
        print(
            f"  {name:7} median {statistics.median(wall):4.0f} ms, worst {max(wall):4.0f} ms"
            f"   CPU median {statistics.median(cpu):3.0f} ms, worst {max(cpu):3.0f} ms"
        )


def time_screen(top: Path, sessions: int) -> None:
    folder, output = converted_study(top, sessions)
    everything, memory = f"{sessions:,} sessions", Path(os.environ["NWBTUI_HOME"], "studies")

    def wait_for(title: str, sign: str) -> None:
        press_until(terminal, "", sign, patience=900)
        print(f"{title}: {time.perf_counter() - began:.2f} s, CPU {cpu_of(pid):.2f} s", flush=True)

    began = time.perf_counter()
    with app_on(folder, output) as (terminal, pid):
        wait_for("first time, every session listed (goal 3 s)", everything)
        wait_for("first time, every state read", f"{sessions:,} ready")
        time_keys(terminal, pid, "as the folder is searched")
        while not any(memory.glob("*.json")):
            press(terminal, "")
        print(f"searched: {time.perf_counter() - began:.0f} s, CPU {cpu_of(pid):.0f} s")
        time.sleep(1)
        time_keys(terminal, pid, "afterwards")
        print(f"memory: {psutil.Process(pid).memory_info().rss / 1e6:.0f} MB")
    for _ in range(STARTS):
        began = time.perf_counter()
        with app_on(folder, output) as (terminal, pid):
            wait_for("again, every session with its last state (goal 3 s)", f"{sessions:,} ready")


def time_dry_run(top: Path, most: int) -> None:
    """All in one folder, and with notes that name a lab and a person: the hardest case."""
    first = write_demo(top / "first", channels=4, seconds=0.2)
    with (first / "notes.md").open("a") as notes:
        notes.write(
            "\nLab: Example Lab\nInstitution: Example University\nExperimenter: Lastname, Firstname\n"
        )
    text = (first / "notes.md").read_text()
    for sessions in (most // 8, most // 4, most // 2, most):
        for number in range(sessions):
            if not (folder := top / "flat" / f"day{number}").exists():
                shutil.copytree(first, folder, copy_function=os.link, ignore=lambda *_: ["notes.md"])
                (folder / "notes.md").write_text(text.replace("demo-01", f"m{number // EACH_SUBJECT}"))
        # A folder that has only just changed is listed afresh each time.
        time.sleep(3)
        command = [sys.executable, "-m", "nwbtui", "batch", top / "flat", "-o", top / "planned", "--dry-run"]
        began, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([*command, "--no-llm"], stdout=subprocess.DEVNULL, check=True)
        wall, cpu = (
            time.perf_counter() - began,
            sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before,
        )
        print(
            f"dry run of {sessions:5,}: {wall:5.1f} s, CPU {cpu:5.1f} s, {1000 * cpu / sessions:.0f} ms each"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--only", choices=("screen", "dry-run"))
    arguments = parser.parse_args()
    for name, measure in (("screen", time_screen), ("dry-run", time_dry_run)):
        if arguments.only in (None, name):
            with tempfile.TemporaryDirectory() as scratch:
                top = Path(scratch).resolve()
                os.environ["NWBTUI_HOME"] = str(top / "home")
                (top / "home").mkdir()
                (top / "home" / "settings.toml").write_text("version = 1\n[limits]\nlow_priority = false\n")
                measure(top, arguments.sessions)


if __name__ == "__main__":
    main()
