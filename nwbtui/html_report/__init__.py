"""Handing a file on: a report for a person, and a layout for DANDI."""

from pathlib import Path


def html_report(nwb_path: Path, target: Path | None = None) -> Path:
    """Write one self-contained page about any NWB file, and give its path. Blocks for some seconds."""
    from nwbtui.html_report.page import write_page

    return write_page(nwb_path, target)
