"""A progress bar on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nwbtui.core.progress import LOCKED, Progress
from nwbtui.core.text import clock_text


@contextmanager
def bar(least_width: int = 0) -> Iterator[Callable[[str, float, str], None]]:
    """Gives a function that takes the title, the percentage and the pace."""
    if not sys.stderr.isatty():
        yield lambda title, percent, pace: None
        return
    import rich.progress
    from rich.console import Console

    columns = (
        "{task.description}",
        rich.progress.BarColumn(),
        "{task.percentage:3.0f}%",
        "{task.fields[pace]}",
    )
    with rich.progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as shown:
        task = shown.add_task("Starting".ljust(least_width), total=100, pace="")
        yield lambda title, percent, pace: shown.update(
            task, description=title.ljust(least_width), completed=percent, pace=pace
        )


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    with bar(least_width=10) as draw:

        def show(progress: Progress) -> None:
            timed = progress.phase in ("writing", "verifying", "packing", "restoring")
            left = progress.seconds_left if timed else None
            pace = (
                "" if left is None else f"{progress.bytes_per_second / 1e6:.0f} MB/s  {clock_text(left)} left"
            )
            draw(
                LOCKED if progress.phase == "locked" else progress.phase.capitalize(), progress.percent, pace
            )

        yield show
