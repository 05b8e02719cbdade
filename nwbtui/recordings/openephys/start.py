"""The wall-clock time of an experiment's first sample."""

from datetime import timedelta

from nwbtui.core.evidence import Start
from nwbtui.recordings.openephys.folders import first_recording
from nwbtui.recordings.openephys.layout import Recording, Session
from nwbtui.recordings.openephys.sync import SYNC_MESSAGES, read_sync, rig_offset_minutes


def in_time_order(recordings: list[Recording]) -> list[Recording]:
    """Those with samples come first, so the very first is the one that holds time zero."""

    def order(recording: Recording) -> tuple[bool, bool, float, float]:
        first, utc = recording.first_second, recording.sync.utc
        sampled = any(stream.recorded for stream in recording.streams)
        return not sampled, first is None, first or 0, utc.timestamp() if utc else float("inf")

    return sorted(recordings, key=order)


def start_of(session: Session, recordings: list[Recording]) -> Start:
    ordered = in_time_order(recordings)
    earliest = ordered[0]
    for recording in ordered:
        later = _seconds_between(earliest, recording)
        if recording.sync.utc and later is not None:
            return Start(
                moment=(recording.sync.utc - timedelta(seconds=later)).isoformat(),
                offset_minutes=next((each for each in map(_rig_offset, ordered) if each is not None), None),
                source=f"header: {session.show(recording.place.path / SYNC_MESSAGES)}",
                quote=recording.sync.utc_line,
            )
    for recording in ordered:
        if recording.settings and (date := recording.settings.date):
            start = Start(
                source=f"header: {session.show(recording.settings.path)}", quote=recording.settings.date_text
            )
            waited, later = _since_first_record(recording), _seconds_between(earliest, recording)
            if waited is None or later is None:
                start.choices = [date.isoformat()]
            else:
                start.moment = (date + timedelta(seconds=waited - later)).isoformat()
            return start
    return Start()


def _seconds_between(earlier: Recording, later: Recording) -> float | None:
    if earlier is later:
        return 0.0
    if earlier.first_second is None or later.first_second is None:
        return None
    return _plausible(later.first_second - earlier.first_second)


def _plausible(seconds: float) -> float | None:
    return seconds if abs(seconds) < 366 * 86_400 else None


def _rig_offset(recording: Recording) -> int | None:
    if not recording.settings or not recording.settings.date:
        return None
    first = first_recording(recording.place)
    utc = read_sync(first).utc if first else None
    return rig_offset_minutes(recording.settings.date, utc) if utc else None


def _since_first_record(recording: Recording) -> float | None:
    """The settings are dated at the experiment's first Record, which may be an earlier recording's."""
    first = first_recording(recording.place)
    if first == recording.place.path:
        return 0.0
    began = read_sync(first).first_numbers if first else {}
    for stream in recording.streams:
        if stream.first_number is not None and stream.header.key in began:
            return _plausible((stream.first_number - began[stream.header.key]) / stream.header.rate)
    return None
