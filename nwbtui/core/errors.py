"""The one error type that users see."""

import contextlib
import errno
import os
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path

from nwbtui.core.public_json import Failure

FAILED = 1
UNUSABLE = 2
NEEDS_A_PERSON = 3
INTERRUPTED = 130
# The file is there, and another program or the disk keeps it from us. Windows reports a lock as EACCES.
_DENIED = {errno.EACCES, errno.EPERM, errno.EBUSY, errno.EAGAIN, errno.ETXTBSY, errno.EIO, errno.ESTALE}
_denials: ContextVar[dict[Path, BaseException] | None] = ContextVar("denials", default=None)


class NwbtuiError(Exception):
    """A fault with a message that names the file and the cause, and the steps that could mend it.

    `status` is the exit status: UNUSABLE for wrong usage or input, FAILED for work that went wrong.
    """

    def __init__(self, code: str, message: str, remedies: Iterable[str] = (), status: int = UNUSABLE) -> None:
        super().__init__(message)
        self.failure = Failure(code=code, message=message, remedies=list(remedies), exit_status=status)

    def __reduce__(self) -> tuple[object, ...]:
        """So that it can cross from a script's process pool."""
        return NwbtuiError.of, (self.failure,)

    @classmethod
    def of(cls, failure: Failure) -> "NwbtuiError":
        return cls(failure.code, failure.message, failure.remedies, failure.exit_status)


def cause_of(error: BaseException) -> str:
    """An exception as a short phrase, with no errno or traceback."""
    # Windows says "in use by another process" where its errno says only "permission denied".
    if isinstance(error, OSError) and getattr(error, "winerror", None) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:].rstrip(".")
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return os.strerror(error.errno).lower()
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__


@contextlib.contextmanager
def noting_denials() -> Iterator[dict[Path, BaseException]]:
    """Collects each path that was `unreadable` for a reason that may pass, even where a reader carried on."""
    denials: dict[Path, BaseException] = {}
    token = _denials.set(denials)
    try:
        yield denials
    finally:
        _denials.reset(token)


def unreadable(path: Path | str, error: BaseException) -> NwbtuiError:
    if getattr(error, "errno", None) in _DENIED and (denials := _denials.get()) is not None:
        denials.setdefault(Path(path), error)
    missing = isinstance(error, FileNotFoundError)
    return NwbtuiError(
        "unreadable",
        f"Cannot read {path}: {cause_of(error)}.",
        [
            "Check that it is there and that your account may read it.",
            "Check how its name is spelt, and that its disk is attached."
            if missing
            else "If it is a copy, copy it again.",
        ],
    )


def malformed(path: Path | str, cause: str) -> NwbtuiError:
    return NwbtuiError(
        "malformed_header",
        f"Cannot use {path}: {cause}.",
        ["Copy the file again from the rig or from a backup.", "Check that the recording has finished."],
    )


class HeldError(PermissionError):
    """Windows would not replace a file, because another program has it open."""


def in_use(path: Path | str) -> NwbtuiError:
    remedy = "Close it in the other program (a notebook, MATLAB, a viewer), then try again."
    return NwbtuiError("file_locked", f"{path} is open in another program, which has locked it.", [remedy])


def unwritable(path: Path | str, error: BaseException) -> NwbtuiError:
    """A failed write, told apart by what the user can do about it."""
    if isinstance(error, HeldError):
        return in_use(path)
    number = getattr(error, "errno", None)
    if number in (errno.ENOSPC, errno.EDQUOT):
        remedies = ["Free some space on that disk.", "Choose an output folder on another disk with -o."]
        return NwbtuiError("disk_full", f"Cannot write {path}: the disk is full.", remedies, FAILED)
    if number == errno.EFBIG:
        return NwbtuiError(
            "file_too_large",
            f"Cannot write {path}: the disk or your account limits the size of a file.",
            ["Choose an output disk that is not FAT32 with -o.", "Raise the limit that `ulimit -f` shows."],
            FAILED,
        )
    return NwbtuiError(
        "output_unwritable",
        f"Cannot write {path}: {cause_of(error)}.",
        [
            "Choose another output folder with -o.",
            "Check that the disk is there and that you may write to it.",
        ],
        FAILED if number == errno.EIO else UNUSABLE,
    )


def unexpected(subject: Path | str, error: BaseException, log: Path | None = None) -> NwbtuiError:
    """A fault that nothing foresaw. The traceback belongs in the log, never on the screen."""
    report = f"Report it with the log at {log}." if log else "Report it with the command that you ran."
    return NwbtuiError(
        "internal_error",
        f"nwbtui failed on {subject} ({type(error).__name__}: {cause_of(error)}). The source is untouched.",
        ["Try again.", report],
        FAILED,
    )
