"""Whole sessions with a camera or a photometer, converted by a recipe."""

import contextlib
import shutil
from pathlib import Path

import numpy as np

from nwbtui.nwb.check.verify import verify
from nwbtui.sessions.sessions import Sessions
from tests.rigs import camera, photometry
from tests.rigs.session import write_session
from tests.running import SUBJECT, convert_here, read_nwb, times_of

RECIPE = """
version: 1
lines:
  camera: {stream: nidq, line: 1}
  trial_start: {stream: nidq, line: 4}
sources:
  - {files: "*.mp4", sync: {line: camera}}
  - {files: "*DLC*.csv"}
  - {files: "*.ppd", sync: {line: trial_start}}
"""


def test_frames_poses_and_photometry_land_on_the_main_clock(tmp_path, out, jobs_here):
    session = write_session(tmp_path / "day", streams=("imec0.ap", "nidq"), channels=1)
    (tmp_path / "nwbtui-recipe.yaml").write_text(RECIPE)
    *_, frames = camera.write_camera(session, dropped=(7, 300, 301))
    camera.write_video(session.folder / "body.mp4", len(frames))
    _, samples = photometry.write_session_ppd(session)

    result = convert_here(session.folder, out, timezone="UTC")
    (question,) = result.questions
    assert question.field == "reader.body.mp4.frames" and f"{len(frames)} frames" in question.prompt
    with read_nwb(result.nwb_file_path) as nwb:
        snout = nwb.processing["behavior"]["PoseEstimationDeepLabCut"]["PoseEstimationSeriesSnout"]
        for series in (nwb.acquisition["Video face"], snout):
            np.testing.assert_allclose(times_of(series), frames, rtol=0, atol=1e-4)
        np.testing.assert_allclose(times_of(nwb.acquisition["analog_1"]), samples, rtol=0, atol=0.003)
        assert "Video body" not in nwb.acquisition

    result = convert_here(session.folder, out, SUBJECT | {question.field: "from-first"}, timezone="UTC")
    assert not result.questions and all(each.aligned for each in result.alignments)
    assert [Path(each.path).name for each in result.receipt.files if each.left_behind] == [
        "face_timestamps.csv"
    ]
    assert verify(Path(result.nwb_file_path), session.folder).problems == []


def test_a_task_is_aligned_to_a_photometer_that_is_the_main_recording(tmp_path, out, jobs_here):
    session = write_session(tmp_path / "day", streams=())
    _, samples = photometry.write_session_ppd(session)
    starts = session.pulses["trial_start"]
    (session.folder / "task.csv").write_text("t_begin\n" + "\n".join(map(str, starts + 500)))
    (tmp_path / "nwbtui-recipe.yaml").write_text(
        "version: 1\nlines: {trial_start: {stream: pyPhotometry, line: 1}}\nsources:\n"
        "  - {files: task.csv, format: trials, start: t_begin, time_unit: s, "
        "sync: {line: trial_start, column: t_begin}}"
    )
    result = convert_here(session.folder, out, timezone="UTC")
    assert (result.questions, result.receipt.holds_all_data) == ([], True)
    with read_nwb(result.nwb_file_path) as nwb:
        for times in (nwb.events["trial_start"]["timestamp"], nwb.trials["start_time"]):
            np.testing.assert_allclose(times[:], starts - samples[0], rtol=0, atol=0.009)


def test_the_receipt_holds_a_video_only_while_it_is_kept(tmp_path, jobs_here):
    video = camera.write_video(tmp_path / "day" / "face.mp4", 5)
    start = {"session_start_time": "2021-05-06T10:00:00+00:00"}
    result = convert_here(video.parent, video.parent / "nwb", SUBJECT | start)
    assert result.receipt.holds_all_data and "Keep the folder nwb-videos" in result.receipt.statement
    shutil.rmtree(video.parent / "nwb" / "nwb-videos")
    with contextlib.closing(Sessions().store) as store:
        (entry,) = store.get(result.session_id).result().receipt.files
    assert entry.left_behind and "is gone" in entry.reason
