"""The conversation agent: finds out what a recording is, and asks for what nobody has said."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from nwbtui.agents.gathering import weigh
from nwbtui.agents.messages import Heard, Open, Say, SetValues
from nwbtui.agents.registry import Handlers, in_thread
from nwbtui.agents.survey import Look, check_output_folder, new_session
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.session import AgentName, Session, stamp_of
from nwbtui.core.shapes import Question, Value
from nwbtui.metadata.answers import understand
from nwbtui.metadata.labels import label_of
from nwbtui.metadata.values import Parsed, parse_value
from nwbtui.recordings.scan import find_one
from nwbtui.store.store import Store

# Answers on how to read the recording, as against metadata, have fields that begin so.
READER = "reader."
HELP = (
    'Answer in plain words ("female, 8 weeks"), or set any field ("location: CA1"). '
    '"skip" leaves a question for later, "cancel" stops the conversion, and "retry" starts it again. '
    '"output FOLDER" sends a failed conversion to another folder.'
)
INTENTS = {
    "retry": Heard(intent="retry"),
    "try again": Heard(intent="retry"),
    "overwrite": Heard(intent="overwrite"),
    "cancel": Heard(intent="cancel"),
    "stop": Heard(intent="cancel"),
}


class ConversationAgent:
    name: AgentName = "conversation"

    def __init__(self, store: Store) -> None:
        self._store = store

    def handlers(self) -> Handlers:
        return {
            Open: in_thread(self._open),
            Say: in_thread(self._say),
            SetValues: in_thread(self._set_values),
        }

    def _open(self, request: Open) -> Session:
        typed = _typed(
            {field: text for field, text in request.values.items() if not field.startswith(READER)}
        )
        options = {
            field.removeprefix(READER): text
            for field, text in request.values.items()
            if field.startswith(READER)
        }
        output_dir = request.output_dir.expanduser().resolve()
        known = self._store.find(request.path.expanduser().resolve(), output_dir)
        found = find_one(request.path, (known.reader_options if known else {}) | options)
        check_output_folder(found.path, output_dir)
        known = self._store.find(found.path, output_dir)
        options = {
            key: text for key, text in ((known.reader_options if known else {}) | options).items() if text
        }
        look = Look(find_one(found.path, options), options, known)
        with self._store.database.transaction():
            session = self._store.find(found.path, output_dir) or new_session(self._store, look, output_dir)
            asked = session.next_question
            look.onto(session)
            session.timezone = request.timezone or session.timezone
            session.use_model = request.use_model
            if not session.running:
                session.overwrite = request.overwrite
                changed = any(stamp_of(Path(output.path)) != output.stamp for output in session.outputs)
                if changed or request.overwrite:
                    session.written_fingerprint = None
            weigh(self._store, session, typed)
            self._store.save(session)
            if not self._store.chat(session.id):
                self._post(session, _introduction(look, session))
                self._ask(session)
            elif session.next_question != asked or session.reader_questions:
                self._ask(session)
        return session

    def _set_values(self, request: SetValues) -> Session:
        typed = _typed(request.values)
        with self._store.edit(request.session_id) as session:
            self._accept(session, typed)
        return session

    def _say(self, request: Say) -> Heard:
        text = request.text.strip()
        word = text.casefold().strip("/.! ")
        with self._store.edit(request.session_id) as session:
            self._store.post(session.id, "user", text)
            if word in INTENTS:
                return INTENTS[word]
            if word in ("help", "?"):
                self._post(session, HELP)
            elif word.startswith("output ") and session.error and not session.outputs:
                return self._redirect(session, Path(text.split(maxsplit=1)[1].strip("'\"")))
            elif word.split()[:1] == ["include"] and session.offers:
                return self._include(session, word.removeprefix("include").strip())
            elif (
                (question := session.next_question)
                and question in session.reader_questions
                and word != "skip"
            ):
                return _reader_answer(question, text)
            else:
                self._answer(session, text)
        return Heard()

    def _answer(self, session: Session, text: str) -> None:
        question = session.next_question
        understood = understand(text, question or next(iter(session.questions), None))
        if understood.claims:
            self._accept(session, [Parsed(claim) for claim in understood.claims], understood.warnings)
        elif understood.skip and question and question.field:
            session.skipped.append(question.field)
            weigh(self._store, session)
            self._post(session, "Skipped. You can give it here at any time.")
            self._ask(session)
        else:
            self._post(session, understood.problem or "There is no question to skip.")

    def _include(self, session: Session, which: str) -> Heard:
        wanted = [offer for offer in session.offers if which in ("", "all", Path(offer.path).name.casefold())]
        if not any(not offer.included for offer in wanted):
            self._post(session, _offers(session) or "Everything on offer is included already.")
            return Heard()
        self._post(
            session, f"The file will be written with {', '.join(Path(each.path).name for each in wanted)}."
        )
        paths = (offer.path for offer in session.offers if offer.included or offer in wanted)
        return Heard(intent="reread", values={f"{READER}include": "\n".join(paths)})

    def _accept(self, session: Session, typed: list[Parsed], warnings: Iterable[str] = ()) -> None:
        weigh(self._store, session, typed)
        claims = [each.claim for each in typed]
        warnings = [*warnings, *(each.warning for each in typed if each.warning)]
        taken = {
            claim.field: claim for claim in claims if claim.value and not _is_asked(session, claim.field)
        }
        said = [f"Understood: {_listed(taken)}."] if taken else []
        said += [
            f"Cleared: {label_of(claim.field)}." for claim in claims if not claim.value and not claim.choices
        ]
        if said or warnings:
            self._post(session, " ".join([*said, *warnings]))
        self._ask(session)

    def _redirect(self, session: Session, folder: Path) -> Heard:
        try:
            folder = folder.expanduser().resolve()
            check_output_folder(Path(session.dataset.dataset_path), folder)
        except (NwbtuiError, RuntimeError, ValueError) as error:
            self._post(session, str(error))
            return Heard()
        session.output_dir = str(folder)
        self._post(session, f"The output goes to {folder}.")
        return Heard(intent="retry")

    def _ask(self, session: Session) -> None:
        if question := session.next_question:
            choices = (f"  {number}. {choice}" for number, choice in enumerate(question.choices, 1))
            self._post(session, "\n".join([question.prompt, *choices]))
        elif session.questions:
            fields = ", ".join(label_of(each.field) for each in session.questions if each.field)
            effect = "DANDI will ask for it" if session.can_write else "Nothing can be written without it"
            self._post(session, f"Still open: {fields}. {effect}.")
        else:
            self._post(session, "I have all that DANDI needs about the subject.")

    def _post(self, session: Session, text: str) -> None:
        self._store.post(session.id, self.name, text)


def _typed(values: Mapping[str, str]) -> list[Parsed]:
    return [parse_value(field, text, "user") for field, text in values.items()]


def _reader_answer(question: Question, text: str) -> Heard:
    """A choice by its number or its name, or else the text as it is: the reader asks again if it will not do."""
    choices = question.choices
    by_number = {str(number): choice for number, choice in enumerate(choices, 1)}
    answer = (by_number | {choice.casefold(): choice for choice in choices}).get(text.casefold(), text)
    return Heard(intent="reread", values={str(question.field): answer})


def _offers(session: Session) -> str:
    names = [f"{Path(offer.path).name} ({offer.title})" for offer in session.offers if not offer.included]
    how = (
        'Type "include" to put it in the same NWB file'
        if len(names) == 1
        else 'Type "include" for all, or "include NAME"'
    )
    return f"With the recording lies: {', '.join(names)}. {how}." if names else ""


def _is_asked(session: Session, field: str) -> bool:
    return any(question.field == field for question in session.questions)


def _introduction(look: Look, session: Session) -> str:
    notes = [Path(note) for note in session.dataset.metadata_files]
    noted = {
        field: value
        for field, value in session.metadata.items()
        if value.value and any(note.name in (value.source or "") for note in notes)
    }
    lines = [f"{look.outline()}."]
    if noted:
        lines.append(f"From {', '.join(note.name for note in notes)}: {_listed(noted)}.")
    elif not notes:
        lines.append("There are no notes beside it.")
    return "\n".join(
        [*lines, *session.dataset.problems, *session.metadata_warnings, _offers(session)]
    ).strip()


def _listed(values: Mapping[str, Value]) -> str:
    return ", ".join(f"{label_of(field)} {value.text}" for field, value in values.items())
