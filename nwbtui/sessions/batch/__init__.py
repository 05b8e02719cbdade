"""Many recordings in one go, on this machine's processes or on a Dask cluster."""

from nwbtui.sessions.batch.batch import Batch
from nwbtui.sessions.batch.items import Item, Overall, State
from nwbtui.sessions.batch.planning import Plan

__all__ = ["Batch", "Item", "Overall", "Plan", "State"]
