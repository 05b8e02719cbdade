"""How much the offline reader gets from the notes in tests/metadata/corpus, and whether it invents anything.

python benchmarks/notes.py [tuning|aside] [-v]
"""

import argparse
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from nwbtui.metadata.notes import About, read_notes
from nwbtui.metadata.resolve import resolve
from nwbtui.metadata.values.regions import atlas_location

CORPUS = Path(__file__).resolve().parents[1] / "tests" / "metadata" / "corpus"
DAY = "2024-03-05"
SCORED = (
    *("subject_id", "species", "sex", "age", "date_of_birth", "weight", "strain", "genotype"),
    *("experimenter", "recording_location", "lab", "institution"),
)


@dataclass
class Score:
    """A wrong value is both missed and invented."""

    notes: int = 0
    stated: int = 0
    missed: list[str] = field(default_factory=list)
    invented: list[str] = field(default_factory=list)

    @property
    def recall(self) -> float:
        return 1 - len(self.missed) / self.stated


def score(part: str) -> Score:
    total = Score()
    for number, note in enumerate(yaml.safe_load((CORPUS / f"{part}.yaml").read_text("utf-8")), 1):
        with tempfile.TemporaryDirectory() as scratch:
            recording = Path(scratch) / note.get("recording", "session")
            recording.mkdir()
            (recording / note["file"]).write_text(note["text"], "utf-8")
            evidence = read_notes([recording / note["file"]], about=About(recording, DAY))
        metadata = resolve(evidence, {}, timezone="UTC").metadata
        total.notes += 1
        total.stated += len(note["stated"])
        for name in SCORED:
            stated, found = note["stated"].get(name, ""), metadata[name].text if name in metadata else ""
            if _plain(name, stated) != _plain(name, found):
                line = f"note {number} ({note['file']}): {name} is {stated!r}, read as {found!r}"
                total.missed += [line] if stated else []
                total.invented += [line] if found else []
    return total


def _plain(name: str, text: str) -> str:
    return (
        atlas_location(text, "Mus musculus") if text and name == "recording_location" else text
    ).casefold()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="aside", choices=["tuning", "aside"])
    parser.add_argument("-v", action="store_true", help="list each mistake")
    arguments = parser.parse_args()
    result = score(arguments.part)
    print(
        f"{result.notes} notes: {result.stated - len(result.missed)} of {result.stated} stated fields",
        end=" ",
    )
    print(f"({result.recall:.1%}), {len(result.invented)} invented")
    if arguments.v:
        print(*dict.fromkeys([*result.missed, *result.invented]), sep="\n")
