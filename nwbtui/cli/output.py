"""What commands print: one JSON document, or text for a person. Progress goes to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from nwbtui.core.ages import with_words
from nwbtui.core.alignment import Alignment
from nwbtui.core.public_json import Dataset, Failure, Question, Report, Result, Value
from nwbtui.core.text import command_line, count, duration_text, printable, rate_text, set_flag, size_text
from nwbtui.core.timeline import alignment_text, by_file

MOST_LISTED = 10


def emit(document: Any) -> None:
    click.echo(json.dumps(document))


def say(*lines: str, err: bool = False) -> None:
    # While a progress bar is shown, sys.stderr puts each line above it.
    stream = sys.stderr if err else sys.stdout
    for line in lines:
        encoding = stream.encoding or "utf-8"
        click.echo(printable(line).encode(encoding, "replace").decode(encoding), file=stream)


def show_failure(failure: Failure) -> None:
    say(f"Error: {failure.message}", *(f"  - {remedy}" for remedy in failure.remedies), err=True)


def show_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = [heads, *rows]
    widths = [max(len(row[index]) for row in table) for index in range(len(heads))]
    say(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))


def show_datasets(datasets: list[Dataset]) -> None:
    show_table(
        ("format", "channels", "rate", "duration", "size", "path"),
        (
            (
                each.format,
                str(each.channel_count or "-"),
                rate_text(each.sampling_rate_hz) if each.sampling_rate_hz else "-",
                duration_text(each.duration_seconds) if each.duration_seconds else "-",
                size_text(each.total_size_bytes),
                each.dataset_path,
            )
            for each in datasets
        ),
    )
    show_list("Problems", [problem for each in datasets for problem in each.problems])


def show_metadata(metadata: dict[str, Value]) -> None:
    rows = (
        (field, with_words(field, value.text) or "-", value.confidence, value.source or "")
        for field, value in metadata.items()
    )
    show_table(("field", "value", "confidence", "source"), rows)


def show_questions(questions: list[Question]) -> None:
    def line(question: Question) -> str:
        offered = " | ".join(with_words(question.field, each) for each in question.choices)
        choices = f" One of: {offered}." if offered else ""
        return f"{question.prompt}{choices}" + (f"  ({set_flag(question.field)})" if question.field else "")

    show_list("Open questions", [line(question) for question in questions])


def show_list(title: str, items: list[str]) -> None:
    if items:
        say("", f"{title}:", *(f"  - {item}" for item in items[:MOST_LISTED]))
    if len(items) > MOST_LISTED:
        say(f"  … and {len(items) - MOST_LISTED:,} more; --json lists them all.")


def show_report(report: Report) -> None:
    say(report.summary)
    kinds: dict[tuple[str, str], list[str]] = {}
    for issue in report.issues:
        kinds.setdefault((issue.severity, issue.check_name), []).append(
            f"{issue.message} (at {issue.location})"
        )
    for (severity, check), messages in kinds.items():
        times = f", {count(len(messages), 'time')}" if len(messages) > 1 else ""
        say("", f"{severity}: {check}{times}", f"  {messages[0]}")


def show_clocks(alignments: list[Alignment]) -> None:
    files = by_file(alignments)
    for path, clocks in files.items():
        where = f" in {Path(path).name}" if path and len(files) > 1 else ""
        main = next((f", against {each.main_clock}" for each in clocks if each.main_clock), "")
        ordered = sorted(clocks, key=lambda each: each.aligned)
        show_list(f"Clocks{where}{main}", [f"{each.source}: {alignment_text(each)}" for each in ordered])


def show_result(result: Result) -> None:
    if result.error:
        show_failure(result.error)
        return
    say(
        *(
            f"{'Verified' if result.verified else 'Written, not verified'}: {path}"
            for path in result.nwb_files
        )
    )
    if result.validation_report_path:
        say(f"Report: {result.validation_report_path}")
    say(result.summary, *([result.receipt.statement] if result.receipt else []))
    show_clocks(result.alignments)
    show_list("Warnings", result.warnings)
    entries = result.receipt.files if result.receipt else []
    show_list("Not converted", [f"{each.path}: {each.reason}" for each in entries if each.rank == 0])
    show_list("Derived files that a sorter can make again", [each.path for each in entries if each.derived])
    spare = [each for each in entries if each.fate == "not_converted" and not each.left_behind]
    show_list("Files that hold nothing more", [f"{each.path}: {each.reason}" for each in spare])
    offers = [offer for offer in result.offers if not offer.included]
    show_list(
        "Could join the same file",
        [f"{offer.title}  (--include {command_line(offer.path)})" for offer in offers],
    )
    show_questions(result.questions)
