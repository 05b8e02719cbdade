"""Writing a draft to its file."""

import re
from pathlib import Path

import yaml

from nwbtui.core.atomic_files import write_whole
from nwbtui.core.decode import decode
from nwbtui.core.errors import NwbtuiError, unreadable, unwritable
from nwbtui.core.recipe import RECIPE_NAME
from nwbtui.evidence.recipe_file import read_recipe, recipe_text
from nwbtui.study.learn.draft import Draft


def place_for(given: Path) -> Path:
    """A folder stands for the recipe in it."""
    path = given.expanduser().resolve()
    path = path / RECIPE_NAME if path.is_dir() else path
    if path.suffix.lower() not in (".yaml", ".yml"):
        message = f"Cannot save a recipe as {path}: it is neither a folder nor the name of a YAML file."
        raise NwbtuiError("bad_options", message, [f"Give a name such as {RECIPE_NAME}."])
    return path


def save(draft: Draft, given: Path, written: str = "") -> Path:
    """Only a recipe is ever replaced. Its comments are kept, or those of the text that the user has `written`."""
    path, recording = place_for(given), Path(draft.findings.recording)
    if path.is_relative_to(recording):
        message = f"{path} is inside the recording {recording}, which nwbtui never writes to."
        raise NwbtuiError("output_inside_source", message, ["Save it in the folder that holds the sessions."])
    draft.keep_at(path)
    if path.exists() and read_recipe(path) == draft.recipe and written in ("", text_in(path)):
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(path, error) from None
    write_whole(path, text_of(draft, written or text_in(path)).encode())
    return path


def text_in(path: Path) -> str:
    try:
        return decode(path.read_bytes()).text if path.exists() else ""
    except OSError as error:
        raise unreadable(path, error) from None


def text_of(draft: Draft, earlier: str) -> str:
    """The recipe, with the comments of an `earlier` text of it. Each stays by its row if that is unchanged."""
    rows, above, lost = recipe_text(draft.recipe).splitlines(), list[str](), list[str]()
    bare = list(earlier)
    for token in yaml.scan(earlier, yaml.BaseLoader):
        if isinstance(token, yaml.ScalarToken):
            span = slice(token.start_mark.index, token.end_mark.index)
            bare[span] = [each if each != "#" else "_" for each in bare[span]]
    plain = [_plain(row) for row in rows]
    for row, masked in zip(earlier.splitlines(), "".join(bare).splitlines(), strict=True):
        cut = masked.find("#") if "#" in masked else len(row)
        content, comment = row[:cut], row[cut:]
        if not content.strip():
            above += [row] * bool(comment)
        elif _plain(content) in plain:
            at = plain.index(_plain(content))
            rows[at], plain[at] = "\n".join([*above, f"{rows[at]}  {comment}".rstrip()]), ""
            above = []
        else:
            lost += [*above, *[f"{comment} ({content.strip()})"] * bool(comment)]
            above = []
    return "".join(f"{row}\n" for row in (*rows, *lost, *above))


def _plain(row: str) -> str:
    return re.sub(r"[\s'\"]", "", row)
