"""The recipe: what a study's files cannot say of themselves. It is data, and holds no code."""

from typing import Literal

from nwbtui.core.public_json import Shape

VERSION = 1
RECIPE_NAME = "nwbtui-recipe.yaml"

# What a source's entry may give its reader: a text, a list of texts, or a text for each of some names.
Setting = str | list[str] | dict[str, str]


class Light(Shape):
    """Optogenetic light that is on while a line is high. `wavelength` is in nanometres, `power` in milliwatts."""

    wavelength: float
    site: str
    power: float


class Line(Shape):
    """The lab's name for a digital `line` or an analog `channel`, numbered as the acquisition software does.

    A channel gives pulses while it is above `threshold` volts. `gain` is how many of `unit` one volt stands for.
    """

    stream: str | None = None
    line: int | None = None
    channel: str | None = None
    threshold: float | None = None
    unit: str | None = None
    gain: float | None = None
    description: str | None = None
    light: Light | None = None

    @property
    def has_pulses(self) -> bool:
        return self.line is not None or self.threshold is not None


class Sync(Shape):
    """How a source comes onto the main clock: by the pulses of a named `line`, or by adding `offset` seconds.

    A table's `column`, a task log's `event` or a photometer's `input` holds the source's own times of those
    pulses. With none of them, the pulses are its frames.
    """

    line: str | None = None
    column: str | None = None
    event: str | None = None
    input: str | None = None
    offset: float | None = None

    @property
    def train(self) -> str | None:
        return self.column or self.event or self.input


class SourceEntry(Shape):
    """`files` is a pattern from the session's folder, and `settings` are the entry's keys for its reader."""

    files: str
    format: str | None = None
    sync: Sync | Literal["same"] | None = None
    settings: dict[str, Setting] = {}


class Recipe(Shape):
    """`sessions` is a pattern from the recipe's own folder. `metadata` is as people type it."""

    sessions: str | None = None
    metadata: dict[str, str] = {}
    locations: dict[str, str] = {}
    lines: dict[str, Line] = {}
    sources: list[SourceEntry] = []
    pack: bool = False
