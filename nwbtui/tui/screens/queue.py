"""The queue: first its dry run, then its progress, and at the end its summary."""

from collections.abc import Callable
from typing import TYPE_CHECKING, get_args

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen

from nwbtui.core.public_json import Failure, Status
from nwbtui.core.text import clock_text, count, duration_text, size_text
from nwbtui.tui import keys
from nwbtui.tui.safe_text import BAD, BUSY, QUIET, WARNING, failure_text, lines, plain, short_paths
from nwbtui.tui.screens.confirm import Confirm
from nwbtui.tui.state.backend import REQUESTS
from nwbtui.tui.state.queue import Queue
from nwbtui.tui.state.row import Recording, State
from nwbtui.tui.widgets.pane import Caption
from nwbtui.tui.widgets.status import PHASES, bar
from nwbtui.tui.widgets.table import Column, Row, Table

if TYPE_CHECKING:
    from nwbtui.batch import Item, Overall, Plan

COLUMNS = (
    Column("State".ljust(12)),
    Column("Recording", least=18, keep="end"),
    Column("Size", align="right"),
    Column("Detail", least=24, stretch=True),
)
# For each kind of work: its label, its tone, and what it means.
WORK = {
    "convert": ("○ to convert", BUSY, "About {time}"),
    "update": ("○ to update", BUSY, "Written already; metadata and checks only"),
    "nothing": ("✓ up to date", QUIET, "Nothing to do"),
    "unusable": ("! unusable", WARNING, "Does not open; starting gives the reason"),
}


class QueueScreen(ModalScreen[None]):
    """`changed` is given the recordings whose marks have changed, and `report` a request's failure."""

    BINDINGS = keys.QUEUE

    def __init__(
        self, queue: Queue, changed: Callable[[list[Recording]], None], report: Callable[[Failure], None]
    ) -> None:
        super().__init__()
        self._queue, self._changed, self._report = queue, changed, report
        self._overall, self._table, self._detail = Caption("overall"), Table(*COLUMNS), Caption()
        self._frame = Vertical(classes="dialog")
        self._rows: dict[Item, tuple[object, Row]] = {}
        self._items: list[Item] = []
        self._frame_text = ("", "")

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from (self._overall, self._table, VerticalScroll(self._detail))

    @property
    def item(self) -> "Item | None":
        return self._items[self._table.cursor] if self._items else None

    def on_mount(self) -> None:
        self.show()

    def show(self) -> None:
        queue = self._queue
        if not (batch := queue.draft or queue.batch):
            return
        rows = {item: self._row(item) for item in batch.items}
        if rows != self._rows:
            self._rows, self._items = rows, list(rows)
            self._table.fill([row for _, row in rows.values()])
        ways = [("queue.remove", "takes one off")]
        if queue.plan:
            title, text = "Queue: dry run", _plan_text(queue.plan, short_paths(queue.backend.output_dir))
            ways.insert(0, ("queue.start", "adds them to the queue" if queue.running else "starts"))
        elif queue.running:
            title, text = "Queue", _progress_text(batch.overall())
        else:
            title, text, ways = "Queue: summary", _summary_text(batch.overall()), []
        self._overall.show(text, resize=False)
        frame = title, keys.hints(*ways, ("queue.close", "closes"))
        if frame != self._frame_text:
            self._frame_text = frame
            self._frame.border_title, self._frame.border_subtitle = map(plain, frame)
        self.on_table_moved()

    def _row(self, item: "Item") -> tuple[object, Row]:
        """Made again only when it has changed, as a queue may hold thousands."""
        subject = (bool(self._queue.plan), item.state, item.work, item.progress, item.session, item.failure)
        if (known := self._rows.get(item)) and known[0] == subject:
            return known
        label, tone, detail = self._words(item)
        name = self._queue.name_of(item)
        return subject, Row((label, tone), name, size_text(item.size_bytes), short_paths(detail))

    def _words(self, item: "Item") -> tuple[str, str, str]:
        if self._queue.plan and item.waits_for:
            return State.NEEDS_YOU.label, State.NEEDS_YOU.tone, item.waits_for
        if self._queue.plan or item.state == "skipped":
            label, tone, meaning = WORK[item.work]
            return label, tone, meaning.format(time=duration_text(item.seconds))
        state, detail = State.of(item.state), ""
        if item.ended:
            questions = item.session.questions if item.session and item.state == "needs you" else []
            result = item.result(checked=False)
            detail = (
                result.error.message if result.error else questions[0].prompt if questions else result.summary
            )
        elif progress := item.progress:
            detail = PHASES.get(progress.phase, progress.phase.capitalize())
            if progress.phase in ("writing", "verifying"):
                detail += f" {int(progress.percent)}%"
        return state.label, state.tone, detail

    def on_table_moved(self) -> None:
        if not (item := self.item):
            self._detail.show(plain("The queue is empty."))
            return
        error = item.result(checked=False).error if item.ended else None
        detail = failure_text(error) if error else plain(short_paths(self._words(item)[2]))
        self._detail.show(lines([plain(short_paths(item.path), "bold"), detail]))

    def action_start(self) -> None:
        if self._queue.draft and self._items:
            self._changed(self._queue.start(self._report))

    def action_take_off(self) -> None:
        if not (item := self.item) or item.ended:
            return
        if (unmarked := self._queue.take_off(item)) is not None:
            self._changed(unmarked)
            return

        async def cancel() -> None:
            if failure := await self._queue.cancel(item):
                self._report(failure)

        def answered(sure: bool | None) -> None:
            if sure:
                self.app.run_worker(cancel(), group=REQUESTS)

        if item.state == "queued":
            answered(True)
            return
        question = f"{self._queue.name_of(item)} has begun. Stop it? The writing starts over next time."
        self.app.push_screen(Confirm("Cancel the conversion", question, "stop it", "carry on"), answered)


