"""`nwbtui watch`: converts recordings as they finish, with no screen."""

import logging
import math
import signal
from pathlib import Path

import click

from nwbtui.cli import options
from nwbtui.cli.output import emit, say
from nwbtui.core.errors import FAILED, INTERRUPTED
from nwbtui.core.public_json import Result
from nwbtui.core.settings import load_settings


class _Log(logging.Handler):
    """One line on standard error for each record, and never a traceback."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            say(f"{logging.Formatter().formatTime(record)[:19]} {record.getMessage().strip()}", err=True)
        except OSError:
            return


def _seconds(context: click.Context, option: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and not 0 <= seconds < math.inf:
        raise click.BadParameter("give a number of seconds, 0 or more.")
    return seconds


@click.command()
@click.argument("folder", type=options.PATH)
@options.output
@click.option(
    "--settle",
    type=float,
    callback=_seconds,
    metavar="SECONDS",
    help="How long files must be unchanged (60).",
)
@click.option(
    "--patience",
    type=float,
    callback=_seconds,
    metavar="SECONDS",
    help="The same, for a recording that looks unfinished (20 times the settle time).",
)
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Conversions at a time (1).")
@click.option("--poll", is_flag=True, help="Look for changes, instead of waiting to be told of them.")
@click.option("--hook", metavar="COMMAND", help="Run this when a recording is done or needs a person.")
@options.values
@options.timezone
@options.recipe
@options.common
def watch(
    folder: Path,
    output: Path | None,
    settle: float | None,
    patience: float | None,
    jobs: int | None,
    poll: bool,
    hook: str | None,
    values: dict[str, str],
    timezone: str | None,
    recipe: str | None,
    as_json: bool,
    no_llm: bool,
) -> int:
    """Convert the recordings in FOLDER as they finish. With --json, print one Result a line."""
    import asyncio

    from nwbtui.sessions.sessions import Sessions
    from nwbtui.watch import Watcher

    async def run() -> int:
        loop, stopped = asyncio.get_running_loop(), asyncio.Queue[int]()

        def stop(status: int) -> None:
            loop.call_soon_threadsafe(stopped.put_nowait, status)

        def show(state: str, result: Result) -> None:
            try:
                if as_json:
                    emit(result.model_dump())
                else:
                    files = f" -> {', '.join(result.nwb_files)}" if result.nwb_files else ""
                    say(
                        f"{result.status}: {result.dataset_path}{files}",
                        *(f"  {q.prompt}" for q in result.questions),
                    )
            except OSError:
                # Nobody is reading. The next watcher reports this result.
                stop(FAILED)
                raise

        watcher = Watcher(
            Sessions(),
            folder,
            load_settings().output_folder(output),
            settle=settle,
            patience=patience,
            jobs=jobs,
            poll=poll,
            hook=hook,
            values=values,
            timezone=timezone,
            recipe=recipe,
            use_model=not no_llm,
            on_result=show,
        )
        signal.signal(signal.SIGINT, lambda number, frame: stop(INTERRUPTED))
        signal.signal(signal.SIGTERM, lambda number, frame: stop(0))
        watching, stopping = asyncio.create_task(watcher.run()), asyncio.create_task(stopped.get())
        await asyncio.wait((watching, stopping), return_when=asyncio.FIRST_COMPLETED)
        if watching.done():
            watching.result()
        watching.cancel()
        await asyncio.wait((watching,))
        log.info("Stopped. Conversions that had begun carry on.")
        return stopping.result()

    log = logging.getLogger("nwbtui.watch")
    log.addHandler(_Log())
    log.setLevel(logging.INFO)
    return asyncio.run(run())
