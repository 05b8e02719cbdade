"""Poses with a frame-time file, and trials that lie outside their recording."""

from pathlib import Path

import numpy as np
import pytest

from nwbtui.recordings.demo import write_demo
from tests.running import SUBJECT, convert_here, read_nwb, times_of

START = {"session_start_time": "2021-05-06T10:00:00+00:00"}
RATE = {"reader.sampling_frequency": "30"}
MILLISECONDS = np.array([500, 533, 567, 668, 701, 734])


@pytest.fixture
def convert(tmp_path, jobs_here):
    return lambda source, values: convert_here(source, tmp_path / "out", SUBJECT | values, timezone="UTC")


@pytest.fixture
def poses(tmp_path):
    (tmp_path / "in").mkdir()
    path = tmp_path / "in" / "faceDLC_resnet50_taskMay6shuffle1_1000.csv"
    heads = "scorer" + ",DLC_resnet50" * 3 + "\nbodyparts,snout,snout,snout\ncoords,x,y,likelihood\n"
    path.write_text(heads + "".join(f"{frame},1.5,2.5,0.9\n" for frame in range(6)))
    return path


def lines(head, row):
    return head + "".join(row(frame, time) + "\n" for frame, time in enumerate(MILLISECONDS.tolist()))


def snout_times(result):
    with read_nwb(result.nwb_file_path) as nwb:
        return times_of(nwb.processing["behavior"]["PoseEstimationDeepLabCut"]["PoseEstimationSeriesSnout"])


def entry_of(result, name):
    (entry,) = (each for each in result.receipt.files if Path(each.path).name == name)
    return entry


@pytest.mark.parametrize(
    ("name", "text", "answers"),
    [
        ("face_timestamps.csv", lines("frame,time_s\n", lambda n, t: f"{n},{t / 1000}"), {}),
        ("timeStamps.csv", lines("Frame Number,Time Stamp (ms)\n", lambda n, t: f"{n},{t}"), {}),
        ("frame_times.txt", lines("", lambda n, t: f"{t * 1000}"), RATE),
        ("face.times.csv", lines("\ufeffFrame;Time\n", lambda n, t: f"{n + 1};0,{t}\r"), RATE),
        ("face_TS.npy", None, RATE),
    ],
)
def test_poses_take_the_times_of_their_frames(convert, poses, name, text, answers):
    if text:
        poses.with_name(name).write_bytes(text.encode())
    else:
        np.save(poses.with_name(name), MILLISECONDS / 1000)
    result = convert(poses, START | answers)
    np.testing.assert_allclose(snout_times(result), MILLISECONDS / 1000)
    assert entry_of(result, name).fate == "converted"
    assert result.verified and result.receipt.holds_all_data


@pytest.mark.parametrize(
    ("text", "reason", "used"),
    [
        ("time_s\n0\n0.03\n0.07\n", "3 times for 6 frames", False),
        (lines("", lambda n, t: f"{-t}"), "do not rise", False),
        (lines("", lambda n, t: f"{t * 30}"), "in any unit", False),
        (lines("", lambda n, t: f"{1_620_295_200_000 + t}"), "its first time, 1620295200500", True),
        (lines("time,lick\n", lambda n, t: f"{t - 500},{n % 2}"), "its column lick", True),
    ],
)
def test_a_frame_time_file_that_is_not_taken_whole_is_left_behind(convert, poses, text, reason, used):
    poses.with_name("face_timestamps.csv").write_text(text)
    result = convert(poses, START | RATE)
    np.testing.assert_allclose(
        snout_times(result), (MILLISECONDS - 500) / 1000 if used else np.arange(6) / 30
    )
    entry = entry_of(result, "face_timestamps.csv")
    assert entry.left_behind and reason in entry.reason


def test_the_times_of_another_video_are_not_used(convert, poses):
    poses.with_name("bodyDLC_resnet50.csv").write_text(poses.read_text())
    for name in ("body_timestamps.csv", "timestamps.csv"):
        poses.with_name(name).write_text(lines("time_ms\n", lambda n, t: f"{t}"))
    np.testing.assert_allclose(snout_times(convert(poses, START | RATE)), np.arange(6) / 30)


def with_trials(folder, starts):
    recording = write_demo(folder / "in" / "day1", channels=1, seconds=15)
    (table := recording / "trials.csv").write_text(
        "start_time,stop_time\n" + "".join(f"{start},{start + 2}\n" for start in starts)
    )
    return recording, {"reader.include": str(table), "age": "P90D"}


@pytest.mark.parametrize("starts", [[138, 144, 150], [0, 4000, 8000], [-30, -20, -10]])
def test_trials_outside_the_recording_are_a_question(convert, tmp_path, starts):
    result = convert(*with_trials(tmp_path, starts))
    (question,) = result.questions
    assert (question.field, question.choices) == ("reader.trials.csv.outside", ["keep", "leave-out"])
    assert f"from {starts[0]} to {starts[-1] + 2:,} s" in question.prompt and "at 15 s" in question.prompt
    assert entry_of(result, "trials.csv").left_behind


@pytest.mark.parametrize(
    ("starts", "answer"), [([138, 150], "keep"), ([138, 150], "Leave out"), ([1, 9, 17], "")]
)
def test_either_answer_lets_the_conversion_go_on(convert, tmp_path, starts, answer):
    recording, values = with_trials(tmp_path, starts)
    result = convert(recording, values | ({"reader.trials.csv.outside": answer} if answer else {}))
    left_out = answer == "Leave out"
    assert result.verified and entry_of(result, "trials.csv").left_behind == left_out
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.trials is None if left_out else nwb.trials["start_time"][:].tolist() == starts
