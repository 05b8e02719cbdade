"""The record, beside an NWB file, of where it was sent. It holds for as long as the file is unchanged."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from nwbtui.core.atomic_files import beside, read_whole, write_whole
from nwbtui.core.outputs import stamp_of
from nwbtui.core.public_json import Shape

SentState = Literal["not_sent", "sent", "changed", "sandbox"]


class Sent(Shape):
    """`stamps` are those of the file and its videos, by their paths from its folder, and `digests` by their paths in
    the dandiset. It has no stamps once the archive was found not to hold them all.

    `subject` and `start` tell a rewritten file from another recording's that has taken its name.
    A sandbox is not `lasting`.
    """

    api: str
    dandiset: str
    path: str
    digests: dict[str, str]
    lasting: bool
    stamps: dict[str, str]
    subject: str
    start: str
    object_id: str

    def holds(self, nwb_path: Path) -> bool:
        folder = nwb_path.resolve().parent
        same = (stamp_of(folder / name) == stamp for name, stamp in self.stamps.items())
        return bool(self.stamps) and all(same)


class SentRecord(Shape):
    format_version: Literal[1] = 1
    places: list[Sent] = []

    @classmethod
    def read(cls, nwb_path: Path) -> Self:
        try:
            return cls.from_json(read_whole(_path_of(nwb_path)))
        except (OSError, ValueError, RuntimeError):
            return cls()

    def at(self, api: str, dandiset: str | None) -> Sent | None:
        return next((each for each in self.places if (each.api, each.dandiset) == (api, dandiset)), None)


def note_sent(nwb_path: Path, sent: Sent) -> None:
    record = SentRecord.read(nwb_path)
    earlier = record.at(sent.api, sent.dandiset)
    if earlier != sent:
        record.places = [*(each for each in record.places if each is not earlier), sent]
        write_whole(_path_of(nwb_path), record.to_json(indent=1).encode())


def sent_state(nwb_paths: Iterable[Path]) -> SentState:
    """`sent` if an archive that lasts was given each of these as it now is. From sizes and times alone.

    `changed` if some of them went to one, and others are new or have changed since.
    """
    places = {path: SentRecord.read(path).places for path in nwb_paths}
    lasting = {path: [each for each in found if each.lasting] for path, found in places.items()}
    if not any(lasting.values()):
        return "sandbox" if any(places.values()) else "not_sent"
    holds = all(any(each.holds(path) for each in found) for path, found in lasting.items())
    return "sent" if holds else "changed"


def _path_of(nwb_path: Path) -> Path:
    return beside(nwb_path.resolve(), "sent.json")
