import re

import click
import pytest

from tests.docs.pages import PAGES, PROJECT, prose
from tests.promises.interface import commands, promised

REFERENCE = PAGES["docs/commands.md"]


def links(page):
    """Each link within the project, as a file and an anchor."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", text):
        file, _, anchor = target.partition("#")
        yield ((PROJECT / page).parent / file).resolve() if file else (PROJECT / page).resolve(), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists(), file
        assert not anchor or anchor in anchors(file.relative_to(PROJECT.resolve()).as_posix()), (file, anchor)


def test_every_page_is_listed():
    listed = {file for index in ("README.md", "docs/formats/README.md") for file, _ in links(index)}
    assert [page for page in PAGES if (PROJECT / page).resolve() not in listed] == ["README.md"]


def test_the_reference_has_every_command_with_its_flags():
    rows, missing = re.findall(r"^\| `nwbtui .*", REFERENCE, re.MULTILINE), []
    for name, command in commands():
        start = "| `nwbtui [FOLDER]" if command.hidden else f"| `nwbtui {name}"
        words = set(re.findall(r"[\w-]+", " ".join(row for row in rows if row.startswith(start))))
        flags = (each.opts for each in command.params if isinstance(each, click.Option))
        everywhere = {"--json", "--no-llm"} if words else set()
        missing += [f"{name} {names[0]}" for names in flags if not set(names) & (words | everywhere)]
    assert missing == []


def test_the_reference_has_every_field_and_json_key():
    lines = [line for line in promised() if re.match(r"(json (?!Message|Task)|prints )", line)]
    keys = {key for line in lines for key in re.findall(r"\.([a-z]\w*)", line)}
    fields = {line.split()[1] for line in promised() if line.startswith("field ")}
    assert sorted(key for key in keys | fields if f"`{key}`" not in REFERENCE) == []
