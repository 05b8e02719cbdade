"""Issues, fixes and their history, as text for the screen."""

import textwrap
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from textual.content import Content

from nwbtui.core.ages import with_words
from nwbtui.core.public_json import Issue
from nwbtui.core.review import Edit, Guide, Outcome, Preview, Review
from nwbtui.core.text import count
from nwbtui.tui.safe_text import BAD, GOOD, QUIET, WARNING, failure_text, lines, one_line, plain, short_paths

LONGEST_VALUE = 200
# With the verdict, two lines of a small screen.
BRIEF = 120


def guide_text(guide: Guide, issue: Issue, brief: bool = False) -> Content:
    """What matters most comes first, as a small screen cuts off the end."""
    verdict = plain("Blocks DANDI.", BAD) if guide.blocks_dandi else plain("DANDI accepts this.", QUIET)
    present = Content() if guide.present is None else plain("  Now: ", QUIET) + _value(guide.present)
    wrong = short_paths(guide.wrong)
    parts = [
        plain(textwrap.shorten(wrong, BRIEF, placeholder="…") if brief else wrong, "bold") + " " + verdict,
        plain("Where: ", QUIET) + plain(guide.where) + present,
    ]
    waived = issue.waiver and issue.waiver.reason
    for label, text in (("Waived", waived), ("Why", guide.why), ("To do", guide.advice)):
        if text:
            parts.append(plain(f"{label}: ", QUIET) + plain(text))
    return lines(parts)


def full_text(guide: Guide, issue: Issue) -> Content:
    origin = plain(f"\n{issue.check_name} at {issue.location}", QUIET)
    return lines([guide_text(guide, issue), origin, plain(short_paths(issue.message))])


def change_text(change: Preview | Edit) -> Content:
    if not (change.before or change.after):
        return plain(f"{change.label}: ") + plain("an empty text is removed", GOOD)
    before, after = (with_words(change.target, text) for text in (change.before, change.after))
    return Content.assemble(
        plain(f"{change.label}: "), _value(before), plain(" → ", QUIET), _value(after, GOOD)
    )


def preview_text(preview: Preview) -> Content:
    if preview.refusal:
        return plain(f"✗ {preview.refusal}", WARNING)
    return lines([change_text(preview), *([plain(preview.note, WARNING)] if preview.note else [])])


def history_text(review: Review) -> Content:
    blocks = []
    for revision in reversed(review.history):
        when = plain(f"{datetime.fromisoformat(revision.at).astimezone():%d %b %Y %H:%M:%S}", "bold")
        heading = when + plain("  undone" if revision.undone else "", WARNING)
        blocks.append(lines([heading, *map(change_text, revision.edits)]))
    return Content("\n\n").join(blocks) or plain("No fix has been made to this file.")


def outcomes_text(outcomes: Sequence[Outcome]) -> Content:
    failed = [
        lines([plain(Path(each.path).name, "bold"), failure_text(each.error)])
        for each in outcomes
        if each.error
    ]
    done = [plain("✓ ", GOOD) + plain(short_paths(each.path)) for each in outcomes if not each.error]
    return lines([plain(f"{len(done):,} of {count(len(outcomes), 'file')} took the fix.\n"), *failed, *done])


def _value(text: str, style: str = "") -> Content:
    if not text:
        return plain("(empty)", QUIET)
    return plain(one_line(text[:LONGEST_VALUE]) + ("…" if len(text) > LONGEST_VALUE else ""), style)
