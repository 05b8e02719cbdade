"""What `nwbtui add` does in its child process."""

from collections.abc import Mapping
from pathlib import Path

from nwbtui.core.add import AddJob, AddOutcome
from nwbtui.core.errors import FAILED, NwbtuiError
from nwbtui.core.outputs import separate_path, stamp_of
from nwbtui.core.source_plan import SourcePlan
from nwbtui.core.text import command_line
from nwbtui.nwb.add.plan import apply_plan
from nwbtui.nwb.add.sources import held_sources, manifest_of, open_for_adding, require_writable
from nwbtui.nwb.check.checksums import HeldSource
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.clocks import align_file, streams_in
from nwbtui.nwb.clocks.record import read_streams
from nwbtui.nwb.edit.review import review


def add(path: Path, job: AddJob) -> AddOutcome:
    with open_for_adding(path) as file:
        manifest = manifest_of(file)
        unaligned = not read_streams(file) and len({each.clock for each in streams_in(file)}) > 1
    if manifest.preview_seconds:
        message = f"{path} is a preview, and holds only the first seconds of the recording."
        raise NwbtuiError(
            "preview_unsupported", message, ["Convert it without --preview, and add to that file."]
        )
    if unaligned and job.separate:
        raise NwbtuiError(
            "not_aligned",
            f"{path} was written by nwbtui 0.1.0, and its streams are not on one clock. Aligning them changes "
            "the file, which --separate never does.",
            [
                f"Run `nwbtui add {command_line(path)}` once to align it, then try again.",
                "Or add without --separate.",
            ],
        )
    if manifest.separate_from:
        raise NwbtuiError(
            "no_recording",
            f"{path} holds processed data, and not the clocks and lines that a source is placed by.",
            ["Give the file that has the recording, with --separate."],
        )
    target = separate_path(path) if job.separate else path
    held = held_sources(path, job.separate)
    unverified = [] if job.separate else manifest.unverified
    was_changed = target.exists() and (job.separate or stamp_of(path) != job.vouched)
    if not job.separate:
        require_writable(path)
    if was_changed and len(problems := verify(target).problems) > len(unverified):
        raise NwbtuiError(
            "verification_failed",
            f"{target} is no longer what was written, so nothing was added. {problems[-1]}",
            [
                "Copy it again, or convert the recording again with --overwrite.",
                "Check the disk that it lies on.",
            ],
            FAILED,
        )
    warnings = align_file(path) if unaligned else []
    if not (unaligned or job.plan.recipe_path or job.plan.sources):
        remedies = ["Give the path of what is to be added.", "Or give a recipe with --recipe."]
        raise NwbtuiError("nothing_to_add", f"No path was given, and {path} has no recipe.", remedies)
    renamed = _tell_apart(job.plan, held)
    only = None if job.only is None else [renamed.get(name, name) for name in job.only]
    applied = apply_plan(path, job.plan, replace=job.replace, separate=job.separate, only=only)
    applied.warnings += warnings
    reviewed = review(target, None, []) if target.exists() else None
    return AddOutcome(
        applied=applied, review=reviewed, verified=not unverified, was_changed=was_changed, aligned=unaligned
    )


def _tell_apart(plan: SourcePlan, held: Mapping[str, HeldSource]) -> dict[str, str]:
    """Gives more of its path to a source that has the name of another in the file, as each probe's sorting may."""
    renamed, paths = {}, {each.path for each in held.values()}
    for source in plan.sources:
        if source.included and source.name in held and source.path not in paths:
            parts = Path(source.path).parts
            tails = ("/".join(parts[-length:]) for length in range(source.name.count("/") + 2, len(parts)))
            renamed[source.name] = source.name = next((t for t in tails if t not in held), source.path)
    return renamed
