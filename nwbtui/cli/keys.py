"""The `keys` command."""

import click

from nwbtui.cli import options, output
from nwbtui.core.errors import UNUSABLE
from nwbtui.core.settings import load_settings


@click.command()
@options.common
def keys(as_json: bool, no_llm: bool) -> int:
    """List the app's keys by id, and check those in settings.toml."""
    from nwbtui.tui.keymap import all_bindings, check_keymap, read_keymap

    wanted, misspelt = read_keymap(load_settings().keys)
    keymap, refused = check_keymap(wanted)
    problems = misspelt + refused
    rows = [
        {"id": name, "keys": keymap.get(name, each.key), "default": each.key, "action": each.description}
        for name, each in all_bindings().items()
    ]
    if as_json:
        output.emit({"keys": rows, "problems": [each.model_dump() for each in problems]})
    else:
        output.show_table(("id", "keys", "action"), ((row["id"], row["keys"], row["action"]) for row in rows))
        for problem in problems:
            output.show_failure(problem)
    return UNUSABLE if problems else 0
