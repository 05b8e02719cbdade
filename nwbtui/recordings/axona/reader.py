"""An Axona trial is a .set file and the files that share its name. It is one Experiment."""

import re
from pathlib import Path

from nwbtui.core.evidence import Start
from nwbtui.recordings.axona import signals, tables
from nwbtui.recordings.axona.files import MARK, File, open_data, open_settings
from nwbtui.recordings.listing import Listing, size_of
from nwbtui.recordings.model import Experiment, Format, Options, Regular, Survey
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.vendor import begins, finished, mentions, named_from, namesakes, unless_damaged

MOST_TETRODES = 32

_EEG = re.compile(r"\.(eeg|egf)\d{0,2}", re.IGNORECASE)
_TETRODES = {f".{number}" for number in range(1, MOST_TETRODES + 1)}
_OTHERS = (".pos", ".inp", ".stm")
_CLUSTERS = re.compile(r"(.+)(?:_(\d+)\.cut|\.clu\.(\d+))", re.IGNORECASE)


def find(listing: Listing) -> list[Path]:
    return _mains([listing.path / name for name in listing.files if _is_own(name[name.rfind(".") :])])


def widen(path: Path) -> Path | None:
    if not path.is_file():
        return None
    if clusters := _CLUSTERS.fullmatch(path.name):
        path = path.with_name(f"{clusters[1]}.set")
    return next(iter(_mains(_own(path))), None) if _is_own(path.suffix) else None


def survey(path: Path, options: Options) -> Survey:
    settings, files = _open(path, ledger := Ledger())
    headers = [*filter(None, [settings]), *files]
    eegs = [each for each in files if _EEG.fullmatch(each.path.suffix)]
    rates, seconds = (
        [each.number("sample_rate") for each in eegs],
        [each.number("duration") for each in headers],
    )
    tetrodes = {each.path.suffix for each in files} & _TETRODES
    if settings and (raw := _raw(path)) and (rate := settings.number("rawRate")):
        rates.append(rate)
        seconds.append(size_of(raw) // signals.PACKET.itemsize * signals.PACKET_SAMPLES / rate)
        tetrodes |= {each for each in _TETRODES if settings.number(f"collectMask_{each[1:]}")}
    return Survey(
        starts={"": next((each.start for each in headers if each.start.moment), Start())},
        channel_count=len({each.path.suffix[4:] for each in eegs}) + tables.WIRES * len(tetrodes) or None,
        sampling_rate_hz=max(rates, default=0) or None,
        duration_seconds=max(seconds, default=0) or None,
        problems=ledger.warnings,
        signs=ledger.signs,
        name=path.stem,
        files=[*namesakes(path), *_cluster_files(path)],
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    settings, files = _open(path, ledger)
    experiment, eegs = Experiment(sources={*_own(path), *_cluster_files(path)}), []
    # Tint's cut is made from KlustaKwik's clusters, and so is the later word.
    by_age = sorted(_cluster_files(path).items(), key=lambda each: each[0].suffix.lower() == ".cut")
    clusters = {f".{number}": file for file, number in by_age}
    for file in files:
        suffix = file.path.suffix.lower()
        with unless_damaged(file.path, ledger):
            if suffix in _TETRODES:
                tables.add_tetrode(file, clusters.get(suffix), settings, experiment, ledger)
            elif suffix == ".pos":
                experiment.series += signals.position_series(file, ledger)
            elif suffix in _OTHERS:
                (tables.add_inputs if suffix == ".inp" else tables.add_stimuli)(file, experiment, ledger)
            elif (rows := signals.eeg_rows(file, ledger)).shape[0]:
                eegs.append((file, rows))
            experiment.settings[f"{file.path.name} header"] = file.text
            ledger.converted(file.path)
    experiment.series[:0] = signals.eeg_series(eegs, settings, ledger)
    if raw := _raw(path):
        with unless_damaged(raw, ledger):
            experiment.series[:0] = signals.raw_series(raw, settings, ledger)
    if settings:
        experiment.settings[settings.path.name] = settings.text
        ledger.converted(settings.path)
    rates = {
        each.stream: each.times.rate
        for each in experiment.series
        if each.stream and isinstance(each.times, Regular)
    }
    return finished(experiment, path, rates or {"Axona": 96_000}, ledger)


def _is_own(suffix: str) -> bool:
    return suffix.lower() in (".set", ".bin", *_OTHERS) or suffix in _TETRODES or bool(_EEG.fullmatch(suffix))


def _own(path: Path) -> list[Path]:
    return [each for each in namesakes(path) if _is_own(each.suffix)]


def _raw(path: Path) -> Path | None:
    return next((each for each in _own(path) if each.suffix.lower() == ".bin"), None)


def _mains(paths: list[Path]) -> list[Path]:
    """A trial goes by its .set file, or else by its first other one. Settings alone are no trial."""
    stems: dict[str, list[Path]] = {}
    for path in paths:
        stems.setdefault(path.stem, []).append(path)
    mains = []
    for own in stems.values():
        data = [each for each in own if each.suffix.lower() != ".set"]
        if data and (settings := [each for each in own if each not in data and mentions(each, MARK)]):
            mains.append(settings[0])
        elif headed := next(
            (each for each in data if each.suffix.lower() != ".bin" and begins(each, MARK)), None
        ):
            mains.append(headed)
    return mains


def _cluster_files(path: Path) -> dict[Path, int]:
    named = ((each, _CLUSTERS.fullmatch(each.name)) for each in named_from(path.parent, path.stem))
    return {each: int(found[2] or found[3]) for each, found in named if found and found[1] == path.stem}


def _open(path: Path, ledger: Ledger) -> tuple[File | None, list[File]]:
    settings, files = None, []
    for each in _own(path):
        with unless_damaged(each, ledger):
            if each.suffix.lower() == ".set":
                settings = open_settings(each)
            elif each.suffix.lower() != ".bin":
                files.append(file := open_data(each))
                if not file.ended:
                    ledger.unfinished(f"{each.name} has no data_end", unclosed=True)
    return settings, files


AXONA = Format("axona", "Axona", find, widen, survey, load)
