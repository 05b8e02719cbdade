"""What one session shows of itself. It crosses from the process that reads the files to the one that asks."""

from collections.abc import Sequence

from nwbtui.core.public_json import Question, Shape
from nwbtui.core.recipe import Line, SourceEntry
from nwbtui.recordings.model import plain_name


class Look(Shape):
    """`path` is a session's folder, or its recording. `study` is the folder that holds all sessions, if known.

    `answers` are for the sources' readers, by NAME.KEY. A server gives the `roots` that it may read.
    """

    path: str
    study: str | None = None
    answers: dict[str, str] = {}
    roots: list[str] = []


class Wire(Shape):
    """A digital line that has pulses, or an analog channel. `line` is its entry in a recipe.

    `seen` says what is on it. One that is not `in_use` is all but flat, or has the acquisition's own sync wave.
    """

    line: Line
    seen: str
    in_use: bool = True

    @property
    def title(self) -> str:
        return title_of(self.line)

    @property
    def key(self) -> str:
        return f"{self.line.stream}.{self.line.channel or self.line.line}"


class Name(Shape):
    """What the notes call a wire, and where they do."""

    wire: str
    name: str
    evidence: str


class Match(Shape):
    """One way onto the main clock that the pulses prove. The `entry`'s sync has the wire's key as its line.

    Matches with the same `timing` give the source the same times. `share` is how much of the longer train was paired.
    """

    wire: str
    entry: SourceEntry
    evidence: str
    timing: int = 0
    share: float = 1.0


class Candidate(Shape):
    """A file or folder that could be a source. `name` is its path from the session's folder.

    `doubt` says why it cannot be proposed, and `question` is its reader's own. One that needs no sync has its
    `evidence` here. `near` are wires that it almost fits. Poses have the `video` that they follow.
    `patterns` could stand for it in a recipe, the best first, each with the other names that it matches here.
    """

    name: str
    entry: SourceEntry
    matches: list[Match] = []
    evidence: str = ""
    doubt: str = ""
    question: Question | None = None
    near: list[str] = []
    video: str | None = None
    probe: str | None = None
    patterns: dict[str, list[str]] = {}


class Layout(Shape):
    """`levels` are patterns for the folders from `study` down to a session, and `others` is how many more fit.

    `with_subject` are the same with the subject's id, which is `subject` here. `said_in` is the note that proves it.
    """

    study: str
    levels: list[str] = []
    others: int = 0
    with_subject: list[str] = []
    subject: str | None = None
    said_in: str | None = None


class Findings(Shape):
    """`noted` has the metadata that the `notes` give."""

    folder: str
    recording: str
    layout: Layout
    wires: list[Wire] = []
    probes: list[str] = []
    names: list[Name] = []
    candidates: list[Candidate] = []
    notes: list[str] = []
    noted: dict[str, str] = {}
    warnings: list[str] = []


def title_of(line: Line) -> str:
    place = line.channel or f"line {line.line}"
    return f"{place} of {line.stream}" if line.stream else place


def wires_for(line: Line, wires: Sequence[Wire]) -> list[Wire]:
    """Those that a person's words could mean. To them, an NI card is "NI" whichever program recorded it."""
    alike = [each for each in wires if (each.line.line, _channel(each.line)) == (line.line, _channel(line))]
    if line.stream is None:
        return [each for each in alike if each.in_use] or alike
    named = [each for each in alike if plain_name(each.line.stream or "") == plain_name(line.stream)]
    if line.stream != "nidq" or any(each.line.stream == "nidq" for each in wires):
        return named
    return [
        each for each in alike if plain_name(each.line.stream or "").startswith(("ni", "pxi", "pci", "usb"))
    ]


def why_not_one(title: str, wires: Sequence[Wire]) -> str:
    if wires:
        return f"that could be {' or '.join(each.title for each in wires)}"
    return f"this session has nothing on {title}"


def _channel(line: Line) -> tuple[str, str]:
    """ANALOG-IN-01 is "analog in 1"."""
    name = plain_name(line.channel or "")
    letters = name.rstrip("0123456789")
    return letters, name[len(letters) :].lstrip("0")
