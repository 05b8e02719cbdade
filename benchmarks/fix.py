"""How long a fix takes, validation included, on a 1 MB file and on a sparse one of 100 GB.

Usage: python benchmarks/fix.py
"""

import os
import statistics
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
from pynwb import NWBHDF5IO, NWBFile, TimeSeries

from nwbtui.core.review import Change
from nwbtui.core.text import size_text
from nwbtui.sessions.review import Reviews

CHANNELS = 64


def write(path: Path, size: int) -> None:
    nwb = NWBFile("A benchmark.", path.stem, datetime(2024, 3, 5, tzinfo=UTC))
    nwb.add_acquisition(TimeSeries(name="signal", data=np.zeros((1, CHANNELS), "i2"), unit="volts", rate=3e4))
    with NWBHDF5IO(path, "w") as io:
        io.write(nwb)
    with h5py.File(path, "r+") as file:
        series = file["acquisition/signal"]
        attributes = dict(series.pop("data").attrs)
        data = series.create_dataset("data", (size // CHANNELS // 2, CHANNELS), "i2", fill_time="never")
        data.attrs.update(attributes)
        data[-1] = 1


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NWBTUI_HOME"] = folder
        reviews = Reviews()
        for size in (10**6, 10**11):
            path = Path(folder) / f"{size}.nwb"
            write(path, size)
            began = time.perf_counter()
            review = reviews.open(path)
            opening, seconds = time.perf_counter() - began, []
            for number in range(9):
                began = time.perf_counter()
                review = reviews.apply(path, review.stamp, [Change(target="lab", text=f"Lab {number}")])
                seconds.append(time.perf_counter() - began)
            fixing = statistics.median(seconds)
            print(f"{size_text(path.stat().st_size)}: open {opening:.2f} s, median fix {fixing:.2f} s")
        reviews.close()


if __name__ == "__main__":
    main()
