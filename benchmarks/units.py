"""How long `nwbtui add` takes, and its memory, for a sorting of 20 million spikes on 384 channels.

Usage, from the repository's top folder: python -m benchmarks.units [MILLIONS_OF_SPIKES]
"""

import os
import resource
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np

from benchmarks.measure import measure
from nwbtui.core.text import size_text
from tests.rigs.kilosort import write_sorting
from tests.rigs.session import write_session
from tests.running import SUBJECT, sets

UNITS, SECONDS, RATE = 600, 3600, 30_000
# The NWB file gets a dataset of this size, as a hole, to show that its size costs nothing.
HOLE_BYTES = 10**11


def main(spikes: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, nwbtui = Path(name), [sys.executable, "-m", "nwbtui"]
        os.environ["NWBTUI_HOME"] = str(folder / "home")
        session = write_session(folder / "day", seconds=2, streams=("imec0.ap",), channels=384)
        measure([*nwbtui, "convert", str(session.run), "-o", str(folder / "out"), *sets(SUBJECT)])
        (path,) = (folder / "out").glob("*.nwb")
        with h5py.File(path, "r+") as file:
            file.create_dataset("analysis/hole", (HOLE_BYTES,), "u1", fill_time="never")[-1] = 1
        random, sorting = np.random.default_rng(0), folder / "imec0" / "kilosort4"
        samples = {unit: random.integers(0, SECONDS * RATE, spikes // UNITS) for unit in range(UNITS)}
        write_sorting(sorting, samples, channels=384)
        np.save(
            sorting / "spike_positions.npy", random.random((spikes // UNITS * UNITS, 2), np.float32) * 3840
        )
        del samples
        # The spikes span an hour, as real ones do, and so run past the end of this short recording.
        command = [*nwbtui, "add", str(path), str(sorting), "--set", "reader.kilosort4.misfit=keep"]
        used, before = resource.getrusage(resource.RUSAGE_CHILDREN), path.stat().st_blocks
        added = measure(command)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(used[:2])
        print(
            f"{spikes:,} spikes into a file of {size_text(HOLE_BYTES)}: {added.seconds:.1f} s ({cpu:.1f} s of CPU), "
            f"{added.peak_megabytes:.0f} MB of memory, {size_text((path.stat().st_blocks - before) * 512)} written, "
            f"exit status {added.status}"
        )


if __name__ == "__main__":
    main(int(float(sys.argv[1] if sys.argv[1:] else 20) * 1e6))
