"""What lies on the disk for one session, whether or not it has been converted."""

from pydantic import Field

from nwbtui.core.public_json import Dataset, Shape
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


class SessionFiles(Shape):
    """`sources` gives the part of each path, and `planned` are those that the recipe takes.

    `subject_id` is from the notes or the recipe. `awaited` gives the part, if known, of each pattern that
    matches nothing. `plan` is what the recipe makes of the folder as it is now. A recording that is `gone`
    is known only from its conversion. A `loose` one is a video, a table or a sorting with no recording.
    """

    dataset: Dataset
    folder: str | None = None
    subject_id: str | None = None
    sources: dict[str, PartName | None] = {}
    recipe_path: str | None = None
    planned: list[str] = []
    awaited: dict[str, PartName | None] = {}
    plan: SourcePlan | None = Field(default=None, exclude=True)
    gone: bool = False
    loose: bool = False

    @property
    def unreadable(self) -> bool:
        """Its headers gave nothing but a problem, and converting would stop at the same place."""
        facts = (self.dataset.channel_count, self.dataset.sampling_rate_hz, self.dataset.duration_seconds)
        return bool(self.dataset.problems) and all(fact is None for fact in facts)
