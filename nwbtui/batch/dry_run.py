"""A copy of the store for a dry run, which can then open every recording and leave no trace."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from nwbtui.core.settings import state_folder
from nwbtui.store.rebuild import live_path
from nwbtui.store.store import Store


@contextmanager
def copy_of_store() -> Iterator[Store]:
    real = live_path(state_folder())
    # A writer would fold a write-ahead log into the store as it closed, and a reader would leave a new one.
    mode = "ro" if Path(f"{real}-wal").exists() else "rw"
    with tempfile.TemporaryDirectory(prefix="nwbtui-", ignore_cleanup_errors=True) as folder:
        # Mending a damaged store is a write. The reports in the output folder still say what is done.
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{real.as_uri()}?mode={mode}", uri=True)) as source,
            closing(sqlite3.connect(Path(folder) / "store.sqlite")) as copy,
        ):
            source.backup(copy)
        with closing(Store(Path(folder))) as store:
            yield store
