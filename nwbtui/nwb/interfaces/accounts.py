"""Which of a part's files the NWB file really holds. Where that cannot be shown, the file is to be kept."""

from pathlib import Path
from typing import Any

from nwbtui.core.text import count
from nwbtui.nwb.interfaces import audio, headers, phy
from nwbtui.nwb.interfaces.guard import place_of
from nwbtui.nwb.interfaces.signals import is_network_timed, whole_recording
from nwbtui.recordings.catalogue.table import entry_named
from nwbtui.recordings.catalogue.tested import UNPROVEN, held_in_full
from nwbtui.recordings.ledger import Ledger
from nwbtui.recordings.model import Experiment, Part

# An argument that picks a share of the file leaves the rest behind.
SELECTING = {"stream_name", "plane_name", "channel_name", "subject_name"}
NEVER_TAKEN = {
    "AxonaRecordingInterface": "the positions and digital inputs in its packets",
    "MdaSortingInterface": "each spike's own peak channel, and any rows after the labels",
    "PlexonSortingInterface": "its waveforms, events and continuous channels",
    "SpikeGadgetsRecordingInterface": "its digital inputs and headstage sensors",
}
SETTINGS_SUFFIXES = {".xml", ".yaml", ".yml", ".json", ".py", ".prb", ".set", ".meta", ".ini"}
MOST_SETTINGS_BYTES = 2**20
SUITE2P_TRACES = {"F.npy", "Fneu.npy", "spks.npy", "F_chan2.npy", "Fneu_chan2.npy"}
SUITE2P_PARTLY = {
    "stat.npy": "the masks are converted, and the other statistics of each cell are not",
    "ops.npy": "the mean and correlation images are converted, and the settings and motion are not",
    "iscell.npy": "which regions are cells is converted, and the classifier's probabilities are not",
}


def account_for(part: Part, interfaces: list[Any], experiment: Experiment, ledger: Ledger) -> None:
    named = {Path(each) for each in part.arguments.get("file_paths", [])} | {place_of(part)}
    whole = not SELECTING & {*part.arguments, *part.answers}
    lacking = _lacking(part, interfaces)
    entry = entry_named(part.interface)
    earned = entry is not None and held_in_full(entry.name)
    if part.interface == "EDFRecordingInterface":
        place = place_of(part)
        experiment.settings[f"{place.name} signals.tsv"] = headers.edf_signal_notes(place)
        ledger.warn(
            f"The header lines of {place.name} that may name the patient and the staff are not copied."
        )
    for path in part.files:
        if path.suffix.lower() in SETTINGS_SUFFIXES and path not in named and _keep_text(path, experiment):
            ledger.converted(path)
        elif part.interface in (*phy.INTERFACES, audio.INTERFACE):
            continue
        elif part.interface == "ExternalVideoInterface":
            ledger.left_behind(path, "the NWB file links to this video and does not hold it: keep it")
        elif part.interface == "Suite2pSegmentationInterface":
            if whole and path.name in SUITE2P_TRACES and path.parent.name.startswith("plane"):
                ledger.converted(path)
            else:
                ledger.left_behind(path, SUITE2P_PARTLY.get(path.name, "NeuroConv does not take all of it"))
        elif lacking and path in named:
            unsure = "" if earned else ", and perhaps more"
            ledger.left_behind(path, f"converted but for {lacking}{unsure}")
        elif whole and path in named and earned:
            ledger.converted(path)
        elif whole and path in named:
            ledger.left_behind(path, UNPROVEN)
        else:
            ledger.left_behind(path, f"{part.interface} may not take all that this file holds")


def _keep_text(path: Path, experiment: Experiment) -> bool:
    try:
        if path.stat().st_size > MOST_SETTINGS_BYTES:
            return False
        text = path.read_bytes().decode()
    except (OSError, ValueError):
        return False
    clash = experiment.settings.get(path.name, text) != text
    experiment.settings[f"{path.parent.name} {path.name}" if clash else path.name] = text
    return True


def _lacking(part: Part, interfaces: list[Any]) -> str:
    if part.interface in NEVER_TAKEN and not hasattr(interfaces[0], "recording_extractor"):
        return NEVER_TAKEN[part.interface]
    if part.interface == "TiffImagingInterface":
        return _spare_pages(part, interfaces)
    recordings = [whole_recording(each) for each in interfaces if hasattr(each, "recording_extractor")]
    neo = getattr(recordings[0], "neo_reader", None) if recordings else None
    if neo is None:
        return ""
    # Each of Blackrock's streams, and its spikes, lie in files of their own.
    if part.interface == "BlackrockRecordingInterface":
        return _spare_packets(place_of(part), recordings[0], neo)
    taken = {each.stream_id for each in recordings}
    lacking = [
        f"the stream {each['name']}" for each in neo.header["signal_streams"] if each["id"] not in taken
    ]
    lacking += ["its detected spikes"] * bool(len(neo.header["spike_channels"]))
    lacking += ["its other blocks"] * (neo.block_count() > 1)
    if part.interface in NEVER_TAKEN:
        lacking.append(NEVER_TAKEN[part.interface])
    if part.interface == "EDFRecordingInterface" and (spare := headers.edf_spare_bytes(place_of(part))):
        lacking.append(f"{count(spare, 'byte')} after the records that its header counts")
    return ", ".join(lacking)


def _spare_packets(path: Path, recording: Any, neo: Any) -> str:
    """Neo skips a block of one sample, a last packet that is cut, and the last sample of a version 2.1 file."""
    number, channels = int(recording.stream_id), recording.get_num_channels()
    version, samples = neo._nsx_spec[number], recording.get_total_samples()
    if version == "2.1":
        framing = 32 + 4 * channels
    else:
        packets = samples if is_network_timed(recording) else recording.get_num_segments()
        framing = int(neo._nsx_basic_header[number]["bytes_in_headers"]) + packets * (
            13 if version >= "3" else 9
        )
    spare = path.stat().st_size - framing - 2 * channels * samples
    return f"{count(spare, 'byte')} of single or unfinished samples" if spare else ""


def _spare_pages(part: Part, interfaces: list[Any]) -> str:
    from tifffile import TiffFile

    stacks = [each.imaging_extractor for each in interfaces]
    spare = -sum(
        each.get_num_samples() * (each.get_num_planes() if each.is_volumetric else 1) for each in stacks
    )
    for path in part.arguments.get("file_paths") or [place_of(part)]:
        with TiffFile(path) as tiff:
            # ImageJ gives a stack of over 4 GB one page only, and the rest follow it unlisted.
            spare += max(len(tiff.pages), (tiff.imagej_metadata or {}).get("images", 0))
    return "the pages that are not frames of the series" if spare else ""
