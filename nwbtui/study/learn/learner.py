"""Learning a recipe from start to finish, for the command, the API, the servers and the app."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from nwbtui.agents.adviser.excerpts import Page, pages_of
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import READER
from nwbtui.core.places import read_places
from nwbtui.core.processes import reply_of
from nwbtui.core.public_json import Learned, Question
from nwbtui.core.recipe import RECIPE_NAME
from nwbtui.evidence.recipe import study_for
from nwbtui.evidence.recipe_file import read_recipe
from nwbtui.llm.settings import model_for
from nwbtui.metadata.chat_answers import is_question, understand
from nwbtui.metadata.location import LOCATION
from nwbtui.metadata.notes.locate import own_notes
from nwbtui.metadata.wiring import names_in
from nwbtui.study.learn import answers, save
from nwbtui.study.learn.draft import Draft
from nwbtui.study.learn.findings import Findings, Look
from nwbtui.study.learn.proposals import learned

Looker = Callable[[Look], Findings]
Disclose = Callable[[str], None]
LOOK_COMMAND = (sys.executable, "-P", "-m", "nwbtui.study.learn.look")
_PROSE = (".txt", ".md", "")


class Learner:
    """It starts from the recipe that the session has, if any. A model is asked only with a way to `disclose` that.

    Every method may block, and raises NwbtuiError.
    """

    def __init__(
        self,
        request: Look,
        looker: Looker,
        *,
        place: Path | None = None,
        output_dir: Path | None = None,
        disclose: Disclose | None = None,
        allows: Callable[[Path], bool] = lambda path: True,
    ) -> None:
        self._request, self._looker, self._disclose = request, looker, disclose
        path = Path(request.path).expanduser().resolve()
        study = study_for(place if place and place.exists() else None, path, output_dir or path, allows)
        self.started_from = study.path if study else None
        place = place or self.started_from
        self.draft = Draft(looker(request), place, study.recipe if study else None)
        if output_dir and not place and not os.access(self.draft.place.parent, os.W_OK):
            self.draft.keep_at(output_dir / RECIPE_NAME)
        if self.draft.unnamed():
            self._read_notes()

    def tell(self, text: str, question: Question | None = None) -> None:
        """Take a statement. Words that state nothing are the answer to `question`, or else are for the model."""
        choices = question.choices if question else []
        word = text.strip().casefold()
        chosen = {str(at): each for at, each in enumerate(choices, 1)} | {
            each.casefold(): each for each in choices
        }
        field = question.field if question else None
        if field and word in chosen:
            return self.answer(field, chosen[word])
        is_bare = field and not names_in(text) and not _is_statement(text)
        try:
            if field and is_bare:
                return self.answer(field, text)
            if answers.tell(self.draft, text):
                return None
            raise NwbtuiError(
                answers.NOT_UNDERSTOOD, f'I did not understand "{text[:80]}".', [answers.EXAMPLES]
            )
        except NwbtuiError as error:
            if error.failure.code != answers.NOT_UNDERSTOOD or not self._ask_model(
                [Page("your words", text)]
            ):
                raise

    def answer(self, field: str, text: str) -> None:
        if answers.is_for_reader(field, text):
            self._request.answers[field.removeprefix(READER)] = text
            self.draft.take(self._looker(self._request))
        else:
            answers.answer(self.draft, field, text)

    def take_file(self, path: Path) -> None:
        """In place of the draft, as when the user has edited it."""
        self.draft.replace(read_recipe(path))

    def finds(self, recipe: Path, output_dir: Path) -> bool:
        """Whether the session would take this recipe without being given it."""
        study = study_for(None, Path(self.draft.findings.folder), output_dir)
        return bool(study and study.path == recipe)

    def _read_notes(self) -> None:
        """As for metadata, a model sees only the recording's own notes."""
        findings = self.draft.findings
        own = {*own_notes(Path(findings.recording)), *own_notes(Path(findings.folder))}
        notes = [note for note in map(Path, findings.notes) if note in own and note.suffix.lower() in _PROSE]
        if self._disclose and (pages := pages_of(notes)):
            self._ask_model(pages, is_notes=True)

    def _ask_model(self, pages: list[Page], is_notes: bool = False) -> bool:
        """Whether any of its statements passed the checks. What notes say of an area is for their session alone."""
        draft, taken = self.draft, False
        try:
            model = model_for("conversation") if self._disclose else None
        except NwbtuiError as error:
            draft.findings.warnings.append(f"{error} Carrying on without a model.")
            return False
        if not (model and self._disclose):
            return False
        from nwbtui.agents.adviser.wiring import draft_statements

        self._disclose(model.disclosure)
        statements, remarks = draft_statements(model, pages)
        for statement, evidence in statements.items():
            try:
                for each in names_in(statement):
                    wire = answers.wire_for(draft, each.line)
                    if not is_notes or (wire in draft.unnamed() and each.name not in draft.recipe.lines):
                        draft.name(wire, each.name, evidence)
                        taken = True
            except NwbtuiError as error:
                remarks.append(f'The model\'s "{statement}" is not used. {error}')
            for claim in () if is_notes or names_in(statement) else understand(statement, None).claims:
                if claim.field == LOCATION and claim.value:
                    answers.take_claim(draft, claim, evidence)
                    taken = True
        draft.settle()
        draft.findings.warnings += remarks
        return taken


def learn(
    request: Look,
    looker: Looker,
    *,
    said: Sequence[str] = (),
    values: Mapping[str, str] | None = None,
    save_as: Path | None = None,
    output_dir: Path | None = None,
    disclose: Disclose | None = None,
    allows: Callable[[Path], bool] = lambda path: True,
) -> Learned:
    """`said` are statements, and `values` answers by their questions' fields. Nothing is saved if one is refused."""
    values, place = dict(values or {}), save_as and save.place_for(save_as)
    for field in [field for field, text in values.items() if answers.is_for_reader(field, text)]:
        request.answers[field.removeprefix(READER)] = values.pop(field)
    learner = Learner(request, looker, place=place, output_dir=output_dir, disclose=disclose, allows=allows)
    for text in said:
        learner.tell(text)
    for field, text in values.items():
        learner.answer(field, text)
    saved = save.save(learner.draft, place) if place else None
    result = learned(learner.draft)
    result.saved_path, result.recipe_path = str(saved) if saved else None, str(learner.draft.place)
    return result


def look_apart(
    request: Look, started: Callable[[subprocess.Popen[bytes]], None] = lambda child: None
) -> Findings:
    """In a process of its own, so that it holds no screen up and a damaged video takes no server down."""
    pipe = subprocess.PIPE
    with subprocess.Popen(LOOK_COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
        started(child)
        output, _ = child.communicate(request.to_json().encode())
    return Findings.model_validate(reply_of(Path(request.path), output))


def _is_statement(text: str) -> bool:
    claims = understand(text, None).claims
    return (
        is_question(text)
        or ":" in text
        or any(each.field != LOCATION or read_places(each.text) for each in claims)
    )
