"""Commands that let the original go, and give it back: pack and restore."""

from pathlib import Path

import click

from nwbtui.cli import options, output
from nwbtui.cli.progress import progress_bar
from nwbtui.core.errors import FAILED
from nwbtui.core.text import count, size_text


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE.nwb")
@click.option("--source", type=options.PATH, metavar="PATH", help="The session's folder, if it has moved.")
@click.option("--overwrite", is_flag=True, help="Replace a zip that has files which the folder now lacks.")
@options.common
def pack(file: Path, source: Path | None, overwrite: bool, as_json: bool, no_llm: bool) -> None:
    """Zip what a file lacks, and prove that the original can be rebuilt."""
    from nwbtui.sessions.pack import pack_here

    with progress_bar() as show:
        packed = pack_here(file, source, overwrite, show, lambda cost: output.say(cost, err=True))
    if as_json:
        output.emit(packed.model_dump())
        return
    share = packed.rest_bytes / max(1, packed.source_bytes)
    output.say(f"Packed: {packed.rest_path} ({size_text(packed.rest_bytes)}, {share:.1%} of the original)")
    output.say(packed.statement)
    output.show_list("Warnings", packed.warnings)


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE.nwb")
@click.option(
    "-o", "--output", "folder", type=options.PATH, required=True, metavar="DIR", help="The folder to fill."
)
@click.option("--stream", metavar="NAME", help="Only this stream and its headers, such as imec0.ap.")
@click.option("--rest", type=options.PATH, metavar="FILE.zip", help="The zip, if it is not beside the file.")
@options.common
def restore(
    file: Path, folder: Path, stream: str | None, rest: Path | None, as_json: bool, no_llm: bool
) -> int:
    """Give a packed session's folder back, byte for byte."""
    from nwbtui.sessions.pack import restore_here

    with progress_bar() as show:
        restored = restore_here(file, folder, stream, rest, show)
    files = count(len(restored.files), "file")
    if as_json:
        output.emit(restored.model_dump())
    elif restored.verified:
        output.say(f"Restored and verified: {files} in {restored.restored_path}")
    else:
        output.say(f"Not all is restored. {restored.restored_path} has {files}, each verified.")
        output.show_list("Problems", restored.problems)
        output.say("", "Put a sound copy in place of what is damaged, and run this again for the rest.")
    return 0 if restored.verified else FAILED


COMMANDS = (pack, restore)
