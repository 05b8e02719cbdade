"""Answers from the manual: its page of common questions first, and then any passage that fits."""

import re

from nwbtui.agents.answers.asked import Asked, forms_of, words_in
from nwbtui.agents.answers.common_questions import CHANGE, TASKS
from nwbtui.agents.answers.known import Known, sentences
from nwbtui.agents.answers.manual import GLOSSARY, QUESTIONS, passages_of, quotation
from nwbtui.agents.answers.values import VALUE_WORDS, fields_named
from nwbtui.core.text import some_of
from nwbtui.recordings.catalogue.table import ENTRIES
from nwbtui.recordings.formats import FORMATS

_MEANING = r"what (?:is|are) (?!the|my|this|its)\w+|what .*(?:mean|means|stand for|for|do)$|explain|define"
_WAYS = (
    "way possible able use make key command button shortcut press best easiest later afterwards "
    "after work run session recording"
)
_PAGE_KEYS = {
    "appearance.md": "theme",
    "clocks.md": "look",
    "fixes.md": "pane.validation",
    "library.md": "library",
    "look.md": "look",
    "notes.md": "pane.metadata",
    "receipt.md": "pane.receipt",
    "review.md": "pane.validation",
    "settings.md": "settings",
    "tasks.md": "inbox",
    "watch.md": "watch",
}


def how_to(asked: Asked, known: Known) -> str:
    fitting = (task for task in TASKS if all(map(asked.has, task.cues)))
    task = next((task for task in fitting if not asked.besides(f"{_WAYS} {task.words}")), None)
    if not task and asked.has(r"change|edit|correct|fix|set|update|add|enter|clear|put|make"):
        fields, used = fields_named(asked)
        is_value = fields or asked.has(r"metadata|values?|fields?|typo|mistake|subject")
        # What follows "to" is the new value, which may be anything.
        start = Asked(re.sub(r"(?<!how) to \w.*", "", asked.text))
        task = (
            CHANGE if is_value and not start.besides(f"{_WAYS} {CHANGE.words} {VALUE_WORDS}", used) else None
        )
    if not task:
        return readers(asked)
    told = (each.text for each in passages_of(QUESTIONS) if each.heading == task.heading)
    return sentences(*told, known.press(task.key))


def readers(asked: Asked) -> str:
    """For a question of whether a format can be read, from the readers that there are."""
    about = set(asked.besides(f"{_WAYS} support read handle convert open load import accept format system"))
    if not (about and asked.has(r"support\w*|read|handle|convert|import|accept|works? with")):
        return ""
    titles = [each.title for each in FORMATS] + [each.title for each in ENTRIES if not each.refusal]
    found = [
        each for each in dict.fromkeys(titles) if about <= set(words_in(each)) and words_in(each)[0] in about
    ]
    more = "`nwbtui formats` says what is installed, and how well each is tested."
    return f"nwbtui has a reader for: {some_of(found, 4)}. {more}" if found else ""


def meaning(asked: Asked, known: Known) -> str:
    """Of a word in the glossary, if the question is about that word alone."""
    if not asked.has(_MEANING):
        return ""
    # These two words tell nothing in other questions.
    common = re.search(r"(?:is|does) (?:an )?(nwb)|what is a (session)$", asked.text)
    about = asked.besides("explain define stand meaning word") or ([common[1] or common[2]] if common else [])
    for passage in passages_of(GLOSSARY):
        word, _, meant = passage.text.partition(": ")
        if len(about) == len(set(words_in(word)) - {"file"}) and forms_of(word).issuperset(about):
            return meant
    return ""


def look_up(asked: Asked, known: Known, by_heading: bool) -> str:
    if not (passage := quotation(asked, by_heading)):
        return ""
    quoted = f'The nearest that I find is in the manual ({passage.place}): "{passage.text}"'
    return sentences(quoted, known.press(_PAGE_KEYS.get(passage.page, "")))
