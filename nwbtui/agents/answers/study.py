"""Answers from the study's rows: about all of its sessions, and about the parts of this one."""

from collections.abc import Callable
from typing import NamedTuple

from nwbtui.agents.answers.asked import Asked, words_in
from nwbtui.agents.answers.files import DELETE
from nwbtui.agents.answers.known import Known, sentences
from nwbtui.core.receipt import KEEP
from nwbtui.core.study import SIGNS, PartName, StudyRow
from nwbtui.core.text import count, size_text, some_of

MOST_NAMED = 5
SYNC = (
    r"\w*sync\w*|\w*align\w*|clocks?|drift\w*|offsets?|lin(?:e|es|ed) up|timing|timestamps|(?:frame"
    r"|trial|spike) times|jitter"
    r"|time ?base|ppm"
)
MANY = (
    r"sessions|recordings|days|study|(?:every|each|which) (?:session|recording|day)|(?:which"
    r"|other) ones|subjects|animals|mice"
)
# A pattern for each part, what one is called, and what its count counts.
_PARTS: dict[PartName, tuple[str, str, str]] = {
    "units": (r"(?:un)?sort\w*|units?|kilosort\w*|phy|neurons?|clusters?|spikes|cells", "sorting", "unit"),
    "trials": (r"trials?|task|behaviou?r\w*", "table of trials", "trial"),
    "video": (r"videos?|movies?|cameras?|frames?", "video", "frame"),
    "poses": (r"poses?|dlc|deeplabcut|sleap|tracking", "poses", "frame"),
}
PART_WORDS = """
    sort unsorted unit kilosort phy neuron cluster spike cell trial task behaviour behavior behavioural behavioral
    table log video movie camera frame pose dlc deeplabcut sleap tracking result output
"""
STUDY_WORDS = f"""
    session recording study day every each other subject animal mice folder altogether list lack miss without wait await
    convert unconverted finish unfinished complete incomplete left remain ready dandi pass fail failure error delete
    remove erase safe free space disk original raw pack question answer attention input sync synced align
    whole entire problem issue trouble many
    unaligned clock big large size status doing stand progress add include contain {PART_WORDS}
"""
_NEGATIVE = (
    r"not|no|lack\w*|miss\w*|without|need\w*|a?wait\w*|left|remain\w*|un(?:sort|convert|finish"
    r"|align)ed|incomplete|yet to|still to|out of|problems?|issues?|trouble"
)
_IN_FILE = ("done", "unaligned")


class _Group(NamedTuple):
    """The sessions that pass `test`, and how to say so of one and of several."""

    test: Callable[[StudyRow], bool]
    one: str
    several: str
    # What is then true of each, if none passes.
    opposite: str = ""


def parts_named(asked: Asked) -> list[PartName]:
    return [part for part, (words, _, _) in _PARTS.items() if asked.has(words)]


def sessions(asked: Asked, known: Known) -> str:
    if (rows := known.study) is None:
        return "I see only this session from here. `nwbtui status FOLDER` lists a whole study."
    rows = _named(asked, rows) or rows
    groups = _groups(asked)
    if groups is None or len(groups) > 1 or asked.besides(STUDY_WORDS, _names(_named(asked, rows))):
        return ""
    if not groups:
        subjects = {row.subject_id for row in rows if row.subject_id}
        unnamed = sum(not row.subject_id for row in rows)
        return sentences(
            f"The study has {count(len(rows), 'session')} of {count(len(subjects), 'named subject')},",
            f"with {size_text(sum(row.size_bytes for row in rows))} of recordings.",
            f"{unnamed:,} of them name no subject yet." if unnamed else "",
            f"Ready for DANDI: {sum(row.ready for row in rows):,}.",
        )
    [group] = groups
    found = [row for row in rows if group.test(row)]
    if not found and group.opposite:
        return f"None: each of the {count(len(rows), 'session')} {group.opposite}."
    if not found:
        return f"None of the {count(len(rows), 'session')} {group.one}."
    told = (
        f"{len(found):,} of {count(len(rows), 'session')} {group.one if len(found) == 1 else group.several}"
    )
    more = known.press("study") or "`nwbtui status` lists them all."
    return sentences(
        f"{told}: {some_of([row.name for row in found], MOST_NAMED)}.", more * (len(found) > MOST_NAMED + 1)
    )


