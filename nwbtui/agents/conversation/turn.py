"""One line of chat, and what it does to a session. All of it happens in one store transaction."""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from zoneinfo import available_timezones

from nwbtui.agents.answers import NOT_KNOWN
from nwbtui.agents.conversation import recipe, replies
from nwbtui.agents.conversation.commands import help_text, read_command, unknown_command
from nwbtui.agents.conversation.same_as import borrow
from nwbtui.agents.conversation.survey import check_output_folder
from nwbtui.agents.requests import ChooseModel, Converse, FindPaper, Heard, LookUp
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import READER
from nwbtui.core.places import with_places
from nwbtui.core.public_json import FIELDS, Question
from nwbtui.core.session import Answers, Session
from nwbtui.core.settings import time_zone
from nwbtui.evidence.gather import weigh
from nwbtui.metadata.chat_answers import is_question, understand
from nwbtui.metadata.fields import START
from nwbtui.metadata.values.ages import age_fits
from nwbtui.metadata.values.dates import is_day_alone
from nwbtui.metadata.values.parse import Parsed, parse_value
from nwbtui.metadata.verdict import left_empty
from nwbtui.metadata.wiring import names_and_rest
from nwbtui.store.store import Store

MOST_UNDO_STEPS = 20
_KEY = re.compile(r"\bsk-[\w-]{16,}|(?<=://)[^/\s@]+(?=@)")
_TIME_OF_DAY = re.compile(r"(?i)\d{1,2}(?:(?::\d\d){1,2}(?: ?[ap]m)?| ?[ap]m)")
_AGAIN = re.compile(r"(?i)(?:but )?(?:why(?: not| is that| so)?|how do you know(?: that)?)\W*")


