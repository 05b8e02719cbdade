"""Answers from the manual: its page of common questions first, and then any passage that fits."""

import re
from typing import NamedTuple

from nwbtui.agents.answers.asked import Asked, forms_of, words_in
from nwbtui.agents.answers.clocks import CLOCK_WORDS
from nwbtui.agents.answers.files import DELETE, ORIGINAL
from nwbtui.agents.answers.known import Known, sentences
from nwbtui.agents.answers.manual import QUESTIONS, passages_of, quotation
from nwbtui.agents.answers.study import PART_WORDS, SYNC
from nwbtui.agents.answers.values import VALUE_WORDS, fields_named
from nwbtui.core.text import some_of
from nwbtui.recordings.catalogue.table import ENTRIES
from nwbtui.recordings.formats import FORMATS

_MEANING = r"what (?:is|are) (?!the|my|this|its)\w+|what .*(?:mean|means|stand for|for|do)$|explain|define"
_WAYS = "way possible able use make key command button shortcut press best easiest later afterwards after work run session recording"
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


class Task(NamedTuple):
    """A `heading` of the page. A question must match all of the `cues`, and have no other word than `words`."""

    heading: str
    cues: tuple[str, ...]
    words: str
    key: str = ""


# fmt: off
TASKS = (
    Task("What can I ask the chat?", (r"what (?:else )?(?:can|could|do) (?:you (?:do|answer|help)|i (?:ask|type|say))|who are you|help me",),
         "ask answer help type else question chat", "help"),
    Task("Does nwbtui change or delete my original?",
         (r"(?:does|will|did|do) (?:it|you|nwbtui|this|(?:the )?conver\w+)|be (?:changed|modified|touched|deleted|overwritten)|untouched",
          rf"{DELETE}|chang\w+|modif\w+|\w*touch\w*|alter\w*|overwrit\w+|damage|harm", rf"{ORIGINAL}|my (?:data|files|recordings?)"),
         "delete remove change modify touch untouched alter overwrite overwritten damage harm original raw source convert conversion"),
    Task("What happens if I quit, or lose the connection?",
         (r"ssh|connection|disconnect\w*|log (?:out|off)|laptop|terminal|(?:if|when|after|can) i (?:quit|close|exit|leave)|safe to (?:quit|close|exit)",),
         "ssh connection disconnect log off laptop terminal window quit close exit leave lose lost drop die break cut happen "
         "app program conversion convert continue carry keep stop while during safe background wifi vpn down", "quit"),
    Task("How do I get the original back?", (rf"restor\w+|unpack\w*|(?:recover|rebuild|recreate|regenerate) .*(?:{ORIGINAL}|bin)|(?:{ORIGINAL}|files|data|folder|it) back",),
         "restore unpack recover rebuild recreate regenerate back original raw source bin binary folder zip pack delete kilosort"),
    Task("How do I free the rig's disk?", (rf"pack|free .*(?:space|disk|room)|(?:{DELETE}) .*(?:{ORIGINAL})",),
         "pack free space disk room rig drive delete remove rid original raw source safe"),
    Task("Can it convert new recordings by itself?", (r"watch\w*|automat\w+|by itself|unattended|overnight|as they|monitor",),
         "watch watcher automatic automatically automate itself unattended overnight night monitor convert conversion new folder "
         "finish arrive come appear rig start set pick happen", "watch"),
    Task("How do I convert many sessions at once?", (r"batch|bulk|(?:convert|process|do|run) .*(?:many|lots?|all|several|multiple|every\w*|whole|entire|hundreds?|more than)",),
         "batch bulk convert conversion process lot several multiple every everything whole entire hundred more than once time "
         "same together study folder archive old parallel", "pane.recordings"),
    Task("How do I put trials or a video on the recording's clock?", (SYNC, r"how (?:do|can|to|should|would)|way to"), CLOCK_WORDS + " put"),
    Task("Does it sort spikes or track poses?", (r"(?:do|run|perform) (?:the )?(?:spike sorting|kilosort|pose tracking|deeplabcut|analysis)|sort (?:the |my )?spikes|spike sort|analy[sz]e",),
         "perform spike sort kilosort pose tracking deeplabcut analysis analyse"),
    Task("Which systems does it run on?", (r"windows|mac|macos|linux|ubuntu",), "windows mac macos linux ubuntu support pc machine computer install"),
    Task("Is anything lost by compression?", (r"lossless|lossy|downsampl\w+|filter\w*|compression .*(?:lose|change|affect)",),
         "lossless lossy downsample filter compression compress lose change affect sample signal conversion convert raw"),
    Task("How do I use a language model?", (r"model|llm|ollama|claude|openai|anthropic|chatgpt", r"use|choose|connect|enable|set|turn|switch|disable"),
         "model llm ollama claude openai anthropic chatgpt language local choose connect enable set turn switch disable off"),
    Task("How do I make a recipe?", ("recipe", r"make|create|write|start|generate|set|edit|change|get|build|save"),
         "recipe create write start generate set edit change build save new study", "recipe"),
    Task("How do I add a sorting, trials, video or poses?",
         (r"add\w*|attach|includ\w+|put|import|append|replace|update|into", r"\w*sort\w*|units|spikes|phy|curat\w+|trials?|behaviou?r\w*|videos?|poses?|dlc|deeplabcut|sleap|tracking"),
         f"add attach include put import append replace update existing finished new curate curation csv once {PART_WORDS}"),
    Task("How do I upload to DANDI?", (r"upload|(?:publish|send|submit|share|put|get|push) .*dandi\w*|publish",),
         "upload publish send submit share put push dandi dandiset archive onto", "upload"),
    Task("How do I make a report?", (r"report|html|summary",),
         "report html summary page write create generate export print send share pi boss supervisor collaborator colleague lab qc", "report"),
    Task("How do I open the NWB file in Python?", (r"python|pynwb|jupyter|notebook", r"open|read|load"),
         "python pynwb jupyter notebook open read load"),
    Task("How do I look at the data?", (r"plot|traces?|(?:dead|bad|flat|saturated|broken) channels?|waveforms?|visuali[sz]e|raster|psth|noise|noisy|probe map|(?:look at|view|see|browse|inspect) .*(?:data|signals?|contents|inside|channels?)",),
         "plot trace waveform visualise raster psth noise noisy probe map look view browse inspect signal content inside "
         "channel raw voltage lfp display find dead bad flat saturated broken", "look"),
    Task("How do I check that a file is intact?", (r"verify|intact|corrupt\w*|checksums?|integrity",),
         "verify intact corrupt checksum integrity copy against original source"),
    Task("How do I fix what validation found?", (r"validate|(?:fix|solve|resolve|correct|clear|see|run) .*(?:issues?|errors?|problems?|warnings?|validation|inspector)|waive",),
         "validate validation inspector fix solve resolve correct clear issue error problem warning critical found", "pane.validation"),
    Task("How do I stop a conversion?", (r"stop|cancel|abort|retry|restart|resume",),
         "stop cancel abort retry restart resume conversion convert job", "cancel"),
    Task("How do I take something back?", (r"undo|revert|take .*back",), "undo revert take back last change answer fix mistake edit"),
    Task("How do I set the time zone?", ("time zone",), "time zone set change fix correct wrong", "settings"),
    Task("How do I choose where the files go?", (r"output|destination|somewhere else|(?:another|different) (?:folder|directory|drive|disk|place)|where .*(?:go|saved|written)", "change|choose|set|pick|save|write|put"),
         "output destination somewhere else another different folder directory drive disk place location path change choose set pick save write written put", "settings"),
    Task("Does it need a network or a language model?", (r"internet|network|offline|online|cloud|llm|language model|ai|chatgpt|api key|sent anywhere",),
         "internet network offline online cloud llm language model ai chatgpt api sent send anywhere connection access require without"),
    Task("Which formats can it read?", (r"formats|systems",), "format system support read handle convert accept acquisition"),
    Task("Where are the settings and the logs?", (r"settings|config\w*|preferences|logs|log file",),
         "settings config configuration preferences log store keep kept save find change open edit folder", "settings"),
    Task("How do I change the colours?", (r"themes?|colou?rs?|(?:dark|light) mode",), "theme colour color dark light mode scheme change switch set background app", "theme"),
    Task("Where are the keys listed?", (r"keys|shortcuts|keybindings|hotkeys|commands|help",), "keyboard keybinding hotkey help list find available remap rebind change", "help"),
    Task("How do I quit?", (r"quit|exit|close|leave|get out",), "quit exit close leave app program", "quit"),
    Task("How do I convert a recording?", (r"convert|start|begin",), "convert start begin conversion first", "convert"),
)
# fmt: on
CHANGE = Task(
    "How do I change a value?",
    (),
    "change edit correct fix set update add enter wrong typo mistake field clear",
    "pane.metadata",
)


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
    """Of a word in the page's table, if the question is about that word alone."""
    if not asked.has(_MEANING):
        return ""
    about = asked.besides("explain define stand meaning word") or ["nwb"] * asked.has(
        r"(?:is|does) (?:an )?nwb"
    )
    for passage in passages_of(QUESTIONS):
        word, _, meant = passage.text.partition(": ")
        fits = len(about) == len(set(words_in(word)) - {"file"}) and forms_of(word).issuperset(about)
        if passage.heading == "Words" and fits:
            return meant
    return ""


def look_up(asked: Asked, known: Known, by_heading: bool) -> str:
    if not (passage := quotation(asked, by_heading)):
        return ""
    quoted = f'The nearest that I find is in the manual ({passage.place}): "{passage.text}"'
    return sentences(quoted, known.press(_PAGE_KEYS.get(passage.page, "")))
