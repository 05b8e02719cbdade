"""A Blackrock session is the .nev and the .ns1 to .ns9 that share a name. It is one Experiment."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nwbtui.core.evidence import Start
from nwbtui.recordings.blackrock import nev, nsx
from nwbtui.recordings.listing import Listing
from nwbtui.recordings.model import Experiment, Format, Options, Survey
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.vendor import as_lines, begins, finished, namesakes, unless_damaged

# The files of a session are made one after another, so their time origins differ a little.
MOST_SECONDS_APART = 5

_SUFFIX = re.compile(r"\.(ns[1-9]|nev)$", re.IGNORECASE)


@dataclass
class _Session:
    files: list[Path]
    streams: list[nsx.Nsx] = field(default_factory=list)
    packets: nev.Nev | None = None

    @property
    def opened(self) -> list[nsx.Nsx | nev.Nev]:
        return [*self.streams, *filter(None, [self.packets])]

    def zero_of(self, file: nsx.Nsx | nev.Nev) -> int:
        """A network clock (PTP) counts nanoseconds from long before the time origin."""
        if file.ticks_a_second != nsx.NANOSECONDS:
            return 0
        timed = [each for each in self.streams if each.ticks_a_second == nsx.NANOSECONDS]
        firsts = [block.tick for each in timed for block in each.blocks[:1]]
        if self.packets and self.packets.length and self.packets.ticks_a_second == nsx.NANOSECONDS:
            firsts.append(self.packets.tick_at(0))
        return min(firsts, default=0)


def find(listing: Listing) -> list[Path]:
    return _mains([listing.path / name for name in listing.files if _SUFFIX.search(name)])


def widen(path: Path) -> Path | None:
    own = path.is_file() and _SUFFIX.search(path.name)
    return next(iter(_mains(_own(path))), None) if own else None


def survey(path: Path, options: Options) -> Survey:
    session = _open(path, ledger := Ledger())
    packets, seconds = session.packets, [each.seconds for each in session.streams]
    if packets and packets.length and not seconds:
        seconds = [(packets.tick_at(packets.length - 1) - session.zero_of(packets)) / packets.ticks_a_second]
    numbers = {channel.number for each in session.streams for channel in each.channels}
    return Survey(
        starts={"": next((each.start for each in session.opened if each.start.moment), Start())},
        channel_count=len(numbers or (packets.gains if packets else ())) or None,
        sampling_rate_hz=max((each.rate for each in session.streams or session.opened), default=None),
        duration_seconds=max(seconds, default=None),
        problems=ledger.warnings,
        signs=ledger.signs,
        name=path.stem,
        files=namesakes(path),
    )


def load(path: Path, options: Options, ledger: Ledger) -> list[Experiment]:
    session = _open(path, ledger)
    experiment, labels = Experiment(sources=set(session.files)), _labels(session)
    gains, rates = session.packets.gains if session.packets else {}, {}
    for each in session.opened:
        with unless_damaged(each.path, ledger):
            if isinstance(each, nsx.Nsx):
                experiment.series += nsx.series_of(each, labels, gains, session.zero_of(each), ledger)
            else:
                nev.add_packets(each, labels, session.zero_of(each), experiment, ledger)
            rates[each.path.suffix[1:].lower()] = each.rate or nsx.BASE_RATE
            experiment.settings[f"{each.path.name} header"] = as_lines(each.facts)
            ledger.converted(each.path)
    return finished(experiment, path, rates, ledger)


def _own(path: Path) -> list[Path]:
    return [each for each in namesakes(path) if _SUFFIX.search(each.name)]


def _mains(paths: list[Path]) -> list[Path]:
    """Each session goes by its NSx file of the highest number, or else by its NEV file."""
    mains: dict[str, Path] = {}
    for path in sorted(paths, key=lambda each: each.suffix.lower(), reverse=True):
        if path.stem not in mains and begins(path, nsx.MARKS + nev.MARKS):
            mains[path.stem] = path
    return [path for path in paths if mains.get(path.stem) == path]


def _open(path: Path, ledger: Ledger) -> _Session:
    session = _Session(_own(path))
    for file in reversed(session.files):
        with unless_damaged(file, ledger):
            if is_nev(file):
                session.packets = nev.open_nev(file, ledger)
            else:
                session.streams.append(nsx.open_nsx(file, ledger))
    if not session.opened:
        finished(Experiment(), path, {}, ledger)
    moments = [datetime.fromisoformat(each.start.moment) for each in session.opened if each.start.moment]
    if moments and (apart := (max(moments) - min(moments)).total_seconds()) > MOST_SECONDS_APART:
        ledger.warn(
            f"The files named {path.stem} give starts that are {apart:,.0f} s apart. Their ticks are taken "
            "to be on one clock: check that they are of one session."
        )
    if any(each.ticks_a_second == nsx.NANOSECONDS for each in session.opened):
        ledger.warn(
            f"{path.stem} is timed by a network clock (PTP). Its first sample or event is taken to be at "
            "the time origin in its header."
        )
    return session


def _labels(session: _Session) -> dict[int, str]:
    """One name for each electrode, whichever files it is in."""
    named = dict(session.packets.labels) if session.packets else {}
    for channel in (channel for each in session.streams for channel in each.channels):
        named[channel.number] = channel.label or named.get(channel.number, "")
    uses = Counter(named.values())
    return {
        number: label if label and uses[label] == 1 else f"{label}_{number}" if label else f"chan{number}"
        for number, label in named.items()
    }


def is_nev(path: Path) -> bool:
    return path.suffix.lower() == ".nev"


def is_sorting(path: Path) -> bool:
    """Offline Sorter saves the spikes of `a.nev` as `a-01.nev`, beside it."""
    stem = path.stem.rpartition("-")[0]
    return is_nev(path) and bool(stem) and bool(_own(path.with_stem(stem)))


BLACKROCK = Format("blackrock", "Blackrock", find, widen, survey, load, is_sorting=is_sorting)
