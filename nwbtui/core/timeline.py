"""A session's clocks as lanes on one time axis, and in words, for the app, the report and the commands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nwbtui.core.alignment import Alignment
from nwbtui.core.text import count


@dataclass(frozen=True)
class Lane:
    """`reach` and `steps` are shares of the axis, from 0 to 1. The main clock's lane has no `alignment`."""

    name: str
    remark: str
    reach: tuple[float, float] | None
    steps: list[float]
    alignment: Alignment | None

    @property
    def aligned(self) -> bool:
        return self.alignment is None or self.alignment.aligned


@dataclass(frozen=True)
class Timeline:
    """From the `first` to the `last` second that is on the main clock."""

    first: float
    last: float
    lanes: list[Lane]


def timeline_of(alignments: Sequence[Alignment]) -> Timeline:
    """For the alignments of one NWB file. A source that is not aligned is drawn at its own times, if they fit."""
    main = next((each for each in alignments if each.main_clock), None)
    spans = [main and main.main_span_seconds, *(each.span_seconds for each in alignments if each.aligned)]
    ends = [end for span in spans for end in span or () if math.isfinite(end)] or [0.0]
    first, last = min(ends), max(*ends, min(ends) + 1e-3)

    def share(seconds: float) -> float:
        return min(1.0, max(0.0, (seconds - first) / (last - first)))

    def reach(span: tuple[float, float] | None) -> tuple[float, float] | None:
        return (share(span[0]), share(span[1])) if span and span[0] <= last and span[1] >= first else None

    lanes = (
        [Lane(str(main.main_clock), "main clock", reach(main.main_span_seconds), [], None)] if main else []
    )
    for each in alignments:
        steps = [share((before + after) / 2) for before, after in each.steps_seconds]
        lanes.append(Lane(each.source, _remark(each), reach(each.span_seconds), steps, each))
    return Timeline(first, last, lanes)


def by_file(alignments: Sequence[Alignment]) -> dict[str | None, list[Alignment]]:
    """Each experiment of a recording has its own file, and its own main clock."""
    files: dict[str | None, list[Alignment]] = {}
    for each in alignments:
        files.setdefault(each.nwb_file, []).append(each)
    return files


def alignment_text(each: Alignment) -> str:
    """What follows the source's name and a colon."""
    if not each.aligned:
        return f"not aligned. {each.reason or ''}".strip()
    facts = []
    if each.pulses_matched:
        facts.append(count(each.pulses_matched, "pulse"))
    if each.offset_seconds is not None:
        facts.append(f"offset {each.offset_seconds:+z.4f} s")
    if each.pulses_matched > 1 and each.drift_ppm is not None:
        facts.append(f"drift {each.drift_ppm:+z.1f} ppm")
    if each.worst_error_ms is not None:
        facts.append(f"worst error {error_text(each.worst_error_ms)}")
    text = "; ".join(filter(None, (each.method, ", ".join(facts)))) + "."
    if steps := each.steps_seconds:
        jumps = "A clock jumps" if len(steps) == 1 else f"A clock jumps {len(steps):,} times, first"
        text += f" {jumps} between {steps[0][0]:,.1f} and {steps[0][1]:,.1f} s, where times are uncertain."
    return text


def error_text(milliseconds: float) -> str:
    if milliseconds < 0.001:
        return "under 0.001 ms"
    return f"{milliseconds:.2g} ms" if milliseconds < 9.95 else f"{milliseconds:,.0f} ms"


def _remark(each: Alignment) -> str:
    if not each.aligned:
        return "not aligned"
    if not each.pulses_matched:
        return each.method
    facts = [count(each.pulses_matched, "pulse")]
    if each.worst_error_ms is not None:
        facts.append(f"±{error_text(max(each.worst_error_ms, 0.001))}")
    if each.steps_seconds:
        facts.append(count(len(each.steps_seconds), "jump"))
    return ", ".join(facts)
