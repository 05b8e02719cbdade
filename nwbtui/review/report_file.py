"""The JSON report that lies beside each NWB file."""

from pathlib import Path

from nwbtui.core.atomic_files import write_whole
from nwbtui.core.outputs import report_path_of
from nwbtui.core.public_json import Report
from nwbtui.core.session import SavedReport, Session


def save_report(report: Report, session: Session) -> None:
    place = report_path_of(Path(report.nwb_file_path))
    if not session.written and (earlier := SavedReport.read(place)) and earlier.session:
        # The report is of the file, which was not read in the way that has been asked for since.
        session = session.model_copy(update={"reader_options": earlier.session.reader_options})
    saved = SavedReport(
        **{**report.model_dump(), "session_id": session.id},
        metadata=session.metadata,
        timezone=session.timezone_used,
        warnings=session.result().warnings,
        receipt=session.receipt,
        # A report is passed around, so it keeps nothing that the user took back or never accepted.
        session=session.model_copy(update={"undo": [], "draft": []}),
    )
    write_whole(place, saved.to_json(indent=1).encode())
