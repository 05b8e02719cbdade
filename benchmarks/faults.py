"""The seeded fault run. docs/recovery.md says what it does and what it checks.

    python benchmarks/faults.py --rounds 100 --seed 1
    python benchmarks/faults.py --rounds 1000 --seed 1 --of commands

A round is one fault. The seed fixes the choices, but not what each process has reached by then.
"""

import argparse
import contextlib
import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))


@contextlib.contextmanager
def small_disk(folder: Path) -> Iterator[bool]:
    """Whether `folder` is now a disk of its own."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", str(folder)]
    mounted = sys.platform == "linux" and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", str(folder)], check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--of", choices=("watcher", "commands"), default="watcher")
    options = parser.parse_args()
    kind, began = importlib.import_module(f"faults_{options.of}"), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        with (
            small_disk(root / "disk") as mounted,
            contextlib.closing(kind.Run(root, root / "disk", mounted, options.seed)) as run,
        ):
            for number in range(1, options.rounds + 1):
                told = len(run.problems)
                run.round()
                print(f"round {number}", *run.problems[told:], sep="\n  ", file=sys.stderr)
            run.finish()
    summary = {
        "rounds": options.rounds,
        "recordings": len(run.recordings),
        "seconds": round(time.monotonic() - began),
        "faults": dict(sorted(run.tally.items())),
        "problems": run.problems,
    }
    print(json.dumps(summary, indent=1))
    return bool(run.problems)


if __name__ == "__main__":
    sys.exit(main())
