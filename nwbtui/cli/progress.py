"""A progress bar on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nwbtui.core.session import Progress
from nwbtui.core.text import clock_text


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    if not sys.stderr.isatty():
        yield lambda progress: None
        return
    import rich.progress
    from rich.console import Console

    columns = (
        "{task.description:<10}",
        rich.progress.BarColumn(),
        "{task.percentage:3.0f}%",
        "{task.fields[pace]}",
    )
    with rich.progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Starting", total=100, pace="")

        def show(progress: Progress) -> None:
            left = progress.seconds_left if progress.phase in ("writing", "verifying") else None
            pace = (
                "" if left is None else f"{progress.bytes_per_second / 1e6:.0f} MB/s  {clock_text(left)} left"
            )
            bar.update(task, description=progress.phase.capitalize(), completed=progress.percent, pace=pace)

        yield show
