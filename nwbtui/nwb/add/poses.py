"""Poses as ndx-pose lays them out: a container for each animal, and in it a series for each body part."""

from typing import Any

import h5py
import numpy as np
from pynwb import NWBFile, TimeSeries

from nwbtui.core.text import printable
from nwbtui.nwb.add.tables import packed, timing
from nwbtui.nwb.add.target import Target
from nwbtui.nwb.add.video import at_a_rate
from nwbtui.nwb.write.contents import legal_name, unique
from nwbtui.recordings.sources.model import Source
from nwbtui.recordings.sources.poses import Animal, Poses

CORNER = "(0,0) is the top-left pixel of the video frame, with x increasing to the right and y increasing downward."


def load_extension(source: Source, recording: h5py.File) -> Source:
    """pynwb must know it before it opens the file. Loaded any sooner, it would go into files with no poses."""
    import ndx_pose  # noqa: F401

    return source


def write_poses(poses: Poses, target: Target) -> None:
    add_poses(poses, target.nwbfile)


def add_poses(poses: Poses, nwbfile: NWBFile) -> None:
    from ndx_pose import PoseEstimation, Skeleton, Skeletons

    if "behavior" not in nwbfile.processing:
        nwbfile.create_processing_module("behavior", "What the subject did.")
    module = nwbfile.processing["behavior"]
    if "Skeletons" not in module.data_interfaces:
        module.add(Skeletons())
    base = f"PoseEstimation{poses.software.replace(' ', '')}"
    for animal in poses.animals:
        name = f"{base} {animal.name}" if len(poses.animals) > 1 else base
        # The poses of a further camera are told apart by their video.
        if legal_name(name) in module.data_interfaces:
            name += f" {poses.video}"
        name = unique(legal_name(name), module.data_interfaces)
        skeleton = Skeleton(
            name=unique(f"Skeleton{name}", module["Skeletons"].skeletons),
            nodes=list(map(printable, animal.parts)),
            edges=np.array(animal.edges, np.uint32) if animal.edges else None,
        )
        module["Skeletons"].add_skeletons(skeleton)
        series, times = _series(poses, animal)
        whose = f" of {animal.name}" if animal.name else ""
        module.add(
            PoseEstimation(
                name=name,
                description=printable(f"The poses{whose} in the video {poses.video}. {poses.frames.about}"),
                pose_estimation_series=series,
                scorer=poses.scorer and printable(poses.scorer),
                source_software=poses.software,
                skeleton=skeleton,
            )
        )
        for key, values in animal.scores.items():
            about = f"What {poses.software} gives as {key} for each frame of {name}."
            label = unique(f"{name}_{key}", module.data_interfaces)
            module.add(TimeSeries(name=label, description=about, data=packed(values), unit="n.a.", **times))


def _series(poses: Poses, animal: Animal) -> tuple[list[Any], dict[str, Any]]:
    """With the arguments that give a further series their times, which the file holds once."""
    from ndx_pose import PoseEstimationSeries

    made: dict[str, PoseEstimationSeries] = {}
    times = timing(at_a_rate(poses.frames.times[poses.rows]))
    for number, part in enumerate(animal.parts):
        name = unique(legal_name(f"PoseEstimationSeries{part.capitalize()}"), made)
        scored = animal.confidence is not None
        made[name] = PoseEstimationSeries(
            name=name,
            description=printable(f"The estimated position of {part}."),
            data=packed(np.ascontiguousarray(animal.points[:, number])),
            confidence=None if animal.confidence is None else packed(animal.confidence[:, number].copy()),
            confidence_definition=poses.confidence if scored else None,
            reference_frame=CORNER,
            unit="pixels",
            **times,
        )
        if number == 0 and "timestamps" in times:
            times = {"timestamps": made[name]}
    return list(made.values()), times
