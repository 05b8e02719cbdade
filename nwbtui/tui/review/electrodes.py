"""The electrodes table, by group and by run of rows that share a location."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from nwbtui.core.review import Review
from nwbtui.tui import keys
from nwbtui.tui.safe_text import QUIET, plain
from nwbtui.tui.widgets.table import Column, Row, Table

COLUMNS = (
    Column("Group", least=10, keep="end"),
    Column("Rows", least=9),
    Column("Channels", least=12),
    Column("Location", least=12, stretch=True),
)


class ElectrodeEditor(ModalScreen[None]):
    """`edit` is given a group's name or a range of rows, and asks for their location."""

    BINDINGS = keys.ELECTRODES
    AUTO_FOCUS = "Input"

    def __init__(self, review: Callable[[], Review], edit: Callable[[str], None]) -> None:
        super().__init__()
        self._review, self._edit = review, edit
        self._table = Table(*COLUMNS)
        self._table.can_focus = False
        self._selections: list[str] = []

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = "Electrodes"
            dialog.border_subtitle = plain(
                f"Enter sets the location · {keys.hints(('form.close', 'closes'))}"
            )
            yield self._table
            yield Input(placeholder="Choose a line above, or type rows such as 0-31,40", compact=True)

    def on_screen_resume(self) -> None:
        entries = list(_entries(self._review()))
        self._selections = [selection for selection, _ in entries]
        self._table.fill([row for _, row in entries])

    def action_choose(self, step: int) -> None:
        self._table.action_move(step)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._edit(event.value.strip() or self._selections[self._table.cursor])
        event.input.clear()


def _entries(review: Review) -> Iterator[tuple[str, Row]]:
    electrodes = review.electrodes

    def row(label: str | tuple[str, str], rows: Sequence[int]) -> Row:
        names = dict.fromkeys(electrodes[number].name for number in (*rows[:1], *rows[-1:]))
        places = dict.fromkeys(electrodes[number].location or "(empty)" for number in rows)
        return Row(label, _ranges(rows), (" to ".join(names), QUIET), ", ".join(places))

    if len(review.groups) != 1:
        everything = range(len(electrodes))
        yield _ranges(everything), row(("All", "bold"), everything)
    for group in review.groups:
        yield group.name, row(group.name, group.rows)
        runs = [list(run) for _, run in groupby(group.rows, lambda number: electrodes[number].location)]
        if len(runs) > 1:
            yield from ((_ranges(run), row("", run)) for run in runs)


def _ranges(rows: Sequence[int]) -> str:
    runs = ([row for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
