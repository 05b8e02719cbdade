"""Commands that change nothing: scan, notes, verify and validate."""

from datetime import datetime
from pathlib import Path

import click

from nwbtui.cli import options, output
from nwbtui.cli.fix import rules_option, show_waivers
from nwbtui.cli.progress import progress_bar
from nwbtui.core.errors import FAILED, NEEDS_A_PERSON, NwbtuiError
from nwbtui.core.public_json import Verification


@click.command()
@click.argument("path", type=options.PATH)
@options.common
def scan(path: Path, as_json: bool, no_llm: bool) -> None:
    """List the recordings at or below PATH."""
    from nwbtui.sessions import recordings

    unread: list[NwbtuiError] = []
    datasets = list(recordings.scan(path, unread.append))
    warnings = [str(error) for error in unread]
    if as_json:
        output.emit({"datasets": [dataset.model_dump() for dataset in datasets], "warnings": warnings})
        return
    if datasets:
        output.show_datasets(datasets)
    else:
        output.say(str(recordings.no_recording(path.expanduser())))
    output.show_list("Not searched", warnings)


@click.command()
@click.argument("files", type=options.PATH, nargs=-1, required=True, metavar="FILE...")
@click.option("--subject", metavar="ID", help="Take this animal's row or section.")
@click.option(
    "--day", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="Take this day's row or section."
)
@options.timezone
@options.common
def notes(
    files: tuple[Path, ...],
    subject: str | None,
    day: datetime | None,
    timezone: str | None,
    as_json: bool,
    no_llm: bool,
) -> None:
    """Show the metadata that notes give, and what they leave open."""
    from nwbtui.sessions.recordings import weigh_notes

    disclose = None if no_llm else lambda text: output.say(text, err=True)
    resolution = weigh_notes(files, subject, day.date().isoformat() if day else None, timezone, disclose)
    warnings = resolution.warnings
    if as_json:
        output.emit(
            {
                "metadata": {field: value.model_dump() for field, value in resolution.metadata.items()},
                "questions": [question.model_dump() for question in resolution.questions],
                "warnings": warnings,
            }
        )
        return
    output.show_metadata(resolution.metadata)
    output.show_list("Warnings", warnings)
    output.show_questions(resolution.questions)


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE.nwb")
@click.argument("more", type=options.PATH, nargs=-1, metavar="[FILE.nwb]...")
@click.option("--source", type=options.PATH, metavar="PATH", help="Compare with this recording too.")
@options.common
def verify(file: Path, more: tuple[Path, ...], source: Path | None, as_json: bool, no_llm: bool) -> int:
    """Check files against their checksums, and against their source."""
    results = []
    for path in (file, *more):
        try:
            verification = _verify_one(path, source, as_json)
        except NwbtuiError as error:
            if not more:
                raise
            verification = Verification(verified=False, problems=[error.failure.message])
            if not as_json:
                output.show_failure(error.failure)
        results.append(verification.model_dump() | ({"nwb_file_path": str(path)} if more else {}))
    sound = sum(each["verified"] is True for each in results)
    if as_json:
        output.emit({"verified": sound == len(results), "results": results} if more else results[0])
    elif more:
        output.say(f"{sound} of {len(results)} files are verified.")
    return 0 if sound == len(results) else FAILED


def _verify_one(file: Path, source: Path | None, quiet: bool) -> Verification:
    from nwbtui.sessions.files import verify_here

    with progress_bar() as show:
        verification = verify_here(file, source, show)
    if quiet:
        return verification
    if verification.verified:
        output.say(f"Verified: {file} matches its checksums{f' and {source}' if source else ''}.")
    else:
        output.say(
            f"Not verified: {file}. Keep the original; converting it with --overwrite makes a new file."
        )
        output.show_list("Problems", verification.problems)
    return verification


@click.command()
@click.argument("file", type=options.PATH, metavar="FILE.nwb")
@rules_option
@options.common
def validate(file: Path, rules: Path | None, as_json: bool, no_llm: bool) -> int:
    """Run NWB Inspector on any NWB file, as DANDI does."""
    from nwbtui.sessions.files import validate_apart

    report = validate_apart(file, rules)
    if as_json:
        output.emit(report.model_dump())
    else:
        output.show_report(report)
        show_waivers(report)
    return NEEDS_A_PERSON if report.overall_status == "failed" else 0


COMMANDS = (scan, notes, verify, validate)
