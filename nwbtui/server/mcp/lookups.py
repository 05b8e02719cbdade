"""Tools that look things up, with no network."""

from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from nwbtui.core.library import Entry, Kind
from nwbtui.core.public_json import Shape
from nwbtui.server.mcp.replies import READS, Offset, Reply, tool
from nwbtui.server.service import Service
from nwbtui.sessions.fields import Unusable, read_species, regions_starting, taxon_id

MOST_QUERY_CHARACTERS = 200


class Entries(Reply):
    entries: list[Entry]
    total: int


class Term(Shape):
    """`value` is the form for an NWB file. `name` is a region's in full."""

    value: str
    name: str | None = None
    identifier: str | None = None


class Terms(Reply):
    terms: list[Term]
    total: int
    note: str | None = None


def add_to(server: MCPServer, service: Service) -> None:
    @tool(server, "Search the lab's library", READS)
    async def search_library(
        words: Annotated[str, Field(description="An entry must hold every word. Empty lists all.")] = "",
        kind: Kind | None = None,
        offset: Offset = 0,
    ) -> Entries:
        """Search what nwbtui remembers of the lab, its people, rigs, subjects and protocols. Each value names
        its source. What holds for one subject says nothing of another."""
        entries = await service.search_library(words, kind)
        return Entries(entries=entries[offset:], total=len(entries))

    @tool(server, "Search species and brain regions", READS)
    def search_vocabulary(
        vocabulary: Literal["species", "regions"],
        text: Annotated[str, Field(min_length=1, max_length=MOST_QUERY_CHARACTERS)],
        offset: Offset = 0,
    ) -> Terms:
        """Find the standard term for a species (a common or Latin name, in NCBI Taxonomy) or a mouse brain
        region (the start of an acronym or name, in the Allen atlas), likeliest first. Works offline. If
        several terms fit, ask the user which."""
        terms, note = _species(text.strip()) if vocabulary == "species" else (_regions(text), None)
        return Terms(terms=terms[offset:], total=len(terms), note=note)


def _species(text: str) -> tuple[list[Term], str | None]:
    names: list[str] = []
    try:
        reading = read_species(text)
        names, note = [str(reading.value)] if reading.value else [*reading.choices], reading.warning
    except Unusable as error:
        note = f"No match: {error}."
        if error.suggestion:
            names, note = [error.suggestion], "No exact match. This is the nearest name."
    ids = {name: taxon_id(name) for name in names}
    return [Term(value=name, identifier=f"NCBITaxon:{n}" if n else None) for name, n in ids.items()], note


def _regions(text: str) -> list[Term]:
    return [
        Term(value=each.acronym, name=each.name, identifier=f"MBA:{each.allen_id}" if each.allen_id else None)
        for each in regions_starting(text)
    ]
