"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from nwbtui.core.public_json import FIELDS
from nwbtui.core.settings import Preset, time_zone

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)


def field_values(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    values = {}
    for pair in given:
        field, equals, value = pair.partition("=")
        if not equals or not field.strip():
            raise click.BadParameter(f"{pair!r} is not FIELD=VALUE, such as species=mouse.")
        values[field.strip()] = value
    return values


def _fields(context: click.Context, option: click.Parameter, begun: str) -> list[str]:
    return [f"{field}=" for field in FIELDS if field.startswith(begun)]


def _zone(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    return name and time_zone(name).key


def _recipe(context: click.Context, option: click.Parameter, path: Path | None) -> str | None:
    """A mistake in it is one usage error, before any work begins."""
    if path is None:
        return None
    from nwbtui.sessions.recordings import checked_recipe

    return checked_recipe(path)


_as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
_no_llm = click.option("--no-llm", is_flag=True, help="Never call a language model.")
output = click.option("-o", "--output", type=PATH, metavar="DIR", help="The folder for NWB files.")
compression = click.option(
    "--compression",
    type=click.Choice(get_args(Preset)),
    help="Speed against size. The default is the compression setting.",
)
zarr = click.option("--zarr", is_flag=True, help="Write NWB as Zarr, in NAME.nwb.zarr, instead of HDF5.")
timezone = click.option(
    "--timezone", metavar="ZONE", callback=_zone, help="The rig's zone, as in Europe/Berlin."
)
recipe = click.option(
    "--recipe",
    type=PATH,
    metavar="FILE",
    callback=_recipe,
    help="The study's recipe. The default is the nearest nwbtui-recipe.yaml.",
)
values = click.option(
    "--set",
    "values",
    multiple=True,
    metavar="FIELD=VALUE",
    callback=field_values,
    shell_complete=_fields,
    help="Give a metadata value.",
)


def common(command: Command) -> Command:
    return _as_json(_no_llm(command))
