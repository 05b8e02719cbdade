"""A video's series links to the copy beside the NWB file, and has the time of each frame."""

from pathlib import Path

import h5py
import numpy as np
from pynwb import NWBFile
from pynwb.image import ImageSeries

from nwbtui.core.decode import as_text
from nwbtui.core.text import printable
from nwbtui.nwb.add.tables import timing
from nwbtui.nwb.add.target import Target
from nwbtui.nwb.videos import KeptVideo, kept_videos
from nwbtui.nwb.write.contents import legal_name, unique
from nwbtui.recordings.model import Regular
from nwbtui.recordings.sources.frame_times import Frames
from nwbtui.recordings.sources.model import Source
from nwbtui.recordings.sources.video import VIDEO, Video


def write_video(video: Video, target: Target) -> None:
    add_video(video, target.nwbfile).keep(video.path, target.path.parent)


def add_video(video: Video, nwbfile: NWBFile) -> KeptVideo:
    """Gives the record of the video, which has yet to be kept beside the file."""
    record, times = KeptVideo.of(video.path), video.frames.times
    series = ImageSeries(
        name=unique(f"Video {legal_name(video.name)}", nwbfile.acquisition),
        description=printable(f"The video {video.path.name}. {video.frames.about}"),
        comments=record.to_json(),
        external_file=[record.link],
        format="external",
        starting_frame=[0],
        num_samples=np.uint32(len(times)),
        dimension=[video.width, video.height],
        unit="frames",
        **timing(times if video.frames.basis == "measured" else at_a_rate(times)),
    )
    nwbfile.add_acquisition(series)
    return record


def at_a_rate(times: np.ndarray) -> Regular | np.ndarray:
    """A start and a rate, if they give every time to a nanosecond."""
    if len(times) < 2 or np.abs(times - np.linspace(times[0], times[-1], len(times))).max() > 1e-9:
        return times
    return Regular(float(times[0]), float(f"{(len(times) - 1) / (times[-1] - times[0]):.14g}"))


def held_videos(file: h5py.File) -> list[Source]:
    """Those that a file links to, with their times on its main clock, for poses that come later."""
    sources = []
    for series, link, record in kept_videos(file):
        if record is None:
            continue
        if "timestamps" in series:
            times = series["timestamps"][:]
        else:
            start = series["starting_time"]
            times = start[()] + np.arange(series["num_samples"][()]) / start.attrs["rate"]
        about = as_text(series.attrs["description"]).removeprefix(f"The video {record.name}. ")
        width, height = series["dimension"][:].tolist()
        video = Video(Path(record.name).stem, Path(link), width, height, Frames(times, "measured", about))
        sources.append(Source(record.name, VIDEO.name, video.path, [], [video]))
    return sources
