"""The wall-clock time of an experiment's first sample."""

import re
from datetime import UTC, datetime, timedelta
from itertools import product

from nwbtui.core.evidence import Start
from nwbtui.recordings.openephys.layout import Session
from nwbtui.recordings.openephys.legacy.nodes import Node
from nwbtui.recordings.openephys.settings import parse_date
from nwbtui.recordings.openephys.sync import rig_offset_minutes

MOST_LAG = timedelta(seconds=30)  # between settings.xml and the headers, which one Record writes

_UTC = re.compile(rb"(1\d{12}|[2-9]\d{12}), Software Time \(milliseconds[^)\n]*\)")


def start_of(session: Session, nodes: list[Node]) -> Start:
    """The first Record Node that has a date gives it; UTC goes before local time."""
    zero = min((node.first_second for node in nodes if node.first_second is not None), default=0.0)
    starts = []
    for node in nodes:
        later = 0.0 if node.first_second is None else node.first_second - zero
        if later < 366 * 86_400:
            starts.append((later, _start(session, node, timedelta(seconds=later))))
    ranked = sorted(
        starts, key=lambda each: (not (each[1].moment or "").endswith("+00:00"), not each[1].moment, each[0])
    )
    return next((start for _, start in ranked if start.source), Start())


def readings(text: str) -> list[datetime]:
    """Older GUIs wrote the time with no padding or separators, so 11530 is 01:15:30 or 11:05:30."""
    day, _, digits = text.rpartition(" ")
    if not re.fullmatch("[0-9]{3,6}", digits):
        return list(filter(None, [parse_date(text)]))
    found = []
    for hour, minute, second in product((1, 2), repeat=3):
        parts = [digits[:hour], digits[hour : hour + minute], digits[hour + minute :]]
        if hour + minute + second == len(digits):
            unpadded = all(part == str(int(part)) for part in parts)
            if date := parse_date(f"{day} {':'.join(part.zfill(2) for part in parts)}"):
                found.append((unpadded, date))
    return sorted({date for unpadded, date in found if unpadded} or {date for _, date in found})


def _start(session: Session, node: Node, later: timedelta) -> Start:
    start, dates = Start(), []
    dated = (channel for stream in node.streams for channel in stream.channels if readings(channel.date))
    if channel := next(dated, None):
        start = Start(source=f"header: {session.show(channel.path)}", quote=channel.date)
        dates = readings(channel.date)
    if node.settings and (saved := node.settings.date):
        if not dates:
            start = Start(source=f"header: {session.show(node.settings.path)}", quote=node.settings.date_text)
        near = [date for date in dates if abs(date - saved) <= MOST_LAG]
        dates = [min(near, key=lambda date: abs(date - saved))] if near else dates or [saved]
    if node.messages and (match := _UTC.match(node.first_messages())):
        utc = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=int(match[1]))
        return Start(
            moment=(utc - later).isoformat(),
            offset_minutes=rig_offset_minutes(dates[0], utc) if len(dates) == 1 else None,
            source=f"header: {session.show(node.messages)}",
            quote=match[0].decode(errors="replace"),
        )
    moments = [(date - later).isoformat() for date in dates if date.year > 1]
    if len(moments) == 1:
        start.moment = moments[0]
    else:
        start.choices = moments
    return start
