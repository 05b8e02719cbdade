"""Time `nwbtui scan` on 100 and on 1,000 sessions, and count the bytes that it reads.

python benchmarks/scan.py [SCRATCH_FOLDER]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nwbtui.recordings.demo import write_demo

SESSION_BYTES = 1_000_000_000

# The command itself, which then tells what its process read. read_chars includes the page cache, on Linux.
SCAN = """
import sys, psutil
from nwbtui.cli.main import run
status = run(["scan", sys.argv[1], "--json"])
counters = getattr(psutil.Process(), "io_counters", lambda: None)()
print(getattr(counters, "read_chars", getattr(counters, "read_bytes", 0)), file=sys.stderr)
sys.exit(status)
"""


def open_ephys(folder: Path, number: int, scratch: Path) -> None:
    model = scratch / "model"
    if not model.exists():
        write_demo(model, channels=16, seconds=1)
    shutil.copytree(model, folder / f"day{number}", copy_function=os.link)


def blackrock(folder: Path, number: int, scratch: Path) -> None:
    """A sparse file, as only its first bytes are looked at."""
    with (folder / f"day{number}.ns5").open("wb") as file:
        file.write(b"NEURALCD")
        file.truncate(SESSION_BYTES)


def scan(folder: Path, sessions: int) -> tuple[float, int]:
    """The best of three runs, and the bytes that it read."""
    runs = []
    for _ in range(3):
        began = time.monotonic()
        done = subprocess.run([sys.executable, "-c", SCAN, str(folder)], capture_output=True, check=True)
        runs.append((time.monotonic() - began, int(done.stderr.split()[-1])))
        assert len(json.loads(done.stdout)["datasets"]) == sessions
    return min(runs)


def main() -> None:
    with tempfile.TemporaryDirectory(dir=sys.argv[1] if len(sys.argv) > 1 else None) as name:
        scratch = Path(name)
        start_seconds, start_bytes = scan(scratch, 0)
        print(
            f"An empty folder: {start_seconds:.2f} s and {start_bytes / 1e6:.1f} MB, taken off 'each' below."
        )
        print("format      folders  sessions  seconds  ms each  kB read each  kB on disk each")
        for write in (open_ephys, blackrock):
            for layout in ("of 10", "one"):
                for sessions in (100, 1000):
                    top = scratch / f"{write.__name__} {layout} {sessions}"
                    for number in range(sessions):
                        folder = top if layout == "one" else top / f"mouse{number // 10}"
                        folder.mkdir(parents=True, exist_ok=True)
                        write(folder, number, scratch)
                    seconds, read = scan(top, sessions)
                    size = sum(path.stat().st_size for path in top.rglob("*") if path.is_file())
                    print(
                        f"{write.__name__:<12}{layout:<9}{sessions:>8}{seconds:>9.2f}"
                        f"{(seconds - start_seconds) / sessions * 1e3:>9.1f}"
                        f"{(read - start_bytes) / sessions / 1e3:>14.1f}{size / sessions / 1e3:>17,.0f}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
