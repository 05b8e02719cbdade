"""What the readers of tables and task logs share: a file's bytes and text, and its refusal."""

import stat
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.grids import BadGrid, plain_text
from nwbtui.core.text import size_text

HEAD_BYTES = 16384
LARGEST = 200_000_000


def unusable(
    path: Path, cause: object, remedy: str = "Correct the file, or copy it again from the rig."
) -> NwbtuiError:
    return NwbtuiError("malformed_header", f"Cannot use {path}: {cause}.", [remedy])


def head_of(path: Path, size: int = HEAD_BYTES) -> bytes:
    """Nothing for what cannot be read. Opening a named pipe would wait for ever."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(size)
    except OSError:
        return b""


def bytes_of(path: Path, largest: int = LARGEST) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise unusable(path, "it is not a file", "Name the file itself.")
        if status.st_size > largest:
            raise unusable(path, f"it is larger than {size_text(largest)}", "Split it into smaller files.")
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None


def text_of(path: Path, warnings: list[str], largest: int = LARGEST) -> str:
    try:
        text, guessed = plain_text(bytes_of(path, largest))
    except BadGrid as error:
        raise unusable(path, error) from None
    if guessed:
        warnings.append(
            f"{path.name} was not saved as Unicode, and is read as {guessed}. If its accents or signs come "
            "out wrong, save it as UTF-8, or give its encoding in the settings."
        )
    return text
