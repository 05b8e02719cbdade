"""Many recordings in one go, on this machine's processes or on a Dask cluster."""

from nwbtui.batch.batch import Batch
from nwbtui.batch.items import Item, Overall, State
from nwbtui.batch.plan import Plan
from nwbtui.evidence.sheet import check_sheet, sheet_warnings, unmatched_rows

__all__ = ["Batch", "Item", "Overall", "Plan", "State", "check_sheet", "sheet_warnings", "unmatched_rows"]
