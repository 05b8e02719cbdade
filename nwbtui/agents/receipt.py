"""The receipt of a finished conversion."""

from pathlib import Path

from nwbtui.core.outputs import PREVIEW_NOTICE
from nwbtui.core.session import Session
from nwbtui.core.shapes import Receipt
from nwbtui.recordings.ledger import Ledger
from nwbtui.recordings.model import Survey
from nwbtui.recordings.scan import Found


def receipt_for(session: Session, ledger: Ledger, found: Found, survey: Survey) -> Receipt:
    sources = [claim.source or "" for claim in session.evidence.claims]
    notes = map(Path, session.dataset.metadata_files)
    ledger.read_notes(*(note for note in notes if any(note.name in source for source in sources)))
    receipt = ledger.receipt(found.files(survey))
    if session.preview:
        receipt.holds_all_data = False
        receipt.statement = f"{PREVIEW_NOTICE} Keep the original."
        for entry in receipt.files:
            if entry.fate == "converted":
                entry.reason = "only as far as the preview goes"
    return receipt
