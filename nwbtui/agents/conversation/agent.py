"""The conversation agent: finds out what a recording is, and asks for what nobody has said."""

from collections.abc import Mapping
from pathlib import Path

from nwbtui.agents.conversation.includes import check_excluded, included, options_for
from nwbtui.agents.conversation.online import OnlineRequests
from nwbtui.agents.conversation.replies import introduction
from nwbtui.agents.conversation.sources import Sources
from nwbtui.agents.conversation.survey import Look, check_output_folder, known_session, new_session
from nwbtui.agents.conversation.turn import Turn
from nwbtui.agents.policy import Policy
from nwbtui.agents.registry import Handlers, in_thread
from nwbtui.agents.requests import Heard, Open, Say, SetValues
from nwbtui.core.chat import AgentName
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.options import READER
from nwbtui.core.quota import Quota
from nwbtui.core.session import Session, options_less
from nwbtui.core.settings import load_settings
from nwbtui.evidence.credit import credited
from nwbtui.evidence.gather import weigh
from nwbtui.evidence.recipe import study_for
from nwbtui.metadata.values.parse import Parsed, parse_value
from nwbtui.recordings.locks import unhindered
from nwbtui.recordings.scan import Found
from nwbtui.store.store import Store


class ConversationAgent:
    name: AgentName = "conversation"

    def __init__(self, store: Store, policy: Policy) -> None:
        self._store, self._policy = store, policy

    def handlers(self) -> Handlers:
        return {
            Open: in_thread(self._open),
            Say: in_thread(self._say),
            SetValues: in_thread(self._set_values),
            **OnlineRequests(self._store).handlers(),
        }

    def _open(self, request: Open) -> Session:
        if request.preview and request.zarr:
            raise NwbtuiError("bad_options", "A preview is always HDF5.", ["Leave out --zarr or --preview."])
        request = self._policy.checked_request(request)
        typed = typed_metadata(request.values)
        output_dir = request.output_dir.expanduser().resolve()
        look = self._look(request, output_dir)
        look.cover(request, output_dir)
        with self._store.database.transaction():
            session = known_session(self._store, look.found.path, output_dir, request) or new_session(
                self._store, look, output_dir, request
            )
            asked = session.next_question
            was_due = session.due is not None and self._store.queue.job(session.id) is not None
            with credited(self._store, session):
                self._refresh(session, look, request, typed)
            look.account(session)
            self._store.save(session)
            if request.quota:
                self._join(session, request.quota, was_due)
            if is_new := not self._store.chat(session.id):
                self._store.post(session.id, self.name, introduction(look.outline(), session))
            if is_new or session.next_question != asked or session.reader_questions:
                Turn(self._store, session).ask()
        return session

    def _look(self, request: Open, output_dir: Path) -> Look:
        path, given = request.path, typed_options(request.values)
        # The first round finds the recording that the path stands for, and so its session's options.
        for _ in range(2):
            whole = path.expanduser().resolve()
            known = known_session(self._store, whole, output_dir, request)
            options = options_for(known, request, given)
            recipe = request.recipe or (known.recipe if known else None)
            study = study_for(recipe, whole, output_dir, self._policy.allows)
            found = self._policy.find(study.main_recording(whole) if study else path, options)
            path = found.path
        check_output_folder(path, output_dir)
        check_excluded(known, given)
        return self._survey(
            found, options, known, Sources(path, study, options, known, request, self._policy)
        )

    def _survey(self, found: Found, options: dict[str, str], known: Session | None, sources: Sources) -> Look:
        self._policy.check_recording(found, options_less(options, sources.options))
        doubtful: list[Path] = []
        with unhindered(doubtful):
            look = Look(found, options, known, sources)
            # Otherwise the worker meets the lock, and is retried. Nobody is asked what a locked header says.
            if look.survey.questions or not all(start.moment for start in look.survey.starts.values()):
                doubtful += found.files(look.survey)
        look.dataset.metadata_files = list(filter(self._policy.allows, look.dataset.metadata_files))
        look.survey.offers = [offer for offer in look.survey.offers if self._policy.allows(offer.path)]
        return look

    def _join(self, session: Session, quota: Quota, has_place: bool) -> None:
        queue = self._store.queue
        if quota.most_waiting is not None and session.can_write and not (session.written or has_place):
            others = [job for job in queue.due(quota.name) if job.session_id != session.id]
            if len(others) >= quota.at_once + quota.most_waiting:
                raise NwbtuiError(
                    "queue_full",
                    f"The queue is full: this server runs {quota.at_once} at once, and lets {quota.most_waiting} wait.",
                    ["Try again when a conversion has finished.", "Or cancel one."],
                )
        if not session.running:
            queue.add(session.id, quota)

    def _refresh(self, session: Session, look: Look, request: Open, typed: list[Parsed]) -> None:
        if dropped := [
            each for each in included(session.reader_options) if each not in included(look.reader_options)
        ]:
            self._store.post(session.id, self.name, f"No longer included: {', '.join(dropped)}.")
        look.onto(session)
        if session.running:
            # Its worker has settled already whether it may replace a file.
            request = request.model_copy(update={"overwrite": session.overwrite})
        elif request.overwrite or any(output.has_changed() for output in session.outputs):
            session.written_fingerprint = None
        session.merge(request, load_settings())
        for output in session.outputs:
            if output.applied and not request.watched and output.has_changed():
                # What is said now outweighs an edit to the file, even if it was said before. The
                # location is the exception, as it would replace those given by group or row.
                said = {each.claim.field for each in typed if each.claim.field != "recording_location"}
                output.applied |= dict.fromkeys(said & output.applied.keys(), "")
        weigh(self._store, session, typed)

    def _set_values(self, request: SetValues) -> Session:
        typed = _typed(request.values)
        with self._store.edit(request.session_id) as session, credited(self._store, session):
            check_revision(session, request.revision)
            Turn(self._store, session).take(typed)
        return session

    def _say(self, request: Say) -> Heard:
        with self._store.edit(request.session_id) as session, credited(self._store, session):
            check_revision(session, request.revision)
            return self._policy.checked_turn(session, Turn(self._store, session).hear(request.text))


def check_revision(session: Session, revision: int | None) -> None:
    if revision not in (None, session.revision):
        raise NwbtuiError(
            "stale_revision",
            f"Session {session.id} is at revision {session.revision}, not {revision}, so nothing was changed.",
            ["Read the session again, and repeat the edit if it still holds."],
        )


def _typed(values: Mapping[str, str]) -> list[Parsed]:
    return [parse_value(field, text) for field, text in values.items()]


def typed_metadata(values: Mapping[str, str]) -> list[Parsed]:
    """Raises on a value that cannot be used. Options for the reader are left out."""
    return _typed({field: text for field, text in values.items() if not field.startswith(READER)})


def typed_options(values: Mapping[str, str]) -> dict[str, str]:
    return {field.removeprefix(READER): text for field, text in values.items() if field.startswith(READER)}
