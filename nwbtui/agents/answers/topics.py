"""Finds what a question is about. A topic answers only if it knows every word, so that it never answers another."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nwbtui.agents.answers import clocks, files, issues, study, values
from nwbtui.agents.answers.asked import LONGEST, Asked
from nwbtui.agents.answers.files import DELETE, ORIGINAL
from nwbtui.agents.answers.how_to import how_to, look_up, meaning
from nwbtui.agents.answers.known import Answer, Known
from nwbtui.metadata.chat_answers import is_question

Reply = Callable[[Asked, Known], str]


class Topic(NamedTuple):
    """A question must match all of the `cues`. With no `words`, the `reply` judges the rest of it itself.

    `names` gives the session's own words for the topic. An empty reply passes the question on.
    """

    reply: Reply
    cues: tuple[str, ...]
    words: str | None
    names: Callable[[Known], list[str]] = lambda known: []


_DELETE_WORDS = """
    delete deletion remove erase wipe trash rm discard rid throw away toss free clear purge bin binary safe unsafe
    allow original raw source folder keep hold hang onto around must lose risk dangerous space disk disc drive rig ssd
    computer pc machine acquisition everything off convert conversion stop prevent reason anymore longer old copy fine
    happen full whole entire clean good dat backup back room nuke spikeglx intan open ephys
"""
_LEFT_WORDS = """
    left leave behind lose lost loss miss skip drop ignore partial omit lack exclude everything complete whole convert
    conversion include contain hold make made over across copy output original source raw folder receipt during part
    end transfer
"""
_READY_WORDS = """
    ready dandi archive pass accept valid validate validation validator inspector compliant compatible upload publish
    share submit take good fine enough fail reject refuse stop block prevent keep fix before requirement meet standard
    result miss left wrong
"""
_PROGRESS_WORDS = """
    finish complete convert conversion written write work succeed success successful progress status far along long
    longer take time left remain until run happen doing fail failure crash stop stuck wrong went eta percent
    start begin begun yet
"""
_SENT = r"(?<!be )(?:uploaded|sent to dandi|published|shared|submitted)|(?:it|this|already|file) on dandi"
_NO_OTHER = r"^(?!.*(?:\d|other|yesterday|last|previous|channel))"
_SIZE = (
    r"how (?:big|large|heavy is the file)|sizes?|space|[gmt]b|gigs|megs|\w*bytes|smaller|bigger|larger"
    r"|compress\w*|how many files|how much data"
)
_SIZE_WORDS = """
    big large size space disk gb mb tb byte gigabyte megabyte small smaller bigger larger compress compression ratio
    save take gig meg terabyte occupy use than compare original raw source output convert result final
