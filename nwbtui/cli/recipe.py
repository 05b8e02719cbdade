"""The command that learns a recipe from one session."""

from pathlib import Path

import click

from nwbtui.cli import options, output
from nwbtui.cli.progress import bar
from nwbtui.core.errors import NEEDS_A_PERSON
from nwbtui.core.public_json import Learned
from nwbtui.core.text import command_line


@click.command()
@click.argument("folder", type=options.PATH, metavar="SESSION_FOLDER")
@click.option("--save", type=options.PATH, metavar="FILE", help="Write the recipe to this file or folder.")
@click.option(
    "--say", "said", multiple=True, metavar="WORDS", help='Tell it something, as in "line 3 is reward".'
)
@options.values
@options.common
def recipe(
    folder: Path,
    save: Path | None,
    said: tuple[str, ...],
    values: dict[str, str],
    as_json: bool,
    no_llm: bool,
) -> int:
    """Propose a study's recipe from one session, with the evidence."""
    from nwbtui.study.learn.findings import Look
    from nwbtui.study.learn.learner import learn
    from nwbtui.study.learn.look import look

    with bar() as draw:
        learned = learn(
            Look(path=str(folder)),
            lambda request: look(
                request, lambda done, total: draw("Reading", 100 * done / max(1, total), "")
            ),
            said=said,
            values=values,
            save_as=save,
            disclose=None if no_llm else lambda text: output.say(text, err=True),
        )
    if as_json:
        output.emit(learned.model_dump())
    else:
        _show(learned)
    return NEEDS_A_PERSON if learned.questions else 0


def _show(learned: Learned) -> None:
    output.say(
        f"From {learned.folder}:" if learned.proposals else f"{learned.folder} has nothing new to propose."
    )
    for each in learned.proposals:
        output.say(f"  - {each.summary}", f"      because {each.evidence}.")
    output.say("", *learned.text.splitlines())
    output.show_list("Warnings", learned.warnings)
    output.show_questions(learned.questions)
    if learned.saved_path:
        output.say("", f"Saved: {learned.saved_path}")
    else:
        output.say("", f"Nothing is saved. To keep it, add {command_line('--save', learned.recipe_path)}")
