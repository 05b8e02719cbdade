"""What headers and notes say, before it is weighed."""

from typing import Self

from nwbtui.core.public_json import Question, Shape, Value


class Start(Shape):
    """When one experiment's time zero was, as its own files tell it.

    `moment` is ISO 8601: with an offset where the files give UTC, without one where they give the rig's
    local time, and None where they give nothing usable. `choices` are readings of an ambiguous header.
    `offset_minutes` is the rig's distance from UTC, where the files imply it.
    """

    moment: str | None = None
    choices: list[str] = []
    offset_minutes: int | None = None
    source: str | None = None
    quote: str | None = None


class Claim(Value):
    """One source's word on one field.

    A claim with no value and some `choices` is ambiguous (03/04/2024). One with a `problem` states
    something that cannot be right, and the problem says why. One from notes has their `file` and `line`.
    """

    field: str
    choices: list[str] = []
    problem: str | None = None
    file: str | None = None
    line: int | None = None

    def cite(self, file: str, line: int, sheet: str = "") -> Self:
        """Give it its place in a file of notes. `sheet` names a worksheet, in brackets."""
        self.source, self.origin, self.file, self.line = f"{file}{sheet}:{line}", "notes", file, line
        return self


class Evidence(Shape):
    """`starts` has one entry for each NWB file to be written, by experiment label, in time order."""

    claims: list[Claim] = []
    starts: dict[str, Start] = {}
    warnings: list[str] = []


class Examination(Shape):
    """What NeuroConv's interfaces make of a recording's headers. `questions` are for arguments that they lack."""

    start: Start = Start()
    channel_count: int | None = None
    sampling_rate_hz: float | None = None
    duration_seconds: float | None = None
    claims: list[Claim] = []
    problems: list[str] = []
    questions: list[Question] = []
