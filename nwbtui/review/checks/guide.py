"""From an issue to its guide."""

import re

from nwbtui.core.public_json import FIELDS, Issue
from nwbtui.core.review import Change, Guide, Remedy, Review
from nwbtui.review.before_after import present, preview
from nwbtui.review.checks import general, physiology, series, tables
from nwbtui.review.checks.check import RESTRUCTURE, Check, field

CHECKS = general.CHECKS | physiology.CHECKS | series.CHECKS | tables.CHECKS
RULE = "lab_rule:"


def check_named(name: str) -> Check:
    if name.startswith(RULE):
        advice = "Change the file to meet the rule, or waive it."
        return Check(f"Lab rule: {name.removeprefix(RULE)}", "Your lab's rules ask for it.", _ruled, advice)
    if name.startswith("check_") and name not in CHECKS:
        title = name.removeprefix("check_").replace("_", " ").capitalize()
        return Check(title, "NWB Inspector asks for it.", advice=RESTRUCTURE)
    if name.endswith("/data/unit"):
        return CHECKS["check_missing_unit"]
    return CHECKS.get(name) or Check(
        f"{name} breaks the NWB schema", "Other programs may fail to read the file.", advice=RESTRUCTURE
    )


def guide(issue: Issue, review: Review) -> Guide:
    check = check_named(issue.check_name)
    remedy = _remedy(issue, review)
    return Guide(
        title=check.title,
        severity=issue.severity,
        wrong=issue.message,
        where="The whole file" if issue.location == "/" else issue.location,
        present=present(review, remedy.target) if remedy else None,
        why=check.why,
        blocks_dandi=issue.severity == "critical" and not issue.check_name.startswith((RULE, "check_source")),
        fix=remedy,
        advice="" if remedy else check.advice,
    )


def safe_changes(review: Review) -> list[Change]:
    remedies = (_remedy(issue, review) for issue in review.report.issues if not issue.waiver)
    texts = {each.target: each.safe for each in remedies if each and each.safe is not None}
    return [Change(target=target, text=text) for target, text in texts.items()]


def _remedy(issue: Issue, review: Review) -> Remedy | None:
    find = check_named(issue.check_name).fix
    remedy = find(issue, review) if find else None
    if remedy and remedy.safe and preview(review, remedy.target, remedy.safe).refusal:
        remedy.safe = None
    return remedy


def _ruled(issue: Issue, review: Review) -> Remedy | None:
    name = re.split(r"\W", issue.location)[-1]
    return field(name)(issue, review) if name in FIELDS else None
