"""The fix command: changes the metadata of NWB files, then validates them again."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nwbtui.cli import options, output
from nwbtui.core.ages import with_words
from nwbtui.core.errors import NEEDS_A_PERSON, NwbtuiError
from nwbtui.core.public_json import Issue, Report
from nwbtui.core.review import NAME, Change, Edit, Preview, Review

if TYPE_CHECKING:
    from nwbtui.sessions.review import Reviews

rules_option = click.option(
    "--rules", type=options.PATH, metavar="FILE", help="Check these lab rules, not the usual ones."
)


@dataclass
class Wanted:
    changes: list[Change]
    waive: dict[str, str]
    unwaive: tuple[str, ...]
    safe: bool
    undo: bool
    history: bool
    dry_run: bool


def _pairs(flag: str, metavar: str, help: str) -> Any:
    return click.option(flag, multiple=True, metavar=metavar, callback=options.field_values, help=help)


@click.command()
@click.argument("files", type=options.PATH, nargs=-1, required=True, metavar="FILE.nwb...")
@options.values
@click.option("--safe", is_flag=True, help="Put values that are already there into the form DANDI wants.")
@_pairs("--location", "GROUP_OR_RANGE=AREA", "Set where electrodes were, as in probe0=CA1 or 0-31=VISp.")
@_pairs("--waive", "CHECK=REASON", "Record why a check's issues can stay. They still count.")
@click.option("--unwaive", multiple=True, metavar="CHECK", help="Lift a check's waivers.")
@click.option("--undo", is_flag=True, help="Take back the latest fix.")
@click.option("--history", is_flag=True, help="List the fixes made so far.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@rules_option
@options.common
def fix(
    files: tuple[Path, ...],
    values: dict[str, str],
    location: dict[str, str],
    rules: Path | None,
    as_json: bool,
    no_llm: bool,
    **rest: Any,
) -> int:
    """Change the metadata of NWB files, and validate them again."""
    from nwbtui.sessions.review import Reviews

    changes = [Change(target=target, text=text) for target, text in values.items()]
    wanted = Wanted([*changes, *(Change.of_location(*pair) for pair in location.items())], **rest)
    if wanted.undo and (wanted.changes or wanted.safe):
        raise click.UsageError("--undo cannot go with --set, --safe or --location.")
    if not (wanted.changes or wanted.safe or wanted.undo or wanted.history or wanted.waive or wanted.unwaive):
        raise click.UsageError("Say what to do: --set, --safe, --location, --waive, --undo or --history.")
    results: list[dict[str, Any]] = []
    reviews, failures, critical = Reviews(rules=rules), [], False
    try:
        for path in files:
            try:
                review, edits = _fix_one(reviews, path, wanted)
            except NwbtuiError as error:
                if len(files) == 1:
                    raise
                failures.append(error.failure.exit_status)
                results.append({"nwb_file_path": str(path), "error": error.failure.model_dump()})
                if not as_json:
                    output.show_failure(error.failure)
                continue
            critical |= review.report.overall_status == "failed"
            extras = review.model_dump(include={"notes", "history"} if wanted.history else {"notes"})
            results.append(review.report.model_dump() | extras | {"changes": [e.model_dump() for e in edits]})
            if not as_json:
                _show(review, edits, wanted)
    finally:
        reviews.close()
    if as_json:
        output.emit(results[0] if len(files) == 1 else {"results": results})
    return min(failures, default=NEEDS_A_PERSON if critical else 0)


def show_waivers(report: Report) -> None:
    lines = (f"{each.check_name}: {w.reason} ({w.at[:10]})" for each in report.issues if (w := each.waiver))
    output.show_list("Waived, and still counted", list(dict.fromkeys(lines)))


def _fix_one(reviews: "Reviews", path: Path, wanted: Wanted) -> tuple[Review, list[Edit]]:
    review = first = reviews.open(path, [change.target for change in wanted.changes])
    changes = [*(reviews.safe_changes(review) if wanted.safe else ()), *wanted.changes]
    for check in [*wanted.waive, *wanted.unwaive]:
        if not _issues(review, check):
            message = f"{path} has no issue of the check {check}."
            raise NwbtuiError("no_such_issue", message, ["`nwbtui validate` names each issue's check."])
    edits = []
    if wanted.undo:
        latest = next((each.edits for each in reversed(review.history) if not each.undone), [])
        edits = [each.model_copy(update={"before": each.after, "after": each.before}) for each in latest]
    if wanted.dry_run:
        shown = reviews.previews(review, changes)
        review.notes = [each.note for each in shown if each.note]
        return review, [*edits, *(_would(review, each) for each in shown)]
    if wanted.undo:
        review = reviews.undo(path, review.stamp)
    elif changes:
        review = reviews.apply(path, review.stamp, changes)
    notes = review.notes
    # A new species can make a location safe to rename.
    if wanted.safe and changes and (more := reviews.safe_changes(review)):
        review = reviews.apply(path, review.stamp, more)
    edits += [edit for revision in review.history[len(first.history) :] for edit in revision.edits]
    for check, reason in wanted.waive.items():
        review = reviews.waive(path, _issues(review, check), reason)
    for check in wanted.unwaive:
        review = reviews.unwaive(path, _issues(review, check))
    review.notes = notes
    return review, edits


def _issues(review: Review, check: str) -> list[Issue]:
    return [issue for issue in review.report.issues if issue.check_name == check]


def _would(review: Review, shown: Preview) -> Edit:
    if shown.refusal:
        raise NwbtuiError("bad_value", f"{review.path}: {shown.refusal}", ["Correct it, and try again."])
    if shown.target.startswith(("/", NAME)) and shown.target not in review.present:
        message = f"{shown.target} is not metadata that a fix can change in {review.path}."
        raise NwbtuiError("not_fixable", message, ["Name a metadata field, such as species."])
    return Edit(target=shown.target, label=shown.label, before=shown.before, after=shown.after)


def _line(edit: Edit) -> str:
    if not (edit.before or edit.after):
        return f"{edit.label}: an empty text is removed"
    before, after = (with_words(edit.target, text) or "(none)" for text in (edit.before, edit.after))
    return f"{edit.label}: {before} -> {after}"


def _show(review: Review, edits: list[Edit], wanted: Wanted) -> None:
    if edits:
        output.say(f"{'Would change' if wanted.dry_run else 'Changed'} in {review.path}:")
    output.say(*(f"  {_line(edit)}" for edit in edits), *review.notes)
    if wanted.history:
        output.say(f"Fixes to {review.path}:{'' if review.history else ' none.'}")
        for each in review.history:
            output.say(*(f"  {each.at}  {_line(e)}{'  (undone)' if each.undone else ''}" for e in each.edits))
    else:
        output.show_report(review.report)
        show_waivers(review.report)
