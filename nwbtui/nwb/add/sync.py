"""Puts a source on the main clock as its `sync` says, or asks."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Literal

import numpy as np

from nwbtui.align import ClockMap, Refusal, match
from nwbtui.core.alignment import Alignment
from nwbtui.core.public_json import Question
from nwbtui.core.recipe import Sync
from nwbtui.core.source_plan import LEAVE_OUT
from nwbtui.core.text import count
from nwbtui.nwb.add.addition import Addition
from nwbtui.nwb.add.frames import follow_video, frames_on_line, has_frames
from nwbtui.recordings.model import plain_name
from nwbtui.recordings.sources.model import EventTable, IntervalTable, Source

# The keys of the answers that are asked for here, and their words.
SYNC, TRAIN, OUTSIDE, DAY = "sync", "train", "outside", "day"
UNALIGNED, KEEP = "unaligned", "keep"
SAME = "on the main clock already, as stated"
MOST_CHOICES = 12
# Further from the recording than any time zone could put it.
ANOTHER_DAY_SECONDS = 15 * 3600
Span = tuple[float, float]


def synced(
    source: Source,
    sync: Sync | Literal["same"] | None,
    answers: Mapping[str, str],
    onsets: Callable[[str], np.ndarray],
    recorded: Span | None,
    start: datetime | None = None,
) -> Addition:
    """`onsets` gives those of a named line, and `recorded` is the recording's first and last time,
    in seconds from its `start`.

    An answer stands in for a `sync` that is absent or cannot be proved, and never for one that is proved.
    """
    if not source.needs_sync:
        return Addition(source)
    answer, reason = answers.get(SYNC, ""), "Nothing says how its clock relates to the recording's."
    if isinstance(sync, Sync) and sync.line:
        proved = _by_line(source, sync, sync.line, answers, onsets(sync.line))
        if isinstance(proved, Addition):
            return proved
        reason, sync = proved, None
        if not answer:
            return _unproved(source, reason)
    if sync is None and answer not in ("", UNALIGNED):
        sync = _answered(answer)
        if sync is None:
            return _unproved(source, f'"{answer[:60]}" is not a number of seconds.')
    if source.questions:
        return Addition(source)
    if sync is None:
        warning = f"{source.name} is not aligned, and keeps its own times. {reason}"
        alignment = Alignment(source=source.name, aligned=False, reason=reason, span_seconds=span_of(source))
        addition = Addition(replace(source, warnings=[*source.warnings, warning]), alignment)
    elif sync == "same":
        addition = _moved(source, ClockMap.from_offset(0, SAME))
    else:
        addition = _moved(source, ClockMap.from_offset(sync.offset or 0, "a stated offset"))
    doubts = [*_other_day(source, start, recorded), *_outside(addition.source, recorded)]
    questions = [each for each in doubts if answers.get(str(each.field)) != KEEP]
    addition.source = replace(addition.source, questions=questions[:1])
    return addition


def with_its_video(source: Source, videos: list[Addition], has_sync: bool) -> Addition | None:
    """Poses with the times of their video's frames. Their own `sync` is better than an unaligned video."""
    usable = [each for each in videos if each.alignment and (each.alignment.aligned or not has_sync)]
    if not (has_frames(source) and (followed := follow_video(source, [each.source for each in usable]))):
        return None
    video = next(each for each in usable if follow_video(source, [each.source]))
    assert video.alignment
    told = {
        "source": source.name,
        "method": f"the frames of {video.source.name}",
        "span_seconds": span_of(followed),
    }
    if not video.alignment.aligned:
        followed.warnings.append(f"{source.name} has the times of {video.source.name}, which is not aligned.")
    return Addition(followed, video.alignment.model_copy(update=told))


def span_of(source: Source) -> Span | None:
    times = np.concatenate([np.empty(0), *source.trains.values()])
    times = times[np.isfinite(times)]
    return (float(times.min()), float(times.max())) if len(times) else None


