"""The command that puts sources into a finished file."""

from pathlib import Path

import click

from nwbtui.cli import options, output


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE.nwb")
@click.argument("paths", type=options.PATH, nargs=-1, metavar="[PATH]...")
@click.option("--replace", is_flag=True, help="Swap a source that the file holds for its new version.")
@click.option(
    "--separate", is_flag=True, help="Write to NAME_desc-processed.nwb, and leave FILE.nwb as it is."
)
@options.recipe
@options.values
@options.common
def add(
    file: Path,
    paths: tuple[Path, ...],
    replace: bool,
    separate: bool,
    recipe: str | None,
    values: dict[str, str],
    as_json: bool,
    no_llm: bool,
) -> int:
    """Add sortings, trials, video and more to a finished file.

    It needs no raw data. With no PATH, it applies the recipe.
    """
    from nwbtui.core.add import AddRequest
    from nwbtui.sessions.sessions import Sessions

    result = Sessions().add(
        AddRequest(
            path=file, paths=list(paths), replace=replace, separate=separate, recipe=recipe, values=values
        )
    )
    if as_json:
        output.emit(result.model_dump())
    else:
        output.show_result(result)
    return result.exit_status
