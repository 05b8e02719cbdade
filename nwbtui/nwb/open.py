"""Opening a file that is said to be NWB, with a plain message where it is not."""

import contextlib
import re
from pathlib import Path
from typing import Any

import h5py

from nwbtui.core.errors import NwbtuiError, cause_of, in_use, unreadable
from nwbtui.nwb.edit.journal import recover
from nwbtui.nwb.zarr.folder import is_zarr, open_zarr


def open_arrays(path: Path) -> contextlib.AbstractContextManager[Any]:
    """The root group of an HDF5 file or of a Zarr folder, read-only."""
    return contextlib.nullcontext(open_zarr(path)) if is_zarr(path) else open_nwb(path)


def open_nwb(path: Path) -> h5py.File:
    """Read-only."""
    if is_zarr(path):
        raise NwbtuiError(
            "zarr_unsupported",
            f"{path} is Zarr. Guided fixes, plots, the HTML report and `dandiset` work on HDF5 files only.",
            [
                "To change its metadata, run `nwbtui convert --zarr` again with --set.",
                "For an HDF5 file, convert the recording without --zarr.",
            ],
        )
    try:
        if not path.is_file():
            path.stat()
            raise _not_nwb(path, "it is not a file")
        path.open("rb").close()
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    recover(path)
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        if isinstance(error, BlockingIOError) or re.search("unable to lock|already open", str(error)):
            raise in_use(path) from None
        if "signature not found" in str(error):
            raise _not_nwb(path, "it is not an HDF5 file") from None
        cause = "it is cut short" if "truncated" in str(error) else f"it is damaged ({cause_of(error)})"
        remedies = ["Copy it again, or wait for the copy to finish.", "Or convert the recording again."]
        raise NwbtuiError("damaged_nwb", f"Cannot open {path}: {cause}.", remedies) from None
    if "nwb_version" not in file.attrs and "nwb_version" not in file:
        file.close()
        raise _not_nwb(path, "it is HDF5, but has no NWB version")
    return file


def _not_nwb(path: Path, cause: str) -> NwbtuiError:
    remedies = ["Give the path of an .nwb file.", "To make one from a recording, run `nwbtui convert`."]
    return NwbtuiError("not_nwb", f"{path} is not an NWB file: {cause}.", remedies)
