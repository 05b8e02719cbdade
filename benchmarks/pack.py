"""The size of a pack, and the time and memory of `pack` and `restore` beside those of `convert`.

python -m benchmarks.pack [spikeglx] [openephys] [legacy] [intan] [--gigabytes 4] [--folder SCRATCH]
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.convert import CHANNELS, RATE, SUBJECT
from benchmarks.measure import measure, remember
from nwbtui.recordings.demo import write_demo
from tests.rigs import intan, openephys_legacy, spikeglx


def _openephys(folder: Path, gigabytes: float) -> Path:
    return write_demo(folder, channels=CHANNELS, seconds=gigabytes * 1e9 / (2 * CHANNELS * RATE))


RIGS = {
    "spikeglx": spikeglx.bulk,
    "openephys": _openephys,
    "legacy": openephys_legacy.bulk,
    "intan": intan.bulk,
}


def _run(scratch: Path, reads: Path, *arguments: object) -> None:
    remember(reads)
    before = os.times()
    command = [sys.executable, "-m", "nwbtui", *map(str, arguments)]
    run = measure(command, {"NWBTUI_HOME": str(scratch / "home")})
    after = os.times()
    # A conversion's worker is detached, so its processor time is not counted.
    used = sum(after[2:4]) - sum(before[2:4])
    processor = f"{'':>12}" if arguments[0] == "convert" else f"{used:12.1f}"
    print(
        f"{arguments[0]:12}{run.seconds:8.1f}{processor}{run.peak_megabytes:9.0f}{run.status:8}", flush=True
    )


def _bench(name: str, gigabytes: float, scratch: Path) -> None:
    source, out = scratch / "source", scratch / "out"
    RIGS[name](source, gigabytes)
    size = sum(path.stat().st_size for path in source.rglob("*") if path.is_file())
    print(f"\n{name:12}{'seconds':>8}{'CPU seconds':>12}{'peak MB':>9}{'status':>8}", flush=True)
    _run(scratch, source, "convert", source, "-o", out, *SUBJECT)
    _run(scratch, scratch, "pack", nwb := next(out.glob("*.nwb")))
    shutil.rmtree(source)
    _run(scratch, out, "restore", nwb, "-o", source)
    rest = next(out.glob("*.rest.zip")).stat().st_size
    print(f"The zip has {rest / 1e6:.3f} MB of the source's {size / 1e6:.0f} MB, or {rest / size:.4%}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*")
    parser.add_argument("--gigabytes", type=float, default=4)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    for name in options.rigs or RIGS:
        with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
            _bench(name, options.gigabytes, Path(scratch))


if __name__ == "__main__":
    main()
