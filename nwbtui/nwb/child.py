"""Short jobs on one NWB file, in a process apart: a line of JSON in, a line of JSON out, until input ends."""

import gc
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.public_json import Issue, Shape


def _validate(path: Path, rules: str | None = None) -> Shape:
    from nwbtui.nwb.check.validate import validate

    return validate(path, Path(rules) if rules else None)


def _warm(path: Path) -> Shape:
    import nwbtui.nwb.edit.review  # noqa: F401

    # What is imported stays, so later collections need not look through it.
    gc.freeze()
    return Shape()


def _review(path: Path, rules: str | None, targets: list[str]) -> Shape:
    from nwbtui.nwb.edit.review import review

    return review(path, Path(rules) if rules else None, targets)


def _fix(path: Path, stamp: str, writes: list[Any], entry: Any) -> Shape:
    from nwbtui.core.review import HistoryStep, Write
    from nwbtui.nwb.edit.fix import fix

    return fix(path, stamp, [Write(**each) for each in writes], HistoryStep(**entry) if entry else None)


def _undo(path: Path, stamp: str) -> Shape:
    from nwbtui.nwb.edit.fix import undo

    return undo(path, stamp)


def _waive(path: Path, issues: list[Any]) -> Shape:
    from nwbtui.nwb.edit.history import set_waivers

    set_waivers(path, [Issue(**each) for each in issues])
    return Shape()


def _examine(path: Path, parts: list[dict[str, Any]], seconds: float | None = None) -> Shape:
    from nwbtui.nwb.neuroconv_formats.survey import examine

    return examine(parts, seconds)


def _add(path: Path, **job: Any) -> Shape:
    from nwbtui.core.add import AddJob
    from nwbtui.nwb.add.job import add

    return add(path, AddJob(**job))


JOBS: dict[str, Callable[..., Shape]] = {
    "validate": _validate,
    "examine": _examine,
    "warm": _warm,
    "review": _review,
    "fix": _fix,
    "undo": _undo,
    "add": _add,
    "waive": _waive,
}


def reply_to(name: str, path: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"reply": JOBS[name](Path(path), **arguments).model_dump()}
    except Exception as error:
        failure = error if isinstance(error, NwbtuiError) else unexpected(path, error)
        return {"error": failure.failure.model_dump()}


def main() -> None:
    # Whatever a library prints, from Python or from C, must stay out of the replies.
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)
        for line in sys.stdin:
            print(json.dumps(reply_to(*json.loads(line))), file=replies, flush=True)


if __name__ == "__main__":
    main()
