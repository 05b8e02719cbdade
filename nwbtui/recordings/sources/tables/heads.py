"""What the head of a column says of it."""

import re
from functools import lru_cache

from nwbtui.recordings.sources.time_units import unit_named

_START = {"start", "starts", "begin", "beginning", "onset", "onsets", "tstart", "starttime"}
_STOP = {
    "stop",
    "stops",
    "end",
    "ends",
    "finish",
    "offset",
    "offsets",
    "tend",
    "tstop",
    "stoptime",
    "endtime",
}
_DURATION = {"duration", "durations", "dur"}
_TIME = {"t", "time", "times", "timestamp", "timestamps", "ts"}
_COUNTED = {"sample", "samples", "frame", "frames"}
_FILLER = {"trial", "trials", "event", "in", "of", *_TIME, *_COUNTED}
_LABEL = {"event", "events", "behavior", "behaviour", "label", "marker", "state", "code"}
_TASK = {"trial", "trials", "choice", "outcome", "stim", "stimulus", "reward", "correct", "condition", "cue"}
_SUBJECT = {"species", "sex", "birth", "dob", "genotype", "strain"}
_SAMPLED = {"x", "y", "frame", "likelihood"}


@lru_cache(maxsize=1024)
def words(head: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", head).lower()))


def unit_of(head: str) -> float | None:
    """Ticks to a second, if the head ends in a unit. "min" may be a minimum, and "US" a stimulus."""
    *before, last = words(head) or ("",)
    sure = head.endswith((")", "]")) or (_TIME | _START | _STOP | _DURATION) & set(before)
    return unit_named(last) if sure or (before and last not in ("min", "h", "us")) or len(last) > 3 else None


def _core(head: str) -> set[str]:
    return set(words(head)[: -1 if unit_of(head) else None]) - _FILLER


def is_start(head: str) -> bool:
    """The start of the row itself, as `t_begin` is, and `stim_onset` is not."""
    return (len(_core(head)) == 1 and _core(head) <= _START) or words(head) == ("intervals", "0")


def is_stop(head: str) -> bool:
    return (len(_core(head)) == 1 and _core(head) <= _STOP) or words(head) == ("intervals", "1")


def is_duration(head: str) -> bool:
    return len(_core(head)) == 1 and _core(head) <= _DURATION


def is_bare_time(head: str) -> bool:
    return not _core(head) and bool(_TIME & set(words(head)) or unit_of(head))


def is_time(head: str) -> bool:
    said = set(words(head))
    timed = said & (_TIME | _START | _STOP | {"started", "stopped"}) or unit_of(head)
    return bool(timed or is_start(head) or is_stop(head)) and not said & _DURATION


def is_counted(head: str) -> bool:
    return bool(_COUNTED & set(words(head)))


def is_label(head: str) -> bool:
    said = set(words(head))
    return bool(said & _LABEL) and said <= _LABEL | {"name", "type", "id"}


def is_of_task(head: str) -> bool:
    return bool(_TASK & set(words(head)))


def is_of_subject(head: str) -> bool:
    return bool(_SUBJECT & set(words(head)))


def is_sampled(head: str) -> bool:
    return bool(_SAMPLED & set(words(head)))
