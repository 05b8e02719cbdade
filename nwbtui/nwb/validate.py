"""NWB Inspector, with DANDI's configuration."""

import warnings
from pathlib import Path
from typing import Any

from nwbinspector import inspect_nwbfile, load_config

from nwbtui.core.shapes import Issue, Report, Severity
from nwbtui.core.text import printable
from nwbtui.nwb.edit import read_values
from nwbtui.nwb.manifest import read_manifest
from nwbtui.nwb.opening import open_nwb
from nwbtui.nwb.report import make_report

_SEVERITIES: dict[str, Severity] = {"BEST_PRACTICE_VIOLATION": "warning", "BEST_PRACTICE_SUGGESTION": "info"}


def validate(path: Path) -> Report:
    path = path.absolute()
    with open_nwb(path) as file:
        filled = read_values(file)
        manifest = read_manifest(file)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        issues = [
            _issue(message) for message in inspect_nwbfile(path, config=load_config("dandi")) if message
        ]
    # The Inspector cannot know what the source had lost, and such a file must never look complete.
    for loss in manifest.losses if manifest else ():
        issues.append(
            Issue(severity="critical", message=loss, location="/", check_name="check_source_complete")
        )
    return make_report(path, issues, filled)


def _issue(message: Any) -> Issue:
    text, check = str(message.message), str(message.check_function_name)
    if text.startswith("Traceback"):
        cause = next(line for line in reversed(text.strip().splitlines()) if not line.startswith(" "))[:400]
        unread = check.startswith("During io.read")
        text = f"{'pynwb cannot read the file' if unread else 'The check could not run'}: {cause}"
        check = (
            "check_file_readable" if unread else check.removeprefix("During evaluation of '").split("'")[0]
        )
    return Issue(
        severity=_SEVERITIES.get(message.importance.name, "critical"),
        message=printable(text),
        location=printable(message.location or "/"),
        check_name=check,
    )
