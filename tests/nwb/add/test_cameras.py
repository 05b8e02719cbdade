"""Videos and poses: their frames against a line's pulses, and both added to a finished file."""

import errno
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from nwbtui.core.public_json import Question
from nwbtui.nwb.add.frames import follow_video, frames_on_line
from nwbtui.nwb.add.sources import Addition, add_sources
from nwbtui.nwb.add.video import held_videos
from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.formats import format_of
from tests.rigs import camera
from tests.running import convert_here, read_nwb, times_of

PULSES = 2.5 + np.arange(200) / 30 * (1 + 80e-6)
KEPT = np.delete(np.arange(200), [40, 41, 150])


def read(path, **options):
    return format_of(path).read(path, options, Ledger())


def poses_of(folder, frames, **frame_times):
    if frame_times:
        camera.write_frame_times(folder / "face.mp4", **frame_times)
    return read(camera.write_deeplabcut(folder / "face.mp4", frames))


def stamps(pulses):
    """As a computer with a clock of its own notes them."""
    return 7 + (pulses - pulses[0]) * (1 - 200e-6) + np.random.default_rng(0).uniform(0, 0.004, len(pulses))


@pytest.mark.parametrize(
    ("kept", "columns", "method"),
    [
        (np.arange(200), {}, "a pulse for each frame"),
        (KEPT, {"Frame Number": KEPT + 5_000}, "the frame counter"),
        (KEPT, {"time_s": stamps(PULSES[KEPT])}, "the frames' own times"),
        (KEPT, {"time": np.rint(stamps(PULSES[KEPT]) * 1e6).astype(int)}, "the frames' own times"),
    ],
)
def test_each_frame_takes_the_time_of_its_own_pulse(tmp_path, kept, columns, method):
    source = poses_of(tmp_path, len(kept), **columns)
    timed = frames_on_line(source, PULSES, "camera", {})
    np.testing.assert_array_equal(timed.source.trains["frames"], PULSES[kept])
    assert (timed.method, timed.map.pulses_matched, timed.source.questions) == (method, len(kept), [])
    assert bool(timed.source.warnings) == bool(columns)
    if "time_s" in columns:
        np.testing.assert_allclose(timed.map.inverse(PULSES[kept]), columns["time_s"], atol=1e-9)


def test_a_pause_shows_where_frames_lie_among_more_pulses(tmp_path):
    pulses = PULSES + 3.0 * (np.arange(200) >= 90)
    timed = frames_on_line(poses_of(tmp_path, 150, time_s=stamps(pulses[20:170])), pulses, "camera", {})
    np.testing.assert_array_equal(timed.source.trains["frames"], pulses[20:170])


@pytest.mark.parametrize(
    ("frames", "columns"),
    [
        (197, {}),
        (203, {}),
        (197, {"frame": np.arange(197)}),
        (197, {"time_s": stamps(PULSES[:197])}),
        # The counts are equal, but only by chance.
        (200, {"frame": np.delete(np.arange(202), [7, 8])}),
        (200, {"time_s": np.delete(np.arange(202), [7, 8]) / 30}),
    ],
)
def test_what_counting_cannot_prove_is_asked(tmp_path, frames, columns):
    question = frames_on_line(poses_of(tmp_path, frames, **columns), PULSES, "camera", {"frames": "yes"})
    assert isinstance(question, Question) and question.choices == ["from-first", "from-last", "leave-out"]
    assert f"has {frames} frames, and the line camera has 200 pulses" in question.prompt


@pytest.mark.parametrize(
    ("frames", "answer", "first"), [(197, "from-first", 0), (197, "From last", 3), (203, "from-last", -3)]
)
def test_an_answer_keeps_every_frame_and_is_on_record(tmp_path, frames, answer, first):
    timed = frames_on_line(poses_of(tmp_path, frames), PULSES, "camera", {"frames": answer})
    expected = PULSES[0] + (first + np.arange(frames)) * (PULSES[1] - PULSES[0])
    np.testing.assert_allclose(timed.source.trains["frames"], expected, rtol=0, atol=1e-9)
    assert "Nothing proves their times" in timed.source.warnings[0] and "as answered" in timed.method


@pytest.mark.parametrize("seed", range(20))
def test_frames_never_get_another_frames_pulse_unasked(tmp_path, seed):
    random = np.random.default_rng(seed)
    kept = np.flatnonzero(random.uniform(size=200) > random.uniform(0.01, 0.1))
    times = stamps(PULSES[kept]) + random.uniform(0, random.choice([0.002, 0.012, 0.028]), len(kept))
    timed = frames_on_line(poses_of(tmp_path, len(kept), time_s=times), PULSES, "camera", {})
    assert isinstance(timed, Question) or np.array_equal(timed.source.trains["frames"], PULSES[kept])


def test_poses_follow_only_their_own_video(tmp_path):
    videos = [read(camera.write_video(tmp_path / f"{name}.mp4", 12, 25)) for name in ("body", "face")]
    followed = follow_video(poses_of(tmp_path, 12), [videos[0], videos[1].retimed(lambda own: own + 4)])
    np.testing.assert_allclose(followed.trains["frames"], 4 + np.arange(12) / 25)
    assert not followed.questions
    assert follow_video(poses_of(tmp_path, 12), videos[:1]) is None
    assert follow_video(poses_of(tmp_path, 11), videos) is None


@pytest.mark.parametrize("links", [True, False])
def test_a_video_outlives_the_rig_and_poses_follow_it_later(tmp_path, out, jobs_here, monkeypatch, links):
    def refuse(*paths):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    recording = write_demo(tmp_path / "rig" / "day1", channels=1, seconds=1)
    path = Path(convert_here(recording, out, timezone="UTC").nwb_file_path)
    video = camera.write_video(tmp_path / "rig" / "face cam.mp4", len(KEPT))
    camera.write_frame_times(video, frame=KEPT)
    content, timed = video.read_bytes(), frames_on_line(read(video), PULSES, "camera", {})
    if not links:
        monkeypatch.setattr(os, "link", refuse)
    add_sources(path, [Addition(timed.source, clock=timed.map)])
    assert video.stat().st_nlink == 1 + links
    shutil.rmtree(tmp_path / "rig")

    for name in ("first", "again"):
        poses = camera.write_deeplabcut(tmp_path / name / video.name, len(KEPT), animals=("m1", "m 2"))
        poses.with_name("config.yaml").write_text(f"scorer: {name}\nskeleton:\n- [tongue, snout]\n")
        with h5py.File(path) as file:
            followed = follow_video(read(poses), held_videos(file))
        add_sources(path, [Addition(followed)], replace=True)
    with read_nwb(path) as nwb:
        series = nwb.acquisition["Video face_cam"]
        kept = out / series.external_file[0]
        assert kept.read_bytes() == content and list(series.dimension) == [32, 16]
        np.testing.assert_array_equal(times_of(series), PULSES[KEPT])
        for number, name in enumerate(("m1", "m_2")):
            animal = nwb.processing["behavior"][f"PoseEstimationDeepLabCut_{name}"]
            tongue = animal["PoseEstimationSeriesTongue"]
            stored = np.column_stack([tongue.data[:], tongue.confidence[:]])
            np.testing.assert_array_equal(stored, camera.positions(len(KEPT), number)[:, 1])
            np.testing.assert_array_equal(times_of(tongue), PULSES[KEPT])
            assert animal.skeleton.edges[:].tolist() == [[1, 0]]
    assert verify(path).problems == []
    kept.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    assert "does not match its checksum" in verify(path).problems[0]
    kept.unlink()
    assert kept.name in verify(path).problems[0]
