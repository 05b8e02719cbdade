"""A camera's video, its frame-time file and its poses, as their programs lay them out."""

from fractions import Fraction

import h5py
import numpy as np

PARTS = ("snout", "tongue")
MODEL = "DLC_resnet50_taskMay6shuffle1_1000"


def write_video(path, frames, rate=30, times=None, codec="mpeg4", title=None):
    """With `times`, in seconds, the video states each frame's own. Its frames are stored out of order."""
    import av

    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as file:
        file.metadata.update({"title": title} if title else {})
        stream = file.add_stream(codec, rate=rate, options={"bf": "2"})
        stream.width, stream.height = 32, 16
        tick = Fraction(1, rate if times is None else 10_000)
        stream.codec_context.time_base, stream.codec_context.thread_count = tick, 1
        for number in range(frames):
            frame = av.VideoFrame.from_ndarray(np.full((24, 32), number % 200, np.uint8), format="yuv420p")
            frame.pts, frame.time_base = number if times is None else round(times[number] / tick), tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def write_frame_times(video, **columns):
    """Beside the video, with a column for each keyword: `frame=` for a counter, `time_s=` for seconds."""
    rows = zip(*(np.asarray(each).tolist() for each in columns.values()), strict=True)
    path = video.with_name(f"{video.stem}_timestamps.csv")
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [columns, *rows]))
    return path


def positions(frames, animal=0):
    """Frame by part by x, y and likelihood. The snout's x is the frame's number, plus 1,000 for each animal."""
    values = np.random.default_rng(animal).uniform(0, 1, (frames, len(PARTS), 3))
    values[:, 0, 0] = np.arange(frames) + 1000 * animal
    return values


def write_deeplabcut(video, frames, animals=(), values=None):
    """DeepLabCut's CSV for that video, which need not exist. `values` replaces one animal's `positions`."""
    names = list(animals) or [None]
    columns = [
        (MODEL, name, part, each) for name in names for part in PARTS for each in ("x", "y", "likelihood")
    ]
    levels = zip(("scorer", "individuals", "bodyparts", "coords"), zip(*columns, strict=True), strict=True)
    heads = [[level, *row] for level, row in levels if animals or level != "individuals"]
    if values is None:
        values = np.hstack([positions(frames, number) for number in range(len(names))])
    rows = [[number, *row] for number, row in enumerate(values.reshape(frames, -1).tolist())]
    path = video.with_name(f"{video.stem}{MODEL}.csv")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in heads + rows))
    return path


def write_sleap(path, order=(0, 1, 2, 3)):
    """Two tracks of three parts in five frames. Gives the file, and its array of tracks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tracks = np.random.default_rng(0).uniform(size=(2, 2, 3, 5))
    with h5py.File(path, "w") as file:
        file.update(tracks=tracks.transpose(order), track_occupancy=np.ones((5, 2), "u1"))
        file.update(node_names=[b"a", b"b", b"c"], track_names=[b"m1", b"m2"], video_path=r"D:\rig\top.avi")
        if order != (0, 1, 2, 3):
            file["tracks"].attrs["dims"] = '["frame", "track", "node", "xy"]'
    return path, tracks


def write_camera(session, name="face", dropped=()):
    """The video and poses of a generated session's camera line. Gives both, and each frame's true time.

    The tongue's x is 1 in the frames that were taken during a lick. A frame-time file shows `dropped` frames.
    """
    kept = np.delete(np.arange(len(session.pulses["camera"])), list(dropped))
    times = session.pulses["camera"][kept]
    video, values = write_video(session.folder / f"{name}.mp4", len(kept)), positions(len(kept))
    values[:, 1, 0] = session.level("lick", times)
    if len(dropped):
        write_frame_times(video, frame=kept)
    return video, write_deeplabcut(video, len(kept), values=values), times
