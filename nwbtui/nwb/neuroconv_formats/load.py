"""Parts into an experiment: recordings as neutral series, and the rest as objects of an NWB file in memory."""

from datetime import UTC, datetime
from typing import Any

from pynwb import NWBFile

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import set_flag
from nwbtui.nwb.add.cameras import add_camera, is_camera
from nwbtui.nwb.edit.fields import SYSTEM_NAME
from nwbtui.nwb.neuroconv_formats import audio, axon, edf, lightningpose, neuralynx, phy, scanimage, trials
from nwbtui.nwb.neuroconv_formats.arguments import interface_of, open_shares, settle
from nwbtui.nwb.neuroconv_formats.arrays import list_arrays
from nwbtui.nwb.neuroconv_formats.lazy import Reader
from nwbtui.nwb.neuroconv_formats.read_guard import place_of, reading
from nwbtui.nwb.neuroconv_formats.receipt import account_for
from nwbtui.nwb.neuroconv_formats.signals import add_events, add_signals, whole_recording
from nwbtui.nwb.write.contents import Added, legal_name, unique
from nwbtui.nwb.write.structure import empty_file
from nwbtui.recordings.catalogue.table import entry_named
from nwbtui.recordings.catalogue.tested import tested_with
from nwbtui.recordings.model import Experiment
from nwbtui.recordings.receipt import Ledger

SORTINGS = "ecephys"
PHOTON_SERIES = {"two-photon": "TwoPhotonSeries", "one-photon": "OnePhotonSeries"}


def expand_parts(experiment: Experiment, ledger: Ledger, first_release: bool = False) -> None:
    """With `first_release`, NeuroConv reads poses and videos too, so that the files of 0.1.0 can be verified."""
    # `build_structure` gives the file its true start before it is written.
    nwbfile = empty_file(datetime.fromtimestamp(0, UTC))
    readers: dict[str, Reader] = {}
    added = Added("", {}, (), nwbfile=nwbfile)
    for part in experiment.parts:
        if trials.is_left_out(part):
            ledger.left_behind(place_of(part), "left out, as its trials lie outside the recording")
            continue
        reader = Reader(part)
        own = trials.reader_of(part)
        with reading(part):
            if is_camera(part) and not first_release:
                added.videos.extend(add_camera(part, nwbfile, experiment, ledger))
            elif part.interface == edf.INTERFACE:
                edf.add_file(reader.place, experiment, ledger)
            elif own:
                experiment.sources.update(trials.add(own, part, nwbfile, ledger).files)
            else:
                account_for(part, _add_part(reader, nwbfile, experiment, ledger), experiment, ledger)
        for each in nwbfile.all_children():
            readers.setdefault(each.object_id, reader)
        experiment.sources.update(part.files)
        if not own and (entry := entry_named(part.interface)) and not tested_with(entry.name):
            ledger.warn(
                f"No test of nwbtui converts {entry.title}. The file is checked against what NeuroConv read, "
                "so compare its values, units and times with the original."
            )
        if part.companion:
            ledger.warn(
                f"The times in {reader.place.name} are taken to be on the recording's clock, counted from the "
                "session's start. nwbtui has not aligned them."
            )
    _drop_placeholders(nwbfile)
    with reading(experiment.parts[-1]):
        list_arrays(added, readers)
    experiment.parts = [added]


def _add_part(reader: Reader, nwbfile: NWBFile, experiment: Experiment, ledger: Ledger) -> list[Any]:
    part = reader.part
    if part.interface in (*phy.INTERFACES, neuralynx.SORTING):
        name = _units_name(nwbfile, reader)
        if part.interface == neuralynx.SORTING:
            units = neuralynx.read_units(reader.place, name)
        else:
            units = phy.read_units(part, name, ledger)
        if name == "units":
            nwbfile.units = units
        else:
            nwbfile.processing[SORTINGS].add(units)
        return []
    if part.interface == audio.INTERFACE:
        interface_of(part)  # which says how to install ndx-sound, if it is missing
        audio.add_sound(reader.place, nwbfile, ledger)
        return []
    settled = settle(part)
    if settled.questions:
        remedies = [f"Answer with {set_flag(each.field, 'VALUE')}." for each in settled.questions]
        raise NwbtuiError("reader_needs_answer", settled.questions[0].prompt, remedies)
    shares = open_shares(part, settled.values)
    for number, (share, interface) in enumerate(shares):
        if hasattr(interface, "recording_extractor"):
            add_signals(interface, share, reader, experiment, ledger)
            neo = getattr(whole_recording(interface), "neo_reader", None)
            # Neo puts an ABF's tags on the wrong clock, so they are not taken from it.
            if neo and number == 0 and type(neo).__name__ != "AxonRawIO":
                add_events(neo, reader, experiment)
            continue
        if part.interface == axon.INTERFACE:
            axon.add_file(interface, reader, nwbfile, experiment, ledger)
            continue
        metadata = interface.get_metadata()
        options = _prepare(interface, metadata, share, reader, nwbfile, ledger)
        if "microscope" in settled.values:
            options["photon_series_type"] = PHOTON_SERIES[settled.values["microscope"]]
        interface.add_to_nwbfile(nwbfile=nwbfile, metadata=metadata, **options)
    reader.interfaces = [interface for _, interface in shares]
    return reader.interfaces


def _prepare(
    interface: Any, metadata: Any, share: str, reader: Reader, nwbfile: NWBFile, ledger: Ledger
) -> dict[str, Any]:
    """Keep an interface from guessing, and from taking a name that is in use. Gives its conversion options."""
    stem = legal_name(reader.place.stem)
    if hasattr(interface, "sorting_extractor"):
        name = _units_name(nwbfile, reader)
        place = {} if name == "units" else {"parent_container": "processing", "units_name": name}
        return place | {"units_description": f"The sorted units of {stem}."}
    if "Pose" in metadata and (loss := lightningpose.cut_row(reader.place)):
        ledger.lost(loss)
    if reader.part.interface == scanimage.INTERFACE:
        scanimage.drop_angles(metadata)
    if hasattr(interface, "imaging_extractor"):
        for series in metadata["Ophys"].get("MicroscopySeries", {}).values():
            if series["name"] in nwbfile.acquisition or (share and series["name"] == "MicroscopySeries"):
                series["name"] = unique(legal_name(f"{series['name']}_{share or stem}"), nwbfile.acquisition)
    elif reader.part.interface == "DeepLabCutInterface":
        taken = {each.name for each in nwbfile.all_children()}
        for kind in ("PoseEstimations", "Skeletons"):
            for entry in metadata["Pose"][kind].values():
                entry["name"] = unique(legal_name(f"{entry['name']} {share}"), taken)
    return {}


def _units_name(nwbfile: NWBFile, reader: Reader) -> str:
    """A second sorting gets a table of its own, since its units' numbers mean something else."""
    if nwbfile.units is None:
        return "units"
    if SORTINGS not in nwbfile.processing:
        nwbfile.create_processing_module(SORTINGS, "Further sortings.")
    return unique(f"units_{legal_name(reader.place.stem)}", nwbfile.processing[SORTINGS].data_interfaces)


def _drop_placeholders(nwbfile: NWBFile) -> None:
    """The subject is the user's to give, and a device that NeuroConv made up becomes the one that they name."""
    made_up = [device for name, device in nwbfile.devices.items() if name.startswith("Placeholder")]
    for each in nwbfile.all_children():
        if any(each.fields.get("device") is device for device in made_up):
            each.fields["device"] = nwbfile.devices[SYSTEM_NAME]
        each.fields.pop("subject", None)
    for device in made_up:
        nwbfile.devices.pop(device.name)
