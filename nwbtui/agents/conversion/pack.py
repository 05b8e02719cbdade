"""The pack that a recipe asks for after each conversion and each `add`."""

import logging
from pathlib import Path

from nwbtui.agents.progress import Meter
from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.logs import current_log
from nwbtui.core.source_plan import SourcePlan
from nwbtui.packs.original import Original
from nwbtui.store.store import Store


def pack_if_asked(store: Store, session_id: str, meter: Meter, plan: SourcePlan | None = None) -> None:
    """By the session's plan, unless another is given. A pack that fails is a warning: the file stands."""
    session = store.get(session_id)
    plan = plan or session.plan
    if not (plan.pack and session.written) or session.preview or plan.unfinished:
        return
    if session.checked().may_delete.state in ("proved", "source_gone"):
        return
    from nwbtui.packs.write import pack

    def tell(text: str) -> None:
        store.post(session_id, "conversion", text)

    path, fault = Path(session.outputs[0].path), ""
    original = Original(Path(session.dataset.dataset_path), Path(session.folder) if session.folder else None)
    try:
        packed = pack(path, original, meter, tell, watched=session.watched)
        tell("\n".join([*packed.warnings, packed.statement]))
    except Exception as error:
        if not isinstance(error, NwbtuiError):
            logging.getLogger(__name__).exception("Packing failed")
        failure = (
            error if isinstance(error, NwbtuiError) else unexpected(path, error, current_log())
        ).failure
        if failure.code in ("cancelled", "lease_lost"):
            raise
        tell(fault := " ".join(["The session is not packed.", failure.message, *failure.remedies[:1]]))
    with store.edit(session_id) as session:
        session.pack_fault = fault
