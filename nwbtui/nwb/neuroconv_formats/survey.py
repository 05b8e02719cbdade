"""What the interfaces make of a recording's headers, before anything is written."""

import contextlib
from collections.abc import Mapping
from datetime import datetime, time
from pathlib import Path
from typing import Any

from nwbtui.core.evidence import Claim, Examination, Start
from nwbtui.nwb.add.cameras import camera_questions, is_camera
from nwbtui.nwb.neuroconv_formats import audio, axon, edf, neuralynx, phy, trials
from nwbtui.nwb.neuroconv_formats.arguments import interface_of, open_shares, settle
from nwbtui.nwb.neuroconv_formats.lazy import Reader
from nwbtui.nwb.neuroconv_formats.quirks import HEADER_STARTS, STARTS
from nwbtui.nwb.neuroconv_formats.read_guard import place_of, reading
from nwbtui.nwb.neuroconv_formats.signals import cut_short, whole_recording
from nwbtui.recordings import edf as edf_file
from nwbtui.recordings.model import Part
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.kilosort import sample_rate
from nwbtui.recordings.sources.logs.model import TaskLog

# A reader with no date gives an epoch: 1900, 1904, 1970, or EDF's 1985.
FIRST_REAL_YEAR = 1986


def examine(parts: list[dict[str, Any]], seconds: float | None = None) -> Examination:
    """`seconds` is the recording's length, where a reader of nwbtui's own has found it."""
    found = Examination(duration_seconds=seconds)
    # The recording goes first, since trials are checked against its length.
    for given in sorted(parts, key=lambda each: each.get("companion", False)):
        fields: dict[str, Any] = given | {"files": tuple(map(Path, given["files"]))}
        with reading(part := Part(**fields)):
            _examine(part, found)
    return found


def _examine(part: Part, found: Examination) -> None:
    if reader := trials.reader_of(part):
        source = trials.read(reader, part, Ledger(), found.duration_seconds)
        found.questions += source.questions
        if isinstance(source, TaskLog) and not part.companion:
            found.start = start_of(source.began, part)
            found.claims += _claims({"subject_id": source.subject}, part)
        return
    if part.interface in phy.INTERFACES:
        if (rate := sample_rate(place_of(part), part.answers)) is None:
            found.questions.append(phy.question_of_rate(part))
        elif not part.companion:
            found.sampling_rate_hz = found.sampling_rate_hz or rate
        return
    if part.interface == neuralynx.SORTING:
        created = neuralynx.created(neuralynx.open_folder(place_of(part)))
        if not part.companion and not found.start.moment:
            found.start = start_of(created, part)
        return
    if part.interface == edf.INTERFACE:
        header = edf_file.read_header(place_of(part))
        if not part.companion:
            edf.measure(header, found)
            found.start = start_of(edf_file.start_of(header), part)
            found.claims += _claims(edf_file.stated_in(header), part)
        return
    if part.interface == audio.INTERFACE:
        interface_of(part)
        audio.read_sound(place_of(part))
        return
    if is_camera(part):
        found.questions += camera_questions(part)
        return
    settled = settle(part)
    found.questions += [each for each in settled.questions if each not in found.questions]
    if part.interface in HEADER_STARTS and not part.companion:
        found.start = start_of(HEADER_STARTS[part.interface](place_of(part)), part)
    if settled.questions:
        return
    for _, interface in open_shares(part, settled.values):
        if part.interface == axon.INTERFACE:
            found.questions += filter(None, [axon.command_question(interface, part)])
        if part.companion:
            continue
        _measure(part, interface, found)
        metadata = interface.get_metadata()
        if not found.start.moment:
            found.start = start_of(_stated_start(interface, metadata), part)


def start_of(stated: datetime | str | None, part: Part) -> Start:
    if not stated:
        return Start()
    moment = stated if isinstance(stated, datetime) else datetime.fromisoformat(str(stated))
    start = Start(source=place_of(part).name, quote=moment.isoformat())
    # Midnight to the microsecond is a date with no time.
    if moment.year < FIRST_REAL_YEAR or moment.time() == time():
        return start
    for path in part.files:
        with contextlib.suppress(OSError):
            if (
                min(abs(moment.timestamp() - each) for each in (path.stat().st_mtime, path.stat().st_ctime))
                < 1
            ):
                return start
    if moment.date() >= datetime.now(moment.tzinfo).date():
        # Perhaps it was recorded today, and perhaps the reader looked at the clock. The user knows which.
        start.choices = [moment.isoformat()]
    else:
        start.moment = moment.isoformat()
    return start


def _stated_start(interface: Any, metadata: dict[str, Any]) -> datetime | str | None:
    stated = metadata["NWBFile"].get("session_start_time") or None
    correct = next(
        (each for vendor, each in STARTS.items() if type(interface).__name__.startswith(vendor)), None
    )
    return correct(interface, stated) if stated and correct else stated


def _claims(stated: Mapping[str, str | None], part: Part) -> list[Claim]:
    source = place_of(part).name
    return [
        Claim(
            field=key, value=[value] if key == "experimenter" else value, confidence="medium", source=source
        )
        for key, value in stated.items()
        if value and value != "X"
    ]


def _measure(part: Part, interface: Any, found: Examination) -> None:
    frames = getattr(interface, "imaging_extractor", None) or getattr(
        interface, "segmentation_extractor", None
    )
    if hasattr(interface, "recording_extractor"):
        recording = whole_recording(interface)
        channels, rate = recording.get_num_channels(), recording.get_sampling_frequency()
        samples = recording.get_total_samples()
        found.problems += filter(None, [cut_short(interface, Reader(part))])
    elif part.interface == axon.INTERFACE:
        neo = axon.neo_of(interface)
        channels, rate = len(neo.header["signal_channels"]), neo.get_signal_sampling_rate(0)
        samples = axon.duration(neo) * rate
    elif frames is not None:
        channels, rate, samples = 0, frames.get_sampling_frequency(), frames.get_num_samples()
    else:
        return
    found.channel_count = (found.channel_count or 0) + int(channels) or None
    if rate and rate > 0:
        found.sampling_rate_hz = max(found.sampling_rate_hz or 0, float(rate))
        found.duration_seconds = max(found.duration_seconds or 0, float(samples / rate))
