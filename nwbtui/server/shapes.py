"""What both servers say of a session."""

from typing import Self

from nwbtui.core.chat import AgentName, ChatMessage
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Failure, Issue, Question, Result, Shape, Stage, Status
from nwbtui.sessions.sessions import Snapshot


class SessionStatus(Shape):
    """`busy` is true while work runs or is to come without anyone's doing. An edit may carry `revision`."""

    session_id: str
    dataset_path: str
    workflow_stage: Stage
    status: Status
    progress_percentage: float
    status_message: str
    current_agent: AgentName | None
    requires_clarification: bool
    clarification_prompt: str | None
    questions: list[Question]
    revision: int
    queued: bool
    busy: bool
    progress: Progress | None
    error: Failure | None

    @classmethod
    def of(cls, snapshot: Snapshot, advising: bool) -> Self:
        session, result = snapshot.session, snapshot.result()
        question = session.next_question or next(iter(session.questions), None)
        agents: dict[Stage, AgentName] = {"converting": "conversion", "evaluating": "evaluation"}
        queued = session.behind and not session.written
        return cls(
            session_id=session.id,
            dataset_path=result.dataset_path,
            workflow_stage=session.stage,
            status=result.status,
            progress_percentage=result.progress_percentage,
            status_message="Waiting for its turn." if queued else result.summary,
            current_agent=agents.get(session.stage, "conversation" if question or advising else None),
            requires_clarification=result.requires_clarification,
            clarification_prompt=question.prompt if question else None,
            questions=session.questions,
            revision=session.revision,
            queued=queued,
            busy=session.due is not None or advising,
            progress=snapshot.progress,
            error=session.error,
        )


class Answered(SessionStatus):
    """`message` is what the agents said to the request, and `replies` the same as lines of the chat."""

    message: str
    replies: list[ChatMessage]


class SessionResult(Result):
    """`validation_issues` are those of all of the session's files."""

    revision: int
    validation_issues: list[Issue]
