"""Timing whole processes, with the memory of everything that they start."""

import contextlib
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass
class Measured:
    seconds: float
    peak_megabytes: float
    status: int


def measure(command: list[str], environment: dict[str, str] | None = None) -> Measured:
    """Memory is the sum of the resident sizes, sampled 10 times a second, so shared pages count twice."""
    began, peak = time.monotonic(), 0
    process = psutil.Popen(
        command, env=os.environ | (environment or {}), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    family, listed = [process], began
    while (status := process.poll()) is None:
        with contextlib.suppress(psutil.Error):
            # Listing children reads every process, and would take time from a run that uses every core.
            if time.monotonic() - listed > 0.5:
                family, listed = [process, *process.children(True)], time.monotonic()
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    return Measured(time.monotonic() - began, peak / 1e6, status)


def forget(folder: Path) -> None:
    """Drop a folder's files from the page cache, where the system allows it, so that each run reads the disk."""
    if not hasattr(os, "posix_fadvise"):
        return
    os.sync()
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def remember(folder: Path) -> None:
    """Read a folder's files into the page cache, as they are just after a recording, and settle the disk."""
    getattr(os, "sync", int)()
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                while file.read(2**24):
                    pass
