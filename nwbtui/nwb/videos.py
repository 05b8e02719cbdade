"""Videos are kept in a folder beside the NWB file. The series that links to one has its size and checksum."""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from nwbtui.core.atomic_files import beside, move, remove, sync_file, sync_folder
from nwbtui.core.decode import as_text
from nwbtui.core.errors import FAILED, NwbtuiError, cause_of, unreadable, unwritable
from nwbtui.core.folder import VIDEO_FOLDER
from nwbtui.core.public_json import Shape
from nwbtui.core.text import printable


class KeptVideo(Shape):
    """As JSON, it is the series' comments. The checksum is the one that DANDI and `sha256sum` give."""

    name: str
    size_bytes: int
    sha256: str

    @classmethod
    def of(cls, video: Path) -> Self:
        try:
            return cls(name=printable(video.name), size_bytes=video.stat().st_size, sha256=_sha256(video))
        except OSError as error:
            raise unreadable(video, error) from None

    @property
    def link(self) -> str:
        """The way to it from the NWB file's folder. It is named by its content, so no video replaces another."""
        name = Path(self.name)
        stem, suffix = (re.sub(r"[^\w.-]+", "_", each) for each in (name.stem[:60], name.suffix.lower()))
        return f"{VIDEO_FOLDER}/{stem.lstrip('.')}-{self.sha256[:12]}{suffix}"

    def fault_of(self, path: Path) -> str | None:
        """How the file at `path` is not this video, as a clause."""
        try:
            if (size := path.stat().st_size) != self.size_bytes:
                return f"has {size:,} bytes, and had {self.size_bytes:,}"
            return None if path.is_file() and _sha256(path) == self.sha256 else "does not match its checksum"
        except OSError as error:
            return f"cannot be read: {cause_of(error)}"

    def keep(self, video: Path, folder: Path) -> None:
        """A hard link takes no space. Where the disks allow none, a copy is read back before it gets its name."""
        kept = folder / self.link
        partial = beside(kept, f"{os.getpid()}.partial")
        try:
            kept.parent.mkdir(exist_ok=True)
            with contextlib.suppress(OSError):
                os.link(video.resolve(), kept)
            if kept.is_file() and not kept.is_symlink() and (kept.samefile(video) or not self.fault_of(kept)):
                sync_folder(kept.parent)
                return
            shutil.copyfile(video, partial)
            sync_file(partial)
            if fault := self.fault_of(partial):
                remedies = [
                    "Check that nothing is changing the video, and that the disk is sound.",
                    "Try again.",
                ]
                raise NwbtuiError("copy_differs", f"The copy of {video} {fault}.", remedies, FAILED)
            move(partial, kept)
            sync_folder(kept.parent)
        except OSError as error:
            raise unwritable(kept, error) from None
        finally:
            remove(partial)


def kept_videos(file: Any) -> Iterator[tuple[Any, str, KeptVideo | None]]:
    """Each series of an HDF5 or Zarr file that links to one, its link, and its record unless that is damaged."""
    for name in file.get("acquisition", ()):
        try:
            series = file["acquisition"][name]
            (link,) = map(as_text, series["external_file"][:])
        except (KeyError, OSError, ValueError, TypeError, RuntimeError):
            continue
        if link.startswith(f"{VIDEO_FOLDER}/"):
            record = None
            with contextlib.suppress(KeyError, OSError, ValueError):
                record = KeptVideo.from_json(as_text(series.attrs["comments"]))
            yield series, link, record if record and record.link == link else None


def video_problems(path: Path, file: Any) -> Iterator[str]:
    for _, link, record in kept_videos(file):
        if fault := record.fault_of(path.resolve().parent / link) if record else "has lost its checksum":
            yield f"The video {link}, which belongs beside {path.name}, {fault}."


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
