"""The `nwbtui` command: finds the subcommand, and turns every failure into a message and an exit status."""

import glob
import io
import logging
import sys
from typing import NoReturn

import click
from click.shell_completion import CompletionItem

from nwbtui import __version__
from nwbtui.cli import (
    add,
    answer,
    batch,
    completion,
    convert,
    doctor,
    fix,
    formats,
    handover,
    incidents,
    inspect,
    keys,
    library,
    pack,
    recipe,
    serve,
    status,
    upload,
    watch,
)
from nwbtui.cli.output import emit, show_failure
from nwbtui.core.errors import INTERRUPTED, UNUSABLE, NwbtuiError, unexpected
from nwbtui.core.logs import current_log, start_logging
from nwbtui.core.public_json import Failure

# These may come before the subcommand as well as after it.
EVERYWHERE = ("--json", "--no-llm")


class Commands(click.Group):
    """Arguments that do not begin with a subcommand are for the app."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        leading = next((index for index, each in enumerate(args) if each not in EVERYWHERE), len(args))
        first = args[leading] if leading < len(args) else ""
        if first in self.commands and not self.commands[first].hidden:
            args = [first, *args[:leading], *args[leading + 1 :]]
        elif first not in ("--help", "-h", "--version") and (first or not ctx.resilient_parsing):
            args = [convert.app.name or "", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        own = super().shell_complete(ctx, incomplete)
        if incomplete.startswith("-"):
            return own + convert.app.shell_complete(
                click.Context(convert.app, help_option_names=[]), incomplete
            )
        # Bash forgets what it was offered before a path.
        return [CompletionItem(incomplete, "file"), *own]


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    options_metavar="[FOLDER] [-o DIR]",
    subcommand_metavar="| COMMAND …",
)
@click.version_option(__version__, prog_name="nwbtui")
def nwbtui() -> None:
    """From a recording to a verified, DANDI-ready NWB file.

    With no command, opens the app on FOLDER, or on the working folder.
    """


for command in (
    *convert.COMMANDS,
    *inspect.COMMANDS,
    recipe.recipe,
    add.add,
    fix.fix,
    *library.COMMANDS,
    *pack.COMMANDS,
    *handover.COMMANDS,
    upload.upload,
    formats.formats,
    keys.keys,
    incidents.incidents,
    doctor.doctor,
    completion.completion,
    watch.watch,
    batch.batch,
    answer.answer,
    status.status,
    *serve.COMMANDS,
):
    nwbtui.add_command(command)


def run(arguments: list[str]) -> int:
    try:
        status = nwbtui.main(arguments, "nwbtui", standalone_mode=False)
        return int(status or 0)
    except NwbtuiError as error:
        failure = error.failure
    except click.ClickException as error:
        remedy = "Run `nwbtui --help`, or the command with --help."
        failure = Failure(
            code="usage", message=error.format_message(), remedies=[remedy], exit_status=UNUSABLE
        )
    except (click.Abort, KeyboardInterrupt):
        failure = Failure(code="cancelled", message="Stopped by Ctrl+C.", exit_status=INTERRUPTED)
    except Exception as error:
        logging.getLogger(__name__).exception("A command failed")
        failure = unexpected(" ".join(["`nwbtui", *arguments]) + "`", error, current_log()).failure
    if "--json" in arguments:
        emit({"error": failure.model_dump()})
    else:
        show_failure(failure)
    return failure.exit_status


def expand_wildcards(arguments: list[str]) -> list[str]:
    """As a Unix shell would. Windows leaves that to the program, and allows neither sign in a name."""
    expanded = []
    for argument in arguments:
        wild = "*" in argument or "?" in argument
        matches = glob.glob(argument.replace("[", "[[]")) if wild else []  # noqa: PTH207
        expanded += sorted(matches) or [argument]
    return expanded


def main() -> NoReturn:
    start_logging()
    for stream in (sys.stdout, sys.stderr):
        # Windows writes to a file or a pipe in a code page that lacks most of the world's letters.
        if sys.platform == "win32" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    sys.exit(run(expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]))
