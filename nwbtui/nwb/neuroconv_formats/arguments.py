"""What an interface needs in order to open a part: from the files, from the user, or still to be asked."""

import csv
import inspect
import itertools
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neuroconv.datainterfaces import interface_list

from nwbtui.core.decode import decode
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.folder import VIDEO_SUFFIXES
from nwbtui.core.public_json import Question
from nwbtui.nwb.neuroconv_formats import axon, axona, neuroscope, scanimage, scanimage_legacy, tdt, tiff
from nwbtui.nwb.neuroconv_formats.quirks import MENDS
from nwbtui.nwb.neuroconv_formats.read_guard import missing_reader, place_of
from nwbtui.nwb.neuroconv_formats.signals import whole_recording
from nwbtui.nwb.write.contents import unique
from nwbtui.recordings.catalogue import install_command
from nwbtui.recordings.model import Part
from nwbtui.recordings.sources.text_files import head_of
from nwbtui.recordings.sources.time_units import typed_rate

Schema = dict[str, Any]
INTERFACES = {interface.__name__: interface for interface in interface_list}

_RATE = {"sampling_frequency": {"type": "number"}}
_MICROSCOPE = {"microscope": {"enum": ["two-photon", "one-photon"]}}
# NeuroConv calls these optional, but would guess or fail without them.
ALSO_NEEDED: dict[str, dict[str, Schema]] = {
    "DeepLabCutInterface": _RATE,
    "SLEAPInterface": {"frames_per_second": {"type": "number"}},
    tiff.INTERFACE: _RATE | _MICROSCOPE,
    "Hdf5ImagingInterface": _MICROSCOPE,
}
PROMPTS = {
    "sampling_frequency": "How many samples or frames a second (Hz) was {name} recorded at?",
    "frames_per_second": "How many frames a second (Hz) does the video of {name} have?",
    "stream_name": "Which store of {name} holds the electrodes?",
    "gain": "How many microvolts is a stored value of 1 on the electrodes of {name}? (1000000 for volts)",
    "num_channels": "How many channels does {name} hold?",
    "response_channel_name": "Which channel of {name} is the cell's response?",
    "mode": "Which clamp mode was {name} recorded in?",
    "microscope": "Which kind of microscope recorded {name}?",
    "sampling_frequency_hz": "How many frames a second (Hz) does the video of {name} have?",
    "stream_names": "Which signals of {name} are the fibres' light? Put commas between several.",
    "data_columns": "Which columns of {name} hold the fibres' light? Put commas between several.",
    "timestamps_column": "Which column of {name} has the times, in seconds?",
    "event_type_column": "Which column of {name} names each event?",
    "observation_name": "Which observation of {name} is this session?",
    "original_video_file_path": "Which video were the poses of {name} found in? Give its path.",
}
OFFERED = {
    "stream_names": "get_available_streams",
    "regions": "get_available_regions",
    "observation_name": "get_observation_names",
}
# Each of these picks one share of a file, so the interface is opened once for every value.
SHARES = {
    "stream_name": "get_stream_names",
    "plane_name": "get_available_planes",
    "channel_name": "get_available_channels",
    "subject_name": "get_available_subjects",
    "track_name": "get_available_tracks",
}
# Neo's names for these streams are hard to read, and Neuralynx's may give another stream's rate.
NAMED_BY_RATE = {"NeuralynxRecordingInterface"}


@dataclass
class Settled:
    values: dict[str, Any]
    questions: list[Question] = field(default_factory=list)


def interface_of(part: Part) -> Any:
    if part.interface not in INTERFACES:
        message = f"This version of NeuroConv has no {part.interface}, which {place_of(part)} needs."
        raise NwbtuiError("reader_missing", message, ["Upgrade nwbtui."])
    if command := install_command(part.interface):
        raise missing_reader(part, command)
    return INTERFACES[part.interface]


def settle(part: Part) -> Settled:
    interface = interface_of(part)
    schema = interface.get_source_schema()
    place, also = place_of(part), ALSO_NEEDED.get(part.interface, {})
    known: dict[str, Any] = {}
    if neuroscope.is_lfp(part.interface, place):
        known, also = neuroscope.lfp_rate(place), _RATE
    elif part.interface == tiff.INTERFACE:
        known = tiff.layout(place)
    elif part.interface == scanimage_legacy.INTERFACE:
        rate = scanimage_legacy.settings_of(place).rate
        known, also = {"sampling_frequency": rate} if rate else {}, _RATE
    elif part.interface == tdt.INTERFACE:
        stores = tdt.stores(place)
        known, also = (
            {"stream_name": stores[0]} if len(stores) == 1 else {},
            {"stream_name": {"enum": stores}},
        )
    properties = schema.get("properties", {}) | also
    modes: dict[str, list[str]] = {}
    if part.interface == axon.INTERFACE:
        known, modes = axon.arguments_in(place)
        properties = {"response_channel_name": {"enum": list(modes)}, "mode": properties["mode"]}
    settled, name = Settled(known | dict(part.arguments)), place.name
    parameters = inspect.signature(interface.__init__).parameters
    needed = [key for key in schema.get("required", []) if key in parameters] + list(also)
    for key, described in properties.items():
        if key in part.arguments:
            continue
        if key == "mode" and (fitting := modes.get(settled.values.get("response_channel_name", ""))):
            described = {"enum": fitting}
        problem = ""
        if key in part.answers:
            try:
                settled.values[key] = coerce(part.answers[key], described)
                continue
            except ValueError as error:
                problem = f"“{part.answers[key]}” will not do: {error}. "
        elif key in settled.values or key not in needed:
            continue
        about = " ".join(described.get("description", "").split())
        prompt = (
            PROMPTS[key].format(name=name)
            if key in PROMPTS
            else f"What is the {key.replace('_', ' ')} of {name}? {about}".strip()
        )
        if key == "sampling_frequency" and part.interface in (tiff.INTERFACE, scanimage_legacy.INTERFACE):
            each = "whole volumes" if settled.values.get("num_planes", 1) > 1 else "frames"
            prompt = f"How many {each} a second (Hz) was {name} recorded at?"
        choices = _choices(interface, key, described, place)
        settled.questions.append(
            Question(
                field=f"reader.{name}.{key}" if part.companion else f"reader.{key}",
                prompt=problem + prompt,
                choices=[str(choice) for choice in choices],
            )
        )
    return settled


