"""The lab's names for its lines and channels, as in "NI: 2 lick, 3 reward" and "line 3 is reward"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nwbtui.core.recipe import Line
from nwbtui.core.text import printable
from nwbtui.metadata.fields import read_label

LONGEST_ROW = 600
MOST_WORDS = 4
_CARD = r"ni(?:[ -]?da?q(?:mx)?)?"
_STREAM = rf"(?P<stream>{_CARD}|obx\d|onebox|imec\d{{1,2}}|daq|intan|open ?ephys)"
_KIND = (
    r"(?:(?:digital|ttl|di)[ _-]?(?:lines?|in(?:puts?)?|channels?|ch|bits?)?|lines?|din|dio|bits?|inputs?)"
)
# Ai32 is a mouse, and MA12 may be one.
_CHANNEL = r"(?P<channel>(?:xa|adc|(?-i:AI)|(?<=channel )(?:ma|ai)|aux|analog[ _-]?in)[ _-]?\d{1,3})"
_NUMBER = r"(?P<line>\d{1,3})"
_WIRE = (
    rf"(?:(?:the )?{_STREAM} )?(?:(?:(?:analog )?channel )?{_CHANNEL}|(?:{_KIND}[ _#-]{{0,2}}|p0\.){_NUMBER})"
)
_WIRE_OF = rf"{_WIRE}(?: (?:of|on) (?:the )?(?P<of>{_CARD}|obx\d|imec\d{{1,2}})(?: card)?)?"
_IS = r"(?: ?(?:[:=]|->|→) ?| ?[-–] | (?:is|was|has|carries|records)(?: for| called| named)? | )"
_NAME = r"(?:the |an? )?[\"']?(?P<name>[^\W\d_][\w -]{0,59}?)[\"']?(?: \([^()]*\))?"
_ON = r"(?: ?(?:[:=]|->|→) ?| (?:(?:is|are|was|were) )?(?:on|in) | (?:is|are) | (?:goes|go|went) (?:in)?to )"
_FORMS = [re.compile(each, re.I) for each in (rf"{_WIRE_OF}{_IS}{_NAME}", rf"{_NAME}{_ON}{_WIRE_OF}")]
# These need a heading, or a line before them, to show that the number is a line's.
_BARE = [re.compile(each, re.I) for each in (rf"{_NUMBER}[.)]?{_IS}{_NAME}", rf"{_NAME} ?[:= ] ?{_NUMBER}")]
_HEADING = re.compile(
    rf"(?:{_STREAM}(?: card)?(?: (?:{_KIND}|channels|wiring))?|(?!line ?:){_KIND}|wiring) ?(?::|$) ?", re.I
)
_BREAK = re.compile(r" ?[,;|] ?(?:and )?|\. | and ")
_DOUBT = re.compile(
    r"\b(?:not|never|no|or|if|will|should|maybe|probably|used to|yesterday|previous\w*|until)\b|n't\b|\?",
    re.I,
)
# What is said of a line's state names nothing.
_STATE = re.compile(
    r"\b(?:broken|dead|noisy|unused|empty|free|spare|none|nothing|unknown|unplugged|disconnected|floating|loose"
    r"|flaky|fine|ok|okay|good|bad|quiet|silent|flat|stuck|missing|lost|inverted|today|still|now|again|too|very"
    r"|is|was|are|were|has|had|it|this|that|what|which|with|to|at|from|wrong|swapped|same|dropped|stopped)\b"
    r"|^(?:on|off|high|low|in|out|line|channel|stream|input)$|^(?:on|in|of|for) "
    # The 8 of "8 weeks" is no line.
    r"|^(?:k?g|grams?|(?:day|week|wk|month|year|hour|min|minute|second|volt)s?|[mu]?[slvm]|k?hz|fps)(?: |$)",
    re.I,
)


class Named(NamedTuple):
    """`line` has the stream only if the words did. `row` counts the text's lines from 1."""

    name: str
    line: Line
    quote: str
    row: int = 1


def names_in(text: str) -> list[Named]:
    """Only a clause that is understood as a whole counts."""
    return [each for each in _clauses(text) if isinstance(each, Named)]


def names_and_rest(text: str) -> tuple[list[Named], str]:
    """Also the clauses that name no line."""
    clauses = list(_clauses(text))
    names = [each for each in clauses if isinstance(each, Named)]
    return names, ", ".join(each for each in clauses if isinstance(each, str)) if names else text


def wire_in(text: str) -> Line | None:
    """From words that are one line or channel, such as "nidq line 3"."""
    found = re.fullmatch(_WIRE_OF, " ".join(text.split()), re.I)
    return found and _line(found.groupdict(), None)


def line_name(words: str) -> str | None:
    """As a recipe spells it: "trial start" is trial_start. None for words that are no name."""
    found = re.fullmatch(_NAME, " ".join(words.split()).rstrip("."), re.I)
    name = found["name"].strip() if found else ""
    if not name or len(name.split()) > MOST_WORDS or _STATE.search(name) or _DOUBT.search(name):
        return None
    return None if wire_in(name) else "_".join(name.split())


def is_in_doubt(sentence: str) -> bool:
    return bool(_DOUBT.search(sentence))


def _clauses(text: str) -> Iterator[Named | str]:
    listed, stream = False, None
    for number, row in enumerate(printable(text).replace("\u2019", "'").split("\n"), 1):
        row = " ".join(row.replace("**", "").split()).lstrip("-*•#| ").rstrip(".!| ")
        if len(row) > LONGEST_ROW or "?" in row:
            listed = False
            yield row
            continue
        if heading := _HEADING.match(row):
            stream, row = heading["stream"], row[heading.end() :]
        numbered, named = listed or bool(heading), False
        for clause in filter(None, _BREAK.split(row)):
            forms = [] if is_in_doubt(clause) else _FORMS + _BARE * numbered
            found = next(filter(None, (form.fullmatch(clause) for form in forms)), None)
            # "Strain: line 3" gives a field its value.
            is_field = found and clause.startswith(f"{found['name']}:") and read_label(found["name"])
            if found and not is_field and (name := line_name(found["name"])):
                line = _line(found.groupdict(), stream)
                numbered, named, stream = True, True, line.stream
                yield Named(name, line, clause, number)
            else:
                yield clause
        # A list goes on below its heading for as long as each row names a line.
        listed = (bool(heading) and not row) or (listed and named)
        stream = stream if listed else None


def _line(parts: dict[str, str | None], stream: str | None) -> Line:
    stream = parts.get("stream") or parts.get("of") or stream
    if stream and re.fullmatch(_CARD, stream, re.I):
        stream = "nidq"
    elif not (stream and re.fullmatch(r"(?:obx|imec)\d+", stream := stream.lower())):
        stream = None
    if channel := parts.get("channel"):
        return Line(stream=stream, channel=channel.upper())
    return Line(stream=stream, line=int(parts["line"] or 0))
