"""Waiting on a network in a way that never keeps the program from ending."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any


def in_abandonable_thread(handler: Callable[[Any], Any]) -> Callable[[Any], Awaitable[Any]]:
    """Python waits for the threads of `asyncio.to_thread` at exit, but not for a daemon thread."""

    def start(request: Any) -> Awaitable[Any]:
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(handler(request))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return asyncio.wrap_future(future)

    return start
