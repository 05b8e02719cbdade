"""The evaluation agent: NWB Inspector with DANDI's configuration, and the report beside each file."""

from pathlib import Path

from nwbtui.agents.adviser.rephrase import start_wording
from nwbtui.agents.progress import Meter
from nwbtui.agents.registry import Handlers, in_thread
from nwbtui.agents.requests import Evaluate, ValidateFile
from nwbtui.core.chat import AgentName
from nwbtui.core.outputs import PREVIEW_NOTICE
from nwbtui.core.processes import launcher
from nwbtui.core.public_json import Report
from nwbtui.core.review import verdict_of
from nwbtui.core.session import Session
from nwbtui.review.report_file import save_report
from nwbtui.store.store import Store

MOST_NAMED = 3


class EvaluationAgent:
    name: AgentName = "evaluation"

    def __init__(self, store: Store, meter: Meter) -> None:
        self._store = store
        self._meter = meter

    def handlers(self) -> Handlers:
        return {
            Evaluate: in_thread(self._evaluate),
            ValidateFile: in_thread(lambda request: validate_apart(request.path)),
        }

    def _evaluate(self, request: Evaluate) -> Session:
        from nwbtui.nwb.check.validate import validate

        self._meter.enter("validating")
        session = self._store.get(request.session_id)
        reports = [validate(Path(output.path)) for output in session.outputs]
        with self._store.edit(session.id) as session:
            if not session.written or any(map(session.lags, session.outputs)):
                return session
            for output, report in zip(session.outputs, reports, strict=True):
                output.status, output.summary = report.overall_status, report.summary
                output.clocks = report.alignments
            session.complete(session.revision)
            for report in reports:
                save_report(report, session)
            self._store.leases.release(session.id)
            self._store.post(session.id, self.name, verdict(session, reports))
        start_wording(self._store, session, "evaluation")
        return session


def verdict(session: Session, reports: list[Report]) -> str:
    """The summary, with the worst issues named as Validation names them. The chat has told of each loss already."""
    from nwbtui.review.checks.guide import check_named

    report = next(each for each in reports if each.overall_status == session.overall_status)
    issues = report.issues
    lead = [f"{len(reports)} files were written."] * (len(reports) > 1) + [PREVIEW_NOTICE] * session.preview
    worst = (each for each in issues if each.severity == issues[0].severity != "info")
    titles = list(dict.fromkeys(check_named(each.check_name).title for each in worst))
    return " ".join(
        [
            *lead,
            verdict_of(Path(report.nwb_file_path), report.issue_count),
            *(f"{title}." for title in titles[:MOST_NAMED]),
        ]
    )


def validate_apart(path: Path, rules: Path | None = None) -> Report:
    return Report.model_validate(launcher().run("validate", path, rules=rules))
