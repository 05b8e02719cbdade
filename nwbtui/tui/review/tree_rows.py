"""The lines of the validation tree: by file where there are several, then by severity, then by check."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from nwbtui.core.public_json import Issue
from nwbtui.core.text import count

Group = Literal["critical", "warning", "info", "waived"]
GROUPS: tuple[Group, ...] = ("critical", "warning", "info", "waived")
FILTERS = ("all", "critical", "warning", "info", "fixable")
Key = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Finding:
    """An issue in its file. `words` is what a search looks through, in lower case."""

    path: Path
    issue: Issue
    fixable: bool
    words: str

    @property
    def group(self) -> Group:
        # A waiver never makes a critical issue look like a pass.
        severity = self.issue.severity
        return "waived" if self.issue.waiver and severity != "critical" else severity


class Line(NamedTuple):
    """`unfolded` is None where there is nothing below the line."""

    key: Key
    kind: Literal["file", "group", "check", "repeat"]
    depth: int
    findings: Sequence[Finding]
    unfolded: bool | None = None

    @property
    def is_issue(self) -> bool:
        return self.kind in ("check", "repeat")


class Outline:
    """The findings are sorted into checks once, so that a fold or a filter need not visit each of them."""

    def __init__(self) -> None:
        self.only, self.search = "all", ""
        # Repeats start folded and all else unfolded; these are the lines that the user turned the other way.
        self.turned: set[Key] = set()
        self.take([])

    def take(self, findings: Sequence[Finding]) -> None:
        self.findings = findings
        self._files: dict[Path, dict[Group, dict[str, list[Finding]]]] = {}
        self._repeats: dict[Finding, Line] = {}
        for each in findings:
            groups = self._files.setdefault(each.path, {group: {} for group in GROUPS})
            groups[each.group].setdefault(each.issue.check_name, []).append(each)
        for path, groups in self._files.items():
            for group, checks in groups.items():
                for check, repeats in checks.items():
                    key, depth = (str(path), group, check), 2 + (len(self._files) > 1)
                    for each in repeats:
                        own = (*key, each.issue.location, each.issue.message)
                        self._repeats[each] = Line(own, "repeat", depth, (each,))

    def lines(self) -> list[Line]:
        several = len(self._files) > 1
        lines: list[Line] = []
        for path, groups in self._files.items():
            key = (str(path),)
            below = [
                line
                for group, checks in groups.items()
                if self.only in ("all", "fixable", group)
                for line in self._group((*key, group), int(several), checks)
            ]
            if several and below:
                findings = [*chain.from_iterable(line.findings for line in below if line.kind == "group")]
                lines.append(Line(key, "file", 0, findings, key not in self.turned))
            if not several or key not in self.turned:
                lines += below
        return lines

    def _group(self, group: Key, depth: int, checks: dict[str, list[Finding]]) -> list[Line]:
        below: list[Line] = []
        findings: list[Finding] = []
        for check, repeats in checks.items():
            if repeats := self._wanted(repeats):
                key = (*group, check)
                unfolded = key in self.turned if len(repeats) > 1 else None
                findings += repeats
                below.append(Line(key, "check", depth + 1, repeats, unfolded))
                below += map(self._repeats.__getitem__, repeats if unfolded else ())
        heading = Line(group, "group", depth, findings, group not in self.turned)
        return [heading, *(below if heading.unfolded else ())] if findings else []

    def _wanted(self, repeats: list[Finding]) -> list[Finding]:
        if self.only == "fixable" and not repeats[0].fixable:
            return []
        for word in self.search.casefold().split():
            repeats = [each for each in repeats if word in each.words]
        return repeats


def counts_text(findings: Iterable[Finding]) -> str:
    found = Counter(finding.group for finding in findings)
    parts = [
        f"{found['critical']:,} critical",
        count(found["warning"], "warning"),
        count(found["info"], "suggestion"),
    ]
    return " · ".join([*parts, f"{found['waived']:,} waived"] if found["waived"] else parts)
