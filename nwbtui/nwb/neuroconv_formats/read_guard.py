"""Other people's readers, kept from running what they find in a data folder and from rewriting it.

Python audits every name that a pickle asks for, whichever library loads it, so one hook restricts them all.
"""

import contextlib
import os
import struct
import sys
import threading
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.recordings.catalogue import install_command
from nwbtui.recordings.catalogue.table import entry_named
from nwbtui.recordings.listing import size_of
from nwbtui.recordings.locks import lock_behind
from nwbtui.recordings.model import Part

_PLAIN = {"set", "frozenset", "list", "tuple", "dict", "slice", "range", "complex", "bytearray", "bytes"}
_ARRAYS = {"_reconstruct", "scalar", "_frombuffer"}
ADMITTED = {
    "builtins": _PLAIN,
    "__builtin__": _PLAIN,
    "_codecs": {"encode"},
    "collections": {"OrderedDict"},
    "datetime": {"date", "datetime", "time", "timedelta", "timezone"},
    "numpy": {"ndarray", "dtype"},
    **{
        f"numpy.{core}.{module}": _ARRAYS
        for core in ("core", "_core")
        for module in ("multiarray", "numeric")
    },
    **{module: {"PosixPath", "WindowsPath"} for module in ("pathlib", "pathlib._local")},
}
READERS = {"neo", "neuroconv", "probeinterface", "roiextractors", "spikeinterface"}


class _Watch(threading.local):
    files: Container[str] | None = None
    refused: str | None = None


_watch = _Watch()


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("pickle.find_class", "exec", "open") or _watch.files is None:
        return
    if event == "pickle.find_class":
        if arguments[1] in ADMITTED.get(arguments[0], ()):
            return
        _watch.refused = (
            f"it holds a pickled Python object ({arguments[0]}.{arguments[1]}) that could run code"
        )
    elif event == "exec":
        if sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] not in READERS:
            return
        _watch.refused = "its reader would run a part of it as a program"
    elif arguments[2] & (os.O_TRUNC | os.O_APPEND) and str(arguments[0]) in _watch.files:
        _watch.refused = "its reader would write to it"
    else:
        return
    raise PermissionError(_watch.refused)


sys.addaudithook(_audit)


def place_of(part: Part) -> Path:
    """The file or folder by which the user knows a part."""
    for key in ("file_path", "folder_path", "file_paths"):
        if given := part.arguments.get(key):
            return Path(given[0] if isinstance(given, list) else given)
    return part.files[0]


@contextlib.contextmanager
def reading(part: Part) -> Iterator[None]:
    """Every call into a part's reader is made inside this, which also explains its failures."""
    outer = _watch.files
    _watch.files, _watch.refused = {str(path) for path in part.files}, None
    try:
        yield
    except NwbtuiError:
        raise
    except Exception as error:
        raise _explained(part, error) from error
    finally:
        _watch.files = outer


def missing_reader(part: Part, command: str) -> NwbtuiError:
    return NwbtuiError(
        "reader_missing",
        f"The reader for {place_of(part)} is not installed. Install it with: {command}",
        [f"Run: {command}", "Then convert it again."],
    )


def _explained(part: Part, error: Exception) -> NwbtuiError:
    place = place_of(part)
    if _watch.refused:
        remedy = "Export the data again from the program that made it, as plain arrays or tables."
        return NwbtuiError("unsafe_source", f"nwbtui will not read {place}: {_watch.refused}.", [remedy])
    if isinstance(error, ImportError):
        return missing_reader(part, install_command(part.interface) or 'pip install "nwbtui[all]"')
    if fault := lock_behind(error, part.files):
        return fault
    if isinstance(error, OSError) and error.errno and error.filename:
        return unreadable(error.filename, error)
    entry = entry_named(part.interface)
    remedies = ["Check that the recording is whole, and that it opens in the program that made it."]
    if part.answers:
        remedies.append(f"Check your answers for {', '.join(part.answers)}.")
    remedies.append("If it is of another format, name that with --format; `nwbtui formats` lists them.")
    message = (
        f"nwbtui cannot read {place} as {entry.title if entry else part.interface}: {_cause(part, error)}."
    )
    return NwbtuiError("reader_failed", message, remedies)


def _cause(part: Part, error: Exception) -> str:
    """A library's own words mean nothing to an experimenter, so only the kind of its error is used."""
    if isinstance(error, MemoryError):
        return "its reader needs more memory than this computer has free"
    if empty := [each.name for each in part.files if each.is_file() and not size_of(each)]:
        return f"{empty[0]} is empty"
    if isinstance(error, FileNotFoundError):
        return "a file that belongs with it is missing"
    if isinstance(error, EOFError | struct.error):
        return "it is cut short"
    if isinstance(error, KeyError):
        return "it lacks a part that such files have, so it is damaged or from a version that its reader does not know"
    return "it is cut short, damaged, or laid out in a way that its reader does not know"
