"""When each experiment started, and in which time zone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from nwbtui.core.evidence import Claim, Evidence, Start
from nwbtui.core.public_json import Value
from nwbtui.core.settings import time_zone
from nwbtui.metadata.fields import START
from nwbtui.metadata.verdict import Doubt, cited, plain, sentence, weigh

# People note the time when they sit down, not when they press Record.
_NOTED_WITHIN = timedelta(hours=1)
# A clock that was never set reads 1970 or 1980.
_FIRST_TRUE_YEAR = 1981


@dataclass
class Timing:
    """One experiment's start. `moment` is kept beside a doubt where the clock was readable but wrong."""

    told: Value = field(default_factory=Value)
    moment: datetime | None = None
    doubt: Doubt | None = None
    basis: str | None = None
    # Whether it was read in this machine's zone, for want of another.
    guessed: bool = False
    warnings: list[str] = field(default_factory=list)

    @property
    def settled(self) -> datetime | None:
        return None if self.doubt else self.moment

    @property
    def value(self) -> Value:
        return self.told.model_copy(update={"value": self.settled.isoformat()}) if self.settled else Value()


def settle_starts(evidence: Evidence, given: Mapping[str, Claim], zone_name: str | None) -> dict[str, Timing]:
    """A timing for each experiment, in order; or, with no experiments, one for what the notes say."""
    zone = time_zone(zone_name) if zone_name else None
    starts = evidence.starts or {"": Start()}
    offsets = [start.offset_minutes for start in starts.values() if start.offset_minutes is not None]
    rigs = {}
    for label, start in starts.items():
        minutes = start.offset_minutes if start.offset_minutes is not None else next(iter(offsets), None)
        usable = minutes is not None and abs(minutes) < 24 * 60
        rigs[label] = timezone(timedelta(minutes=minutes or 0)) if usable else None
    timings = {label: _recorded(start, zone, rigs[label]) for label, start in starts.items()}
    first = next(iter(starts))
    noted = [claim for claim in evidence.claims if claim.field == START]
    if (said := given.get(f"{START}.{first}") or given.get(START)) is not None:
        before, timings[first] = timings[first], _claimed([], said, zone, rigs[first])
        for label in list(starts)[1:]:
            timings[label] = _moved(timings[label], before, timings[first], zone)
    elif timings[first].settled:
        timings[first].warnings += _disagreements(noted, list(timings.values()), zone or rigs[first])
    else:
        timings[first] = _from_notes(timings[first], noted, zone, rigs[first])
    for label in list(starts)[1:]:
        if (said := given.get(f"{START}.{label}")) is not None:
            timings[label] = _claimed([], said, zone, rigs[label])
    return timings


def _recorded(start: Start, zone: tzinfo | None, rig: tzinfo | None) -> Timing:
    told = Value(
        value=start.moment, confidence="high", source=start.source, quote=start.quote, origin="header"
    )
    if start.moment:
        timing = _placed(told, zone, rig)
        if timing.moment and timing.moment.year < _FIRST_TRUE_YEAR:
            timing.doubt = Doubt(sentence(f"{cited(told)}, which looks like a clock that was never set"))
        return timing
    if start.choices:
        reason = sentence(f"{cited(told)}, which can be read in more than one way")
        return Timing(doubt=Doubt(reason, tuple(start.choices)))
    return Timing()


def _claimed(claims: list[Claim], said: Claim | None, zone: tzinfo | None, rig: tzinfo | None) -> Timing:
    verdict = weigh(START, claims, said)
    timing = _placed(verdict.value, zone, rig, stated=True) if verdict.value else Timing(doubt=verdict.doubt)
    timing.warnings += verdict.warnings
    return timing


def _from_notes(recorded: Timing, noted: list[Claim], zone: tzinfo | None, rig: tzinfo | None) -> Timing:
    days = [claim for claim in noted if _is_day(claim)]
    timing = _claimed([claim for claim in noted if claim not in days], None, zone, rig)
    if recorded.doubt:
        if not timing.settled:
            return recorded
        reason = f"{recorded.doubt.reason} {sentence(cited(timing.told))}"
        choices = dict.fromkeys([*recorded.doubt.choices, timing.settled.isoformat()])
        recorded.doubt = Doubt(reason, tuple(choices))
        return recorded
    if days and not timing.moment:
        timing.told = plain(days[0])
    return timing


