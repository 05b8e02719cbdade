"""A NeuroScope session is an XML file and the files that begin with its name. It is one Experiment."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Start
from nwbtui.core.public_json import Question
from nwbtui.core.text import count, duration_text
from nwbtui.recordings.channels import Signal, split_stream
from nwbtui.recordings.listing import Listing, size_of
from nwbtui.recordings.model import Experiment, Format, Options, Regular, Survey
from nwbtui.recordings.neuroscope import tables
from nwbtui.recordings.neuroscope.parameters import NO_GROUP, Parameters, positive, read_parameters
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import FileRows
from nwbtui.recordings.vendor import UNKNOWN_UNIT, begins, finished, mentions, named_from, unless_damaged

SIGNALS = ("dat", "lfp", "eeg", "fil")
LFP = ("lfp", "eeg")
MOST_CHANNELS = 65_536

_OWN = re.compile(
    r"(?P<base>.+?)\.(?:(?P<kind>dat|lfp|eeg|fil|whl|xml)"
    r"|(?P<first>res|clu|spk|fet)\.(?P<after>\d{1,4})|(?P<before>\d{1,4})\.(?P<last>res|clu|spk|fet)"
    r"|evt\.(?P<event>\w{3})|(?P<named>\w{3})\.evt)",
    re.IGNORECASE,
)
_DIGITS = tuple(b"%d" % digit for digit in range(10))


@dataclass
class _Files:
    """`single` are by their extension, `groups` by their spike group and extension, `events` by their name."""

    single: dict[str, Path] = field(default_factory=dict)
    groups: dict[int, dict[str, Path]] = field(default_factory=dict)
    events: dict[str, Path] = field(default_factory=dict)

    @property
    def signals(self) -> dict[str, Path]:
        return {kind: self.single[kind] for kind in SIGNALS if kind in self.single}

    @property
    def spiking(self) -> dict[int, dict[str, Path]]:
        return {number: own for number, own in sorted(self.groups.items()) if "res" in own}

    @property
    def main(self) -> Path | None:
        """Its samples, or else its first spikes."""
        xml = self.single.get("xml")
        described = xml is not None and mentions(xml, b"<acquisitionSystem")
        if described and self.signals:
            return next(iter(self.signals.values()))
        own = (each["res"] for each in self.spiking.values() if described or "clu" in each)
        return next((path for path in own if begins(path, _DIGITS)), None)


@dataclass
class _Session:
    """`numbers` are those that the XML file or the user gives, by the name of the option."""

    base: str
    files: _Files
    parameters: Parameters
    numbers: dict[str, float] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)

    def rate_of(self, kind: str) -> float:
        return self.numbers.get(self.option_of(kind), 0.0)

    def option_of(self, kind: str) -> str:
        """A session's only rate is `sampling_frequency`, whichever kind of file it is for."""
        wideband = self.files.spiking or self.files.signals.keys() - set(LFP)
        return "lfp_sampling_frequency" if kind in LFP and wideband else "sampling_frequency"

    def frames(self, path: Path) -> tuple[int, int]:
        """How many it has, and the bytes left over."""
        return divmod(
            size_of(path), int(self.numbers["num_channels"]) * tables.stored_type(self.parameters).itemsize
        )

    def seconds(self) -> dict[Path, float]:
        signals = self.files.signals.items() if not self.questions else ()
        return {path: self.frames(path)[0] / self.rate_of(kind) for kind, path in signals}


def find(listing: Listing) -> list[Path]:
    sessions = _sessions([listing.path / name for name in listing.files if _OWN.fullmatch(name)])
    return [main for files in sessions.values() if (main := files.main)]


def widen(path: Path) -> Path | None:
    """Samples with no XML file beside them are not found, and can be named with --format."""
    return _files(path)[1].main if path.is_file() and _OWN.fullmatch(path.name) else None


def is_sorting(path: Path) -> bool:
    return path.suffix[1:].lower() not in SIGNALS


