"""A sheet that the user gave for many recordings, and the rows of it that are about one."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Evidence
from nwbtui.core.grids import Row
from nwbtui.core.outputs import stamp_of
from nwbtui.core.session import Session
from nwbtui.core.settings import load_settings
from nwbtui.core.text import printable
from nwbtui.metadata.fields import read_label
from nwbtui.metadata.notes import About
from nwbtui.metadata.notes.blocks import Block, field_of
from nwbtui.metadata.notes.by_suffix import notes_in
from nwbtui.metadata.notes.id_column import may_head_ids
from nwbtui.metadata.notes.match_subject import Choice, Source
from nwbtui.metadata.notes.paths import near_names, path_evidence
from nwbtui.metadata.notes.sheets import delimited_rows, worksheets
from nwbtui.metadata.notes.statements import Statement, evidence_of
from nwbtui.metadata.notes.tables import fields_across
from nwbtui.metadata.notes.text import BadNotes, bytes_of, decoded, doubt

_PATH_COLUMN = re.compile(
    r"(?i)(?:(?:recording|dataset|data|session)[ _]?)?(?:folder|directory|dir|path|file)(?:[ _]?(?:name|path))?"
    r"|(?P<vague>recording|dataset)"
)
_USED_COLUMN = re.compile(r"(?i)(?:age|weight)[ _]units?")


class _Named(NamedTuple):
    """A row that names a folder or a file. `where` is as in a value's source."""

    where: str
    text: str
    parts: tuple[str, ...]
    statements: list[Statement]

    def depth_in(self, recording: Path) -> int:
        """How many parts of the recording's path lead to what the row names. 0 if it names none of them."""
        parts, length = tuple(part.casefold() for part in recording.parts), len(self.parts)
        if (*parts[:-1], recording.stem.casefold())[-length:] == self.parts and recording.is_file():
            return len(parts)
        ends = range(len(parts), length, -1) if length else ()
        return next((end for end in ends if parts[end - length : end] == self.parts), 0)


def sheet_evidence(sheet: Path, about: About) -> Evidence:
    """A column of folders or paths picks the row. Without one, the subject, the session and the day do."""
    try:
        named, source = _named_rows(sheet), _source(sheet)
    except NwbtuiError as error:
        return Evidence(warnings=[printable(error)])
    if named and about.recording:
        picked = _nearest(named, about.recording)
        parts = [evidence_of(row.statements, source.name, source.notes.order) for row in picked]
    else:
        from_path = path_evidence(about).claims
        choice, parts = (
            Choice([source], about.subject_id, from_path, near_names(about.recording), about.day),
            [],
        )
        for block, fields in choice.blocks(source):
            parts.append(evidence_of(block.statements, source.name, source.notes.order))
            parts[-1].claims = [claim for claim in parts[-1].claims if claim.field in fields]
    evidence = Evidence(
        claims=[claim for part in parts for claim in part.claims],
        warnings=[warning for part in parts for warning in part.warnings],
    )
    doubt(evidence, source.name, source.notes.guessed)
    evidence.warnings += sheet_warnings(sheet)
    return evidence


def check_sheet(sheet: Path, recordings: Iterable[Path]) -> None:
    """Refuse a sheet that gives nothing, and one with a row that could be about either of two folders."""
    named = _named_rows(sheet)
    if not named and not any(_rows(sheet)):
        raise NwbtuiError(
            "bad_sheet",
            f"{sheet} has no rows that could be matched to recordings.",
            ['Give it a "folder" or a "subject_id" column, and a column for each field, such as "species".'],
        )
    meant: dict[str, Path] = {}
    for recording in recordings:
        for row in _nearest(named, recording):
            place = Path(*recording.parts[: row.depth_in(recording)])
            if meant.setdefault(row.where, place) != place:
                raise NwbtuiError(
                    "bad_sheet",
                    f'{row.where} names "{row.text}", which could be {meant[row.where]} or {place}.',
                    [f'Give more of the path there, as in "{place.parent.name}/{place.name}".'],
                )


def sheet_warnings(sheet: Path) -> list[str]:
    """Names the columns that hold something, and that are neither a field nor a way to find a row."""
    rows = [row.statements for row in _named_rows(sheet)] or [row.statements for row in _rows(sheet)]
    heads = dict.fromkeys(each.label for row in rows for each in row)
    unknown = [
        f'"{printable(head)}"'
        for head in heads
        if not (
            read_label(head)
            or may_head_ids(head)
            or _USED_COLUMN.fullmatch(head)
            or _PATH_COLUMN.fullmatch(head)
        )
    ]
    if not unknown:
        return []
    named = ", ".join(unknown)
    return [
        f"{printable(sheet.name)} has columns that are not used, as nwbtui does not know their heads: {named}."
        ' To use one, name it after a field, such as "strain" or "brain area".'
    ]


