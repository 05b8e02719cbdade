"""Which of a part's files the NWB file really holds. Where that cannot be shown, the file is to be kept."""

from pathlib import Path
from typing import Any

from nwbtui.nwb.neuroconv_formats import audio, blackrock, phy, scanimage_legacy, suite2p, tiff, widths
from nwbtui.nwb.neuroconv_formats.read_guard import place_of
from nwbtui.nwb.neuroconv_formats.signals import whole_recording
from nwbtui.recordings.catalogue.table import entry_named
from nwbtui.recordings.catalogue.tested import UNPROVEN, held_in_full
from nwbtui.recordings.model import Experiment, Part
from nwbtui.recordings.receipt import Ledger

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


def account_for(part: Part, interfaces: list[Any], experiment: Experiment, ledger: Ledger) -> None:
    if interfaces and hasattr(interfaces[0], "imaging_extractor"):
        widths.check_frames(part, interfaces[0])
    named = {Path(each) for each in part.arguments.get("file_paths", [])} | {place_of(part)}
    whole = not SELECTING & {*part.arguments, *part.answers}
    lacking = _lacking(part, interfaces)
    entry = entry_named(part.interface)
    earned = entry is not None and held_in_full(entry.name)
    if part.interface == scanimage_legacy.INTERFACE:
        scanimage_legacy.keep_settings(place_of(part), experiment, ledger)
    for path in part.files:
        if path.suffix.lower() in SETTINGS_SUFFIXES and path not in named and _keep_text(path, experiment):
            ledger.converted(path)
        elif part.interface in (*phy.INTERFACES, audio.INTERFACE):
            # These readers tell the ledger what they took.
            if not earned:
                ledger.left_behind(path, UNPROVEN)
        elif part.interface == suite2p.INTERFACE:
            if whole and path.name in suite2p.TRACES and path.parent.name.startswith("plane"):
                ledger.converted(path)
            else:
                ledger.left_behind(path, suite2p.PARTLY.get(path.name, "NeuroConv does not take all of it"))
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
    if part.interface == tiff.INTERFACE:
        return ", ".join(
            filter(None, [tiff.spare_pages(part, interfaces), "its tags, such as the pixel size"])
        )
    if part.interface == scanimage_legacy.INTERFACE:
        return tiff.spare_pages(part, interfaces)
    recordings = [whole_recording(each) for each in interfaces if hasattr(each, "recording_extractor")]
    neo = getattr(recordings[0], "neo_reader", None) if recordings else None
    if neo is None:
        return ""
    # Each of Blackrock's streams, and its spikes, lie in files of their own.
    if part.interface == blackrock.INTERFACE:
        return blackrock.spare_packets(place_of(part), recordings[0], neo)
    taken = {each.stream_id for each in recordings}
    lacking = [
        f"the stream {each['name']}" for each in neo.header["signal_streams"] if each["id"] not in taken
    ]
    lacking += ["its detected spikes"] * bool(len(neo.header["spike_channels"]))
    lacking += ["its other blocks"] * (neo.block_count() > 1)
    if part.interface in NEVER_TAKEN:
        lacking.append(NEVER_TAKEN[part.interface])
    return ", ".join(lacking)