class Turn:
    """Each command of the table is the method `_do_NAME`, which takes its argument."""

    def __init__(self, store: Store, session: Session) -> None:
        self._store, self._session = store, session
        self._text = ""

    def hear(self, text: str) -> Heard:
        self._text = text = text.strip()
        self._store.post(self._session.id, "user", _KEY.sub("(a key)", text))
        try:
            if _KEY.search(text):
                self._post("That looks like an API key, which I do not keep. /model says where it goes.")
            elif found := read_command(text):
                command, argument = found
                if command.argument and not command.argument.startswith("[") and not argument:
                    self._post(f"{command.meaning}: {command.usage}")
                else:
                    return getattr(self, f"_do_{command.name}")(argument.strip()) or Heard()
            elif refusal := unknown_command(text):
                self._post(refusal)
            else:
                return self._answer(text)
        except NwbtuiError as error:
            self._post(" ".join([str(error), *error.failure.remedies[:1]]))
        return Heard()

    def take(self, typed: list[Parsed], remarks: Iterable[str] = (), lead: str = "Understood") -> None:
        """Take values as the user's word, say what they changed, and ask the next question."""
        session = self._session
        before, warned, had_questions = session.metadata, session.metadata_warnings, bool(session.questions)
        self._remember()
        resolution = weigh(self._store, session, [_with_earlier_places(session, each) for each in typed])
        fields = [each.claim.field for each in typed]
        if outdated := _contradicted(session, fields):
            del session.given[outdated]
            resolution = weigh(self._store, session)
        # The changes say already that a field is now empty, so its warning need give only the reason.
        lost = {field for field, value in before.items() if value.value}
        reasons = {left_empty(field, why): why for field, why in resolution.emptied.items() if field in lost}
        said = [replies.changes(before, session, fields, lead), *remarks]
        said += [reasons.get(each, each) for each in session.metadata_warnings if each not in warned]
        said += [each.warning or "" for each in typed]
        self._post(" ".join(dict.fromkeys(filter(None, said))))
        if had_questions or session.questions:
            self.ask()

    def ask(self) -> None:
        question = self._session.next_question
        self._store.post(
            self._session.id, "conversation", replies.next_step(self._session), asks=bool(question)
        )

    def _answer(self, text: str) -> Heard:
        session = self._session
        question = session.next_question or next(iter(session.questions), None)
        for_reader = question if question and _is_for_reader(question) else None
        if for_reader and (choice := _reader_choice(for_reader, text)):
            return self._tell_reader(for_reader, choice)
        if is_question(text):
            return self._asked(text, None if for_reader else question)
        names, text = names_and_rest(text)
        if names:
            self._do_recipe(self._text)
            if not text:
                return Heard()
        if question and (question.field or "").startswith(START):
            text = self._with_its_day(text)
        understood = understand(text, None if for_reader else question)
        if understood.claims:
            self.take([Parsed(claim) for claim in understood.claims], understood.warnings)
        elif understood.skip:
            self._do_skip("")
        elif for_reader:
            # The reader asks again if the text will not do.
            return self._tell_reader(for_reader, text)
        elif understood.refused:
            self._post(str(understood.problem))
        else:
            return self._to_model(str(understood.problem))
        return Heard()

    def _with_its_day(self, text: str) -> str:
        """A time of day completes the date that was typed just before it, and refused for lack of one."""
        earlier = self._store.chat(self._session.id)[-3:-1]
        lacking = len(earlier) == 2 and earlier[0].speaker == "user" and is_day_alone(earlier[0].text)
        return f"{earlier[0].text} {text}" if lacking and _TIME_OF_DAY.fullmatch(text) else text

    def _tell_reader(self, question: Question, answer: str) -> Heard:
        # That takes seconds, in which the question would seem to have gone unheard.
        what = "it" if question in self._session.source_questions else "the recording"
        self._post(f"Reading {what} again with that answer.")
        return self._reread({str(question.field): answer})

    def _asked(self, text: str, open_question: Question | None) -> Heard:
        """ "8 weeks?" may be meant as an answer, so the reply says how to make it one."""
        if text.endswith("?") and understand(text.rstrip("? "), open_question).claims:
            self._post("Nothing is changed, as that is a question. To set it, leave out the question mark.")
            return Heard()
        return self._to_model(NOT_KNOWN)

    def _to_model(self, fallback: str) -> Heard:
        return Heard(then=Converse(session_id=self._session.id, text=self._text, fallback=fallback))

    def _reread(self, values: dict[str, str]) -> Heard:
        self._remember()
        return Heard(intent="reread", values=values)

    def _remember(self) -> None:
        self._session.undo = [*self._session.undo, Answers.of(self._session)][-MOST_UNDO_STEPS:]

    def _post(self, text: str) -> None:
        if text:
            self._store.post(self._session.id, "conversation", text)

    def _do_help(self, _: str) -> None:
        self._post(help_text())

    def _do_status(self, _: str) -> None:
        self._post(replies.status(self._session))

    def _do_set(self, argument: str) -> Heard | None:
        field, text = _field_and_value(argument)
        if not text:
            self._post(f"Give a value too, as in /set {field} VALUE. /clear empties a field.")
        elif field.startswith(READER):
            return self._reread({field: text})
        else:
            self.take([parse_value(field, text)])
        return None

    def _do_clear(self, name: str) -> None:
        self.take([parse_value(replies.field_named(name) or name, "")])

    def _do_why(self, words: str) -> Heard | None:
        chat = self._store.chat(self._session.id)
        earlier = [m.text for m in chat if m.speaker == "user" and not _AGAIN.fullmatch(m.text)][-1:]
        if (
            _AGAIN.fullmatch(self._text)
            and earlier
            and is_question(earlier[0])
            and not read_command(earlier[0])
        ):
            # The reason is in the answer to that question, and not in a value that it mentioned.
            self._text = earlier[0]
            return self._to_model(NOT_KNOWN)
        said = (m.text for m in reversed(chat) if m.speaker != "user" and not m.asks)
        if not (sources := replies.why(self._session, words, said)):
            return self._to_model(NOT_KNOWN)
        self._post(sources)
        return None

    def _do_undo(self, _: str) -> Heard | None:
        session = self._session
        undo, now = session.undo, Answers.of(session)
        while undo and undo[-1] == now:
            undo.pop()
        if not undo:
            self._post("There is nothing to undo.")
            return None
        then, before = undo.pop(), session.metadata
        session.given, session.given_warnings = then.given, then.given_warnings
        session.skipped, session.timezone = then.skipped, then.timezone
        weigh(self._store, session)
        self._post(f"Undone. {replies.changes(before, session, lead='Back again')}".strip())
        if then.reader_options != now.reader_options:
            options = dict.fromkeys(now.reader_options, "") | then.reader_options
            return Heard(intent="reread", values={READER + key: text for key, text in options.items()})
        self.ask()
        return None

    def _do_skip(self, _: str) -> None:
        session = self._session
        if not (question := session.next_question) or not question.field:
            self._post("There is no question to skip.")
            return
        self._remember()
        session.skipped.append(question.field)
        weigh(self._store, session)
        how = f", with /set {question.field} VALUE" if _is_for_reader(question) else ""
        self._post(f"Skipped. You can give it here at any time{how}.")
        self.ask()

    def _do_same(self, which: str) -> None:
        title, claims, remarks = borrow(self._session, self._store.sessions(), which)
        if claims:
            self.take([Parsed(claim) for claim in claims], remarks, lead=f"From {title}")
        else:
            self._post(" ".join([f"There is nothing new to take from {title}.", *remarks]))

    def _do_timezone(self, name: str) -> None:
        session = self._session
        if not name:
            zone = session.timezone_used or session.timezone or "not settled yet"
            self._post(f"The time zone is {zone}. Set it as in /timezone Europe/Berlin.")
            return
        wanted = name.casefold().replace(" ", "_")
        zones = sorted(available_timezones())
        named = [zone for zone in zones if zone.casefold() == wanted] or [
            zone for zone in zones if zone.casefold().endswith(f"/{wanted}")
        ]
        zone = time_zone(named[0] if len(named) == 1 else name).key
        before, warned, had_questions = session.metadata, session.metadata_warnings, bool(session.questions)
        self._remember()
        session.timezone = zone
        weigh(self._store, session)
        warnings = [each for each in session.metadata_warnings if each not in warned]
        self._post(
            " ".join([f"The time zone is {zone}.", replies.changes(before, session), *warnings]).strip()
        )
        if had_questions or session.questions:
            self.ask()

    def _do_include(self, which: str) -> Heard | None:
        session = self._session
        wanted = [
            offer
            for offer in session.offers
            if which.casefold()
            in ("", "all", "it", Path(offer.path).name.casefold(), Path(offer.path).stem.casefold())
        ]
        if all(offer.included for offer in wanted):
            self._post(replies.offers(session) or "There is nothing more to include.")
            return None
        self._post(f"The file will be written with {', '.join(Path(each.path).name for each in wanted)}.")
        paths = (offer.path for offer in session.offers if offer.included or offer in wanted)
        return self._reread({f"{READER}include": "\n".join(paths)})

    def _do_recipe(self, said: str) -> None:
        self._post(recipe.how_to_learn(self._session, said))

    def _do_retry(self, _: str) -> Heard:
        return Heard(intent="retry")

    def _do_cancel(self, _: str) -> Heard:
        return Heard(intent="cancel")

    def _do_overwrite(self, _: str) -> Heard:
        return Heard(intent="overwrite")

    def _do_output(self, name: str) -> Heard | None:
        session = self._session
        if not self._text.startswith("/") and not session.error:
            return self._answer(self._text)
        if not name or session.running or session.outputs:
            how = "Change it with /output FOLDER."
            if session.outputs or session.running:
                how = (
                    "For another folder, convert it with -o."
                    if session.outputs
                    else "To change it, /cancel first."
                )
            self._post(f"The output goes to {session.output_dir}. {how}")
            return None
        try:
            folder = Path(name.strip("'\"")).expanduser().resolve()
        except (RuntimeError, ValueError, OSError) as error:
            self._post(f"Cannot use {name} as a folder: {error}")
            return None
        check_output_folder(Path(session.dataset.dataset_path), folder)
        session.output_dir = str(folder)
        self._post(f"The output goes to {folder}.")
        return Heard(intent="retry")

    def _do_model(self, choice: str) -> Heard:
        return Heard(then=ChooseModel(session_id=self._session.id, words=choice.split()))

    def _do_accept(self, _: str) -> None:
        draft, self._session.draft = self._session.draft, []
        if draft:
            self.take([Parsed(claim) for claim in draft], lead="Accepted")
        else:
            self._post("There is no draft to accept.")

    def _do_reject(self, _: str) -> None:
        draft, self._session.draft = self._session.draft, []
        self._post(
            "The draft is dropped, and nothing has changed." if draft else "There is no draft to reject."
        )

    def _do_lookup(self, name: str) -> Heard:
        return Heard(then=LookUp(session_id=self._session.id, name=name))

    def _do_paper(self, reference: str) -> Heard:
        return Heard(then=FindPaper(session_id=self._session.id, reference=reference))


