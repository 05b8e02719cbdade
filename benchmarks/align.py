"""Match 1,000 seeded pairs of pulse trains, beside IBL's sync_timestamps, and time a million pulses.

python -m benchmarks.align [PAIRS]

IBL's column is left out unless its package can be imported. To keep that out of the project's environment:

pip install --no-deps --target /tmp/ibl ibl-neuropixel ONE-api iblutil mtscomp colorlog pyarrow
PYTHONPATH=/tmp/ibl python -m benchmarks.align
"""

import signal
import sys
import time
import warnings
from collections import Counter, defaultdict

import numpy as np

from nwbtui.align import ClockMap, Refusal, match
from tests.rigs.pulses import KINDS, MATCHABLE, Pair, pair

try:
    from ibldsp.sync import sync_timestamps
except ImportError as error:
    print(f"Running without IBL's matcher: {error}")
    sync_timestamps = None


# Where many pulses are left unpaired, IBL's second pass is very slow. It is stopped after this much CPU.
PATIENCE = 0.5


def give_up(*_) -> None:
    raise TimeoutError


def ours(trains: Pair) -> ClockMap | None:
    found = match(trains.own, trains.main, rough_offset=trains.rough_offset)
    return None if isinstance(found, Refusal) else found


def ibl(trains: Pair):
    """With its defaults. It takes no rough start, so that is added first. An exception counts as a refusal."""
    start = trains.rough_offset or 0.0
    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        with warnings.catch_warnings(action="ignore"):
            to_main, _ = sync_timestamps(trains.own + start, trains.main)
    except (IndexError, TypeError, ValueError, np.linalg.LinAlgError):
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return lambda times: to_main(times + start)


def outcome(trains: Pair, error: float | None) -> str:
    """`rough` has every time within 20 ms, as when the right pulses are paired and a few false ones too."""
    if error is None:
        return "refused"
    return "right" if error <= trains.allowed else "rough" if error <= 0.02 else "wrong"


def compare(matcher, pairs: list[Pair]) -> None:
    counts: dict[str, Counter] = defaultdict(Counter)
    seconds, errors = defaultdict(list), defaultdict(list)
    for trains in pairs:
        began = time.process_time()
        try:
            found, said = matcher(trains), ""
        except TimeoutError:
            found, said = None, "stopped"
        took = time.process_time() - began
        error = trains.error(found) if found else None
        said = said or outcome(trains, error)
        for name in (trains.kind, "ALL MATCHABLE" if trains.kind in MATCHABLE else "ALL OTHERS"):
            counts[name][said] += 1
            seconds[name].append(took)
            errors[name] += [error] if said == "right" else []
    words = ("right", "rough", "wrong", "refused", "stopped")
    print(
        f"\n{matcher.__name__:26}",
        *(f"{word:>7}" for word in words),
        " CPU ms  worst error of a map, ms (medians)",
    )
    for name in (*KINDS, "ALL MATCHABLE", "ALL OTHERS"):
        error = f"{np.median(errors[name]) * 1e3:7.3f}" if errors[name] else ""
        figures = (f"{counts[name][word]:7}" for word in words)
        print(f"{name:26}", *figures, f"{np.median(seconds[name]) * 1e3:7.1f}", error)


def million(kind: str, seconds: float) -> None:
    trains = pair(3, kind, seconds)
    began = time.process_time()
    found = ours(trains)
    took = time.process_time() - began
    said = outcome(trains, trains.error(found) if found else None)
    print(f"{kind:26}{len(trains.own):10,} pulses  {took:5.1f} s of CPU  {said}")


if __name__ == "__main__":
    seeded = [
        pair(10_000 + seed) for seed in range(max(len(KINDS), int(sys.argv[1]) if sys.argv[1:] else 1000))
    ]
    for each in (ours, ibl) if sync_timestamps else (ours,):
        compare(each, seeded)
    print()
    for each_kind, length in (("wave", 1e6), ("random", 1e6), ("barcodes", 2.05e6), ("unrelated", 1e6)):
        million(each_kind, length)
