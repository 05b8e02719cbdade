"""The `library` and `lookup` commands."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nwbtui.cli import options, output
from nwbtui.core.ages import with_words
from nwbtui.core.library import KIND_FIELDS, NOUNS, Entry, Kind, search, summary_of
from nwbtui.core.text import count

if TYPE_CHECKING:
    from nwbtui.sessions.library import Library

WIDEST_SUMMARY = 100


class Group(click.Group):
    """--json and --no-llm may stand before the subcommand, which is the one that takes them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        leading = next((at for at, each in enumerate(args) if each not in ("--json", "--no-llm")), len(args))
        if leading < len(args):
            return super().parse_args(ctx, [args[leading], *args[:leading], *args[leading + 1 :]])
        raise click.UsageError(f"Give one of: {', '.join(self.commands)}.")


def _kind(context: click.Context, option: click.Parameter, text: str | None) -> Kind | None:
    from nwbtui.sessions.library import read_kind

    return None if text is None else read_kind(text)


@click.group(cls=Group)
def library() -> None:
    """See and edit what is remembered between recordings."""


@library.command("list", epilog=f"KIND is one of: {', '.join(KIND_FIELDS)}.")
@click.argument("kind", required=False, callback=_kind)
@options.common
def list_entries(kind: Kind | None, as_json: bool, no_llm: bool) -> None:
    """List the entries, or those of one kind."""
    with _opened() as opened:
        _show(opened.entries(kind), as_json, "Nothing yet. The library learns from each recording.")


@library.command("search")
@click.argument("words", nargs=-1, required=True)
@options.common
def search_entries(words: tuple[str, ...], as_json: bool, no_llm: bool) -> None:
    """List the entries that hold every word."""
    with _opened() as opened:
        _show(search(opened.entries(), " ".join(words)), as_json, "Nothing in the library matches.")


@library.command("set", epilog="\b\n" + "\n".join(f"{k}: {', '.join(f)}" for k, f in KIND_FIELDS.items()))
@click.argument("kind", callback=_kind)
@click.argument("name")
@click.argument("values", nargs=-1, metavar="[FIELD=VALUE]…", callback=options.field_values)
@options.common
def set_entry(kind: Kind, name: str, values: dict[str, str], as_json: bool, no_llm: bool) -> None:
    """Add an entry, or change its fields. FIELD= clears one."""
    with _opened() as opened:
        entry = opened.set(kind, name, values)
    if as_json:
        output.emit({"entry": entry.model_dump()})
        return
    output.say(f"Saved the {NOUNS[kind]} {entry.name}.")
    if entry.values:
        rows = (
            (field, with_words(field, value.text), value.source or "")
            for field, value in entry.values.items()
        )
        output.show_table(("field", "value", "source"), rows)


@library.command()
@click.argument("kind", callback=_kind)
@click.argument("name")
@options.common
def remove(kind: Kind, name: str, as_json: bool, no_llm: bool) -> None:
    """Remove an entry."""
    with _opened() as opened:
        entry = opened.remove(kind, name)
    _report({"removed": entry.model_dump()}, f"Removed the {NOUNS[kind]} {entry.name}.", as_json)


@library.command()
@click.argument("file", type=options.PATH)
@click.option("--overwrite", is_flag=True, help="Replace FILE if it is there.")
@options.common
def export(file: Path, overwrite: bool, as_json: bool, no_llm: bool) -> None:
    """Write the library to a YAML file."""
    with _opened() as opened:
        number = opened.export(file, overwrite=overwrite)
    text = f"Exported {count(number, 'entry', 'entries')} to {file}."
    _report({"exported": number, "path": str(file.absolute())}, text, as_json)


@library.command("import")
@click.argument("file", type=options.PATH)
@options.common
def import_file(file: Path, as_json: bool, no_llm: bool) -> None:
    """Add the entries of a YAML file, all or none."""
    with _opened() as opened:
        number = opened.import_from(file)
    text = f"Imported {count(number, 'entry', 'entries')} from {file}."
    _report({"imported": number, "path": str(file.absolute())}, text, as_json)


@click.group(cls=Group)
def lookup() -> None:
    """Look up an ontology term or a paper, online."""


@lookup.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--ontology", metavar="ID", help="Only this one, such as uberon or ncbitaxon.")
@click.option("--page", type=click.IntRange(1), default=1, metavar="N", help="Which ten matches to show.")
@options.common
def term(text: tuple[str, ...], ontology: str | None, page: int, as_json: bool, no_llm: bool) -> None:
    """Send TEXT to the Ontology Lookup Service, and list the matches."""
    from nwbtui.sessions.online import search_terms

    found = search_terms(" ".join(text), ontology, page=page)
    if as_json:
        output.emit(found.model_dump())
        return
    if found.terms:
        output.show_table(("id", "ontology", "label"), ((t.id, t.ontology, t.label) for t in found.terms))
    more = f" --page {found.next_page} shows more." if found.next_page else ""
    output.say(f"{count(found.total, 'match', 'matches')} in all.{more}")


@lookup.command()
@click.argument("reference", metavar="DOI|PMID")
@options.common
def paper(reference: str, as_json: bool, no_llm: bool) -> None:
    """Ask Crossref or PubMed for a paper's title and DOI."""
    from nwbtui.sessions.online import find_publication

    found = find_publication(reference)
    _report(found.model_dump(), f"{found.title}\n{found.doi or 'PubMed gives no DOI for it.'}", as_json)


def _opened() -> "AbstractContextManager[Library]":
    from nwbtui.sessions.library import open_library

    return open_library()


def _show(entries: list[Entry], as_json: bool, otherwise: str) -> None:
    if as_json or not entries:
        _report({"entries": [entry.model_dump() for entry in entries]}, otherwise, as_json)
        return
    summaries = (
        s if len(s) <= WIDEST_SUMMARY else s[:WIDEST_SUMMARY] + "…" for s in map(summary_of, entries)
    )
    rows = ((NOUNS[entry.kind], entry.name, text) for entry, text in zip(entries, summaries, strict=True))
    output.show_table(("kind", "name", "values"), rows)


def _report(document: object, text: str, as_json: bool) -> None:
    if as_json:
        output.emit(document)
    else:
        output.say(text)


COMMANDS = (library, lookup)