"""

_PROBLEMS = Topic(
    issues.problems,
    (r"warn\w*|issues?|problems?|errors?|critical|suggestions?|complain\w*|wrong|fix|inspector|messages?",),
    None,
)

TOPICS = (
    Topic(
        files.keep_outputs,
        (rf"(?:{DELETE}|keep|need)(?: of| away)?(?: the| my| this| that)? (?:rest )?(?:nwb|zip|output)",),
        f"{_DELETE_WORDS} zip rest output video",
    ),
    Topic(
        files.may_delete,
        (
            rf"(?:{DELETE})(?! (?:the |my |this )?(?:nwb|zip|output|file$))|(?:keep|need|hold"
            rf"|hang).* (?:{ORIGINAL})|(?:{ORIGINAL}|can this|can it)(?: data| files| one)? go",
        ),
        _DELETE_WORDS,
    ),
    Topic(issues.uploaded, (_SENT,), "upload sent dandi archive"),
    Topic(files.packed, ("packed",), "pack"),
    Topic(
        files.verified,
        (
            r"verif\w+|intact|corrupt\w*|identical|exact copy|lossless|checksums?|match\w* the (?:original"
            r"|source|raw)"
            r"|same as the",
        ),
        "verify verification intact corrupt identical exact lossless checksum match same original source raw "
        "sample output copy pass convert",
    ),
    Topic(
        values.missing,
        (
            r"(?:metadata|information|info|fields?|values?|questions?|details) .*(?:missing|need\w*|open"
            r"|left|empty|complete)|(?:missing|open|more|other) (?:metadata|information|info|fields?"
            r"|values?|questions?)|what (?:else )?(?:is|are) (?:still )?(?:missing|left|open)$"
            r"|anything (?:else )?missing$|what (?:else )?do you (?:still )?need$|need (?:anything "
            r"|something )?(?:else )?from me",
        ),
        "metadata information info field value question detail miss open left empty complete more "
        "other else answer something dandi",
    ),
    Topic(
        files.left_out,
        (
            r"left (?:out|behind)|leave|los[est]+|miss\w*|skipped|dropped|ignored|partial|omitted|lack\w*"
            r"|excluded|receipt|everything|all (?:of )?(?:the |my )?(?:data|files)|(?:files?"
            r"|what) .*not .*(?:converted|included|make it)|(?:file|nwb) complete",
        ),
        _LEFT_WORDS,
    ),
    Topic(
        files.progress,
        (
            r"finish\w*|done$|complete[d]?|converted$|written$|work(?:ed)?$|succe\w+|progress|status"
            r"|how far|longer|(?:time|long) .*(?:left|take|remain\w*|until)|running|converting|happening"
            r"|going on|(?:it|conversion) (?:fail\w*|crash\w*|stop\w*)|went wrong|stuck|eta"
            r"|(?:has|not) (?:it|the conversion) (?:not )?(?:started|begun)",
        ),
        _PROGRESS_WORDS,
    ),
    Topic(
        issues.ready,
        (
            r"ready|dandi|valid\w*|pass\w*|compliant|upload\w*|publish|share|submit|(?:file|nwb) (?:good|ok"
            r"|okay|fine)",
            rf"^(?!.*(?:{_SENT}))",
        ),
        _READY_WORDS,
    ),
    Topic(clocks.in_sync, (study.SYNC,), clocks.CLOCK_WORDS, clocks.clock_names),
    _PROBLEMS,
    Topic(
        clocks.wiring,
        (r"lines?|wir\w+|ttls?|inputs?|(?:which|what) channel|x[ad]\d+",),
        "line wire ttl input channel digital analog signal name call carry connect recipe ni use 0 1 2 "
        "3 4 5 6 7",
        clocks.line_names,
    ),
    Topic(clocks.recipe, ("recipe",), "recipe use follow apply find found"),
    Topic(
        study.parts,
        (
            r"(?<!many )spikes|\w*sort\w*|units?|phy|neurons?|clusters?|trials?|behaviou?r\w*|videos?"
            r"|frames?|poses?|dlc"
            r"|deeplabcut|tracking|what (?:is|are) in(?:side)?|contain|contents",
            r"^(?!what is \w+$)",
        ),
        f"{study.PART_WORDS} include contain content inside add find found miss lack number make made "
        "arrive present mouse rat animal record",
    ),
    Topic(files.size, (_SIZE,), _SIZE_WORDS),
    Topic(
        files.length,
        (r"how long|duration|length|how many (?:seconds|minutes|hours)",),
        "long duration length last second minute hour record",
    ),
    Topic(
        files.channels,
        (r"(?:many|number of) (?:channels|electrodes)|channel count",),
        "channel number count record",
    ),
    Topic(files.rate, (r"sampl\w+|k?hz",), "sample rate frequency hz khz fast record use"),
    Topic(
        files.outline,
        (
            r"format|(?:what|which) (?:kind|type) of (?:recording|data|file)|what is this (?:recording"
            r"|session|dataset)|summari[sz]e|about this|recorded (?:with|on what)|what software",
        ),
        "format kind type summarise raw source original record software acquisition",
    ),
    Topic(
        files.place,
        (
            r"where|path|(?:what|which) (?:folder|directory)|(?:file|output) (?:name|called)|name of the",
            r"nwb|files?|output|it|results?|original|raw|source",
        ),
        "path folder directory name call output result save write wrote written put store find locate "
        "end convert original raw source",
    ),
    Topic(values.zone, ("time zone",), "time zone use set assume"),
    Topic(values.notes, ("notes",), "note read use find found pick notice detect"),
    Topic(
        study.next_step,
        (r"next|what (?:should|do|must) i do|what now|now what|left to do",),
        "next step left else",
    ),
    Topic(
        values.why_asked,
        (
            r"why .*(?:need|ask\w*|want|matter)|(?:need|have) to|required|mandatory|optional|necessary|skip"
            r"|what do you mean|what (?:is|does) (?:that|this)(?: mean)?$|what (?:should|do) i (?:type"
            r"|enter|put|write|answer)|what format|do not (?:know|remember)",
        ),
        None,
    ),
    Topic(issues.quoted, (r"mean|about|explain",), None),
    Topic(values.value, (), None),
    Topic(study.another_session, (), None),
    # These two name what they speak of, so they hold whatever reason the question adds.
    Topic(files.original, (rf"(?:{DELETE})(?: \w+){{0,3}} (?:{ORIGINAL})", _NO_OTHER), None),
    Topic(
        issues.checks,
        (r"(?:ready|good|ok|okay|fit) (?:\w+ ){0,3}dandi|dandi (?:ready|complian\w+|accept|take)", _NO_OTHER),
        None,
    ),
)
_HOW = (
    r"how (?:do|can|could|would|should|does|to) (?!you know)\w+|way to|possible to|where (?:do"
    r"|can) i (?!find the (?:nwb|output|file))\w+|(?:what|which) (?:key|command|button)"
)
_OF_THE_PROGRAM = (
    r"^(?:does|will|can|did|is) (?:nwbtui|you|converting)|^(?:does|can) it (?!have)\w+|what happens"
    r"|what if|lossless"
    rf"|^(?:will|did) it .*(?:{ORIGINAL})"
)
_LOOKED_UP = (
    r"^(?:can|may|could) (?:i|we)|^what (?:is|are|does|should)|^where (?:is|are)|^(?:explain|tell me about)"
)
# A model can draft what is asked for here.
_REQUEST = r"(?:you|we|please) (?:please )?(?:set|change|put|make|use|update|correct|add|fix|call)"
# The manual cannot say what happened in a session.
_OF_THE_SESSION = r"^(?:(?:what|which|who|when|where|why|how \w+)(?: \w+)? )?(?:did|was|were)"


def answer(line: str, known: Known, search: bool = True) -> Answer:
    """A line may hold several questions. Without `search`, only the session and the common questions are used."""
    if len(line) > LONGEST:
        return Answer("", firm=False)
    asked = Asked(line)
    pieces = [Asked(each) for each in re.split(r"[?;]|[,.] | and ", line) if Asked(each).words]
    # "Where is it, and how big is it?" must not be answered by half.
    are_questions = len(pieces) > 1 and all(
        each.has(r"^(?:and )?(?:wh\w+|how|is|are|can|may)") for each in pieces
    )
    readings = [pieces, [asked]] if are_questions else [[asked]]
    # "The disk is full, may the original go?" only gives a reason first. With "it", the reason may be the subject.
    if len(pieces) == 2 and not are_questions and asked.has(_NO_OTHER):
        reason, question = pieces
        if is_question(question.text) and not is_question(reason.text) and not question.has("it|they|them"):
            readings.append([Asked(question.text, whole=False)])
    for split in readings:
        if all(answers := [next(_answers(each, known), None) for each in split]):
            found = [each for each in answers if each]
            firm = all(each.firm for each in found) and not asked.has(_REQUEST)
            return Answer("\n".join(dict.fromkeys(each.text for each in found)), firm)
    is_general = asked.has(f"{_HOW}|{_OF_THE_PROGRAM}")
    if search and not asked.has(DELETE) and (is_general or asked.has(_LOOKED_UP)):
        return Answer(look_up(asked, known, by_heading=not is_general), firm=False)
    return Answer("", firm=False)


def _answers(asked: Asked, known: Known) -> Iterator[Answer]:
    """The best first."""
    for explain in (issues.explain_check, meaning):
        if text := explain(asked, known):
            yield Answer(text, firm=False)
    if asked.has(f"{_HOW}|{_OF_THE_PROGRAM}|{_REQUEST}") and (text := how_to(asked, known)):
        yield Answer(text)
    for topic in _topics_for(asked):
        if not all(map(asked.has, topic.cues)):
            continue
        is_understood = topic.words is None or not asked.besides(topic.words, topic.names(known))
        if is_understood and (text := topic.reply(asked, known)):
            yield Answer(text)
    if not asked.has(_OF_THE_SESSION) and (text := how_to(asked, known)):
        yield Answer(text)


def _topics_for(asked: Asked) -> tuple[Topic, ...]:
    """A question on a way to do something, or on many sessions, is never answered from this one's facts."""
    if asked.has(_HOW):
        return (_PROBLEMS,)
    return (Topic(study.sessions, (), None),) if asked.has(study.MANY) else TOPICS