def _groups(asked: Asked) -> list[_Group] | None:
    """Each kind of session that the question names."""
    negative = asked.has(_NEGATIVE)

    def either(test: Callable[[StudyRow], bool], said: tuple[str, str], denied: tuple[str, str]) -> _Group:
        return _Group(lambda row: not test(row), *denied, said[0]) if negative else _Group(test, *said)

    def being(test: Callable[[StudyRow], bool], state: str) -> _Group:
        return either(test, (f"is {state}", f"are {state}"), (f"is not {state}", f"are not {state}"))

    groups = [_with_part(part, negative) for part in parts_named(asked)]
    if asked.has(rf"{DELETE}|go|pack\w*"):
        kept = ("has an original that must be kept", "have an original that must be kept")
        may = (
            "has an original that a pack has proved may go",
            "have an original that a pack has proved may go",
        )
        groups.append(either(lambda row: row.may_delete, may, kept))
    if asked.has(r"fail\w*|errors?"):
        failed = "failed, or would be refused by DANDI"
        groups.append(
            _Group(lambda row: any(p.state == "failed" for p in row.parts.values()), failed, failed)
        )
    elif asked.has(r"ready|dandi|pass\w*"):
        groups.append(being(lambda row: row.ready, "ready for DANDI"))
    if asked.has(r"questions?|answers?|attention|input|needs? (?:me|you)"):
        groups.append(_Group(lambda row: row.status == "needs you", "has a question", "have a question"))
    if asked.has(r"\w*sync\w*|\w*align\w*|clocks?"):
        astray, aligned = "a source that is not aligned", "every source aligned"
        state, what = ("unaligned", astray) if negative else ("done", aligned)
        groups.append(_Group(lambda row: row.parts["clock"].state == state, f"has {what}", f"have {what}"))
    if not groups and asked.has(r"\w*convert\w*|\w*finish\w*|\w*complete\w*|done|left|remain\w*"):
        groups.append(being(lambda row: row.parts["raw"].state == "done", "converted"))
    # "Which are missing?" and "which is the largest?" ask for something other than the study's totals.
    return None if not groups and (negative or asked.has("which")) else groups


def _names(rows: list[StudyRow]) -> list[str]:
    return [name for row in rows for name in (row.name, row.subject_id or "")]


def _named(asked: Asked, rows: list[StudyRow]) -> list[StudyRow]:
    """Those whose name or subject has each word of the question that has a digit."""
    words = {word for word in asked.words if not word.isalpha()}
    return [row for row in rows if words and words <= set(words_in(" ".join(_names([row]))))]


def another_session(asked: Asked, known: Known) -> str:
    """How a session stands that the question names, as in "is day2 sorted?"."""
    # The study is looked through only for a question that is understood but for a name.
    if all(map(str.isalpha, asked.words)) or any(map(str.isalpha, asked.besides(STUDY_WORDS))):
        return ""
    if not (rows := _named(asked, known.study or [])):
        return ""
    if len(rows) > MOST_NAMED or asked.besides(STUDY_WORDS, _names(rows)):
        return ""
    parts, lines = parts_named(asked), []
    for row in rows:
        if asked.has(rf"{DELETE}|go|pack\w*"):
            told = row.may_delete_reason if row.may_delete else f"{KEEP} {row.may_delete_reason}"
        elif asked.has(SYNC):
            clock = row.parts["clock"]
            told = {
                "done": "Every source is aligned.",
                "unaligned": f"Not aligned: {some_of(clock.sources)}.",
            }.get(clock.state, "It has not been converted yet.")
        elif parts:
            told = sentences(*(_part_text(part, row) for part in parts))
        else:
            ready = "ready" if row.ready else "not ready"
            told = (
                f"It has {size_text(row.size_bytes)}, and is {ready} for DANDI. The next step is: "
                f"{row.next_step}."
            )
        lines.append(f"{row.name}: {told}")
    return "\n".join(lines)


def _with_part(part: PartName, lacking: bool) -> _Group:
    """A part counts once it is in the session's folder, as it may be converted at any time."""
    name = _PARTS[part][1] if part == "poses" else f"a {_PARTS[part][1]}"

    def has(row: StudyRow) -> bool:
        return row.parts[part].state not in ("absent", "awaited")

    if lacking:
        return _Group(lambda row: not has(row), f"lacks {name}", f"lack {name}")
    what = f"{name} in the folder or the NWB file"
    return _Group(has, f"has {what}", f"have {what}")


def parts(asked: Asked, known: Known) -> str:
    """Whether this session has the parts that are named, and how many trials, frames or units."""
    if not (row := known.row):
        return ""
    named = parts_named(asked)
    if not named:
        nouns = [noun for part, (_, noun, _) in _PARTS.items() if row.parts[part].state in _IN_FILE]
        held = some_of(["the recording's signals", *(f"the {noun}" for noun in nouns)], MOST_NAMED)
        return known.unfinished() or sentences(f"The NWB file holds {held}.", known.press("look"))
    told = [_part_text(part, row) for part in named]
    if any(row.parts[part].state == "awaited" for part in named) and (awaited := known.stored.plan.awaited):
        told.append(f"The recipe awaits {some_of(awaited)}.")
    is_held = all(row.parts[part].state in _IN_FILE for part in named)
    is_plain = is_held or all(not row.parts[part].sources for part in named)
    plainly = is_plain and not asked.has(_NEGATIVE)
    return sentences(asked.lead(is_held, r"\w+") if plainly else "", *told)


def _part_text(name: PartName, row: StudyRow) -> str:
    part, (_, noun, counted) = row.parts[name], _PARTS[name]
    if part.state == "absent":
        return f"It has no {noun}."
    if part.state == "awaited":
        return f"It has no {noun} yet."
    if part.state == "done":
        amount = count(part.count, counted) if part.count is not None else f"the {noun}"
        return f"The NWB file has {amount}, from {some_of(part.sources)}."
    return f"{noun.capitalize()}: {some_of(part.sources)}. {SIGNS[part.state][1]}."


def next_step(asked: Asked, known: Known) -> str:
    session = known.session
    if question := session.next_question:
        return f"Answer the open question: {question.prompt}"
    if unfinished := known.unfinished():
        return unfinished
    return f"The next step for this session is: {known.row.next_step}." if known.row else ""
