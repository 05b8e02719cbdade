"""nwbtui against NeuroConv's defaults and a plain copy, as whole processes on one generated recording.

python benchmarks/convert.py [--gigabytes 4] [--folder SCRATCH]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from measure import forget, measure

from nwbtui.recordings.demo import write_demo

CHANNELS, RATE = 384, 30_000
NEUROCONV = """
import sys, warnings
warnings.simplefilter("ignore")
from neuroconv.datainterfaces import OpenEphysBinaryRecordingInterface
interface = OpenEphysBinaryRecordingInterface(folder_path=sys.argv[1])
interface.run_conversion(nwbfile_path=sys.argv[2], metadata=interface.get_metadata())
"""
COPY = "import os, shutil, sys; shutil.copytree(sys.argv[1], sys.argv[2]); getattr(os, 'sync', int)()"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=4)
    parser.add_argument("--folder", type=Path, help="where to work; needs twice the recording's size")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        scratch = Path(name)
        seconds = arguments.gigabytes * 1e9 / (2 * CHANNELS * RATE)
        source, out = write_demo(scratch / "source", channels=CHANNELS, seconds=seconds), scratch / "out"
        commands = {
            "nwbtui": ["-m", "nwbtui", "convert", source, "-o", out, "--set", "age=P60"],
            "NeuroConv": ["-c", NEUROCONV, source, out / "stock.nwb"],
            "copy and sync": ["-c", COPY, source, out / "copy"],
        }
        print(f"{'':16}{'seconds':>9}{'vs nwbtui':>11}{'peak MB':>9}{'output MB':>11}")
        ours = 0.0
        for label, command in commands.items():
            out.mkdir()
            forget(source)
            run = measure([sys.executable, *map(str, command)], {"NWBTUI_HOME": str(scratch / "home")})
            if run.status:
                sys.exit(f"{label} ended with status {run.status}.")
            ours = ours or run.seconds
            size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file()) / 1e6
            print(
                f"{label:16}{run.seconds:9.1f}{run.seconds / ours:11.2f}{run.peak_megabytes:9.0f}{size:11.0f}"
            )
            shutil.rmtree(out)


if __name__ == "__main__":
    main()