def _choices(interface: Any, key: str, schema: Schema, place: Path) -> list[Any]:
    if lister := getattr(interface, OFFERED.get(key, ""), None):
        return list(lister(place))
    if key.endswith(("_column", "_columns")):
        return [each.strip() for each in next(csv.reader(decode(head_of(place)).text.splitlines()), [])]
    if key.endswith("video_file_path"):
        return sorted(each for each in place.parent.iterdir() if each.suffix.lower() in VIDEO_SUFFIXES)
    return list(_alternative(schema).get("enum", []))


def coerce(answer: str, schema: Schema) -> Any:
    """The value that a typed answer stands for. Raises ValueError with the reason where there is none."""
    text = answer.strip()
    lists = [each for each in schema.get("anyOf", []) if each.get("type") == "array" and "," in text]
    schema = lists[0] if lists else _alternative(schema)
    kind = schema.get("type")
    if "enum" in schema:
        for choice in schema["enum"]:
            if _bare(str(choice)) == _bare(text):
                return choice
        raise ValueError(f"it is not one of {', '.join(map(str, schema['enum']))}")
    if kind in ("number", "integer"):
        return _number(text, whole=kind == "integer")
    if kind == "boolean":
        if text.lower() not in ("yes", "no", "true", "false"):
            raise ValueError("it is neither yes nor no")
        return text.lower() in ("yes", "true")
    if kind == "array" and not text.startswith("["):
        return [coerce(each, schema.get("items", {})) for each in text.split(",")]
    if kind in ("array", "object"):
        with_brackets = "[]" if kind == "array" else "{}"
        try:
            if text.startswith(with_brackets[0]):
                return json.loads(text)
        except (ValueError, RecursionError):
            pass
        raise ValueError(f"it is not JSON within {with_brackets}")
    if not text:
        raise ValueError("it is empty")
    if re.match("file|directory|path", schema.get("format", "")) and not Path(text).exists():
        raise ValueError("there is no such file or folder")
    return text


def open_shares(part: Part, values: dict[str, Any]) -> list[tuple[str, Any]]:
    """An open interface for each stream, plane or animal of the part, with a name where there are several."""
    interface = interface_of(part)
    if part.interface == tdt.INTERFACE:
        return tdt.open_stores(place_of(part), values["stream_name"], values["gain"])
    if part.interface == axona.LFP:
        return [("", axona.open_lfp(place_of(part)))]
    if part.interface == scanimage_legacy.INTERFACE:
        return scanimage_legacy.open_channels(place_of(part), values["sampling_frequency"])
    if part.interface == scanimage.INTERFACE:
        with scanimage.channels_as_a_list():
            return _open(interface, part, values)
    return _open(tiff.stack_interface() if part.interface == tiff.INTERFACE else interface, part, values)


def _open(interface: Any, part: Part, values: dict[str, Any]) -> list[tuple[str, Any]]:
    parameters = inspect.signature(interface.__init__).parameters
    given = {key: value for key, value in values.items() if key != "microscope"}
    if "verbose" in parameters:
        given["verbose"] = False
    lfp_rate = given.pop("sampling_frequency") if neuroscope.is_lfp(part.interface, place_of(part)) else None
    if "xml_file_path" in parameters and (xml := place_of(part).with_suffix(".xml")).is_file():
        # NeuroConv would look for one that is named after the folder.
        given.setdefault("xml_file_path", str(xml))
        if part.interface in neuroscope.INTERFACES:
            neuroscope.check_bits(place_of(part))
    choices = {
        key: found
        for key, method in SHARES.items()
        if key in parameters and key not in given and hasattr(interface, method)
        if len(found := list(getattr(interface, method)(place_of(part)))) > 1
        or (found and key == "subject_name")
    }
    if part.interface == tiff.INTERFACE and "channel_name" not in given and given.get("num_channels", 1) > 1:
        choices["channel_name"] = [str(number) for number in range(given["num_channels"])]
    shares = list(itertools.product(*choices.values()))
    opened = [
        (
            "_".join(map(str, share)) if len(shares) > 1 else "",
            interface(**given, **dict(zip(choices, share, strict=True))),
        )
        for share in shares
    ]
    if lfp_rate:
        neuroscope.set_rate(whole_recording(opened[0][1]), lfp_rate)
    if mend := MENDS.get(part.interface):
        for _, each in opened:
            mend(each, place_of(part))
    return _named_by_rate(opened) if part.interface in NAMED_BY_RATE and len(opened) > 1 else opened


def _named_by_rate(opened: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    named: dict[str, Any] = {}
    for _, interface in opened:
        named[unique(f"{whole_recording(interface).get_sampling_frequency():g}Hz", named)] = interface
    return list(named.items())


def _alternative(schema: Schema) -> Schema:
    return next((each for each in schema.get("anyOf", []) if each.get("type") != "null"), schema)


def _bare(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.lower())


def _number(text: str, whole: bool) -> float | int:
    if (number := typed_rate(text)) is None:
        raise ValueError("it is not a number above zero, written like 30000 or 29.97")
    if whole and not number.is_integer():
        raise ValueError("it is not a whole number")
    return int(number) if whole else number
