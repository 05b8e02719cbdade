"""Finds the passage of the manual that answers a question."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from nwbtui.agents.answers.asked import Asked

# These are for programmers, or quote the very questions that are asked.
_LEFT_OUT = ("architecture.md", "pack-format.md", "chat.md")
_VAGUE = """
    use make way work happen possible able support handle good best option help change set choose write run put
    find look store keep kept save start turn enable
"""
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z`n])")
_LONGEST_WORDS = 60
QUESTIONS = "questions.md"
GLOSSARY = "glossary.md"


class Passage(NamedTuple):
    """A paragraph, an item of a list, or a row of a table. `page` is its file, from the manual's folder."""

    page: str
    title: str
    heading: str
    text: str

    @property
    def place(self) -> str:
        return self.title if self.heading == self.title else f"{self.title}, under {self.heading}"


def manual_folder() -> Path:
    """A wheel carries the manual inside the package; a checkout has it beside it."""
    package = Path(__file__).resolve().parents[2]
    installed = package / "_manual"
    return installed if installed.is_dir() else package.parent / "docs"


@cache
def passages_of(page: str) -> tuple[Passage, ...]:
    tokens = MarkdownIt().enable("table").parse((manual_folder() / page).read_text("utf-8"))
    return tuple(_passages(page, tokens))


def search(asked: Asked, most: int) -> list[Passage]:
    """The best of the passages that hold every telling word of the question, in their text or their headings."""
    return _matching(" ".join(_telling(asked)), most)


def quotation(asked: Asked, by_heading: bool) -> Passage | None:
    """The start of the section whose heading is what was asked, or else a passage that has its words together.

    Words that only happen to lie in one passage seldom make it an answer, so `by_heading` leaves those out.
    """
    words = _telling(asked)
    named = (
        _matching(f"{{title heading}}: ({' '.join(words)}) AND heading: ({' OR '.join(words)})")
        if words
        else []
    )
    if named := [
        each
        for each in named
        if each.page not in (QUESTIONS, GLOSSARY)
        and len(Asked(each.heading).besides(f"{_VAGUE} {asked.text}")) < 2
    ]:
        best = min(named, key=lambda each: len(each.place))
        section = [each.text for each in passages_of(best.page) if each.heading == best.heading]
        return best._replace(text=_start_of(" ".join(section)))
    if by_heading:
        return None
    near = _matching(f"text: NEAR({' '.join(words)}, {len(words) - 1})", 1) if len(words) > 1 else []
    for passage in near:
        found = _SENTENCE_END.split(passage.text)
        first = min(range(len(found)), key=lambda at: len(asked.besides(found[at])))
        return passage._replace(text=_start_of(" ".join(found[first:])))
    return None


def _telling(asked: Asked) -> list[str]:
    """Quoted, so that no word of a question is taken for part of the query."""
    return [f'"{word}"' for word in asked.besides(_VAGUE)]


def _matching(query: str, most: int = -1) -> list[Passage]:
    if not query:
        return []
    folder = manual_folder()
    pages = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.md"))
    passages = [each for page in pages if page not in _LEFT_OUT for each in passages_of(page)]
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE manual USING fts5(title, heading, text, tokenize = porter)")
        index.executemany("INSERT INTO manual VALUES (?, ?, ?)", (each[1:] for each in passages))
        ranked = "SELECT rowid FROM manual WHERE manual MATCH ? ORDER BY bm25(manual, 3, 3, 1) LIMIT ?"
        return [passages[number - 1] for (number,) in index.execute(ranked, (query, most))]


def _start_of(text: str) -> str:
    found = _SENTENCE_END.split(text)
    while len(found) > 1 and len(" ".join(found).split()) > _LONGEST_WORDS:
        found.pop()
    return " ".join(found)


def _passages(page: str, tokens: list[Token]) -> Iterator[Passage]:
    title = heading = ""
    heads: list[str] = []
    cells: list[str] = []
    for before, token in pairwise(tokens):
        if token.type == "table_open":
            heads = []
        elif token.type == "tr_close" and cells:
            yield Passage(page, title, heading, _row(heads, cells))
            cells = []
        elif token.type == "fence" and token.info == "sh":
            yield Passage(page, title, heading, " ".join(f"`{each}`." for each in token.content.splitlines()))
        elif token.type != "inline":
            continue
        elif before.type == "heading_open":
            heading = _plain(token)
            title = title or heading
        elif before.type in ("th_open", "td_open"):
            (heads if before.type == "th_open" else cells).append(_plain(token))
        elif text := _plain(token):
            yield Passage(page, title, heading, text)


def _row(heads: list[str], cells: list[str]) -> str:
    """In a wide table, a cell means nothing without its column's name."""
    named = (f"{head}: {cell}" for head, cell in zip(heads[1:], cells[1:], strict=True) if cell)
    rest = "; ".join(named if len(cells) > 2 else cells[1:])
    return f"{cells[0]}: {rest.rstrip('.')}."


def _plain(token: Token) -> str:
    forms = {"text": "{}", "code_inline": "`{}`", "softbreak": " "}
    return "".join(forms.get(each.type, "").format(each.content) for each in token.children or ()).strip()
