"""Time the app's first paint, and its answer to a key during a real conversion of 384 channels.

python benchmarks/keys.py [--gigabytes 1]

The keys move between two recordings. A key is answered once the cursor is drawn on the other one.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from terminal import DOWN, UP, app_on, press_until

from nwbtui.recordings.demo import write_demo
from nwbtui.store.store import Store

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.rigs import spikeglx

STARTS = 5
CURSOR_ON = r"▌(?:(?!\x1b\[\d+;\d+H).)*"


def first_paint(folder: Path, output: Path) -> float:
    began = time.perf_counter()
    with app_on(folder, output) as (terminal, _):
        press_until(terminal, "", "Study")
        return time.perf_counter() - began


def answers(folder: Path, output: Path) -> list[float]:
    store, times, pauses = Store(), [], random.Random(0)
    with app_on(folder, output) as (terminal, _):
        press_until(terminal, "", "2 sessions")
        press_until(terminal, " ", "1 marked")
        press_until(terminal, "c", "dry run")
        press_until(terminal, "\r", "1 converting")
        press_until(terminal, "q", "Study")
        while (session := next(iter(store.sessions()))).running:
            for key, name in ((DOWN, "small"), (UP, "bulk")):
                times.append(press_until(terminal, key, CURSOR_ON + name))
                time.sleep(pauses.uniform(0.03, 0.1))
    if not session.written:
        sys.exit(f"The recording was not converted: {session.error or session.questions}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    gigabytes = parser.parse_args().gigabytes
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        folder, output = top / "rig", top / "NWB"
        os.environ["NWBTUI_HOME"] = str(top / "home")
        write_demo(folder / "small", channels=4, seconds=0.2)
        paints = [first_paint(folder, output) for _ in range(STARTS)]
        print(f"first paint  median {statistics.median(paints):.2f} s  worst {max(paints):.2f} s  (goal 1 s)")
        spikeglx.bulk(folder, gigabytes)
        times = answers(folder, output)
    print(
        f"{len(times)} keys  median {statistics.median(times):.0f} ms"
        f"  95th percentile {statistics.quantiles(times, n=20)[-1]:.0f} ms"
        f"  worst {max(times):.0f} ms  (goal 50 ms)"
    )


if __name__ == "__main__":
    main()
