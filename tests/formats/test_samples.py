"""Each folder of ../shared/samples asks only for what its files do not say, and gives its README's answer.

samples/blackrock is with the other Blackrock tests.
"""

import asyncio
from contextlib import closing

import numpy as np
import pytest

from nwbtui.agents.requests import Open
from nwbtui.sessions.sessions import Sessions
from tests.running import SUBJECT, convert_here, read_nwb

START = {"session_start_time": "2021-05-06 10:00"}
FRAMES = {"reader.sampling_frequency": "25"} | START


@pytest.fixture
def converted(sample, out, jobs_here):
    """Answers as a user would, round by round. Each of `answers` must be asked for, and nothing else."""

    def run(name, answers):
        path, given = sample(name), {}
        while (result := convert_here(path, out, SUBJECT | given, timezone="UTC")).questions:
            for question in result.questions:
                assert question.field in answers.keys() - given.keys(), question
                given[question.field] = answers[question.field]
                assert not question.choices or given[question.field] in question.choices
        assert result.verified and given == answers
        return read_nwb(result.nwb_file_path)

    return run


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("abf", {"reader.response_channel_name", "reader.mode"}),
        ("neurophotometrics", {*START}),
        ("poses/testDLC_csv_table.csv", {*FRAMES}),
        ("poses/testDLC_csv_table_madlc.csv", {*FRAMES}),
        ("poses/testDLC_sleap.analysis.h5", {*FRAMES}),
    ],
)
def test_the_questions_of_those_that_are_held_in_full(sample, out, jobs_here, name, fields):
    """With these answers alone, test_axon.py and test_real_cameras_and_photometry.py compare every value."""
    sessions = Sessions()
    request = Open(path=sample(name), output_dir=out, values=SUBJECT, timezone="UTC")
    with closing(sessions.store):
        assert {
            each.field for each in asyncio.run(sessions.agents.send(request)).result().questions
        } == fields


def test_kilosort_with_no_params(converted):
    with converted("kilosort4-no-params", {"reader.sample_rate": "30000"} | START) as nwb:
        assert (len(nwb.units), len(nwb.units.spike_times)) == (107, 116_573)


def test_medpc(converted):
    with converted("medpc", {"reader.times": "D", "reader.codes": "E", "reader.time_unit": "10 ms"}) as nwb:
        times = np.concatenate([each["timestamp"][:] for each in nwb.events.values()])
        assert (len(times), times.max()) == (2064, 3720.35)
        assert nwb.session_start_time.isoformat() == "2025-05-21T13:09:56+00:00"


def test_pybpod(converted):
    with converted("pybpod", {}) as nwb:
        codes = nwb.events["encoder_code_3"]["timestamp"][:]
        assert (len(nwb.trials), len(codes)) == (12, 13)
        states = nwb.intervals["states"][:]
        loops = states.loc[states["state"] == "closed_loop", "start_time"]
        np.testing.assert_allclose(codes[:12], loops, atol=1e-3)


def test_trials(converted):
    with converted("trials", {"reader.start": "stimOn_times"} | START) as nwb:
        assert (len(nwb.trials), round(nwb.trials["start_time"][0], 4)) == (500, 25.1351)
