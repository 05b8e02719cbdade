"""The NWB file as a tree that is read as it is opened, beside the details of the highlighted item."""

from pathlib import Path

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from nwbtui.core.public_json import Failure
from nwbtui.sessions.view import Detail, Item, children_of, detail_of
from nwbtui.tui.safe_text import BUSY, QUIET, failure_text, lines, one_line, plain
from nwbtui.tui.view import keys
from nwbtui.tui.view.requests import request
from nwbtui.tui.widgets.pane import Caption


class ContentsTree(Tree[Item]):
    BINDINGS = keys.CONTENTS
    COMPONENT_CLASSES = {"contents--summary"}

    def render_label(self, node: TreeNode[Item], base_style: Style, style: Style) -> Text:
        label = super().render_label(node, base_style, style)
        if not node.allow_expand:
            label = Text("  ").append_text(label)
        if node.data and node.data.summary:
            label.append(
                f"  {one_line(node.data.summary)}",
                self.get_component_rich_style("contents--summary", partial=True),
            )
        return label

    def action_unfold(self, step: int) -> None:
        if (node := self.cursor_node) is None:
            return
        if step > 0:
            if node.allow_expand:
                node.expand()
        elif node.is_expanded:
            node.collapse()
        else:
            self.action_cursor_parent()


class ContentsTab(Horizontal):
    BINDINGS = keys.DETAIL

    def __init__(self, nwb: Path | None) -> None:
        super().__init__(id="look-contents")
        self._nwb = nwb
        self.outline = ContentsTree(Text("/"), Item("/", "/", "", opens=True))
        self.outline.guide_depth = 2
        self.outline.display = nwb is not None
        self._detail = Caption()
        self._scroll = VerticalScroll(self._detail, can_focus=False)

    def compose(self) -> ComposeResult:
        yield from (self.outline, self._scroll)

    def enter(self) -> None:
        if self._nwb is None:
            self._detail.show(plain("There is no NWB file yet. Convert the recording to browse one.", QUIET))
        elif not self.outline.root.children:
            self.outline.root.expand()
            self._describe("/")

    def action_detail(self, step: int) -> None:
        self._scroll.scroll_relative(y=step * 3, animate=False)

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[Item]) -> None:
        node, item, nwb = event.node, event.node.data, self._nwb

        def add(answer: tuple[list[Item], int]) -> None:
            items, more = answer
            for each in items:
                node.add(Text(one_line(each.name)), each, allow_expand=each.opens)
            if more:
                node.add_leaf(Text(f"… and {more:,} more"))

        if nwb and item and not node.children:
            request(self, f"children.{node.id}", lambda _: children_of(nwb, item.path), add, self._fail)

    def on_tree_node_highlighted(self, event: Tree.NodeHighlighted[Item]) -> None:
        if event.node.data:
            self._describe(event.node.data.path)

    def _describe(self, inside: str) -> None:
        if nwb := self._nwb:
            request(self, "detail", lambda _: detail_of(nwb, inside), self._show, self._fail)

    def _show(self, detail: Detail) -> None:
        parts = [plain(one_line(detail.path), f"bold {BUSY}"), *_pairs(detail.facts)]
        if detail.values:
            parts += [Content(), plain("Values", "bold"), *map(plain, detail.values)]
        if detail.attributes:
            parts += [Content(), plain("Attributes", "bold"), *_pairs(detail.attributes)]
        self._detail.show(lines(parts))
        self._scroll.scroll_home(animate=False)

    def _fail(self, failure: Failure) -> None:
        self._detail.show(failure_text(failure))


def _pairs(values: dict[str, str]) -> list[Content]:
    return [plain(f"{one_line(name)}: ", QUIET) + plain(value) for name, value in values.items()]
