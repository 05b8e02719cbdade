"""The verdict, the scores and the summary, all worked out from the issues."""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from nwbtui.core.public_json import CORE_FIELDS, SEVERITIES, Issue, OverallStatus, Report, Severity
from nwbtui.core.review import verdict_of
from nwbtui.core.text import clip_words

PENALTIES: dict[Severity, float] = {"critical": 0.1, "warning": 0.05, "info": 0.01}


def make_report(path: Path, issues: Iterable[Issue], filled: Collection[str]) -> Report:
    ordered = sorted(
        issues, key=lambda issue: (SEVERITIES.index(issue.severity), issue.check_name, issue.location)
    )
    counts = Counter(issue.severity for issue in ordered)
    status: OverallStatus = (
        "failed" if counts["critical"] else "passed_with_warnings" if counts["warning"] else "passed"
    )
    return Report(
        nwb_file_path=str(path),
        overall_status=status,
        issue_count={severity: counts[severity] for severity in SEVERITIES},
        issues=ordered,
        metadata_completeness_score=sum(field in filled for field in CORE_FIELDS) / len(CORE_FIELDS),
        best_practices_score=max(0, round(1 - sum(PENALTIES[each] * counts[each] for each in counts), 2)),
        summary=_summary(path, ordered, counts),
    )


def _summary(path: Path, issues: list[Issue], counts: Counter[Severity]) -> str:
    """Under 150 words: the verdict, the counts, and the first three kinds of issue that matter."""
    sentences = [verdict_of(path, counts)]
    kinds: dict[str, Issue] = {}
    for issue in issues:
        if issue.severity == issues[0].severity != "info":
            kinds.setdefault(issue.check_name, issue)
    for issue in list(kinds.values())[:3]:
        first_sentence = " ".join(issue.message.split()).split(". ")[0].rstrip(".")
        sentences.append(f"{clip_words(first_sentence, 30)}.")
    return " ".join(sentences)
