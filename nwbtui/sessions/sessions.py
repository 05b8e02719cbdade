"""What the app and the commands can do with sessions. Both use this and nothing below it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nwbtui.agents.conversation.agent import ConversationAgent, typed_options
from nwbtui.agents.conversation.includes import keeps_samples
from nwbtui.agents.conversation.online import wants_model
from nwbtui.agents.conversion.add import add
from nwbtui.agents.conversion.agent import ConversionAgent
from nwbtui.agents.evaluation import EvaluationAgent
from nwbtui.agents.policy import Policy
from nwbtui.agents.progress import Meter
from nwbtui.agents.registry import Registry
from nwbtui.agents.requests import (
    Cancel,
    ChooseModel,
    Converse,
    Extract,
    Fail,
    Launch,
    Open,
    Reply,
    Request,
    Say,
    SessionRequest,
    SetValues,
    ValidateFile,
)
from nwbtui.core import processes
from nwbtui.core.add import AddRequest
from nwbtui.core.chat import ChatMessage
from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.front import Front
from nwbtui.core.logs import current_log
from nwbtui.core.options import Conversion
from nwbtui.core.processes import Launcher
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Report, Result
from nwbtui.core.quota import Quota
from nwbtui.core.review import Record, record_path
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.work import Incident
from nwbtui.llm.settings import model_for
from nwbtui.sessions.confined import Confined
from nwbtui.sessions.roots import Roots
from nwbtui.sessions.scheduler import Scheduler
from nwbtui.sessions.startup_check import reconcile
from nwbtui.store.queue import quota_name
from nwbtui.store.store import Store

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Snapshot:
    """`progress` is None unless a worker is running."""

    session: Session
    progress: Progress | None

    def result(self) -> Result:
        return self.session.result(self.progress)


class _Agents(Registry):
    async def send(self, request: Request[Reply]) -> Reply:
        """An unforeseen fault names the log that has its traceback, which is that of this process."""
        try:
            return await super().send(request)
        except NwbtuiError as error:
            if error.failure.code == "internal_error" and error.__cause__ and (log := current_log()):
                error.failure.remedies = unexpected("", error, log).failure.remedies
            raise


def _has_own_fixes(session: Session) -> bool:
    for output in session.outputs:
        with contextlib.suppress(OSError, ValueError):
            if Record.from_json(record_path(Path(output.path)).read_bytes()).own_fixes:
                return True
    return False


class Sessions:
    """Async methods leave the event loop free. The others touch the disk, so an app calls them in a thread.

    `convert` and `say` wait for a model or an online look-up, unless `patient` is false. Those then carry on
    as tasks of the event loop, which `pending` lists with their session's id.
    Conversions run under `quota`. With none, each is one that a person is waiting for, and starts at once.
    """

    def __init__(
        self,
        store: Store | None = None,
        *,
        patient: bool = True,
        quota: Quota | None = None,
        policy: Policy | None = None,
        launcher: Launcher | None = None,
    ) -> None:
        policy = policy or Policy()
        self._quota, self._policy = quota, policy
        self.store = store or Store()
        self.pending: dict[asyncio.Task[None], str] = {}
        self.last_opened: str | None = None
        self._patient = patient
        self.meter = Meter()
        self.conversion = ConversionAgent(self.store, self.meter, policy)
        self.agents = _Agents(
            self.store,
            ConversationAgent(self.store, policy),
            self.conversion,
            EvaluationAgent(self.store, self.meter),
        )
        self.scheduler = Scheduler(
            self.store, self.agents, self.conversion, policy, launcher or processes.launcher()
        )

    @classmethod
    def within(cls, roots: Roots, at_once: int, most_waiting: int, home: Path | None = None) -> Self:
        """A server's, which see and touch nothing outside its roots."""
        places = [*map(str, roots.folders), str(roots.output_dir)]
        quota = Quota(
            name=quota_name("server", *places), at_once=at_once, most_waiting=most_waiting, roots=places
        )
        store = Store(home, roots.holds)
        store.queue.set_quota(quota)
        return cls(store, patient=False, quota=quota, policy=Confined(roots))

    async def open(self, request: Conversion) -> Session:
        """Make or refresh the recording's session, and queue nothing."""
        return await self.agents.send(Open.of_request(request))

    async def convert(self, request: Conversion, quota: Quota | None = None) -> Session:
        """Open the recording's session, and queue whatever work it needs. Does not wait for that work."""
        return await self._advised(await self._start(request, quota or self._quota))

    async def resume(
        self, session_id: str, *, overwrite: bool = False, values: Mapping[str, str] | None = None
    ) -> Session:
        """Look at the recording again, and carry on with the answers given so far."""
        return await self._advised(await self._restart(session_id, overwrite, values or {}))

    async def say(
        self, session_id: str, text: str, revision: int | None = None, front: Front | None = None
    ) -> None:
        """Take a line of chat. The replies go to the store's chat, and may draw on what the `front` knows."""
        heard = await self.agents.send(Say(session_id=session_id, text=text, revision=revision))
        if isinstance(heard.then, Converse) and front:
            heard.then.front = front
        if isinstance(heard.then, ChooseModel):
            if await self._consult(heard.then) and heard.then.words:
                await self._advised(await asyncio.to_thread(self.store.get, session_id))
        elif isinstance(heard.then, Converse) and not await self._has_model(session_id):
            await self._consult(heard.then)
        elif heard.then:
            await self._in_due_course(heard.then)
        elif heard.intent == "cancel":
            await self.cancel(session_id)
        elif heard.intent != "none":
            overwrite = heard.intent == "overwrite"
            try:
                if heard.intent == "reread":
                    overwrite = await self.make_way(session_id, heard.values)
                await self._restart(session_id, overwrite, heard.values)
            except NwbtuiError as error:
                if not await asyncio.to_thread(self.store.leases.held, session_id):
                    await self.agents.send(Fail(session_id=session_id, failure=error.failure))
                else:
                    await self._explain(session_id, error)
        else:
            await self._carry_on(session_id)

    async def make_way(self, session_id: str, values: Mapping[str, str] | None = None) -> bool:
        """Before the recording is read in another way: stop the worker, whose work is already out of date.

        The answer is whether its files may be replaced unasked, as nothing in them would be lost. If the new
        `values` are only about sources, the worker goes on and no file is replaced.
        """
        session = await asyncio.to_thread(self.store.get, session_id)
        if values:
            same_samples = await asyncio.to_thread(keeps_samples, session, typed_options(values))
            if same_samples:
                return False
        if session.running:
            session = await self.cancel(session_id)
        if not session.outputs or await asyncio.to_thread(_has_own_fixes, session):
            return False
        try:
            return (await self.open(Open.again(session))).written
        except NwbtuiError:
            # The new way of reading may be what mends this.
            return False

    async def set_values(
        self, session_id: str, values: Mapping[str, str], revision: int | None = None
    ) -> Session:
        await self.agents.send(SetValues(session_id=session_id, values=dict(values), revision=revision))
        return await self._carry_on(session_id)

    async def forgo_model(self, session_id: str) -> None:
        """For --no-llm, on a session that was opened without it."""

        def forgo() -> None:
            with self.store.edit(session_id) as session:
                session.use_model = False

        await asyncio.to_thread(forgo)

    async def cancel(self, session_id: str) -> Session:
        return await self.agents.send(Cancel(session_id=session_id))

    async def tend(self) -> list[str]:
        """Take over from dead and hung workers, and start what is due: retries, answers and queued jobs.

        Gives the ids acted on. It costs a few indexed queries when there is nothing to do, so call it often.
        """
        return await self.scheduler.tend(self._quota)

    async def reconcile(self) -> None:
        """Compare every session with the disk. Call it once at start, then `tend`, which does the work found."""
        await asyncio.to_thread(reconcile, self.store, self.conversion)

    def inbox(self) -> list[Session]:
        """The sessions with an open question, in any output folder, oldest first."""
        return self.store.asking()

    def incidents(self) -> list[Incident]:
        """The faults that wait for a person, oldest first."""
        return self.store.incidents()

    async def retry_incident(self, incident_id: str) -> Session:
        """Start its session again. Does not wait for the work."""
        incident = await asyncio.to_thread(self._incident, incident_id)
        if not incident.session_id:
            remedy = f"Once you have read it, run `nwbtui incidents dismiss {incident.id}`."
            raise NwbtuiError("nothing_to_retry", f"Incident {incident.id} has no work to retry.", [remedy])
        return await self.resume(incident.session_id)

    def dismiss_incident(self, incident_id: str) -> None:
        """Take it off the list. Its session stays failed, and can still be resumed."""
        self.store.dismiss(self._incident(incident_id))

    def add(self, request: AddRequest) -> Result:
        """Put sources into a finished file, and wait until it is validated again."""
        return add(self.store, self._policy, request)

    async def validate(self, path: Path) -> Report:
        return await self.agents.send(ValidateFile(path=path))

    async def follow(self, session_id: str) -> AsyncIterator[Snapshot]:
        """The session's state several times a second, until it has had its turn and its worker has ended."""
        while True:
            # In this order, as a job leaves the queue only when its work is done.
            job = await asyncio.to_thread(self.store.queue.job, session_id)
            snapshot = await asyncio.to_thread(self.snapshot, session_id)
            yield snapshot
            if job and snapshot.session.behind:
                await self.scheduler.push(session_id)
            elif not snapshot.session.running:
                return
            await asyncio.sleep(POLL_SECONDS)

    def snapshot(self, session_id: str) -> Snapshot:
        return self._snapshot(self.store.get(session_id))

    def snapshots(self) -> list[Snapshot]:
        """Every session, newest first."""
        return [self._snapshot(session) for session in self.store.sessions()]

    def chat(self, session_id: str, after: int = 0) -> list[ChatMessage]:
        return self.store.chat(session_id, after)

    @staticmethod
    def model_label() -> str | None:
        """The chat's model, if one is chosen."""
        setting = model_for("conversation")
        return setting.label if setting else None

    def reports(self, session: Session) -> list[SavedReport]:
        """The saved report of each of the session's files that has one, with the receipt as it stands."""
        reports = [report for output in session.outputs if (report := SavedReport.read(output.report_path))]
        for report in reports:
            report.session = report.session and report.session.checked()
            report.receipt = report.session.receipt if report.session else None
        return reports

    def _incident(self, incident_id: str) -> Incident:
        if incident := next((each for each in self.incidents() if each.id == incident_id), None):
            return incident
        remedy = "List them with `nwbtui incidents`."
        raise NwbtuiError("unknown_incident", f"There is no open incident {incident_id}.", [remedy])

    def _snapshot(self, session: Session) -> Snapshot:
        session = self.conversion.current(session)
        lease = self.store.leases.get(session.id) if session.running else None
        return Snapshot(session, lease.progress if lease else None)

    async def _start(self, request: Conversion, quota: Quota | None) -> Session:
        session = await self.agents.send(Open.of_request(request, quota))
        self.last_opened = session.id
        return await self._enqueue(session.id, quota)

    async def _restart(self, session_id: str, overwrite: bool, values: Mapping[str, str]) -> Session:
        request = Open.again(await asyncio.to_thread(self.store.get, session_id))
        request.overwrite, request.values = overwrite or request.overwrite, dict(values)
        return await self._start(request, self._quota)

    async def _enqueue(self, session_id: str, quota: Quota | None) -> Session:
        await self.agents.send(Launch(session_id=session_id, quota=quota))
        await self.scheduler.push(session_id)
        return await asyncio.to_thread(self.store.get, session_id)

    async def _carry_on(self, session_id: str) -> Session:
        """Take a change to the files. A failed session waits for a retry instead of failing again."""
        session = await asyncio.to_thread(self.store.get, session_id)
        # An answer for a finished file takes a moment, and does not wait behind conversions.
        return (
            session
            if session.error
            else await self._enqueue(session_id, None if session.written else self._quota)
        )

    async def _has_model(self, session_id: str) -> bool:
        return await asyncio.to_thread(lambda: wants_model(self.store.get(session_id)))

    async def _advised(self, session: Session) -> Session:
        """The model reads the notes while the worker writes. With none, claims whose notes are gone are dropped."""
        if not session.model_claims and not await self._has_model(session.id):
            return session
        await self._in_due_course(Extract(session_id=session.id))
        return await asyncio.to_thread(self.store.get, session.id)

    async def _in_due_course(self, request: SessionRequest[Session]) -> None:
        async def see_to() -> None:
            before = await asyncio.to_thread(self.store.get, request.session_id)
            after = await self._consult(request)
            if after and after.revision != before.revision:
                try:
                    await self._carry_on(after.id)
                except NwbtuiError as error:
                    await self._explain(after.id, error)

        if self._patient:
            await see_to()
        else:
            task = asyncio.create_task(see_to())
            self.pending[task] = request.session_id
            task.add_done_callback(self.pending.pop)

    async def _consult(self, request: SessionRequest[Session]) -> Session | None:
        """Advice is never essential, so a failure is only a line in the chat."""
        try:
            return await self.agents.send(request)
        except NwbtuiError as error:
            await self._explain(request.session_id, error)
            return None

    async def _explain(self, session_id: str, error: NwbtuiError) -> None:
        text = " ".join([str(error), *error.failure.remedies[:2]])
        await asyncio.to_thread(self.store.post, session_id, "conversation", text)
