"""Lets a long write carry on from its last verified block after a crash."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

import h5py

from nwbtui.core.atomic_files import sync_file, write_whole
from nwbtui.core.public_json import Shape
from nwbtui.nwb.check.checksums import ArraySums

SYNC_SECONDS = 0.5
CHECKPOINT_SECONDS = 2


class Checkpoint(Shape):
    """The blocks that are safely in the partial file. It holds only for a write with the same `plan`."""

    format_version: Literal[1] = 1
    plan: str
    arrays: dict[str, ArraySums]


def read_checkpoint(path: Path, plan: str) -> Mapping[str, ArraySums] | None:
    try:
        checkpoint = Checkpoint.from_json(path.read_bytes())
    except (OSError, ValueError):
        return None
    return checkpoint.arrays if checkpoint.plan == plan else None


@contextlib.contextmanager
def checkpointing(file: h5py.File, partial: Path, path: Path, checkpoint: Checkpoint) -> Iterator[None]:
    """Save `checkpoint` as it grows. Syncing all along also leaves little for the last sync to do."""
    # With no evictions the chunk index reaches the disk only at a flush, so a kill finds it whole.
    cache = file.id.get_mdc_config()
    cache.evictions_enabled, cache.incr_mode, cache.decr_mode, cache.flash_incr_mode = False, 0, 0, 0
    file.id.set_mdc_config(cache)
    done = threading.Event()
    faults: list[Exception] = []

    def keep_saving() -> None:
        saved = time.monotonic()
        try:
            while not done.wait(SYNC_SECONDS):
                content = None
                if time.monotonic() - saved > CHECKPOINT_SECONDS:
                    content, saved = checkpoint.to_json().encode(), time.monotonic()
                    file.flush()
                sync_file(partial)
                if content:
                    write_whole(path, content)
        except Exception as error:
            # The system reports a failed write to one sync only, so this one must not be lost.
            faults.append(error)

    thread = threading.Thread(target=keep_saving)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    if faults:
        raise faults[0]
