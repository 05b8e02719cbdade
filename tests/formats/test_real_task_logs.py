"""Public task logs against a reading that shares no code with nwbtui's. docs/architecture.md lists them."""

import json
from collections import defaultdict

import numpy as np
import pytest
from scipy.io import loadmat

from tests.running import read_nwb


def events_in(nwb):
    return {name: table["timestamp"][:].tolist() for name, table in nwb.events.items()}


@pytest.mark.parametrize(
    "name", ["Bpod_r0_5/Dummy Subject_AudGonogo_Mar11_2014_Session1.mat", "w2t-bkin/session_file01.mat"]
)
def test_bpod(attempt, public, name):
    saved, events = loadmat(public(name), simplify_cells=True)["SessionData"], defaultdict(list)
    for start, trial in zip(saved["TrialStartTimestamp"], saved["RawEvents"]["Trial"], strict=True):
        for event, times in trial["Events"].items():
            events[event] += (start + np.atleast_1d(times)).tolist()
    result = attempt(public(name), dated="Info" in saved)
    assert result.verified
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.trials["start_time"][:].tolist() == saved["TrialStartTimestamp"].tolist()
        assert events and events_in(nwb).items() >= events.items()


@pytest.mark.parametrize("name", ["gc_input_test.txt", "simultaneous_inputs_data.txt"])
def test_pycontrol(attempt, public, name):
    path = public(f"pyControl-manuscript/{name}")
    lines = path.read_text().splitlines()
    codes = json.loads(next(line[2:] for line in lines if line.startswith("E ")))
    rows = np.array([line.split()[1:] for line in lines if line.startswith("D ")], int)
    events = {event: (rows[rows[:, 1] == code, 0] / 1000).tolist() for event, code in codes.items()}
    result = attempt(path)
    assert result.verified
    with read_nwb(result.nwb_file_path) as nwb:
        assert events and events_in(nwb).items() >= events.items()
