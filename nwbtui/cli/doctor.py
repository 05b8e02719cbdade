"""The `doctor` command."""

from pathlib import Path

import click

from nwbtui.cli import options
from nwbtui.cli.output import emit, say
from nwbtui.core.errors import FAILED


@click.command()
@options.output
@click.option("--contact-model", is_flag=True, help="Send the language model one short test message.")
@options.common
def doctor(output: Path | None, contact_model: bool, as_json: bool, no_llm: bool) -> int:
    """Check the store, settings, disk, readers, model and agents."""
    from nwbtui.sessions.doctor import examine

    checks = []
    for check in examine(output, not no_llm, contact_model):
        checks.append(check)
        if not as_json:
            say(f"{check.status:8} {check.name:9} {check.detail}")
            if check.remedy:
                say(f"{'':18} - {check.remedy}")
    healthy = all(check.status != "problem" for check in checks)
    if as_json:
        emit({"healthy": healthy, "checks": [check.model_dump() for check in checks]})
    return 0 if healthy else FAILED
