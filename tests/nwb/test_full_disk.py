"""A disk that fills at any moment of a write. It runs apart, as the fault to rule out is a crash."""

import subprocess
import sys

import pytest

SCRIPT = """
import gc, resource, sys
from datetime import UTC, datetime
from pathlib import Path
import numpy as np
from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.check.checksums import Manifest
from nwbtui.nwb.write.hdf5 import Draft
from nwbtui.nwb.zarr.write import ZarrDraft
from nwbtui.recordings.model import Electrode, Experiment, Regular, Series
from nwbtui.recordings.rows import array_rows

samples = array_rows(np.random.default_rng(1).integers(-999, 999, (50_000, 1), "i2"))
series = Series("x", "d", samples, Regular(0, 1), [1], electrodes=[Electrode("a", "CH1")])

def write(kind, limit):
    draft = kind(Experiment(series=[series]), Path(sys.argv[1], "x.nwb"), Manifest(source="", label=""))
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
    try:
        draft.write(datetime.now(UTC), lambda _: None, lambda: {"subject_id": "m1"})
        return draft.partial.stat().st_size
    except NwbtuiError as error:
        print(error.failure.code)
    finally:
        draft.discard()
        gc.collect()

whole = write(Draft, -1)
for limit in (0, 2048, 4096, 20_000, whole - 40_000, whole - 2000):
    write(Draft, limit)
write(ZarrDraft, 4096)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the size of files")
def test_a_write_that_runs_out_of_room_is_named_and_tidied(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, ["file_too_large"] * 7, "")
    assert list(tmp_path.iterdir()) == []
