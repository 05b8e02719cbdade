"""Whether a file that gave metadata holds anything more than notes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim
from nwbtui.core.recipe import Line
from nwbtui.core.text import printable
from nwbtui.metadata.notes.blocks import Block, field_of
from nwbtui.metadata.notes.by_suffix import TEXT_SUFFIXES, notes_in, text_of
from nwbtui.metadata.notes.statements import Statement
from nwbtui.metadata.wiring import names_in

MOST_PROSE_WORDS = 500
_WORD = re.compile(r"[^\W_]+")


def claims_from(path: Path, claims: Iterable[Claim]) -> dict[int, Claim]:
    """A claim for each line of this very file that gave one."""
    names = [printable(name) for name in (path.name, f"{path.parent.name}/{path.name}")]
    return {claim.line: claim for claim in claims if claim.file in names and claim.line is not None}


def holds_only_notes(path: Path, claims: list[Claim], wiring: Mapping[str, Line]) -> bool:
    """Once the values that it gave are set aside, a table or tree has nothing left, and text a few sentences.

    A number that is left may be a measurement, so it counts as data. That of a line in the recipe's `wiring`,
    as in "NI: 3 reward", is in the file under its name.
    """
    try:
        text, block = text_of(path), notes_in(path).block
    except NwbtuiError:
        return False
    lines = claims_from(path, claims)
    if not lines:
        return False
    taken = [each for each in _statements(block) if each.line in lines and field_of(each)]
    said = [" ".join([*each.under, each.label, each.text]) for each in taken]
    is_text = path.suffix.lower() in (*TEXT_SUFFIXES, "")
    if is_text:
        labelled = {each.line for each in taken}
        said += [claim.quote or "" for line, claim in lines.items() if line not in labelled]
        said += [
            str(named.line.line)
            for named in names_in(text)
            if named.name in wiring and wiring[named.name].line == named.line.line
        ]
    left = Counter(_WORD.findall(text.casefold())) - Counter(_WORD.findall(" ".join(said).casefold()))
    if not is_text:
        return not left
    return left.total() <= MOST_PROSE_WORDS and not any(word[0].isdigit() for word in left)


def _statements(block: Block) -> Iterator[Statement]:
    yield from block.statements
    for group in block.groups:
        for inner in group:
            yield from _statements(inner)
