"""What NWB Inspector found: by file where there are several, then by severity, then by check."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from nwbtui.core.shapes import SEVERITIES, Issue, Report, Severity
from nwbtui.core.text import count
from nwbtui.tui import keys
from nwbtui.tui.recording import Recording
from nwbtui.tui.widgets.pane import Caption, SessionPane, waiting_text
from nwbtui.tui.wording import GOOD, QUIET, lines, one_line, plain, short_paths

HEADINGS: dict[Severity, tuple[str, str]] = {
    "critical": ("✗ Critical", "DANDI refuses the file until these are put right."),
    "warning": ("! Warnings", "These go against NWB's best practices, but DANDI accepts the file."),
    "info": ("i Suggestions", "These would make the file more useful to others."),
}


@dataclass
class Branch:
    """What a line of the tree stands for. `folded` are repeats that get their lines when it is first opened."""

    key: tuple[str, ...]
    detail: Content
    severity: Severity | None = None
    folded: Sequence[Issue] = ()


class IssueTree(Tree[Branch]):
    BINDINGS = keys.TREE
    COMPONENT_CLASSES = {f"issues--{severity}" for severity in SEVERITIES}

    def __init__(self) -> None:
        super().__init__("Issues")
        self.show_root, self.guide_depth = False, 2

    def show(self, reports: Sequence[Report]) -> None:
        before = self.cursor_node.data if self.cursor_node else None
        self.clear()
        for report in reports:
            parent, name = self.root, Path(report.nwb_file_path).name
            if len(reports) > 1:
                label = f"{name}: {_tally(report.issues)}"
                parent = parent.add(_text(label), Branch((name,), plain(report.summary)), expand=True)
            for severity in SEVERITIES:
                if issues := [issue for issue in report.issues if issue.severity == severity]:
                    _add_severity(parent, (name, severity), issues)
        self.call_after_refresh(self._return_to, before.key if before else ())

    def _return_to(self, key: tuple[str, ...]) -> None:
        nodes = (self.get_node_at_line(line) for line in range(self.last_line + 1))
        found = next((node for node in nodes if node and node.data and node.data.key == key), None)
        self.cursor_line = found.line if found else 0
        # Tree says nothing when the cursor keeps its line, although another issue is now on it.
        if node := self.get_node_at_line(self.cursor_line):
            self.post_message(self.NodeHighlighted(node))

    def render_label(self, node: TreeNode[Branch], base_style: Style, style: Style) -> Text:
        if node.data and node.data.severity:
            style += self.get_component_rich_style(f"issues--{node.data.severity}", partial=True)
        label = super().render_label(node, base_style, style)
        if not node.allow_expand:
            label = Text("• ", base_style) + label
        depth, ancestor = 0, node.parent
        while ancestor and ancestor is not self.root:
            depth, ancestor = depth + 1, ancestor.parent
        label.truncate(max(10, self.size.width - 1 - self.guide_depth * depth), overflow="ellipsis")
        return label

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[Branch]) -> None:
        if (branch := event.node.data) and not event.node.children:
            for number, issue in enumerate(branch.folded):
                leaf = Branch((*branch.key, str(number)), _issue_text(issue))
                event.node.add_leaf(_text(f"{issue.location}: {issue.message}"), leaf)

    def action_fold(self) -> None:
        if node := self.cursor_node:
            if node.is_expanded and node.allow_expand:
                node.collapse()
            elif node.parent is not self.root:
                self.move_cursor(node.parent)

    def action_unfold(self) -> None:
        if (node := self.cursor_node) and node.allow_expand:
            node.expand()


class Validation(SessionPane):
    @dataclass
    class Read(Message):
        """The user wants an issue's text with the whole screen to read it in."""

        text: Content

    def __init__(self) -> None:
        self.issues = IssueTree()
        super().__init__("validation", self.issues)
        self._empty, self._detail = Caption("waiting"), Caption("detail")
        self._reports: Sequence[Report] = ()

    def compose(self) -> ComposeResult:
        yield from (self._empty, self.issues, self._detail)

    def subject(self, recording: Recording) -> object:
        return recording.details.reports, recording.state, recording.running

    def draw(self, recording: Recording | None) -> None:
        reports = recording.details.reports if recording else []
        issues = [issue for report in reports for issue in report.issues]
        if reports:
            self._empty.show(plain("" if issues else "✓ NWB Inspector found no issues.", GOOD))
        else:
            self._empty.show(plain(waiting_text(recording, "NWB Inspector's findings will be here.")))
        if reports != self._reports:
            self._reports = reports
            self._detail.show(Content())
            self.issues.show(reports)
        self.remark(
            "checking again…"
            if reports and recording and recording.running
            else _tally(issues)
            if issues
            else ""
        )

    def on_tree_node_highlighted(self, event: Tree.NodeHighlighted[Branch]) -> None:
        self._detail.show(event.node.data.detail if event.node.data else Content())

    def on_tree_node_selected(self, event: Tree.NodeSelected[Branch]) -> None:
        if event.node.data and not event.node.allow_expand:
            self.post_message(self.Read(event.node.data.detail))


def _add_severity(parent: TreeNode[Branch], key: tuple[str, ...], issues: list[Issue]) -> None:
    severity = issues[0].severity
    heading, meaning = HEADINGS[severity]
    group = parent.add(
        _text(f"{heading} ({len(issues):,})"), Branch(key, plain(meaning), severity), expand=True
    )
    checks: defaultdict[str, list[Issue]] = defaultdict(list)
    for issue in issues:
        checks[issue.check_name].append(issue)
    for check, repeats in checks.items():
        first = repeats[0]
        if len(repeats) == 1:
            group.add_leaf(_text(first.message), Branch((*key, check), _issue_text(first)))
        else:
            detail = lines(
                [plain(f"{len(repeats):,} times. Enter lists them. The first:", QUIET), _issue_text(first)]
            )
            group.add(
                _text(f"{len(repeats):,}× {first.message}"), Branch((*key, check), detail, folded=repeats)
            )


def _text(label: str) -> Text:
    return Text(one_line(label))


def _issue_text(issue: Issue) -> Content:
    return lines([plain(short_paths(issue.message)), plain(f"{issue.check_name} at {issue.location}", QUIET)])


def _tally(issues: Sequence[Issue]) -> str:
    found = Counter(issue.severity for issue in issues)
    parts = [
        f"{found['critical']:,} critical",
        count(found["warning"], "warning"),
        count(found["info"], "suggestion"),
    ]
    return " · ".join(parts)
