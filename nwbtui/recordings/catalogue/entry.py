"""What the catalogue says of one format, and the indexed folder in which it is looked for."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from nwbtui.recordings.listing import Listing

HEAD_BYTES = 4096


def suffix_of(name: str) -> str:
    """In lower case, and without the number that tells shanks apart: `a.res.3` has the suffix `.res`."""
    stem, dot, ending = name.lower().rpartition(".")
    if ending.isdigit() and "." in stem:
        return suffix_of(stem)
    return dot + ending if dot else ""


def read_at(path: Path, offset: int, size: int) -> bytes:
    with path.open("rb", buffering=0) as file:
        file.seek(offset)
        return file.read(size)


class Folder:
    """A listing indexed once, so that no format need pass over all of its names."""

    def __init__(self, listing: Listing) -> None:
        self.listing, self.path = listing, listing.path
        self.by_suffix: dict[str, list[str]] = defaultdict(list)
        for name in listing.files:
            if not name.startswith((".", "~$")):
                self.by_suffix[suffix_of(name)].append(name)
        self.unread: dict[Path, OSError] = {}
        self._head: tuple[Path, bytes] | None = None

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        stems = defaultdict(list)
        for name in self.listing.files:
            stems[name[: name.lower().rfind(suffix_of(name))]].append(name)
        return stems

    @cached_property
    def _names(self) -> set[str]:
        return {*self.listing.files, *self.listing.folders}

    def has(self, *names: str) -> bool:
        return self._names.issuperset(names)

    def ending(self, *suffixes: str) -> list[Path]:
        return [self.path / name for suffix in suffixes for name in self.by_suffix.get(suffix, ())]

    def namesakes(self, path: Path) -> list[Path]:
        """The files whose names differ from this one's in the suffix alone."""
        return [self.path / name for name in self._by_stem.get(path.stem, ()) if name != path.name]

    def head(self, path: Path) -> bytes:
        """Formats that share a suffix share one read."""
        if self._head is None or self._head[0] != path:
            try:
                self._head = (path, read_at(path, 0, HEAD_BYTES))
            except OSError as error:
                self.unread[path] = error
                raise
        return self._head[1]


Signature = Callable[[Path, Folder], object]
Kind = Literal[
    "recording", "sorting", "patch clamp", "imaging", "segmentation", "photometry",
    "video", "audio", "pose", "behaviour", "events", "trials", "image",
]  # fmt: skip
COMPANION_KINDS = ("sorting", "video", "audio", "pose", "behaviour", "events", "trials")


@dataclass(frozen=True)
class Entry:
    """One of NeuroConv's interfaces, and the NeuroConv extra that installs its reader.

    `signature` is tried on each file with one of the `suffixes`; an entry without one is used only when it
    is named. `argument` takes the path; "folder_path" makes the recording the folder that the file is in.
    `more` gives any other arguments that the files settle. `reads` are the suffixes of the other files that
    it reads (namesakes of a file, or any in a folder), or a function that lists them. `marks` are folders
    whose presence makes their parent a candidate.
    `module` is a reader that the extra leaves out on some systems. `refusal` is why it is never run.
    `reader` names the format in `recordings.sources` that reads it in the interface's place. Where NeuroConv has
    no interface for it, `interface` repeats the name.
    """

    name: str
    title: str
    interface: str
    kind: Kind
    extra: str | None
    suffixes: tuple[str, ...] = ()
    signature: Signature | None = None
    argument: Literal["file_path", "file_paths", "folder_path"] = "file_path"
    more: Callable[[Path, Folder], dict[str, Any]] | None = None
    reads: tuple[str, ...] | Callable[[Path, Folder], list[Path]] = ()
    marks: tuple[str, ...] = ()
    module: str | None = None
    refusal: str | None = None
    reader: str | None = None

    @property
    def is_folder(self) -> bool:
        return self.argument == "folder_path"
