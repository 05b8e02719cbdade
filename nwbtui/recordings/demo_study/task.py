"""What happens in a simulated session, in seconds on the main clock, which is imec0's."""

from dataclasses import dataclass

import numpy as np

LINES = {"sync": 0, "camera": 1, "lick": 2, "reward": 3, "trial_start": 4}
WIDTHS = {"sync": 0.5, "camera": 0.005, "lick": 0.02, "reward": 0.04, "trial_start": 0.01}
TRIAL_SECONDS = 0.35
FRAMES_PER_SECOND = 30

Pulses = dict[str, np.ndarray]


@dataclass(frozen=True)
class Clock:
    """A device's clock, which starts `lag` seconds after the main one and runs `ppm` slow."""

    lag: float = 0.0
    ppm: float = 0.0

    def main(self, own: np.ndarray) -> np.ndarray:
        return self.lag + own * (1 + self.ppm * 1e-6)

    def own(self, main: np.ndarray) -> np.ndarray:
        return (main - self.lag) / (1 + self.ppm * 1e-6)


def draw_pulses(seconds: float, random: np.random.Generator) -> Pulses:
    """The onsets on each of LINES."""
    starts = 0.3 + np.cumsum(random.uniform(0.4, 0.8, int(3 * seconds) + 1))
    starts = starts[starts < seconds - 0.8]
    rewards = starts + random.uniform(0.1, 0.25, len(starts))
    licks = [rewards + random.uniform(first, first + 0.03, len(starts)) for first in (0.04, 0.11)]
    return {
        "sync": np.arange(0.37, seconds + 1, 1.000012),
        "camera": np.arange(random.uniform(0.3, 0.6), seconds - 0.5, 1 / FRAMES_PER_SECOND),
        "lick": np.sort(np.concatenate(licks)),
        "reward": rewards,
        "trial_start": starts,
    }


def level(pulses: Pulses, name: str, times: np.ndarray) -> np.ndarray:
    """1 at those of the rising `times` when the line is high, and 0 elsewhere."""
    high = np.zeros(len(times), "<i2")
    for first, last in np.searchsorted(times, np.column_stack([pulses[name], pulses[name] + WIDTHS[name]])):
        high[first:last] = 1
    return high
