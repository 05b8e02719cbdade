"""NWB Inspector, with DANDI's configuration."""

import contextlib
import gc
import warnings
from pathlib import Path
from typing import Any

import h5py
import pynwb
from nwbinspector import Importance, InspectorMessage, inspect_nwbfile, inspect_nwbfile_object, load_config
from pynwb.validation import get_cached_namespaces_to_validate

from nwbtui.core.decode import as_text
from nwbtui.core.outputs import PREVIEW_NOTICE
from nwbtui.core.public_json import Issue, Report, Severity
from nwbtui.core.text import printable
from nwbtui.nwb.check.checksums import read_manifest
from nwbtui.nwb.check.dandi_rules import dandi_issues
from nwbtui.nwb.check.lab_rules import rule_issues
from nwbtui.nwb.check.objects import UNREADABLE
from nwbtui.nwb.check.report import make_report
from nwbtui.nwb.check.schema import read_valid
from nwbtui.nwb.clocks import alignments_in
from nwbtui.nwb.edit.fields import read_values
from nwbtui.nwb.edit.history import with_waivers
from nwbtui.nwb.edit.targets import description_of, read_target
from nwbtui.nwb.open import open_nwb
from nwbtui.nwb.zarr.folder import TWIN, is_zarr, open_zarr

_SEVERITIES: dict[str, Severity] = {"BEST_PRACTICE_VIOLATION": "warning", "BEST_PRACTICE_SUGGESTION": "info"}

# These index in a way that Zarr refuses, so they run on the twin, which has the same tables.
_HDF5_CHECKS = ["check_units_table_duration"]
_SPIKES_AT_ONCE = 2**20
_PLACEHOLDERS = ("", "no description", "no desc", "none", "placeholder")


def validate(path: Path, rules: Path | None = None) -> Report:
    path = path.absolute()
    if zarr := is_zarr(path):
        open_zarr(path)
    with open_nwb(path / TWIN if zarr else path) as file:
        filled = read_values(file)
        manifest = read_manifest(file)
        try:
            alignments = alignments_in(file, str(path)) if manifest else []
        except UNREADABLE:
            # That is for `verify` to report.
            alignments = []
        issues = [*rule_issues(file, filled, rules), *dandi_issues(file)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            messages = _inspect_zarr(path) if zarr else _inspect_hdf5(path, file)
        _place(file, messages)
    issues += map(_issue, messages)
    if any(issue.check_name == "check_file_readable" for issue in issues):
        # A read that failed leaves the file open, and so locked, until its remains are collected.
        gc.collect()
    # The Inspector cannot know what the source had lost, and such a file must never look complete.
    for loss in manifest.losses if manifest else ():
        issues.append(
            Issue(severity="critical", message=loss, location="/", check_name="check_source_complete")
        )
    report = make_report(path, with_waivers(path, issues), filled)
    report.alignments = alignments
    if manifest and manifest.preview_seconds:
        report.summary = f"{PREVIEW_NOTICE} {report.summary}"
    return report


def _already_passed(file: h5py.File) -> list[str] | None:
    """The Inspector holds every spike time in memory to look for a negative one. Here they go by in blocks."""
    times = file.get("units/spike_times")
    if not (isinstance(times, h5py.Dataset) and times.dtype.kind == "f" and times.size > _SPIKES_AT_ONCE):
        return None
    if file.visit(lambda path: (path.endswith("/spike_times") and path != "units/spike_times") or None):
        return None
    with contextlib.suppress(*UNREADABLE):
        starts = range(0, len(times), _SPIKES_AT_ONCE)
        if not any((times[start : start + _SPIKES_AT_ONCE] < 0).any() for start in starts):
            return ["check_negative_spike_times"]
    return None


def _inspect(path: Path, **options: Any) -> list[Any]:
    return [each for each in inspect_nwbfile(path, config=load_config("dandi"), **options) if each]


def _inspect_hdf5(path: Path, file: h5py.File) -> list[Any]:
    ignore = _already_passed(file)
    # Whatever is amiss on the quick way, the Inspector's own reading finds it again, and reports it.
    with contextlib.suppress(Exception), read_valid(path, file) as nwbfile:
        found = inspect_nwbfile_object(nwbfile, config=load_config("dandi"), ignore=ignore)
        return [each for each in found if each]
    return _inspect(path, ignore=ignore)


def _inspect_zarr(folder: Path) -> list[Any]:
    messages = _inspect(folder, skip_validate=True, ignore=_HDF5_CHECKS)
    if any(str(each.check_function_name).startswith("During io.read") for each in messages):
        return messages
    return [
        *messages,
        *_inspect(folder / TWIN, skip_validate=True, select=_HDF5_CHECKS),
        *_schema_messages(folder),
    ]


def _schema_messages(folder: Path) -> list[Any]:
    """The Inspector validates by path, which pynwb cannot do for Zarr."""
    from hdmf_zarr import NWBZarrIO

    with NWBZarrIO(folder, "r", load_namespaces=False) as io:
        _, manager, _ = get_cached_namespaces_to_validate(io=io)
    with NWBZarrIO(folder, "r", manager=manager) as io:
        return [
            InspectorMessage(
                message=error.reason,
                importance=Importance.PYNWB_VALIDATION,
                check_function_name=error.name,
                location=error.location,
            )
            for error in pynwb.validate(io=io)
        ]


def _place(file: h5py.File, messages: list[Any]) -> None:
    """The Inspector gives no path, or a linked object's, for an object that holds no dataset of its own."""
    lost = [
        each
        for each in messages
        if each.object_name
        and each.object_type not in ("NWBFile", "Subject")
        and (each.location or "").rpartition("/")[2] != each.object_name
    ]
    paths: dict[tuple[str, str], list[str]] = {}

    def note(path: str, found: h5py.HLObject) -> None:
        if kind := found.attrs.get("neurodata_type"):
            for key in (as_text(kind), ""):
                paths.setdefault((key, path.rpartition("/")[2]), []).append(f"/{path}")

    if lost:
        file.visititems(note)
    taken: set[str] = set()
    for message in lost:
        name = message.object_name
        places = paths.get((message.object_type, name)) or paths.get(("", name), [])
        if message.check_function_name == "check_description":
            places = [each for each in places if each not in taken and _undescribed(file, each)][:1]
            taken.update(places)
        if len(places) == 1:
            message.location = places[0]


def _undescribed(file: h5py.File, path: str) -> bool:
    target = description_of(file, path)
    return str((target and read_target(file, target)) or "").lower().strip(". ") in _PLACEHOLDERS


def _plain(message: Any) -> str:
    """Some of the Inspector's messages do not say what they are about."""
    text, check = str(message.message), message.check_function_name
    whose = (
        "the subject"
        if message.object_type == "Subject"
        else f"{message.object_type} '{message.object_name}'"
    )
    if message.importance.name == "PYNWB_VALIDATION" and text == "argument missing":
        return f"NWB requires '{check.rpartition('/')[2]}' at {message.location}, and it is missing."
    if check == "check_description":
        return f"The description of {whose} is {'missing' if 'missing.' in text[-8:] else 'a placeholder'}."
    if check in ("check_name_slashes", "check_name_colons"):
        return text.replace("Object name", f"The name of {whose}")
    if text.startswith(("This table", "This Units table")):
        return f"The table '{message.object_name}'{text.partition('table')[2]}"
    return text


def _issue(message: Any) -> Issue:
    text, check = _plain(message), str(message.check_function_name)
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
        location=printable("/" + (message.location or "").lstrip("/")),
        check_name=check,
    )