def _is_day(claim: Claim) -> bool:
    readings = [claim.text] if claim.value else claim.choices
    return bool(readings) and "T" not in readings[0]


def _placed(told: Value, zone: tzinfo | None, rig: tzinfo | None, stated: bool = False) -> Timing:
    """Puts a time on the world's clock. An offset that a person `stated` is kept."""
    timing = Timing(told)
    try:
        moment = datetime.fromisoformat(told.text)
        if moment.tzinfo and (stated or not (zone or rig)):
            where = "as given with the start time" if stated else "as the recording gives it"
            timing.basis = f"{moment.tzname()}, {where}"
        else:
            local = zone or rig or _machine_zone()
            why = "as you set it" if zone else "as the recording implies" if rig else "this machine's zone"
            timing.basis = f"{local}, {why}"
            if not (zone or rig):
                timing.guessed = True
                timing.warnings.append(
                    f"The start time has no time zone, so it is read in this machine's zone, {local}."
                    ' If the rig was elsewhere, give its zone: "/timezone Europe/Berlin" in the chat, --timezone on'
                    " a command, or once for all in the settings."
                )
            if not moment.tzinfo and (doubt := _daylight_doubt(told, moment, local)):
                timing.doubt = doubt
                return timing
            moment = moment.astimezone(local) if moment.tzinfo else moment.replace(tzinfo=local)
            if zone and rig and moment.utcoffset() != rig.utcoffset(None):
                timing.warnings.append(f"The recording implies {rig}, but the time zone is set to {zone}.")
        # A fixed offset, because Python subtracts two times in one zone by their wall clocks.
        timing.moment = moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()))
        if timing.moment > datetime.now(UTC):
            timing.doubt = Doubt(sentence(f"{cited(told)}, which is in the future ({timing.basis})"))
    except (ValueError, OverflowError):
        return Timing(doubt=Doubt(sentence(f"{cited(told)}, which is not a usable time")))
    return timing


def _daylight_doubt(told: Value, moment: datetime, zone: tzinfo) -> Doubt | None:
    early, late = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if early.utcoffset() == late.utcoffset():
        return None
    exists = early.astimezone(UTC).astimezone(zone).replace(tzinfo=None) == moment
    what = "came twice" if exists else "was skipped"
    reason = sentence(f"{cited(told)}, a time that {what} in {zone} when the clocks changed")
    return Doubt(reason, (early.isoformat(), late.isoformat()))


def _machine_zone() -> tzinfo:
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError, OSError):
        return datetime.now().astimezone().tzinfo or UTC


def _moved(timing: Timing, before: Timing, after: Timing, zone: tzinfo | None) -> Timing:
    """A later experiment keeps its distance from the first, since one clock timed both."""
    if not (timing.moment and before.moment and after.settled):
        return timing
    source = f"{timing.told.source}, moved with the first start"
    moment = (after.settled + (timing.moment - before.moment)).astimezone(zone or after.settled.tzinfo)
    told = timing.told.model_copy(update={"value": moment.isoformat(), "source": source})
    moved = _placed(told, None, None, stated=True)
    moved.basis, moved.guessed = after.basis, after.guessed
    return moved


def _disagreements(noted: list[Claim], timings: list[Timing], local: tzinfo | None) -> list[str]:
    moments = [timing.settled for timing in timings if timing.settled]
    # With only UTC to go by, the rig's wall clock is unknown.
    blind = local is None and timings[0].basis == "UTC, as the recording gives it"

    def agrees(text: str, moment: datetime) -> bool:
        stated = datetime.fromisoformat(text)
        slack = timedelta(hours=14) if blind and not stated.tzinfo else _NOTED_WITHIN
        span = timedelta(days="T" not in text)
        stated = stated if stated.tzinfo else stated.replace(tzinfo=moment.tzinfo)
        return stated - slack <= moment <= stated + span + slack

    return [
        sentence(f"{cited(claim)}, but the recording's own start, {moments[0]:%Y-%m-%d %H:%M}, is used")
        for claim in noted
        if (readings := [claim.text] if claim.value else claim.choices)
        and not any(agrees(text, moment) for text in readings for moment in moments)
    ]
