"""Each folder of ../shared/samples asks only for what its files do not say, and gives its README's answer.

samples/blackrock is with the other Blackrock tests.
"""

import numpy as np
import pytest

from tests.running import SUBJECT, convert_here, read_nwb

START = {"session_start_time": "2021-05-06 10:00"}
FRAMES = {"reader.sampling_frequency": "25"} | START


@pytest.fixture
def converted(real_data, out, jobs_here):
    """Answers as a user would, round by round. Each of `answers` must be asked for, and nothing else."""

    def run(name, answers):
        if not (path := real_data.with_name("samples") / name).exists():
            pytest.skip(f"../shared/samples/{name} is not there")
        given = {}
        while (result := convert_here(path, out, SUBJECT | given, timezone="UTC")).questions:
            for question in result.questions:
                assert question.field in answers.keys() - given.keys(), question
                given[question.field] = answers[question.field]
                assert not question.choices or given[question.field] in question.choices
        assert result.verified and given == answers
        return read_nwb(result.nwb_file_path)

    return run


def test_abf(converted):
    with converted("abf", {"reader.response_channel_name": "IN0", "reader.mode": "voltage_clamp"}) as nwb:
        assert nwb.session_start_time.isoformat().startswith("2016-12-05T12:40:20")
        assert (len(nwb.acquisition), len(nwb.intracellular_recordings)) == (2, 187)
        (tags,) = nwb.events.values()
        assert [(round(time, 3), text) for time, text, *_ in tags[:].values] == [
            (173.978, "+TGOT"), (294.861, "-TGOT"),
        ]  # fmt: skip


def test_kilosort_with_no_params(converted):
    with converted("kilosort4-no-params", {"reader.sample_rate": "30000"} | START) as nwb:
        assert (len(nwb.units), len(nwb.units.spike_times)) == (107, 116_573)


def test_medpc(converted):
    with converted("medpc", {"reader.times": "D", "reader.codes": "E", "reader.time_unit": "10 ms"}) as nwb:
        times = np.concatenate([each["timestamp"][:] for each in nwb.events.values()])
        assert (len(times), times.max()) == (2064, 3720.35)
        assert nwb.session_start_time.isoformat() == "2025-05-21T13:09:56+00:00"


def test_neurophotometrics(converted):
    with converted("neurophotometrics", START) as nwb:
        assert [len(each.data) for each in nwb.acquisition.values()] == [1006] * 10
        assert min(each.get_timestamps()[0] for each in nwb.acquisition.values()) < 1


@pytest.mark.parametrize(
    ("name", "animals", "frames"),
    [("csv_table.csv", 1, 97), ("csv_table_madlc.csv", 2, 97), ("sleap.analysis.h5", 1, 101)],
)
def test_poses(converted, name, animals, frames):
    with converted(f"poses/testDLC_{name}", FRAMES) as nwb:
        poses = [each for each in nwb.all_children() if type(each).__name__ == "PoseEstimation"]
        lengths = [[len(part.data) for part in each.pose_estimation_series.values()] for each in poses]
        assert len(lengths) == animals and (animals == 2 or len(lengths[0]) == 14)
        assert {length for each in lengths for length in each} == {frames}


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
