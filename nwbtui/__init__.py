"""From a neurophysiology recording to a verified, DANDI-ready NWB file.

The public interface is the commands with their JSON, the servers, and the names in `__all__`.
Every submodule is private, and may change in any release.
"""

from importlib import import_module as _import_module

__version__ = "0.2.0"

__all__ = [
    "Dataset",
    "Failure",
    "Issue",
    "Learned",
    "NotConverted",
    "NwbtuiError",
    "Offer",
    "Overview",
    "Packed",
    "Part",
    "Proposal",
    "Question",
    "Receipt",
    "ReceiptEntry",
    "Report",
    "Restored",
    "Result",
    "StudyRow",
    "Upload",
    "Value",
    "Verification",
    "Waiver",
    "add",
    "convert",
    "pack",
    "recipe",
    "restore",
    "scan",
    "status",
    "upload",
    "validate",
    "verify",
]


def __getattr__(name: str) -> object:
    """Loads on first use, as every command imports this package. Type checkers read __init__.pyi instead."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = {"NwbtuiError": "core.errors", "Upload": "core.upload"}
    homes |= dict.fromkeys(("Overview", "Part", "StudyRow"), "core.study")
    module = "_api" if name.islower() else homes.get(name, "core.public_json")
    return getattr(_import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