def _field_and_value(argument: str) -> tuple[str, str]:
    """ "age=P60", "age: P60" and "brain area CA1". The longest run of words that names a field is the field."""
    first, *rest = re.split(r"\s*[:=]\s*|\s+", argument, maxsplit=1)
    if first in FIELDS or first.startswith((READER, f"{START}.")):
        return first, "".join(rest)
    for gap in reversed([*re.finditer(r"\s*[:=]\s*|\s+|$", argument)][:4]):
        name = argument[: gap.start()]
        if not re.search("[:=]", name) and (field := replies.field_named(name)):
            return field, argument[gap.end() :]
    return first, "".join(rest)


def _is_for_reader(question: Question) -> bool:
    return (question.field or "").startswith(READER)


def _reader_choice(question: Question, text: str) -> str | None:
    by_number = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    return (by_number | {choice.casefold(): choice for choice in question.choices}).get(text.casefold())


def _with_earlier_places(session: Session, typed: Parsed) -> Parsed:
    claim, earlier = typed.claim, session.given.get(typed.claim.field)
    if not (claim.field == "recording_location" and claim.value and earlier):
        return typed
    return typed._replace(claim=claim.model_copy(update={"value": with_places(earlier.text, claim.text)}))


def _contradicted(session: Session, said: list[str]) -> str | None:
    """Of an age and a birth date that cannot both be true, the one that the user gave earlier."""
    older = {"age", "date_of_birth"}.difference(said)
    age, birth = session.given.get("age"), session.given.get("date_of_birth")
    start = session.metadata[START]
    if len(older) != 1 or not (age and age.value and birth and birth.value and start.value):
        return None
    days = (date.fromisoformat(start.text[:10]) - date.fromisoformat(birth.text[:10])).days
    return None if days < 0 or age_fits(age.text, days) else older.pop()
