"""Commands that convert, or that act on conversions: the app, demo, convert and sessions."""

import sys
from pathlib import Path

import click

from nwbtui.cli import options
from nwbtui.cli.output import emit, say, show_table
from nwbtui.core.errors import NwbtuiError, unreadable, unwritable
from nwbtui.core.public_json import Result
from nwbtui.core.settings import Preset, load_settings, state_folder

DEMO_SESSION, DEMO_STUDY = "demo_session", "demo_study"


def _on_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _open_app(
    folder: Path, output: Path | None, timezone: str | None, no_llm: bool, recipe: str | None = None
) -> int:
    from nwbtui.tui.app import NwbtuiApp

    settings = load_settings()
    screen = NwbtuiApp(
        folder,
        settings.output_folder(output),
        output_given=output is not None,
        timezone=timezone,
        recipe=recipe,
        use_model=not no_llm,
        theme=settings.theme,
    )
    screen.run()
    return screen.return_code or 0


@click.command("[app]", hidden=True)
@click.argument("folder", type=options.PATH, default=Path())
@options.output
@options.timezone
@options.recipe
@options.common
def app(
    folder: Path, output: Path | None, timezone: str | None, recipe: str | None, as_json: bool, no_llm: bool
) -> int:
    """Open the app on FOLDER, or on one NWB file."""
    try:
        folder = folder.expanduser().resolve(strict=True)
    except (OSError, RuntimeError) as error:
        failure = unreadable(folder, error).failure
        failure.remedies[1:] = ["If you meant a command, `nwbtui --help` lists them."]
        raise NwbtuiError.of(failure) from None
    if as_json or not _on_a_terminal():
        remedies = ["Over SSH, connect with `ssh -t`.", "In a script, use `nwbtui convert` or `nwbtui scan`."]
        raise NwbtuiError("no_terminal", "The app needs a terminal.", remedies)
    return _open_app(folder, output, timezone, no_llm, recipe)


@click.command()
@options.output
@options.values
@options.timezone
@options.common
@click.pass_context
def demo(
    context: click.Context,
    output: Path | None,
    values: dict[str, str],
    timezone: str | None,
    as_json: bool,
    no_llm: bool,
) -> int:
    """Make a small sample study, and open the app on it.

    With no terminal, or with --json or --set, converts one sample session instead.
    """
    import tempfile

    from nwbtui.sessions.recordings import write_demo, write_demo_study

    folder = (output.expanduser() if output else state_folder() / "demo").resolve()
    in_app = _on_a_terminal() and not as_json and not values
    sample, write = (folder / DEMO_STUDY, write_demo_study) if in_app else (folder / DEMO_SESSION, write_demo)
    try:
        if not sample.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
                write(Path(scratch) / sample.name).rename(sample)
    except OSError as error:
        raise unwritable(sample, error) from None
    if in_app:
        return _open_app(sample, folder, timezone, no_llm)
    given = {"values": values, "timezone": timezone, "as_json": as_json, "no_llm": no_llm}
    return int(context.invoke(convert, path=sample, output=folder, **given))


@click.command()
@click.argument("path", type=options.PATH)
@options.output
@options.values
@options.timezone
@options.recipe
@click.option("--format", "format_name", metavar="NAME", help="Read it as this one of `nwbtui formats`.")
@click.option(
    "--include",
    type=options.PATH,
    multiple=True,
    metavar="PATH",
    help="Add a sorting, poses or a trials table.",
)
@click.option(
    "--exclude", type=options.PATH, multiple=True, metavar="PATH", help="Take back an earlier --include."
)
@click.option("--overwrite", is_flag=True, help="Replace an existing file, once the new one is verified.")
@options.compression
@options.zarr
@click.option("--preview", is_flag=True, help="Convert only the first seconds, into NAME.PREVIEW.nwb.h5.")
@options.common
def convert(
    path: Path,
    output: Path | None,
    values: dict[str, str],
    timezone: str | None,
    recipe: str | None,
    format_name: str | None,
    include: tuple[Path, ...],
    exclude: tuple[Path, ...],
    overwrite: bool,
    compression: Preset | None,
    zarr: bool,
    preview: bool,
    as_json: bool,
    no_llm: bool,
) -> int:
    """Convert, verify and validate the recording at PATH. With a recipe, the whole session."""
    from nwbtui.sessions.early_worker import head_start

    click.get_current_context().with_resource(head_start())
    from nwbtui.cli.follow import see_through
    from nwbtui.core.options import Conversion

    if format_name:
        values["reader.format"] = format_name
    for field, paths in (("reader.include", include), ("reader.exclude", exclude)):
        if paths:
            values[field] = "\n".join(str(each.expanduser().resolve()) for each in paths)
    settings = load_settings()
    request = Conversion(
        path=path,
        output_dir=settings.output_folder(output),
        values=values,
        timezone=timezone,
        recipe=recipe,
        overwrite=overwrite,
        compression=compression,
        zarr=zarr,
        preview=preview,
        use_model=not no_llm,
    )
    return see_through(lambda sessions: sessions.convert(request), as_json)


@click.command()
@click.argument("action", type=click.Choice(["cancel", "resume", "history"]), required=False)
@click.argument("session_id", metavar="[ID]", required=False)
@options.common
def sessions(action: str | None, session_id: str | None, as_json: bool, no_llm: bool) -> int:
    """List conversions, running and past, or act on one."""
    import asyncio

    from nwbtui.cli.follow import see_through
    from nwbtui.sessions.sessions import Sessions

    if action and not session_id:
        raise click.UsageError(f"`sessions {action}` needs a session's ID, which `nwbtui sessions` lists.")
    if action == "resume" and session_id:
        if no_llm:
            asyncio.run(Sessions().forgo_model(session_id))
        return see_through(lambda sessions: sessions.resume(session_id), as_json, listed=True)
    known = Sessions()
    if action == "history" and session_id:
        steps = known.store.history(known.store.get(session_id).id)
        if as_json:
            emit({"history": [step.model_dump() for step in steps]})
        else:
            rows = ((step.at, step.agent, step.action, step.outcome, f"{step.seconds:.2f}") for step in steps)
            show_table(("at", "agent", "step", "outcome", "seconds"), rows)
        return 0
    if session_id:
        results = [asyncio.run(known.cancel(session_id)).result()]
    else:
        results = [snapshot.result() for snapshot in known.snapshots()]
    if as_json:
        emit({"sessions": [result.model_dump() for result in results]})
    elif results:
        show_table(("id", "stage", "status", "recording"), map(_session_row, results))
        if retrying := sum(bool(each.error) for each in known.store.due(float("inf"))):
            say(
                "",
                f"The app or a watcher will try {retrying:,} again. `nwbtui sessions resume ID` does so now.",
            )
        if known.incidents():
            say("", "`nwbtui incidents` lists the faults that wait for you.")
    else:
        say("There are no sessions yet. `nwbtui convert` starts one.")
    return 0


def _session_row(result: Result) -> tuple[str, ...]:
    running = result.workflow_stage in ("converting", "evaluating")
    detail = f" {result.progress_percentage:.0f}%" if running else ""
    if result.error and result.status != "cancelled":
        detail = f" ({result.error.code})"
    return (result.session_id, result.workflow_stage, result.status + detail, result.dataset_path)


COMMANDS = (app, demo, convert, sessions)
