"""Reads in threads, of which only the latest of each kind is wanted."""

import asyncio
import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.widget import Widget

from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.public_json import Failure
from nwbtui.sessions.view import Checkpoint

log = logging.getLogger(__name__)
Answer = TypeVar("Answer")


class _Stale(BaseException):
    """Not an Exception, so that no reader mistakes it for a fault in a file."""


def request(
    asker: Widget,
    kind: str,
    read: Callable[[Checkpoint], Answer],
    done: Callable[[Answer], None],
    failed: Callable[[Failure], None],
) -> None:
    """A later request of the same kind, or the asker's removal, stops the read at its next checkpoint."""
    stale = threading.Event()

    def checkpoint() -> None:
        if stale.is_set():
            raise _Stale

    def run() -> Callable[[], None] | None:
        try:
            checkpoint()
            return partial(done, read(checkpoint))
        except _Stale:
            return None
        except NwbtuiError as error:
            return partial(failed, error.failure)
        except Exception as error:
            log.exception("The app failed on a look at the data")
            return partial(failed, unexpected("this view", error).failure)

    async def wait() -> None:
        try:
            answer = await asyncio.to_thread(run)
        finally:
            stale.set()
        if answer and asker.is_attached:
            answer()

    asker.run_worker(wait, group=f"look.{kind}", exclusive=True)  # type: ignore[arg-type]
