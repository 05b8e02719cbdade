"""The `formats` command."""

from typing import Any

import click

from nwbtui.cli import options, output


@click.command()
@options.common
def formats(as_json: bool, no_llm: bool) -> None:
    """List the formats, and say which are installed and tested."""
    rows = _rows()
    if as_json:
        output.emit({"formats": rows})
        return
    output.show_table(
        ("format", "reader", "tested", "in full", "title"),
        (
            (
                row["format"],
                _state(row),
                row["tested"] or "no",
                "yes" if row["held_in_full"] else "no",
                row["title"],
            )
            for row in rows
        ),
    )
    output.say("", "Keep the originals of any format that is not held in full.")
    commands: dict[str, list[str]] = {}
    for row in rows:
        if row["install_command"] and not row["refusal"]:
            commands.setdefault(row["install_command"], []).append(row["format"])
    for command, names in commands.items():
        output.say("", f"To read {', '.join(names)}:", f"  {command}")
    output.show_list("Refused", [f"{row['format']}: {row['refusal']}." for row in rows if row["refusal"]])


def _state(row: dict[str, Any]) -> str:
    return "refused" if row["refusal"] else "installed" if row["installed"] else "missing"


def _rows() -> list[dict[str, Any]]:
    from nwbtui.recordings.catalogue import install_command
    from nwbtui.recordings.catalogue.table import ENTRIES
    from nwbtui.recordings.catalogue.tested import held_in_full, tested_with
    from nwbtui.recordings.formats import FORMATS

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

    return [row(each.name, each.title, "recording", None, True, None) for each in FORMATS] + [
        row(each.name, each.title, each.kind, each.interface, each.signature is not None, each.refusal)
        for each in ENTRIES
    ]