def _plan_text(plan: "Plan", output: str) -> Content:
    work = f"{count(len(plan.items), 'recording')}, {size_text(plan.needed_bytes)} to convert"
    basis = "as measured here" if plan.measured else "assumed"
    speed = f"About {duration_text(plan.seconds)}, at {size_text(plan.bytes_per_second)}/s ({basis})"
    if plan.free_bytes is None:
        room = plain(f"✗ Cannot reach {output}", BAD)
    elif plan.has_room:
        room = plain(f"✓ {size_text(plan.free_bytes)} free in {output}")
    else:
        room = plain(f"! It may not fit: only {size_text(plan.free_bytes)} free in {output}", WARNING)
    return lines([plain(work, "bold"), plain(speed), room])


def _counts_text(overall: "Overall") -> Content:
    names = {"skipped": "up to date", "needs you": "for you"}
    order = [*get_args(Status), "skipped"]
    counts = sorted(overall.counts.items(), key=lambda pair: order.index(pair[0]))
    return plain(" · ".join(f"{number:,} {names.get(state, state)}" for state, number in counts), "bold")


def _progress_text(overall: "Overall") -> Content:
    figures = f"{size_text(overall.done_bytes)} of {size_text(overall.total_bytes)}"
    if left := overall.seconds_left:
        figures += f"  {size_text(overall.bytes_per_second)}/s  {clock_text(left)} left"
    progress = bar(overall.percent, 50) + plain(f" {int(overall.percent):3d}%")
    return lines([_counts_text(overall), progress, plain(figures)])


def _summary_text(overall: "Overall") -> Content:
    parts = [_counts_text(overall), plain(f"{size_text(overall.done_bytes)} converted")]
    if overall.counts["needs you"] or overall.counts["failed"]:
        way = f"{keys.first_key('queue.close')}, then {keys.key_of('inbox')}"
        parts.append(plain(f"Questions and incidents are in the inbox ({way}).", WARNING))
    return lines(parts)
