"""What tests do differently on Windows. Each gap of Wine's is also named in docs/install.md."""

import ctypes
import gc
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
# Round a word with a space, in a command that nwbtui suggests.
QUOTE = '"' if WINDOWS else "'"


def not_on_windows(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)


def let_go():
    """Windows neither deletes nor shortens a file that a reader in this process still has mapped."""
    if WINDOWS:
        gc.collect()


def _gap_of_wine(reason):
    return pytest.mark.skipif(WINE, reason=f"a gap of Wine: {reason}")


needs_links = _gap_of_wine("it says that it has made a symbolic link, and makes none")
needs_dask = _gap_of_wine("its clock is finer than Windows', and Dask waits for ever for a coarse tick")
