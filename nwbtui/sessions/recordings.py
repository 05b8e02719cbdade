"""What can be found out about recordings and their notes, with no session."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from nwbtui.agents.conversation.agent import typed_metadata
from nwbtui.agents.conversation.survey import check_output_folder, scan
from nwbtui.core.settings import load_settings
from nwbtui.evidence.recipe_file import read_recipe
from nwbtui.llm.settings import model_for
from nwbtui.metadata.notes import About, read_notes
from nwbtui.metadata.resolve import Resolution, resolve
from nwbtui.recordings.catalogue import install_command
from nwbtui.recordings.catalogue.superseded import SUPERSEDED
from nwbtui.recordings.catalogue.table import ENTRIES
from nwbtui.recordings.catalogue.tested import held_in_full, tested_with
from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.demo_study import write_demo_study
from nwbtui.recordings.formats import FORMATS
from nwbtui.recordings.listing import is_nwb_name, nwb_files_in, size_of, walk
from nwbtui.recordings.near_misses import no_recording

__all__ = [
    "check_output_folder",
    "checked_recipe",
    "format_rows",
    "format_titles",
    "is_nwb_name",
    "no_recording",
    "nwb_files",
    "scan",
    "size_of",
    "typed_metadata",
    "weigh_notes",
    "write_demo",
    "write_demo_study",
]


def checked_recipe(path: Path) -> str:
    """Its whole path. Raises NwbtuiError on a mistake in it."""
    path = path.expanduser().resolve()
    read_recipe(path)
    return str(path)


def format_rows() -> list[dict[str, Any]]:

    def row(
        name: str, title: str, kind: str, interface: str | None, detected: bool, refusal: str | None
    ) -> dict[str, Any]:
        command = install_command(interface) if interface else None
        return {
            "format": name,
            "title": title,
            "kind": kind,
            "installed": command is None,
            "install_command": command,
            "tested": tested_with(name),
            "held_in_full": held_in_full(name),
            "interface": interface,
            "detected": detected,
            "refusal": refusal,
        }

    rows = {each.name: row(each.name, each.title, "recording", None, True, None) for each in FORMATS}
    for each in ENTRIES:
        if reader := SUPERSEDED.get(each.name):
            rows.setdefault(
                each.name, row(each.name, f"Another name for {reader}", each.kind, None, True, None)
            )
        else:
            detected = each.signature is not None
            rows[each.name] = row(each.name, each.title, each.kind, each.interface, detected, each.refusal)
    return list(rows.values())


def format_titles() -> dict[str, str]:
    return {each.name: each.title for each in ENTRIES} | {each.name: each.title for each in FORMATS}


def nwb_files(top: Path, stop: Callable[[], bool]) -> Iterator[Path]:
    return (path for listing in walk(top, stop=stop) for path in nwb_files_in(listing))


def weigh_notes(
    files: Sequence[Path],
    subject_id: str | None,
    day: str | None,
    timezone: str | None,
    disclose: Callable[[str], None] | None,
) -> Resolution:
    """What notes give, and what they leave open. A model reads them only if there is a way to `disclose` that."""
    evidence = read_notes(files, strict=True, about=About(day=day, subject_id=subject_id))
    if disclose and (model := model_for("conversation")):
        from nwbtui.agents.adviser import extract_claims

        disclose(model.disclosure)
        claims, remarks = extract_claims(files)
        evidence.claims += claims
        evidence.warnings += remarks
    return resolve(evidence, {}, timezone=timezone or load_settings().timezone)
