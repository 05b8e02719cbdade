"""The recipe screen's dealings with the disk. It knows no widget, and each method may block."""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Question
from nwbtui.core.recipe import RECIPE_NAME
from nwbtui.core.session import Session
from nwbtui.core.source_plan import LEAVE_OUT
from nwbtui.study.learn import save
from nwbtui.study.learn.answers import take_given
from nwbtui.study.learn.draft import entries_of
from nwbtui.study.learn.findings import Findings, Look
from nwbtui.study.learn.learner import Learner, look_apart
from nwbtui.study.learn.proposals import question_for, questions_of, summary_of, warnings_of
from nwbtui.tui.state.backend import Backend


@dataclass(frozen=True)
class Item:
    """A row of the screen. One with a `key` is an entry, whose `question` a new value would answer."""

    text: str
    key: str | None = None
    evidence: str | None = None
    question: Question | None = None


class RecipeState:
    """`items`, `text` and `place` are as the last method left them, so the screen can read them at any time."""

    def __init__(self, backend: Backend, path: Path) -> None:
        self._backend, self._path = backend, path
        self._child: subprocess.Popen[bytes] | None = None
        self._written = self._on_disk = ""
        self.items: list[Item] = []
        self.disclosure = self.text = ""
        self.folder = self.place = path
        self.is_changed = False

    def open(self, session: Session | None, said: Sequence[str]) -> None:
        backend = self._backend
        self._learner = Learner(
            Look(path=str(self._path), study=str(backend.folder)),
            self._look,
            place=Path(backend.recipe) if backend.recipe else None,
            output_dir=backend.output_dir,
            disclose=self._disclose if backend.use_model else None,
        )
        if self._learner.started_from:
            self._written = self._on_disk = save.text_in(self._learner.started_from)
        take_given(self._learner.draft, session.given.values() if session else ())
        self._show()
        for text in said:
            self.tell(text, None)

    def close(self) -> None:
        if self._child:
            self._child.kill()

    def tell(self, text: str, item: Item | None) -> None:
        try:
            self._learner.tell(text, item.question if item else None)
            self.is_changed = True
        finally:
            self._show()

    def drop(self, item: Item) -> None:
        if item.key:
            self._learner.draft.drop(item.key)
            self.is_changed = True
        elif item.question:
            self._learner.answer(str(item.question.field), LEAVE_OUT)
        self._show()

    def take_text(self, text: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, RECIPE_NAME)).write_text(text, encoding="utf-8")
            try:
                self._learner.take_file(path)
            except NwbtuiError as error:
                error.failure.message = error.failure.message.replace(str(path), "The recipe")
                raise
        self._written, self.is_changed = text, True
        self._show()

    def would_replace(self, given: str) -> bool:
        """Whether there is a file there that this recipe did not start from, or that has changed since."""
        place = self._place(given)
        return place.exists() and save.text_in(place) != self._on_disk

    def save(self, given: str) -> Path:
        """The app goes on to use it, also where it would not be found."""
        path, backend = save.save(self._learner.draft, self._place(given), self._written), self._backend
        if backend.recipe or not self._learner.finds(path, backend.output_dir):
            backend.recipe = str(path)
        return path

    def _place(self, given: str) -> Path:
        return save.place_for(
            self._backend.folder / Path(given.strip("'\"")).expanduser() if given else self.place
        )

    def _look(self, request: Look) -> Findings:
        return look_apart(request, lambda child: setattr(self, "_child", child))

    def _disclose(self, text: str) -> None:
        self.disclosure = text

    def _show(self) -> None:
        draft = self._learner.draft
        self.items = [
            *(Item(each.prompt, question=each) for each in questions_of(draft)),
            *(
                Item(summary_of(key, entry), key, draft.evidence.get(key), question_for(draft, key))
                for key, entry in entries_of(draft.recipe).items()
            ),
            *map(Item, dict.fromkeys(warnings_of(draft))),
        ]
        self.text = save.text_of(draft, self._written)
        self.folder, self.place = Path(draft.findings.folder), draft.place
