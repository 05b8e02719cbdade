"""When a Neuralynx session began. Its first record is time zero."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from nwbtui.core.evidence import Start
from nwbtui.recordings.neuralynx.files import EVENTS, File
from nwbtui.recordings.receipt import Ledger

# Microseconds since 1970, from the year 2000 to 2100. Older rigs count from when they were switched on.
DATED = range(946_684_800 * 10**6, 4_102_444_800 * 10**6)
SLACK = timedelta(minutes=1)
ZONES = [timedelta(minutes=minutes) for minutes in range(-14 * 60, 14 * 60 + 1, 30)]
# With no closing time, a wait longer than this could as well be the rig's distance from UTC.
LONGEST_WAIT = timedelta(minutes=20)

_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Span:
    """In the records' own microseconds."""

    first: int
    last: int
    first_in: File


def span_of(files: list[File]) -> Span | None:
    ends = []
    for file in (each for each in files if each.length):
        rows = [(0, file.length)] if file.kind == EVENTS else [(0, 1), (file.length - 1, file.length)]
        ends += [(time, file) for each in rows for time in file.records(*each)["time"].tolist()]
    ends = [each for each in ends if each[0] in DATED] or ends
    if not ends:
        return None
    first, file = min(ends, key=lambda each: each[0])
    return Span(first, max(time for time, _ in ends), file)


def start_of(files: list[File], span: Span, ledger: Ledger) -> Start:
    opened = min(filter(None, (each.opened for each in files)), default=None)
    if span.first in DATED:
        closings = [each.closed for each in files]
        return _dated(span, opened, max(filter(None, closings)) if all(closings) else None)
    if opened is None:
        return Start()
    ledger.warn(
        f"The times in {span.first_in.path.parent.name} count from its first record. Its headers give only when "
        "the files were created, which may be earlier: check the session's start."
    )
    source = f"header: {next(each for each in files if each.opened == opened).path.name}"
    return Start(
        moment=opened.isoformat(), source=f"{source} (the rig's local time, with no zone)", quote=str(opened)
    )


def _dated(span: Span, opened: datetime | None, closed: datetime | None) -> Start:
    """Records count from 1970 in UTC on some rigs, and in local time on others. The headers tell which."""
    first, last = (_EPOCH + timedelta(microseconds=each) for each in (span.first, span.last))
    start = Start(
        source=f"the first record of {span.first_in.path.name}", quote=f"{span.first} µs since 1970"
    )

    def fits(zone: timedelta) -> bool:
        if opened is None or first + zone < opened - SLACK:
            return False
        return last + zone <= closed + SLACK if closed else first + zone <= opened + LONGEST_WAIT

    local, universal = first.isoformat(), first.replace(tzinfo=UTC).isoformat()
    if fits(timedelta()):
        start.moment, start.source = local, f"{start.source} (the rig's local time, with no zone)"
    elif zones := list(filter(fits, ZONES)):
        start.moment = universal
        start.offset_minutes = zones[0] // timedelta(minutes=1) if len(zones) == 1 else None
    else:
        start.choices = [local, universal]
    return start
