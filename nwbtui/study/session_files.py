"""What lies on the disk for one session, whether or not it has been converted."""

from dataclasses import dataclass, field

from nwbtui.core.public_json import Dataset
from nwbtui.core.source_plan import SourcePlan
from nwbtui.core.study import PartName

_PARTS: dict[PartName, tuple[str, ...]] = {
    "trials": ("trials", "events", "behaviour", "bpod", "pybpod", "pybpod-encoder", "pycontrol", "medpc"),
    "video": ("video",),
    "poses": ("pose", "deeplabcut", "sleap-analysis"),
    "units": ("sorting", "kilosort", "phy"),
}


def part_of(format_or_kind: str | None) -> PartName | None:
    """For the name of a source's format, or the catalogue's kind. Photometry, say, has no column."""
    return next((part for part, names in _PARTS.items() if format_or_kind in names), None)


@dataclass(frozen=True)
class SessionFiles:
    """`sources` gives the part of each path. `plan` is what the recipe makes of the folder as it is now.

    `subject_id` is from the notes or the recipe. `awaited` gives the part, if known, of each pattern that
    matches nothing. A recording that is `gone` is known only from its conversion.
    """

    dataset: Dataset
    folder: str | None = None
    subject_id: str | None = None
    sources: dict[str, PartName | None] = field(default_factory=dict)
    awaited: dict[str, PartName | None] = field(default_factory=dict)
    plan: SourcePlan | None = None
    gone: bool = False
