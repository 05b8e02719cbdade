"""Which of a source's matches to propose, and under which pattern."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from nwbtui.core.recipe import SourceEntry, Sync
from nwbtui.recordings.sources.tables import heads
from nwbtui.study.learn.findings import Candidate, Match

# Each pair of a train and a line counts for up to 1 towards the times that it gives. A name that fits adds this.
BY_NAME = 0.5
LEAST_LEAD = 0.25
_ANY = {"t", "time", "times", "timestamp", "ms", "s", "line", "ttl", "in", "on"}


def rivals(candidate: Candidate, names: Mapping[str, str]) -> list[Match]:
    """The best match of each timing that is still in the running. `names` are the lab's, by wire."""
    timings: dict[int, list[Match]] = defaultdict(list)
    for each in candidate.matches:
        timings[each.timing].append(each)

    def weight(match: Match) -> float:
        return match.share + BY_NAME * _name_fits(
            train_of(match) or candidate.name, names.get(match.wire, "")
        )

    def support(matches: list[Match]) -> float:
        """A pulse that two lines both had, or a time that two columns both have, counts once."""
        return min(
            sum(
                max(weight(each) for each in matches if key(each) == value)
                for value in set(map(key, matches))
            )
            for key in (train_of, lambda each: each.wire)
        )

    def rank(match: Match) -> tuple[float, bool]:
        return round(weight(match), 1), train_of(match) == match.entry.settings.get("start", "trial_start")

    most = max(map(support, timings.values()), default=0)
    return [max(each, key=rank) for each in timings.values() if support(each) > most - LEAST_LEAD]


def train_of(match: Match) -> str:
    return (isinstance(match.entry.sync, Sync) and match.entry.sync.train) or ""


def pattern_of(candidate: Candidate, entries: Mapping[str, SourceEntry], doubted: Sequence[Candidate]) -> str:
    """One that takes no file of another kind. `entries` are by name, of all that are to be in the recipe."""
    own = entries[candidate.name]
    alike = {name for name, entry in entries.items() if entry == own}
    exact = next(
        each for each, others in candidate.patterns.items() if alike >= set(others) or each == candidate.name
    )
    if not (isinstance(own.sync, Sync) and own.sync.train and re.search(r"\d", exact)):
        return exact
    # Another day's table has this one's name but for a number, and a pattern with the number would find no other.
    alike |= {each.name for each in doubted if each.entry.format == own.format}
    return next((each for each, others in candidate.patterns.items() if alike >= set(others)), exact)


def _name_fits(train: str, name: str) -> bool:
    if heads.is_start(train) or heads.is_stop(train):
        return heads.is_stop(name) if heads.is_stop(train) else heads.is_start(name) or name == "trial"
    return bool(set(heads.words(PurePosixPath(train).stem)) & set(heads.words(name)) - _ANY)
