"""How added sources reach the file that is written in place of theirs."""

import math
import os
from collections.abc import Iterable

import h5py

from nwbtui.nwb.add.copy import copy_objects
from nwbtui.nwb.check.checksums import HeldSource, Manifest, read_manifest, write_manifest
from nwbtui.nwb.check.verify import object_problems
from nwbtui.nwb.clocks import clocks_in, store_clock
from nwbtui.nwb.edit.electrodes import read_electrodes
from nwbtui.nwb.edit.targets import split


def carry_sources(old: h5py.File, new: h5py.File, fixed: Iterable[str]) -> list[str]:
    """Copies them if they still fit, and otherwise names them. `fixed` has the targets of the old file's fixes.

    Those that the recipe will read again are left to it, unless that would lose something.
    """
    before, after = read_manifest(old), read_manifest(new)
    if not (before and after and before.sources):
        return []
    objects = sorted(before.added_objects)
    inside = tuple(f"/{path}/" for path in objects)
    stranded = [each for each in before.sources.values() if not _comes_back(each)]
    if not stranded and not any(f"{split(target)[0]}/".startswith(inside) for target in fixed):
        return []
    fits = _same_clock(before, after) and _channels(old) == _channels(new)
    if not fits or any(path in new for path in objects) or object_problems(old, before, objects):
        return [f"{each.name}, which `nwbtui add` can put in again from {each.path}" for each in stranded]
    extensions = [f"specifications/{name}" for name in old["specifications"]]
    copy_objects(
        old, new, [*(path for path in objects if path in old), *(e for e in extensions if e not in new)]
    )
    carried = before.only(objects)
    after.arrays |= carried.arrays
    after.meaning |= carried.meaning
    after.amended |= carried.amended
    after.sources = before.sources
    write_manifest(new, after)
    aligned = {each.alignment.source for each in before.sources.values() if each.alignment}
    for clock in clocks_in(old)[1:]:
        if clock.alignment.source in aligned:
            store_clock(new, clock.alignment, clock.map)
    return []


def _comes_back(source: HeldSource) -> bool:
    return source.from_recipe and all(os.path.lexists(file.path) for file in source.files)


def _same_clock(before: Manifest, after: Manifest) -> bool:
    """Each series has as many samples as it had, at the same times."""

    def lengths(manifest: Manifest) -> dict[str, int]:
        arrays = manifest.of_recording().arrays
        return {
            path: sums.shape[0] for path, sums in arrays.items() if path.endswith(("/data", "/timestamps"))
        }

    return lengths(before).items() <= lengths(after).items() and all(
        math.isclose(scales[key], after.scales.get(path, {}).get(key, math.nan), rel_tol=1e-9, abs_tol=1e-6)
        for path, scales in before.scales.items()
        for key in scales.keys() & {"starting_time", "rate"}
    )


def _channels(file: h5py.File) -> list[tuple[str, str]]:
    """Units name their electrodes by row."""
    return [(each.group, each.name) for each in read_electrodes(file)[0]]