def survey(path: Path, options: Options) -> Survey:
    session = _open(path, options, ledger := Ledger())
    rates = [session.rate_of(kind) for kind in session.files.signals or ["res"]]
    named = [each for each in named_from(path.parent, f"{session.base}.") if _base_of(each) == session.base]
    return Survey(
        starts={"": Start()},
        channel_count=int(session.numbers.get("num_channels", 0)) or None,
        sampling_rate_hz=max(rates) or None,
        duration_seconds=max(session.seconds().values(), default=None),
        problems=ledger.warnings,
        questions=session.questions,
        signs=ledger.signs,
        name=session.base,
        files=list(dict.fromkeys([path, *named])),
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    session = _open(path, options, ledger)
    for each in session.questions:
        raise NwbtuiError("unanswered", each.prompt, [f"Answer with --set {each.field}=VALUE."])
    files, parameters = session.files, session.parameters
    grouped = (each for own in files.spiking.values() for kind, each in own.items() if kind != "fet")
    experiment = Experiment(sources={*files.single.values(), *grouped, *files.events.values()})
    for kind, file in files.signals.items():
        _add_signal(session, kind, file, experiment, ledger)
    for number, own in files.spiking.items():
        with unless_damaged(own["res"], ledger):
            tables.add_spike_group(number, own, parameters, session.rate_of("res"), experiment, ledger)
    for name, file in files.events.items():
        with unless_damaged(file, ledger):
            tables.add_events(name, file, experiment, ledger)
    if positions := files.single.get("whl"):
        with unless_damaged(positions, ledger):
            tables.add_positions(positions, session.numbers["position_rate"], experiment, ledger)
    if parameters.path:
        experiment.settings[parameters.path.name] = parameters.text
        ledger.converted(parameters.path)
    return finished(
        experiment, path, {kind: session.rate_of(kind) for kind in files.signals or ["res"]}, ledger
    )


def _base_of(path: Path) -> str:
    return found["base"] if (found := _OWN.fullmatch(path.name)) else path.stem


def _sessions(paths: list[Path]) -> dict[str, _Files]:
    sessions: dict[str, _Files] = {}
    for path in paths:
        if found := _OWN.fullmatch(path.name):
            files = sessions.setdefault(found["base"], _Files())
            if found["kind"]:
                files.single[found["kind"].lower()] = path
            elif kind := found["first"] or found["last"]:
                files.groups.setdefault(int(found["after"] or found["before"]), {})[kind.lower()] = path
            else:
                files.events[found["event"] or found["named"]] = path
    return sessions


def _files(path: Path) -> tuple[str, _Files]:
    base = _base_of(path)
    return base, _sessions(named_from(path.parent, f"{base}.")).get(base, _Files())


def _open(path: Path, options: Options, ledger: Ledger) -> _Session:
    base, files = _files(path)
    if not _OWN.fullmatch(path.name):
        files.single["dat"] = path
    parameters = read_parameters(files.single["xml"]) if "xml" in files.single else Parameters()
    session = _Session(base, files, parameters)

    def settle(option: str, stated: float, prompt: str, *choices: float) -> None:
        answer = options.get(option)
        text = re.sub(r"\s*hz$", "", (answer or "").strip().lower())
        number = (
            stated
            if answer is None
            else positive(text.removesuffix("k")) * (1000 if text.endswith("k") else 1)
        )
        if number and (option != "num_channels" or (number.is_integer() and number <= MOST_CHANNELS)):
            session.numbers[option] = number
        elif all(each.field != f"reader.{option}" for each in session.questions):
            problem = "" if answer is None else f"“{answer}” will not do: give a number above zero. "
            offered = list(dict.fromkeys(f"{each:g}" for each in choices if each))
            session.questions.append(
                Question(field=f"reader.{option}", prompt=problem + prompt, choices=offered)
            )

    rate = parameters.number("acquisitionSystem/samplingRate")
    for kind, file in files.signals.items():
        stated = parameters.number("fieldPotentials/lfpSamplingRate") if kind in LFP else rate
        settle(
            "num_channels",
            parameters.number("acquisitionSystem/nChannels"),
            f"How many channels does {file.name} hold?",
        )
        wide = files.single.get("dat")
        by_size = round(rate * size_of(file) / size_of(wide)) if kind in LFP and wide and size_of(wide) else 0
        prompt = f"How many samples a second (Hz) does {file.name} have?"
        settle(session.option_of(kind), stated, prompt, by_size, parameters.rate_of(kind))
    if files.spiking:
        prompt = (
            f"The spikes of {base} are sample numbers. How many samples a second (Hz) was it recorded at?"
        )
        settle("sampling_frequency", rate, prompt)
    if positions := files.single.get("whl"):
        stated = parameters.rate_of("whl") or parameters.number("video/samplingRate")
        settle("position_rate", stated, f"How many positions a second (Hz) does {positions.name} have?")
    _check_lengths(session, ledger)
    return session


def _check_lengths(session: _Session, ledger: Ledger) -> None:
    seconds = session.seconds()
    for path in seconds:
        if spare := session.frames(path)[1]:
            channels = count(int(session.numbers["num_channels"]), "channel")
            ledger.lost(
                f"{path} ends {count(spare, 'byte')} into a frame of samples: "
                f"it is cut short, or does not have {channels}."
            )
    if seconds and max(seconds.values()) - min(seconds.values()) > 1:
        lengths = ", ".join(f"{path.name} {duration_text(each)}" for path, each in seconds.items())
        ledger.warn(
            f"The files of {session.base} differ in length ({lengths}): check the rates in its XML file."
        )


def _add_signal(session: _Session, kind: str, path: Path, experiment: Experiment, ledger: Ledger) -> None:
    parameters, channels = session.parameters, list(range(int(session.numbers["num_channels"])))
    ledger.converted(path)
    if not (length := session.frames(path)[0]):
        return
    electrodes = tables.electrodes_of(parameters, channels)
    if gain := parameters.gain:
        signals = [Signal(each.name, "", gain, electrode=each) for each in electrodes]
        if loose := [each.name for each in electrodes if each.group == NO_GROUP]:
            ledger.warn(
                f"{session.base} has {count(len(loose), 'channel')} in no anatomical group, the first being "
                f"channel {loose[0]}. All are kept, in an electrode group of their own."
            )
    else:
        signals = [Signal(each.name, "Unscaled", 1.0, UNKNOWN_UNIT) for each in electrodes]
        ledger.warn(
            f"No XML file gives the gain of {path.name}, so it is kept as it is stored, with no unit."
        )
    if positive(parameters.root.findtext("acquisitionSystem/offset", "").lstrip(" -")):
        ledger.warn(f"The XML file of {session.base} gives an offset, which is not taken off the samples.")
    samples = FileRows(path, tables.stored_type(parameters), (length, len(channels)))
    experiment.series += split_stream(
        kind, path.name, samples, Regular(0, session.rate_of(kind)), signals, kind, path.name
    )


NEUROSCOPE = Format("neuroscope", "NeuroScope", find, widen, survey, load, is_sorting=is_sorting)
