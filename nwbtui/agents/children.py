"""Child processes. NeuroConv, pynwb and HDF5 run only in these, so a native crash costs one job."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from nwbtui.core.errors import FAILED, NwbtuiError, unwritable
from nwbtui.core.shapes import Failure


def _command(module: str, *arguments: str) -> list[str]:
    # -P keeps the working folder, which may be a data folder, off the import path.
    return [sys.executable, "-P", "-m", module, *arguments]


def start_detached(module: str, arguments: list[str], home: Path, log: Path) -> int:
    """Start a process that outlives this one and its terminal, and give its id."""
    apart: dict[str, Any]
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    else:
        apart = {"start_new_session": True}
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as output:
            process = subprocess.Popen(
                _command(module, *arguments),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
                cwd=home,
                **apart,
            )
    except OSError as error:
        raise unwritable(log, error) from None
    threading.Thread(target=process.wait, daemon=True).start()
    return process.pid


def run_errand(name: str, path: Path, **arguments: object) -> Any:
    """Run one of `nwbtui.nwb.errands` on a file, wait for it, and give its JSON reply."""
    output = subprocess.run(
        _command("nwbtui.nwb.errands"),
        input=json.dumps([name, str(path), arguments], default=str).encode(),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ).stdout
    try:
        reply = json.loads(output)
    except ValueError:
        raise NwbtuiError(
            "reader_crashed",
            f"A library stopped while it was reading {path}, which suggests that the file is damaged.",
            ["Copy it again from the rig or from a backup."],
            FAILED,
        ) from None
    if "error" in reply:
        raise NwbtuiError.of(Failure.model_validate(reply["error"]))
    return reply["reply"]
