"""A file that cannot be opened just now is a fault that may pass, never a loss to be written down."""

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, noting_denials, unreadable
from nwbtui.recordings.listing import is_litter


@contextlib.contextmanager
def unhindered(files: list[Path]) -> Iterator[None]:
    """Raises if a reader was denied one of `files`, which the block may fill. That outranks the block's own error."""
    with noting_denials() as denials:
        try:
            yield
        except NwbtuiError:
            _refuse(denials, files)
            raise
        _refuse(denials, files)


def try_opening(files: Iterable[Path], sources: set[Path]) -> None:
    """A reader passes over a file whose first bytes it cannot see, so try each that is named like those it took."""
    endings = {path.suffix for path in sources}
    for path in files:
        if path.suffix in endings and not is_litter(path.name):
            try:
                if path.is_file():
                    path.open("rb").close()
            except OSError as error:
                raise _locked(path, error) from None


def lock_behind(error: BaseException | None, files: Collection[Path]) -> NwbtuiError | None:
    """The fault to report in place of a library's own, if one of `files` was or still is denied to it."""
    with noting_denials() as denials:
        while error is not None:
            if isinstance(error, OSError) and isinstance(error.filename, str | Path):
                unreadable(error.filename, error)
            error = error.__cause__ or error.__context__
    try:
        _refuse(denials, list(files))
        try_opening(files, set(files))
    except NwbtuiError as fault:
        return fault
    return None


def _refuse(denials: dict[Path, BaseException], files: list[Path]) -> None:
    own = set(files) if denials else set()
    for path, error in denials.items():
        # A folder that cannot be listed is private rather than locked, and the receipt names it.
        if path in own and not os.path.isdir(path):  # noqa: PTH112 - this one never raises
            raise _locked(path, error) from None


def _locked(path: Path, error: BaseException) -> NwbtuiError:
    fault = unreadable(path, error)
    fault.failure.remedies = [
        "If another program has it open, such as the rig's or a backup, wait for that or close it.",
        "Check that your account may read it.",
    ]
    return fault
