"""Answers about DANDI's checks, and about warnings."""

from collections import Counter
from pathlib import Path

from nwbtui.agents.answers.asked import Asked, forms_of
from nwbtui.agents.answers.files import open_questions
from nwbtui.agents.answers.known import Known, sentences
from nwbtui.core.outputs import PREVIEW_NOTICE
from nwbtui.core.public_json import SEVERITIES, Issue, Severity
from nwbtui.core.review import verdict_of
from nwbtui.core.sent import sent_state
from nwbtui.core.text import count, first_of
from nwbtui.review.checks.guide import CHECKS, check_named

MOST_NAMED = 3
ISSUE_WORDS = """
    warning warn issue problem error critical suggestion message complaint complain wrong matter explain meaning
    validation validator validate inspector dandi report found find fix put correct solve resolve address worry
    ignore serious important bad block list left remain open other else before upload fail failure there first
    care says flag raised come came conversion convert during
"""
_SEVERITY_WORDS: dict[Severity, str] = {
    "critical": r"critical|errors?|block\w*",
    "warning": r"warn\w*",
    "info": r"suggestions?",
}
_NOUNS = dict(zip(SEVERITIES, ("critical issue", "warning", "suggestion"), strict=True))
_AFFIRMED = (
    r"ready|pass(?:es|ed)?|accept\w*|valid|compliant|compatible|upload|publish|share|submit|take"
    r"|good|ok|okay|fine"
)
_FLIPPED = (
    r"fail\w*|reject\w*|refus\w*|wrong|problems?|issues?|errors?|missing|need|fix|before|stop\w*|block\w*"
)


def ready(asked: Asked, known: Known) -> str:
    session = known.session
    unfinished = known.unfinished() or PREVIEW_NOTICE * session.preview
    passes = not unfinished and bool(known.reports) and session.overall_status != "failed"
    lead = "" if asked.has(_FLIPPED) else asked.lead(passes, _AFFIRMED)
    if unfinished or not known.reports:
        return sentences(lead, unfinished or "It has no report. Convert it again.", open_questions(known))
    critical = [issue for issue in _issues(known) if issue.severity == "critical"]
    astray = sum(not each.aligned for output in session.outputs for each in output.alignments)
    return sentences(
        lead,
        _verdict(known),
        *_titles(critical),
        open_questions(known),
        f"But {count(astray, 'source is', 'sources are')} not on the main clock."
        if astray and passes
        else "",
        known.press("pane.validation") if critical else "",
    )


def uploaded(asked: Asked, known: Known) -> str:
    """By the record beside each file. The archive is not asked."""
    state = sent_state(Path(output.path) for output in known.stored.outputs)
    told = {
        "sent": "nwbtui sent it to DANDI, and it has not changed since.",
        "changed": "It was sent to DANDI, but has changed since. Upload it again.",
        "sandbox": "It was sent only to a sandbox, which does not keep files.",
        "not_sent": "nwbtui has no record of sending it to DANDI.",
    }
    return sentences(asked.lead(True, "uploaded|sent|on dandi") * (state == "sent"), told[state])


def checks(asked: Asked, known: Known) -> str:
    """The verdict with no yes or no."""
    return ready(Asked(""), known)


def explain_check(asked: Asked, known: Known) -> str:
    """For a check that is named as the Inspector names it, whether or not it fired."""
    name = next((word for word in asked.words if word in CHECKS), None)
    return sentences(_explained(name, None), known.press("pane.validation")) if name else ""


def problems(asked: Asked, known: Known) -> str:
    """Those that the question's own words point to, or else the worst. Empty if its words point to none."""
    session = known.session
    issues = [] if known.unfinished() else _issues(known)
    warnings = session.warnings
    severities = [each for each, words in _SEVERITY_WORDS.items() if asked.has(words)]
    if about := {word for word in asked.besides(ISSUE_WORDS) if not word.isdigit()}:
        warnings = [each for each in warnings if about <= forms_of(each)]
        issues = [each for each in issues if about <= forms_of(_words_of(each))]
        return _told(issues, warnings, known) if issues or warnings else ""
    if severities and "warning" not in severities:
        warnings = []
    severities = severities or [each.severity for each in issues[:1]]
    issues = [each for each in issues if each.severity in severities]
    explains = asked.has(r"mean\w*|explain|about|why|matter|worry|serious|ignore|fix|solve|resolve|correct")
    if explains and (issues or warnings) and not session.error:
        return _told(issues, warnings, known)
    told = known.unfinished() or sentences(_verdict(known), *_titles(issues))
    return "\n".join([sentences(told, known.press("pane.validation") if issues else ""), *first_of(warnings)])


def quoted(asked: Asked, known: Known) -> str:
    """For a question that gives two or more words of a warning, without calling it one."""
    return problems(asked, known) if len(asked.besides(ISSUE_WORDS)) > 1 else ""


def _told(issues: list[Issue], warnings: list[str], known: Known) -> str:
    first = list({each.check_name: each for each in reversed(issues)}.values())[::-1]
    lines = [_explained(each.check_name, each) for each in first[:MOST_NAMED]]
    rest = len(first) - len(lines)
    if first:
        lines[-1] = sentences(
            lines[-1], f"There are {rest} more." if rest else "", known.press("pane.validation")
        )
    return "\n".join([*lines, *first_of(warnings)])


def _explained(name: str, issue: Issue | None) -> str:
    check = check_named(name)
    weight = ""
    if issue:
        blocks = "keeps the file from passing" if issue.severity == "critical" else "does not block DANDI"
        weight = f"It is a {_NOUNS[issue.severity]}, and {blocks}."
    return sentences(
        f"{check.title}.", check.why, weight, "nwbtui can fix it." if check.fix else check.advice
    )


def _words_of(issue: Issue) -> str:
    check = check_named(issue.check_name)
    return f"{check.title} {check.why} {issue.message} {issue.check_name.replace('_', ' ')}"


def _issues(known: Known) -> list[Issue]:
    every = (issue for report in known.reports for issue in report.issues)
    return sorted(every, key=lambda issue: SEVERITIES.index(issue.severity))


def _verdict(known: Known) -> str:
    if len(known.reports) == 1:
        return verdict_of(Path(known.reports[0].nwb_file_path), known.reports[0].issue_count)
    counts = Counter(issue.severity for issue in _issues(known))
    return verdict_of(Path(f"The set of {len(known.reports)} files"), counts) if known.reports else ""


def _titles(issues: list[Issue]) -> list[str]:
    titles = dict.fromkeys(check_named(issue.check_name).title for issue in issues)
    return [f"{title}." for title in titles][:MOST_NAMED]
