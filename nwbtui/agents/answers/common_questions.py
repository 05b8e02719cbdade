"""The wordings that lead to each answer on the manual's page of common questions."""

from typing import NamedTuple

from nwbtui.agents.answers.clocks import CLOCK_WORDS
from nwbtui.agents.answers.files import DELETE, ORIGINAL
from nwbtui.agents.answers.study import PART_WORDS, SYNC


class Task(NamedTuple):
    """A `heading` of the page. A question must match all of the `cues`, and have no other word than `words`."""

    heading: str
    cues: tuple[str, ...]
    words: str
    key: str = ""


TASKS = (
    Task(
        "What can I ask the chat?",
        (
            r"what (?:else )?(?:can|could|do) (?:you (?:do|answer|help)|i (?:ask|type|say))|who are you"
            r"|help me",
        ),
        "ask answer help type else question chat",
        "help",
    ),
    Task(
        "Does nwbtui change or delete my original?",
        (
            r"(?:does|will|did|do) (?:it|you|nwbtui|this|(?:the )?conver\w+)|be (?:changed|modified|touched"
            r"|deleted|overwritten)|untouched",
            rf"{DELETE}|chang\w+|modif\w+|\w*touch\w*|alter\w*|overwrit\w+|damage|harm",
            rf"{ORIGINAL}|my (?:data|files|recordings?)",
        ),
        "delete remove change modify touch untouched alter overwrite overwritten damage harm original "
        "raw source convert conversion",
    ),
    Task(
        "What happens if I quit, or lose the connection?",
        (
            r"ssh|connection|disconnect\w*|log (?:out|off)|laptop|terminal|(?:if|when|after|can) i (?:quit"
            r"|close|exit|leave)|safe to (?:quit|close|exit)",
        ),
        "ssh connection disconnect log off laptop terminal window quit close exit leave lose lost drop "
        "die break cut happen "
        "app program conversion convert continue carry keep stop while during safe background wifi vpn down",
        "quit",
    ),
    Task(
        "How do I get the original back?",
        (
            rf"restor\w+|unpack\w*|(?:recover|rebuild|recreate|regenerate) .*(?:{ORIGINAL}|bin|dat)"
            rf"|(?:{ORIGINAL}|files|data|folder|it) back",
        ),
        "restore unpack recover rebuild recreate regenerate back original raw source bin dat binary folder "
        "zip pack delete kilosort",
    ),
    Task(
        "How do I free the rig's disk?",
        (rf"pack|free .*(?:space|disk|room)|(?:{DELETE}) .*(?:{ORIGINAL})",),
        "pack free space disk room rig drive delete remove rid original raw source safe",
        "pack",
    ),
    Task(
        "Can it convert new recordings by itself?",
        (r"watch\w*|automat\w+|by itself|unattended|overnight|as they|monitor",),
        "watch watcher automatic automatically automate itself unattended overnight night monitor "
        "convert conversion new folder "
        "finish arrive come appear rig start set pick happen",
        "watch",
    ),
    Task(
        "How do I convert many sessions at once?",
        (
            r"batch|bulk|(?:convert|process|do|run) .*(?:many|lots?|all|several|multiple|every\w*|whole"
            r"|entire|hundreds?|more than)",
        ),
        "batch bulk convert conversion process lot several multiple every everything whole entire "
        "hundred more than once time "
        "same together study folder archive old parallel",
        "study.convert_all",
    ),
    Task(
        "How do I put trials or a video on the recording's clock?",
        (SYNC, r"how (?:do|can|to|should|would)|way to"),
        CLOCK_WORDS + " put",
    ),
    Task(
        "Does it sort spikes or track poses?",
        (
            r"(?:do|run|perform) (?:the )?(?:spike sorting|kilosort|pose tracking|deeplabcut|analysis)"
            r"|sort (?:the |my )?spikes|spike sort|analy[sz]e",
        ),
        "perform spike sort kilosort pose tracking deeplabcut analysis analyse",
    ),
    Task(
        "Which systems does it run on?",
        (r"windows|mac|macos|linux|ubuntu",),
        "windows mac macos linux ubuntu support pc machine computer install",
    ),
    Task(
        "Is anything lost by compression?",
        (r"lossless|lossy|downsampl\w+|filter\w*|compression .*(?:lose|change|affect)",),
        "lossless lossy downsample filter compression compress lose change affect sample signal "
        "conversion convert raw",
    ),
    Task(
        "How do I use a language model?",
        (
            r"model|llm|ollama|claude|openai|anthropic|chatgpt",
            r"use|choose|connect|enable|set|turn|switch|disable",
        ),
        "model llm ollama claude openai anthropic chatgpt language local choose connect enable set "
        "turn switch disable off",
    ),
    Task(
        "How do I make a recipe?",
        ("recipe", r"make|create|write|start|generate|set|edit|change|get|build|save"),
        "recipe create write start generate set edit change build save new study",
        "recipe",
    ),
    Task(
        "How do I add a sorting, trials, video or poses?",
        (
            r"add\w*|attach|includ\w+|put|import|append|replace|update|into",
            r"\w*sort\w*|units|spikes|phy|curat\w+|trials?|behaviou?r\w*|videos?|poses?|dlc|deeplabcut"
            r"|sleap|tracking",
        ),
        "add attach include put import append replace update existing finished new curate curation csv "
        f"once {PART_WORDS}",
    ),
    Task(
        "How do I upload to DANDI?",
        (r"upload|(?:publish|send|submit|share|put|get|push) .*dandi\w*|publish",),
        "upload publish send submit share put push dandi dandiset archive onto",
        "upload",
    ),
    Task(
        "How do I try a conversion first?",
        (r"preview|dry run|(?:test|trial|practice) (?:run|conversion)|try .*first",),
        "preview dry test trial practice try conversion convert first small short few second",
    ),
    Task(
        "How do I make a report?",
        (r"report|html|summary|(?:share|send|show) .*(?:collaborators?|colleagues?|pi|boss|supervisor)",),
        "report html summary page write create generate export print send share pi boss supervisor "
        "collaborator colleague lab qc",
        "report",
    ),
    Task(
        "How do I open the NWB file in Python?",
        (r"python|pynwb|jupyter|notebook", r"open|read|load"),
        "python pynwb jupyter notebook open read load",
    ),
    Task(
        "How do I look at the data?",
        (
            r"plot|traces?|(?:dead|bad|flat|saturated|broken) channels?|waveforms?|visuali[sz]e|raster|psth"
            r"|noise|noisy|probe map|(?:look at|view|see|browse|inspect) .*(?:data|signals?|contents|inside"
            r"|channels?)",
        ),
        "plot trace waveform visualise raster psth noise noisy probe map look view browse inspect "
        "signal content inside "
        "channel raw voltage lfp display find dead bad flat saturated broken",
        "look",
    ),
    Task(
        "How do I check that a file is intact?",
        (r"verify|intact|corrupt\w*|checksums?|integrity|check .*(?:copy|copying|copied|moved?|transfer)",),
        "verify intact corrupt checksum integrity copy move transfer server against original source",
    ),
    Task(
        "How do I fix what validation found?",
        (
            r"validate|(?:fix|solve|resolve|correct|clear|see|run) .*(?:issues?|errors?|problems?|warnings?"
            r"|validation|inspector)|waive",
        ),
        "validate validation inspector fix solve resolve correct clear issue error problem warning "
        "critical found",
        "pane.validation",
    ),
    Task(
        "How do I stop a conversion?",
        (r"stop|cancel|abort|retry|restart|resume",),
        "stop cancel abort retry restart resume conversion convert job",
        "cancel",
    ),
    Task(
        "How do I take something back?",
        (r"undo|revert|take .*back",),
        "undo revert take back last change answer fix mistake edit",
    ),
    Task("How do I set the time zone?", ("time zone",), "time zone set change fix correct wrong", "settings"),
    Task(
        "How do I choose where the files go?",
        (
            r"output|destination|somewhere else|(?:another|different) (?:folder|directory|drive|disk|place)"
            r"|where .*(?:go|saved|written)",
            "change|choose|set|pick|save|write|put",
        ),
        "output destination somewhere else another different folder directory drive disk place "
        "location path change choose set pick save write written put",
        "settings",
    ),
    Task(
        "Does it need a network or a language model?",
        (r"internet|network|offline|online|cloud|llm|language model|ai|chatgpt|api key|sent anywhere",),
        "internet network offline online cloud llm language model ai chatgpt api sent send anywhere "
        "connection access require without",
    ),
    Task(
        "Which formats can it read?",
        (r"formats|systems",),
        "format system support read handle convert accept acquisition",
    ),
    Task(
        "Where are the settings and the logs?",
        (r"settings|config\w*|preferences|logs|log file",),
        "settings config configuration preferences log store keep kept save find change open edit folder",
        "settings",
    ),
    Task(
        "How do I change the colours?",
        (r"themes?|colou?rs?|(?:dark|light) mode",),
        "theme colour color dark light mode scheme change switch set background app",
        "theme",
    ),
    Task(
        "Where are the keys listed?",
        (r"keys|shortcuts|keybindings|hotkeys|commands|help",),
        "keyboard keybinding hotkey help list find available remap rebind change",
        "help",
    ),
    Task("How do I quit?", (r"quit|exit|close|leave|get out",), "quit exit close leave app program", "quit"),
    Task(
        "How do I convert a recording?",
        (r"convert|start|begin",),
        "convert start begin conversion first",
        "convert",
    ),
)
CHANGE = Task(
    "How do I change a value?",
    (),
    "change edit correct fix set update add enter wrong typo mistake field clear",
    "pane.metadata",
)
