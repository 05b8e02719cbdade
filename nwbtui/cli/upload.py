"""The `upload` command."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

import click

from nwbtui.cli import options, output
from nwbtui.cli.progress import bar
from nwbtui.core.text import clock_text, size_text
from nwbtui.core.upload import License, Upload, UploadRequest


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1, required=True, metavar="FILE_OR_FOLDER...")
@click.option("--dandiset", metavar="ID", help="The six digits of the dandiset that they go to.")
@click.option("--create", metavar="TITLE", help="Make a new dandiset instead, drafted from the files.")
@click.option("--description", metavar="TEXT", help="The new dandiset's, in place of the drafted one.")
@click.option("--license", type=click.Choice(get_args(License)), help="The new dandiset's licence.")
@click.option("--embargo", is_flag=True, help="Hide the new dandiset from all but its owners.")
@click.option("--instance", metavar="NAME", help="dandi, dandi-sandbox, or the address of another archive.")
@click.option("--replace", is_flag=True, help="Replace a different file that has the same name there.")
@click.option("--dry-run", is_flag=True, help="Check the files and show the plan, with no network.")
@click.option("--yes", is_flag=True, help="Confirm where the files go, instead of being asked.")
@options.common
def upload(paths: tuple[Path, ...], yes: bool, as_json: bool, no_llm: bool, **choices: Any) -> int:
    """Check NWB files as DANDI does, and send them there."""
    from nwbtui.dandi.uploads import require_means
    from nwbtui.dandi.worker import plan_here

    result = plan_here(UploadRequest(paths=[str(path) for path in paths], **choices))
    foreseen = len(result.warnings)
    asking = not (yes or as_json) and sys.stdin.isatty()
    if not as_json:
        _show_plan(result)
    if result.state == "unconfirmed" and (yes or asking):
        require_means(result)
        if yes or click.confirm(f"\n{result.question}", err=True):
            result = _send(result)
    if as_json:
        output.emit(result.model_dump())
    else:
        _show_end(result, foreseen, asking)
    return result.exit_status


def _send(planned: Upload) -> Upload:
    from nwbtui.dandi.uploads import Uploads
    from nwbtui.sessions.sessions import Sessions

    sessions = Sessions()
    with closing(sessions.store), bar(least_width=10) as draw:

        def show(upload: Upload) -> None:
            if progress := upload.progress:
                pace = f"{sum(asset.is_there for asset in upload.assets)} of {len(upload.assets)} files"
                if left := progress.seconds_left:
                    pace += f"  {size_text(int(progress.bytes_per_second))}/s  {clock_text(left)} left of this one"
                draw(progress.phase.capitalize(), progress.percent, pace)

        return Uploads(sessions).see_through(planned, show)


def _show_plan(upload: Upload) -> None:
    output.say(f"To {upload.destination}:")
    output.say(*(f"  {asset.path}  ({size_text(asset.size_bytes)})" for asset in upload.assets))
    if upload.draft:
        output.say("", *upload.draft.lines)
    output.show_list("Warnings", upload.warnings)


def _show_end(upload: Upload, foreseen: int, asked: bool) -> None:
    output.show_list("Warnings", upload.warnings[foreseen:])
    problems = [f"{asset.source}: {' '.join(asset.problems)}" for asset in upload.assets if asset.problems]
    output.show_list("Refused" if upload.state == "dry_run" else "Not sent", problems)
    output.say("", upload.summary)
    if upload.state == "unconfirmed" and not asked:
        output.say("If that is where they should go, run this again with --yes.")
    if upload.error:
        output.show_failure(upload.error)
