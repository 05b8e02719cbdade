"""A UCLA Miniscope's folder of films."""

import json
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from nwbtui.recordings.header_text import read_header_text

_QUARTER_HOUR = timedelta(minutes=15)


def true_start(interface: Any, stated: datetime) -> datetime:
    """NeuroConv gives the rig's local time with no zone. The same file has the moment in UTC, and so the zone."""
    settings = json.loads(read_header_text(Path(interface._device_folder_path).parent / "metaData.json"))
    milliseconds = settings.get("recordingStartTime", settings).get("msecSinceEpoch")
    if not isinstance(milliseconds, int | float) or not 0 < milliseconds < 2**43:
        return stated
    moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds)
    ahead = round((stated.replace(tzinfo=UTC) - moment) / _QUARTER_HOUR) * _QUARTER_HOUR
    return moment.astimezone(timezone(ahead)) if abs(ahead) <= timedelta(hours=14) else moment
