"""`nwbtui status`: how each session of a study stands."""

from pathlib import Path

import click

from nwbtui.cli import options
from nwbtui.cli.output import emit, say, show_list, show_table


@click.command()
@click.argument("folder", type=options.PATH, default=Path())
@options.output
@options.recipe
@options.common
def status(folder: Path, output: Path | None, recipe: str | None, as_json: bool, no_llm: bool) -> None:
    """Show a row for each session below FOLDER, with its next step. Writes nothing."""
    from nwbtui.batch.dry_run import copy_of_store
    from nwbtui.core.study import PARTS, SIGNS, TITLES, summary_of
    from nwbtui.sessions.sessions import Sessions
    from nwbtui.study.overview import overview

    with copy_of_store() as store:
        study = overview(Sessions(store), folder, output, recipe)
    if as_json:
        emit(study.model_dump())
        return
    if study.rows:
        rows = (
            (row.subject_id or "-", row.name, *(row.parts[name].text for name in PARTS), row.next_step)
            for row in study.rows
        )
        show_table(("subject", "session", *TITLES.values(), "next"), rows)
        shown = {part.state for row in study.rows for part in row.parts.values()}
        key = (f"{sign} {meaning}." for state, (sign, meaning) in SIGNS.items() if state in shown)
        say("", summary_of(study.rows), "", *key)
    else:
        say(f"There is no recording in {folder}. `nwbtui formats` lists what can be read.")
    show_list("Problems", [each.message for each in study.problems])
