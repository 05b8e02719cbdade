"""The names that DANDI gives files, as `dandi organize --required-field session_id` works them out."""

import re
import zlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import h5py
import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import command_line, printable
from nwbtui.nwb.edit.fields import read_values
from nwbtui.nwb.videos import kept_videos
from nwbtui.nwb.view.stored import reading

# DANDI takes a type's modality from the pynwb module that defines it.
MODALITIES = {
    "behavior": "SpatialSeries BehavioralEpochs BehavioralEvents BehavioralTimeSeries PupilTracking "
    "EyeTracking CompassDirection Position",
    "ecephys": "ElectrodeGroup ElectricalSeries SpikeEventSeries EventDetection EventWaveform Clustering "
    "ClusterWaveforms LFP FilteredEphys FeatureExtraction",
    "icephys": "IntracellularElectrode PatchClampSeries CurrentClampSeries IZeroClampSeries "
    "CurrentClampStimulusSeries VoltageClampSeries VoltageClampStimulusSeries",
    "image": "ImageSeries IndexSeries ImageMaskSeries OpticalSeries GrayscaleImage RGBImage RGBAImage",
    "ogen": "OptogeneticStimulusSite OptogeneticSeries",
    "ophys": "OpticalChannel ImagingPlane OnePhotonSeries TwoPhotonSeries CorrectedImageStack "
    "MotionCorrection ImageSegmentation RoiResponseSeries DfOverF Fluorescence",
}
_SAMPLE_KEYS = {"tissue_sample_id": "tis", "slice_id": "slice", "cell_id": "cell"}


@dataclass(frozen=True)
class Asset:
    """What DANDI reads from a file to name it.

    `linked` are the files that it points to, and `videos` are those of them that nwbtui keeps beside it.
    """

    path: Path
    subject: str
    session: str
    sample: str
    probes: str
    object_id: str
    modalities: str
    linked: tuple[str, ...]
    videos: tuple[str, ...]

    @property
    def stem(self) -> str:
        """How the path of each file of its session begins."""
        return f"sub-{self.subject}/sub-{self.subject}{_part('ses', self.session)}{self.sample}"

    @property
    def names(self) -> list[str]:
        """Its possible paths in a dandiset. Each after the first tells it apart from more files."""
        probes = _part("probe", self.probes)
        digest = self.object_id and np.base_repr(zlib.crc32(self.object_id.encode()), 36).lower()
        ending = f"_{self.modalities}.nwb" if self.modalities else ".nwb"
        return [self.stem + marks + ending for marks in ("", probes, probes + _part("obj", digest))]


def read_asset(path: Path) -> Asset:
    with reading(path) as file:
        return _asset(path, file)


def _asset(path: Path, file: h5py.File) -> Asset:
    values = read_values(file)
    subject = str(values.get("subject_id", "")).strip()
    if not subject:
        fix = command_line("nwbtui", "fix", path, "--set", "subject_id=ID")
        message = f"{path} has no subject id, and DANDI names a file by it."
        raise NwbtuiError("no_subject_id", message, [f"Run this with the animal's id for ID: {fix}"])
    groups: list[h5py.Group] = []
    file.visititems(lambda _, found: groups.append(found) if isinstance(found, h5py.Group) else None)
    types = {as_text(group.attrs.get("neurodata_type", "")) for group in groups}
    sample = getattr(file.get("general/DandiIcephysMetadata"), "attrs", {})
    return Asset(
        path=path,
        subject=label(subject),
        session=str(values.get("session_id") or _start_label(str(values.get("session_start_time", "")))),
        sample="".join(_part(key, as_text(sample.get(name, ""))) for name, key in _SAMPLE_KEYS.items()),
        probes="+".join(
            as_text(device.attrs["probe_id"])
            for device in file.get("general/devices", {}).values()
            if device is not None and "probe_id" in device.attrs
        ),
        object_id=as_text(file.attrs.get("object_id", "")),
        modalities="+".join(name for name, kinds in MODALITIES.items() if types.intersection(kinds.split())),
        linked=tuple(
            as_text(name)
            for group in groups
            if isinstance(names := group.get("external_file"), h5py.Dataset)
            for name in np.ravel(names[()])
        ),
        videos=tuple(link for _, link, record in kept_videos(file) if record),
    )


def label(text: str) -> str:
    """DANDI's rule, and a dash too for what no file name can hold."""
    return re.sub(r"""[_*\\/<>:|"'?%@;,.\s\ufffd]""", "-", printable(text))


def _part(key: str, value: str) -> str:
    return f"_{key}-{label(value)}" if value else ""


def _start_label(start: str) -> str:
    try:
        return datetime.fromisoformat(start).strftime("%Y%m%dT%H%M%S").removesuffix("T000000")
    except ValueError:
        return ""
