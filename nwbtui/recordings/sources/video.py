"""A video's frames, counted and timed from its packets. No picture is decoded."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from nwbtui.core.errors import NwbtuiError, malformed, unreadable
from nwbtui.core.folder import VIDEO_SUFFIXES
from nwbtui.core.text import count
from nwbtui.recordings.catalogue.entry import read_at
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.frame_times import KEYS, Frames, evenly, own_frames
from nwbtui.recordings.sources.model import Options, Source, SourceFormat, ToMain

# FFmpeg also reads playlists, which name other files and addresses.
_ONLY_VIDEO_FILES = {"protocol_whitelist": "file", "format_whitelist": "mov,avi,matroska,asf,flv"}


@dataclass(frozen=True)
class Video:
    """`name` is the file's, less its suffix. The file itself is kept beside the NWB file."""

    name: str
    path: Path
    width: int
    height: int
    frames: Frames

    def retimed(self, to_main: ToMain) -> Self:
        return replace(self, frames=self.frames.retimed(to_main))


def is_video(path: Path) -> bool:
    try:
        head = read_at(path, 0, 12) if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file() else b""
    except OSError:
        return False
    return (
        head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide")
        or head[8:12] == b"AVI "
        or head.startswith((b"\x1aE\xdf\xa3", b"FLV\x01", b"0&\xb2u"))
    )


def read_video(path: Path, options: Options, ledger: Ledger) -> Source:
    import av

    source = Source(path.name, VIDEO.name, path, [path], options=dict(options))
    # A camera's tags may be in any code page. PyAV 19 takes them as they come, and no longer has this option.
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        with av.open(str(path.absolute()), container_options=_ONLY_VIDEO_FILES, **lenient) as file:
            if not file.streams.video:
                raise malformed(path, "it holds no pictures")
            stream = file.streams.video[0]
            stated = _stated_frames(path, file, stream, ledger)
            width, height = stream.codec_context.width, stream.codec_context.height
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise unreadable(path, error) from None
    except av.FFmpegError:
        raise NwbtuiError(
            "malformed_header",
            f"Cannot use {path}: it is not a whole video.",
            [
                "Check that the camera's program has closed it, and that it plays.",
                "If it is a copy, copy it again.",
            ],
        ) from None
    frames = own_frames(source, path.stem, len(stated.times), ledger, stated)
    source.contents.append(Video(path.stem, path, width, height, frames))
    ledger.converted(path)
    return source


def _stated_frames(path: Path, file: Any, stream: Any, ledger: Ledger) -> Frames:
    stamps, hidden, size = [], 0, path.stat().st_size
    for number, packet in enumerate(file.demux(stream)):
        if number % 1000 == 0:
            ledger.working(packet.pos or 0, size)
        if packet.is_discard:  # an editor has cut it, and players do not show it
            hidden += 1
        elif packet.size and not packet.is_corrupt:
            stamps.append(packet.dts if packet.pts is None or file.format.name == "avi" else packet.pts)
    rate = float(stream.average_rate or stream.guessed_rate or 0)
    if not stamps or not rate:
        raise malformed(path, "it holds no frames")
    found, ticks = evenly(len(stamps), rate, "the video states"), np.sort(np.array(stamps, float))
    times, tick = (ticks - ticks[0]) * float(stream.time_base), float(stream.time_base)
    if (np.diff(times) > 0).all() and np.abs(times - found.times).max() > min(1.01 * tick, 0.5 / rate):
        found = Frames(times, "measured", "The time of each frame is the video's own.")
    # An AVI file's header also counts the places of frames that were dropped.
    present = round(found.times[-1] * rate) + 1 if file.format.name == "avi" else len(stamps) + hidden
    if present < stream.frames:
        ledger.lost(
            f"{path} is cut short: it has {present:,} of the {count(stream.frames, 'frame')} that it states."
        )
    return found


VIDEO = SourceFormat("video", "Video", is_video, read_video, KEYS)
