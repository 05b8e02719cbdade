"""The `incidents` command."""

from datetime import datetime

import click

from nwbtui.cli import options
from nwbtui.cli.output import emit, say
from nwbtui.core.text import count


@click.command()
@click.argument("action", type=click.Choice(["retry", "dismiss"]), required=False)
@click.argument("incident_id", metavar="[ID]", required=False)
@options.common
def incidents(action: str | None, incident_id: str | None, as_json: bool, no_llm: bool) -> int:
    """List the faults that wait for you, or act on one."""
    import asyncio

    from nwbtui.cli.follow import see_through
    from nwbtui.sessions.sessions import Sessions

    if action and not incident_id:
        raise click.UsageError(f"`incidents {action}` needs an ID, which `nwbtui incidents` lists.")
    known = Sessions()
    if action == "retry" and incident_id:
        if no_llm and any(each.session_id == incident_id for each in known.incidents()):
            asyncio.run(known.forgo_model(incident_id))
        return see_through(lambda sessions: sessions.retry_incident(incident_id), as_json)
    if incident_id:
        known.dismiss_incident(incident_id)
    waiting = known.incidents()
    if as_json:
        emit({"incidents": [incident.model_dump() for incident in waiting]})
        return 0
    for incident in waiting:
        when = f"{datetime.fromtimestamp(incident.when).astimezone():%Y-%m-%d %H:%M}"
        say(
            f"{incident.id}  {when}  {incident.code}, {count(incident.count, 'time')}",
            *([f"  {incident.dataset_path}"] if incident.dataset_path else []),
            f"  {incident.cause}",
            *(f"  - {remedy}" for remedy in incident.remedies),
            "",
        )
    say("Act on one with `nwbtui incidents retry|dismiss ID`." if waiting else "There are no open incidents.")
    return 0
