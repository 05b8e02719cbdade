"""The `serve` and `mcp` commands."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nwbtui.cli import options
from nwbtui.cli.output import emit, say
from nwbtui.core.errors import INTERRUPTED, NwbtuiError
from nwbtui.core.settings import load_settings

if TYPE_CHECKING:
    from nwbtui.server.service import Service

_roots = click.option(
    "--root",
    "roots",
    type=options.PATH,
    multiple=True,
    metavar="FOLDER",
    help="A folder that clients may use. Repeat it for more. The default is the working folder.",
)
_jobs = click.option("--jobs", type=click.IntRange(1, 4), default=2, help="Conversions at once.")
_queue = click.option("--queue", type=click.IntRange(0), default=50, help="Conversions that may wait.")


@click.command(context_settings={"show_default": True})
@click.option("--port", type=click.IntRange(0, 65535), default=3000, help="With 0, any free port.")
@_roots
@options.output
@_jobs
@_queue
@options.common
def serve(
    port: int,
    roots: tuple[Path, ...],
    output: Path | None,
    jobs: int,
    queue: int,
    as_json: bool,
    no_llm: bool,
) -> None:
    """Serve REST, and MCP at /mcp, to this machine alone."""
    from nwbtui.server import guard, rest

    with closing(_service(roots, output, jobs, queue, no_llm)) as service, rest.listen(port) as listener:
        port = listener.getsockname()[1]
        token, token_file = guard.find_token(service.store.folder)
        app, url = rest.build(service, token, port), f"http://{guard.HOST}:{port}"
        folders, output_dir = [str(each) for each in service.roots.folders], str(service.roots.output_dir)
        if as_json:
            kept = token_file and str(token_file)
            emit({"url": url, "token_file": kept, "roots": folders, "output_dir": output_dir})
        else:
            say(
                f"Serving REST at {url}/api/v1 and MCP at {url}/mcp.",
                f"The bearer token is in {token_file or 'NWBTUI_TOKEN'}.",
                f"Clients may use {', '.join(folders)}. NWB files go to {output_dir}.",
                "Ctrl+C stops the server. Conversions that have begun carry on.",
            )
        try:
            rest.serve(app, listener)
        except KeyboardInterrupt:
            # The one JSON document is out already.
            raise click.exceptions.Exit(INTERRUPTED) from None


@click.command(context_settings={"show_default": True})
@_roots
@options.output
@_jobs
@_queue
@options.common
def mcp(
    roots: tuple[Path, ...], output: Path | None, jobs: int, queue: int, as_json: bool, no_llm: bool
) -> None:
    """Serve MCP on standard input and output."""
    import asyncio

    from nwbtui.server.mcp import run_stdio

    with closing(_service(roots, output, jobs, queue, no_llm)) as service:
        asyncio.run(run_stdio(service))


def _service(
    folders: tuple[Path, ...], output: Path | None, jobs: int, queue: int, no_llm: bool
) -> "Service":
    from nwbtui.server.service import Service
    from nwbtui.sessions.roots import Roots

    for folder in folders:
        if not os.path.isdir(os.path.expanduser(folder)):  # noqa: PTH111, PTH112 - these never raise
            remedy = "Give --root the folder that holds the recordings."
            raise NwbtuiError("bad_root", f"{folder} is not a folder.", [remedy])
    roots = Roots(folders or [Path.cwd()], load_settings().output_folder(output))
    return Service(roots, use_model=not no_llm, at_once=jobs, most_waiting=queue)


COMMANDS = (serve, mcp)
