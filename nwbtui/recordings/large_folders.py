"""What was found in a large folder is kept for a moment, as each recording in it asks the same of it."""

import os
import time
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

MOST_IN_A_SMALL_FOLDER = 30
# A change deeper down does not move the folder's own time.
KEPT_SECONDS, KEPT_TIMES_ITS_COST = 10, 30
# A folder's time moves in steps of up to two seconds, so one changed more lately than that may change unseen.
SETTLED_SECONDS = 2
Answer = TypeVar("Answer")

_kept: dict[Hashable, tuple[float, Any]] = {}


def found_in(folder: Path, question: Hashable, find: Callable[[], Answer]) -> Answer:
    """The answer of `find` may be shared, so never change it."""
    try:
        changed = folder.stat().st_mtime
        key = (folder, changed, question)
        until, answer = _kept.get(key, (0, None))
        if time.monotonic() < until:
            return answer
        settled = abs(time.time() - changed) > SETTLED_SECONDS
        worth_keeping = settled and len(os.listdir(folder)) > MOST_IN_A_SMALL_FOLDER  # noqa: PTH208
    except OSError:
        return find()
    began, found = time.monotonic(), find()
    if worth_keeping:
        now = time.monotonic()
        for old in [old for old, (until, _) in list(_kept.items()) if until < now]:
            _kept.pop(old, None)
        _kept[key] = (now + max(KEPT_SECONDS, KEPT_TIMES_ITS_COST * (now - began)), found)
    return found