def unmatched_rows(sheet: Path, recordings: list[Path], sessions: Iterable[Session]) -> list[str]:
    """Each row that no recording took, as its place and its first cell."""
    if named := _named_rows(sheet):
        used = {row.where for recording in recordings for row in _nearest(named, recording)}
        return [f"{row.where} ({row.text or 'no folder'})" for row in named if row.where not in used]
    used = {claim.source or "" for session in sessions for claim in session.evidence.claims}
    rows = (
        [each for each in row.statements if field_of(each) or may_head_ids(each.label)]
        for row in _rows(sheet)
    )
    return [
        f"{_where(sheet, row[0].sheet, row[0].line)} ({printable(row[0].text)})"
        for row in rows
        if row and not any(_where(sheet, each.sheet, each.line) in used for each in row)
    ]


def _where(sheet: Path, worksheet: str, line: int) -> str:
    return f"{printable(sheet.name)}{worksheet}:{line}"


def _source(sheet: Path) -> Source:
    # Wherever it lies, it is about many recordings, so a lone row must not be taken for that of each.
    return Source(sheet, printable(sheet.name), notes_in(sheet), above=True)


def _rows(sheet: Path) -> list[Block]:
    source = _source(sheet)
    return [*source.rows(), *(row for rows in source.notes.block.unnamed for row in rows)]


def _nearest(rows: list[_Named], recording: Path) -> list[_Named]:
    """A row for the recording itself comes before one for a folder above it."""
    ranks = [(row.depth_in(recording), len(row.parts)) for row in rows]
    best = max(ranks, default=None)
    return [row for row, rank in zip(rows, ranks, strict=True) if rank[0] and rank == best]


def _named_rows(sheet: Path) -> list[_Named]:
    return _read_rows(sheet, stamp_of(sheet), load_settings().encoding)


@lru_cache(maxsize=4)
def _read_rows(sheet: Path, *stamp: object) -> list[_Named]:
    try:
        if sheet.suffix.lower() == ".xlsx":
            grids = worksheets(bytes_of(sheet))
        else:
            grids = {"": delimited_rows(decoded(bytes_of(sheet)).text)}
    except BadNotes as error:
        raise error.about(sheet) from None
    return [
        row
        for title, grid in grids.items()
        for row in _named_in(sheet, grid, f"[{printable(title)}]" if len(grids) > 1 else "")
    ]


def _named_in(sheet: Path, grid: list[Row], worksheet: str) -> list[_Named]:
    top = next((at for at, row in enumerate(grid) if fields_across(row.cells) and _columns(row)), None)
    if top is None:
        return []
    header, rows = [cell.strip() for cell in grid[top].cells], grid[top + 1 :]
    column, vague = min(_columns(grid[top]), key=lambda pair: pair[1])
    texts = [row.cells[column].strip() if column < len(row.cells) else "" for row in rows]
    # Under "Recording", 1 and 2 are a count and not folders.
    if vague and all(re.fullmatch(r"\d{0,3}", text) for text in texts):
        return []
    named = []
    for row, text in zip(rows, texts, strict=True):
        where = _where(sheet, worksheet, row.line)
        if any(row.cells[len(header) :]):
            remedy = "Put quotes round any cell that holds a comma."
            raise NwbtuiError("bad_sheet", f"{where} has more cells than there are columns.", [remedy])
        statements = [
            Statement(label, cell.strip(), row.line, f"{label}: {cell.strip()}", sheet=worksheet)
            for label, cell in zip(header, row.cells, strict=False)
            if label and cell.strip()
        ]
        parts = tuple(part for part in re.split(r"^[a-z]:|[/\\]", text.casefold()) if part not in ("", "."))
        named.append(_Named(where, printable(text), parts, statements))
    return named


def _columns(row: Row) -> list[tuple[int, bool]]:
    """Each column that may hold paths, and whether its label leaves a doubt."""
    found = ((at, _PATH_COLUMN.fullmatch(cell.strip())) for at, cell in enumerate(row.cells))
    return [(at, bool(match["vague"])) for at, match in found if match]
