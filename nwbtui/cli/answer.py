"""`nwbtui answer`: lists the open questions of many sessions, and gives one answer to all that ask the same."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from nwbtui.cli import options
from nwbtui.cli.output import emit, say, show_list, show_table
from nwbtui.core.errors import FAILED, NEEDS_A_PERSON, NwbtuiError, unreadable
from nwbtui.core.public_json import Result
from nwbtui.core.text import count

if TYPE_CHECKING:
    from nwbtui.sessions.same_question import SameQuestion
    from nwbtui.sessions.sessions import Sessions

Answers = list[tuple["SameQuestion", str]]


@click.command()
@click.argument("folder", type=options.PATH)
@options.output
@options.values
@click.option("--subject", metavar="ID", help="Only this animal's sessions.")
@options.common
def answer(
    folder: Path,
    output: Path | None,
    values: dict[str, str],
    subject: str | None,
    as_json: bool,
    no_llm: bool,
) -> int:
    """List the open questions below FOLDER. --set answers every session that asks for that field."""
    import asyncio

    from nwbtui.sessions.same_question import same_questions
    from nwbtui.sessions.sessions import Sessions

    try:
        top = folder.expanduser().resolve(strict=True)
    except (OSError, RuntimeError) as error:
        raise unreadable(folder, error) from None
    sessions, output_dir = Sessions(), output and output.expanduser().resolve()

    def open_questions() -> "list[SameQuestion]":
        return same_questions(
            each
            for each in sessions.inbox()
            if Path(each.dataset.dataset_path).is_relative_to(top)
            and output_dir in (None, Path(each.output_dir))
            and subject in (None, each.metadata["subject_id"].text)
        )

    results = asyncio.run(_give(sessions, _answers(open_questions(), values), no_llm)) if values else []
    left = open_questions()
    if as_json:
        emit({"results": [each.model_dump() for each in results], "questions": list(map(_document, left))})
    else:
        _show(results, left)
    if any(each.error for each in results):
        return FAILED
    return NEEDS_A_PERSON if left or any(each.exit_status for each in results) else 0


def _answers(asked: "list[SameQuestion]", values: dict[str, str]) -> Answers:
    answers: Answers = []
    for field, text in values.items():
        fitting = [each for each in asked if each.question.field == field]
        if not fitting:
            fields = ", ".join(dict.fromkeys(str(each.question.field) for each in asked))
            remedies = [f"They ask for: {fields}."] if asked else []
            remedies.append("To set a value that no session asks for, use `nwbtui batch --set`.")
            raise NwbtuiError("not_asked", f"No session there asks for {field}.", remedies)
        if len(fitting) > 1:
            subjects = sorted({each.subject_id for each in fitting if each.subject_id})
            remedy = (
                f"Say which animal with --subject: {', '.join(subjects)}."
                if len(subjects) > 1
                else "Give the folder of one session, or one output folder with -o."
            )
            message = (
                f"{len(fitting):,} different questions ask for {field}, and one answer may not fit them all."
            )
            raise NwbtuiError("not_the_same_question", message, [remedy])
        answers.append((fitting[0], text))
    return answers


async def _give(sessions: "Sessions", answers: Answers, no_llm: bool) -> list[Result]:
    from nwbtui.sessions.same_question import answer_all

    for session in (each for same, _ in answers for each in same.sessions) if no_llm else ():
        await sessions.forgo_model(session.id)
    results = []
    for session_id, failure in (await answer_all(sessions, answers)).items():
        async for _ in sessions.follow(session_id):
            pass
        result = sessions.snapshot(session_id).result()
        results.append(result.fail(failure) if failure else result)
    return results


def _document(same: "SameQuestion") -> dict[str, object]:
    paths = [each.dataset.dataset_path for each in same.sessions]
    return same.question.model_dump() | {"subject_id": same.subject_id, "dataset_paths": paths}


def _show(results: list[Result], left: "list[SameQuestion]") -> None:
    if results:
        show_table(("outcome", "recording"), ((each.status, each.dataset_path) for each in results))
        show_list("Failed", [f"{each.dataset_path}: {each.error.message}" for each in results if each.error])
    lines = []
    for same in left:
        question, asking = same.question, same.sessions
        who = count(len(asking), "session") if len(asking) > 1 else asking[0].dataset.dataset_path
        choices = f" One of: {' | '.join(question.choices)}." if question.choices else ""
        subject = f"--subject {same.subject_id} " if same.subject_id else ""
        lines.append(f"{who}: {question.prompt}{choices}  ({subject}--set '{question.field}=…')")
    show_list("Open questions", lines)
    if not left:
        say(*[""] * bool(results), "No session there has an open question.")
