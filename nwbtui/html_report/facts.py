"""What a report can say of a file. Values come from the file; the saved report adds only what still holds."""

from dataclasses import dataclass
from pathlib import Path

from nwbtui.agents.evaluation import validate_apart
from nwbtui.core.ages import with_words
from nwbtui.core.outputs import report_path_of, stamp_of
from nwbtui.core.public_json import CORE_FIELDS, FIELDS, Receipt, Report, Value
from nwbtui.core.session import SavedReport
from nwbtui.core.settings import settings_folder
from nwbtui.core.work import Output, Plain
from nwbtui.metadata.fields import label_of
from nwbtui.nwb.check.checksums import Manifest, read_manifest
from nwbtui.nwb.edit.fields import read_values
from nwbtui.nwb.edit.history import with_waivers
from nwbtui.nwb.view.stored import reading


@dataclass(frozen=True)
class Row:
    """`origin` is None where nothing records where the file's value came from."""

    label: str
    text: str
    origin: Value | None


@dataclass(frozen=True)
class Facts:
    """`ours` is whether nwbtui wrote the file, and `verified` whether it matched its source at that time."""

    size: int
    report: Report
    subject: str
    rows: list[Row]
    ours: bool
    verified: bool
    changed_since: bool
    source: str
    receipt: Receipt | None
    losses: list[str]
    warnings: list[str]
    timezone: str | None


def facts_of(path: Path) -> Facts:
    with reading(path) as file:
        values, manifest = read_values(file), read_manifest(file)
    saved, output = _saved(path, manifest)
    unchanged = bool(output and output.stamp == stamp_of(path))
    if saved and unchanged and _free_of_rules(saved):
        report: Report = saved.model_copy(update={"issues": with_waivers(path, saved.issues)})
    else:
        report = validate_apart(path)
    return Facts(
        size=path.stat().st_size,
        report=report,
        subject=str(values.get("subject_id", "")),
        rows=[
            _row(field, values.get(field), saved, output)
            for field in FIELDS
            if field in values or field in CORE_FIELDS
        ],
        ours=bool(manifest),
        verified=bool(manifest and not manifest.unverified),
        changed_since=bool(saved) and not unchanged,
        source=saved.session.dataset.dataset_path if saved and saved.session else "",
        receipt=_receipt(saved) if saved and unchanged else None,
        losses=manifest.losses if manifest else [],
        warnings=saved.warnings if saved else [],
        timezone=saved.timezone if saved else None,
    )


def _receipt(saved: SavedReport) -> Receipt | None:
    """It speaks for all of the session's files, so the others must be as they were left too."""
    return saved.session.checked().receipt if saved.session else None


def _saved(path: Path, manifest: Manifest | None) -> tuple[SavedReport, Output] | tuple[None, None]:
    """The report beside the file, if it tells of the very conversion that made the file."""
    saved = SavedReport.read(report_path_of(path.resolve()))
    if saved and saved.session and manifest:
        same_source = (saved.session.written_fingerprint or "").partition(" ")[0] == manifest.source
        for output in saved.session.outputs:
            if output.label == manifest.label and (same_source or output.stamp == stamp_of(path)):
                return saved, output
    return None, None


def _free_of_rules(saved: SavedReport) -> bool:
    """Nothing records which rules a saved report was checked by, so any sign of rules means checking anew."""
    ruled = any("lab_rule" in issue.check_name for issue in saved.issues)
    return not ruled and not stamp_of(settings_folder() / "rules.yaml")


def _row(field: str, value: Plain, saved: SavedReport | None, output: Output | None) -> Row:
    # A birth date gains midnight in the file.
    held = str(value).partition("T00:00:00")[0] if field == "date_of_birth" else value
    as_written = saved and output and value and output.applied.get(field) == held
    origin = saved.metadata.get(field) if saved and as_written else None
    text = with_words(field, Value(value=value).text)
    return Row(label_of(field), text, origin if origin and origin.source else None)
