"""The manual's pages, and the examples in them."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

PROJECT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(PROJECT).as_posix(): path.read_text("utf-8")
    for path in (PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md")))
}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
SHELLS = ("sh", "bash", "zsh", "fish", "powershell", "")


def blocks(page, *languages):
    return [text for language, text in FENCED.findall(PAGES[page]) if language in languages]


def prose(page):
    return FENCED.sub("", PAGES[page])


def examples(page):
    """The arguments of each `nwbtui` line in the page's shell blocks, up to a pipe or a redirection."""
    lines = (line for text in blocks(page, *SHELLS) for line in text.replace("\\\n", " ").splitlines())
    return [
        list(takewhile(lambda word: not word.startswith(tuple("&|>")), shlex.split(line, comments=True)[1:]))
        for line in lines
        if line.split()[:1] == ["nwbtui"]
    ]
