"""Reads all that a review shows of one file."""

from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.outputs import stamp_of
from nwbtui.core.review import NAME, Review, Revision, text_of
from nwbtui.nwb.check.checksums import read_manifest
from nwbtui.nwb.check.validate import validate
from nwbtui.nwb.edit.electrodes import read_electrodes
from nwbtui.nwb.edit.fields import read_values
from nwbtui.nwb.edit.fix import read_only
from nwbtui.nwb.edit.history import record_for
from nwbtui.nwb.edit.targets import read_target, targets_at, why_not
from nwbtui.nwb.open import open_nwb


def review(path: Path, rules: Path | None, targets: list[str]) -> Review:
    """`targets` are read along with those that the issues point to."""
    with open_nwb(path) as file:
        found = Review(path=str(path), stamp=stamp_of(path), report=validate(path, rules))
        manifest = read_manifest(file)
        found.values, found.converted_here = read_values(file), manifest is not None
        found.electrodes, found.groups = read_electrodes(file)
        wanted = [
            each for each in targets if each.startswith(("/", NAME)) and not why_not(file, each, manifest)
        ]
        for location in {issue.location for issue in found.report.issues}:
            wanted += targets_at(file, location, manifest)
        found.present = {target: text_of(read_target(file, target)) for target in sorted(wanted)}
        found.read_only = read_only(path)
        try:
            record = record_for(path, file)
        except NwbtuiError as error:
            found.read_only = str(error)
        else:
            found.history = [
                Revision(at=each.at, edits=each.edits, undone=each.undone) for each in record.history
            ]
            found.last = record.last
    return found
