"""Commands that hand a file on: report and dandiset."""

from pathlib import Path

import click

from nwbtui.cli import options, output
from nwbtui.html_report import html_report


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE.nwb")
@click.option("-o", "--output", "target", type=options.PATH, metavar="FILE.html", help="Where to write it.")
@options.common
def report(file: Path, target: Path | None, as_json: bool, no_llm: bool) -> None:
    """Write a page about an NWB file, to print or send."""
    written = html_report(file, target)
    if as_json:
        output.emit({"html_report_path": str(written)})
    else:
        output.say(f"Report: {written}")


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1, required=True, metavar="FILE_OR_FOLDER...")
@click.option(
    "-o", "--output", "folder", type=options.PATH, required=True, metavar="DIR", help="The dandiset's folder."
)
@click.option("--dandiset", "identifier", metavar="ID", help="The six digits that DANDI gave it.")
@options.common
def dandiset(
    paths: tuple[Path, ...], folder: Path, identifier: str | None, as_json: bool, no_llm: bool
) -> None:
    """Lay NWB files out for upload to DANDI."""
    from nwbtui.dandi.dandiset import lay_out

    layout = lay_out(paths, folder, identifier)
    if as_json:
        output.emit(layout.model_dump())
        return
    output.say(*(f"{each.path}  ({each.way.replace('_', ' ')})" for each in layout.files))
    output.show_list("Warnings", layout.warnings)
    output.say("", "To check the files:", f"  {layout.validate_command}")
    if layout.identifier:
        output.say("To upload them:")
    else:
        output.say("To upload them, create a dandiset at https://dandiarchive.org,")
        output.say("run this again with --dandiset and its six digits, and then:")
    output.say(f"  {layout.upload_command}")


COMMANDS = (report, dandiset)
