"""The one place where the bytes of a file become text."""

from typing import NamedTuple

from nwbtui.core.settings import load_settings

UNICODE = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
)
# What Windows, and Excel on a Mac, save as in each part of the world.
CODE_PAGES = (*(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)), "gb18030", "big5", "mac-roman")


class Decoded(NamedTuple):
    """`guessed` names the code page of a file that was not Unicode, unless the `encoding` setting gave it."""

    text: str
    guessed: str | None


def decode(content: bytes) -> Decoded:
    """The `encoding` setting is for files that are not Unicode. One that is stays so, whatever it says."""
    import chardet

    chosen = load_settings().encoding
    found = (
        chardet.detect(
            content,
            max_bytes=len(content) or 1,
            compat_names=False,
            include_encodings=[*UNICODE, *CODE_PAGES],
        )["encoding"]
        or "utf-8"
    )
    if found in UNICODE:
        return Decoded(content.decode(found, "replace"), None)
    return Decoded(content.decode(chosen or found, "replace"), None if chosen else found)


def as_text(value: object) -> str:
    """A string of a format that prescribes UTF-8, as HDF5 does, which a library may give as bytes."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
