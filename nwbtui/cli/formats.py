"""The `formats` command."""

from typing import Any

import click

from nwbtui.cli import options, output


@click.command()
@options.common
def formats(as_json: bool, no_llm: bool) -> None:
    """List the formats, and say which are installed and tested."""
    from nwbtui.sessions.recordings import format_rows

    rows = format_rows()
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
