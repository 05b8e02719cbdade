"""Answers about clocks, and about the recipe's lines."""

from nwbtui.agents.answers.asked import Asked
from nwbtui.agents.answers.known import Known, sentences
from nwbtui.agents.answers.study import PART_WORDS, parts_named
from nwbtui.core.alignment import Alignment
from nwbtui.core.recipe import Line
from nwbtui.core.text import first_of, some_of
from nwbtui.core.timeline import alignment_text, error_text

_AFFIRMED = (
    r"in sync|sync(?:ed|hroni[sz]ed)|aligned|lin(?:e|es|ed) up|same (?:clock|time ?base)|one clock"
    r"|on the \w+ clock"
)
_PROBES = r"probes?|streams|neuropixels"
_CARDS = r"ni|daq|cards?|streams"


def alignments_of(known: Known) -> list[Alignment]:
    return [each for output in known.session.outputs for each in output.alignments]


def clock_names(known: Known) -> list[str]:
    return [name for each in alignments_of(known) for name in (each.source, each.main_clock or "")]


def in_sync(asked: Asked, known: Known) -> str:
    if unfinished := known.unfinished():
        return sentences("Clocks are aligned during the conversion.", unfinished)
    if not (every := alignments_of(known)):
        return "The NWB file records no second clock, so nothing in it was aligned."
    main = next((each.main_clock for each in every if each.main_clock), None)
    if main and asked.has("main|master|reference|primary") and asked.has("what|which"):
        return f"The main clock is that of {main}. Every aligned time in the file is on it."
    chosen = _meant(asked, known, every)
    if chosen == [] and asked.has(_PROBES):
        return f"There is no second probe to align. The main clock is that of {main or 'the recording'}."
    if chosen == []:
        return f"Nothing of that kind was aligned. The file's clocks are {some_of([each.source for each in every])}."
    chosen = chosen or every
    astray = [each for each in chosen if not each.aligned]
    lead = asked.lead(not astray, _AFFIRMED)
    more = known.press("look")
    if astray:
        told = first_of([f"{each.source}: {alignment_text(each)}" for each in astray])
        rest = "The others are aligned." if len(astray) < len(chosen) else ""
        return sentences(lead, *told, rest, more)
    on = f"on the main clock, that of {main}" if main else "on the main clock"
    if len(chosen) == 1:
        return sentences(lead, f"{chosen[0].source} is {on}: {alignment_text(chosen[0])}", more)
    if asked.has(r"drift\w*|offsets?|ppm|pulses"):
        return "\n".join(
            [*first_of([f"{each.source}: {alignment_text(each)}" for each in chosen]), more]
        ).strip()
    told = [f"{some_of([each.source for each in chosen])} are {on}."]
    if measured := [each for each in chosen if each.worst_error_ms is not None]:
        worst = max(measured, key=lambda each: each.worst_error_ms or 0)
        told.append(f"The worst error is {error_text(worst.worst_error_ms or 0)}, in {worst.source}.")
    if unproved := [each.source for each in chosen if not each.pulses_matched]:
        told.append(f"No pulses prove it for {some_of(unproved)}.")
    if jumping := [each.source for each in chosen if each.steps_seconds]:
        told.append(f"A clock jumps in {some_of(jumping)}, and times there are uncertain.")
    return sentences(lead, *told, more)


CLOCK_WORDS = f"""
    sync synced synchronised synchronisation synchrony unsynced align alignment misaligned unaligned clock drift
    offset line time timing timestamp jitter base timebase ppm ms millisecond probe stream card neuropixels ni daq
    ephys neural signal main master reference primary same each other both two between together everything
    good accurate accuracy precise precision correct proper error worst big large bad far off fail problem work
    computer max maximum min average typical within ttl wave
    use pulse match method fine look quality trust source against across relative spike sample {PART_WORDS}
"""


def _meant(asked: Asked, known: Known, every: list[Alignment]) -> list[Alignment] | None:
    """None if the question names no source and no kind of source."""
    chosen = [each for each in every if asked.names(each.source)]
    planned = {each.name for each in known.session.plan.sources}
    parts = [part for part in parts_named(asked) if part != "units"]
    if parts and not known.row:
        return None
    for part in parts:
        names = known.row.parts[part].sources if known.row else []
        if not (of_part := [each for each in every if each.source in names]):
            return []
        chosen += [each for each in of_part if each not in chosen]
    streams = [each for each in every if each.source not in planned]
    cards = [each for each in streams if each.source.casefold().startswith(("ni", "obx"))]
    # A sorting is on its probe's clock.
    of_probes, of_cards = asked.has(_PROBES) or "units" in parts_named(asked), asked.has(_CARDS)
    chosen += [each for each in streams if each not in chosen and (of_cards if each in cards else of_probes)]
    return chosen or ([] if of_probes or of_cards else None)


def line_names(known: Known) -> list[str]:
    lines = known.stored.plan.lines
    return [f"{name} {name.replace('_', ' ')} {_wire(line)}" for name, line in lines.items()]


def wiring(asked: Asked, known: Known) -> str:
    if not (lines := known.stored.plan.lines):
        return "No recipe names the lines of this session." if known.is_opened else ""
    named = {
        name: line
        for name, line in lines.items()
        if asked.names(name)
        or asked.names(name.replace("_", " "))
        or asked.names(line.channel or f"line {line.line}")
    }
    told = ", ".join(f"{name} is {_wire(line)}" for name, line in (named or lines).items())
    return f"In the recipe, {told}."


def _wire(line: Line) -> str:
    wire = f"channel {line.channel}" if line.channel else f"line {line.line}"
    return f"{wire} of {line.stream}" if line.stream else wire


def recipe(asked: Asked, known: Known) -> str:
    if not known.is_opened:
        return ""
    plan = known.stored.plan
    if not plan.recipe_path:
        return "This session has no recipe. `nwbtui recipe SESSION_FOLDER` proposes one."
    awaited = f"It still awaits {some_of(plan.awaited)}." if plan.awaited else ""
    return sentences(f"This session follows the recipe {plan.recipe_path}.", awaited)