def _by_line(
    source: Source, sync: Sync, line: str, answers: Mapping[str, str], pulses: np.ndarray
) -> Addition | str:
    """Text is why it cannot be proved."""
    if not len(pulses):
        return f"The line {line} has no pulses in this recording."
    if has_frames(source):
        timed = frames_on_line(source, pulses, line, answers)
        if isinstance(timed, Question):
            return _refused(source, timed, f"Its frames do not pair up with the pulses on the line {line}.")
        clock = replace(timed.map, method=f"frames against the line {line} ({timed.method})")
        return Addition(timed.source, clock.alignment(source.name, span_of(timed.source)), clock)
    if source.questions:
        return Addition(source)
    if not source.trains:
        return f"It has no times to match with the line {line}."
    train = train_of(source, sync.train) or train_of(source, answers.get(TRAIN))
    if not train and not sync.train and len(source.trains) == 1:
        train = next(iter(source.trains))
    if not train:
        lacks = f" It has no times named {sync.train}." if sync.train else ""
        prompt = f"Which times in {source.name} are those of the pulses on the line {line}?{lacks}"
        question = Question(field=TRAIN, prompt=prompt, choices=[*[*source.trains][:MOST_CHOICES], LEAVE_OUT])
        return Addition(replace(source, questions=[question]))
    own = source.trains[train]
    if isinstance(found := match(own, pulses), Refusal):
        counts = f"{count(len(own), 'time')} of {train} against {count(len(pulses), 'pulse')} on {line}"
        return f"Its {counts} prove no match. {found.reason}"
    return _moved(source, replace(found, method=f"{train} against the line {line} ({found.method})"))


def train_of(source: Source, name: str | None) -> str | None:
    alike = [each for each in source.trains if name and plain_name(each) == plain_name(name)]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def _moved(source: Source, clock: ClockMap) -> Addition:
    source = source.retimed(clock)
    source.warnings = source.warnings + [
        f"The clock of {source.name} jumps after {at:,.1f} s, so its times up to the next pulse are uncertain."
        for at in clock.steps[:3]
    ]
    return Addition(source, clock.alignment(source.name, span_of(source)), clock)


def _answered(answer: str) -> Sync | Literal["same"] | None:
    if answer == "same":
        return "same"
    try:
        seconds = float(answer.removesuffix("s"))
    except ValueError:
        return None
    return Sync(offset=seconds) if math.isfinite(seconds) else None


def _unproved(source: Source, reason: str) -> Addition:
    question = Question(
        field=SYNC,
        prompt=f"{source.name} cannot be put on the recording's clock, and is left out for now. {reason} "
        f"Correct the recipe, leave it out, keep it {UNALIGNED} with its own times, or give the seconds to add.",
        choices=[LEAVE_OUT, UNALIGNED],
    )
    return _refused(source, question, reason)


def _refused(source: Source, question: Question, reason: str) -> Addition:
    alignment = Alignment(source=source.name, aligned=False, reason=reason, span_seconds=span_of(source))
    return Addition(replace(source, questions=[question]), alignment)


def _other_day(source: Source, start: datetime | None, recorded: Span | None) -> list[Question]:
    """Only for a source that no pulses tie to the recording: a computer's date may be wrong."""
    if not (start and (began := source.began)):
        return []
    after = ((began if began.tzinfo else began.replace(tzinfo=start.tzinfo)) - start).total_seconds()
    own, length = span_of(source), recorded[1] if recorded else 0
    if -ANOTHER_DAY_SECONDS - (own[1] - own[0] if own else 0) < after < length + ANOTHER_DAY_SECONDS:
        return []
    prompt = (
        f"{source.name} began on {began:%Y-%m-%d at %H:%M}, and the recording on {start:%Y-%m-%d at %H:%M}. "
        "It may be from another session. Keep it, or leave it out?"
    )
    return [Question(field=DAY, prompt=prompt, choices=[KEEP, LEAVE_OUT])]


def _outside(source: Source, recorded: Span | None) -> list[Question]:
    """A task may outlast its recording by a few trials. Most of them outside it means another clock or unit."""
    spans = [(each.starts, each.stops) for each in source.contents if isinstance(each, IntervalTable)]
    spans += [(each.times, each.times) for each in source.contents if isinstance(each, EventTable)]
    if not (spans and recorded):
        return []
    starts, stops = (np.concatenate(each) for each in zip(*spans, strict=True))
    starts, stops = starts[np.isfinite(starts)], np.fmax(starts, stops)[np.isfinite(starts)]
    outside = int(((starts > recorded[1]) | (stops < recorded[0])).sum())
    if 2 * outside <= len(starts):
        return []
    prompt = (
        f"The rows of {source.name} run from {starts.min():,.6g} to {stops.max():,.6g} s, but the recording "
        f"ends at {recorded[1]:,.6g} s, so {outside:,} of {len(starts):,} lie outside it. They may be on another "
        "clock, in another unit or from another session. Keep their times as they are, or leave it out?"
    )
    return [Question(field=OUTSIDE, prompt=prompt, choices=[KEEP, LEAVE_OUT])]
