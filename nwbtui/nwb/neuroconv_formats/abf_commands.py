"""What an analog output commanded in each sweep, rebuilt from the protocol by Clampex's rules."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from nwbtui.nwb.neuroconv_formats.abf_header import FROM_EPOCHS, Epoch, Header, Output
from nwbtui.recordings.model import Rows
from nwbtui.recordings.rows import ComputedRows, joined

STEP, RAMP, PULSES, TRIANGLES, COSINES, BIPHASIC = 1, 2, 3, 4, 5, 7
TRAINS = (PULSES, TRIANGLES, COSINES, BIPHASIC)
# Clampex holds for this fraction of a sweep before the first epoch.
HOLDING_FRACTION = 64


def is_used(output: Output) -> bool:
    """An output that rests at zero is as likely to have nothing plugged into it."""
    return bool(output.holding or output.source > FROM_EPOCHS or _epochs(output))


def obstacle(header: Header, output: Output, lengths: list[int]) -> str | None:
    """Why the header does not settle this output's waveform, for sweeps of these lengths."""
    epochs = _epochs(output)
    if output.source > FROM_EPOCHS:
        return "it was played from a stimulus file"
    if header.changes:
        return "settings were changed during the recording"
    if header.episodic and header.user_list:
        return "a user list varies the protocol"
    if header.episodic and output.conditioned:
        return "a conditioning train comes before each sweep"
    if not epochs:
        # Clampfit drops the waveforms that it cannot save, and leaves their holding levels.
        return "the file was saved again without its waveform" if header.episodic and header.edited else None
    if header.alternates:
        return "the protocol alternates its outputs"
    if header.two_rates or set(lengths) != {header.sweep_samples}:
        return "the sweeps are not as long as the protocol's"
    varies = output.keeps_last_level or any(each.level_step or each.length_step for each in epochs)
    if varies and (
        len(lengths) > header.planned_sweeps or (header.edited and len(lengths) < header.planned_sweeps)
    ):
        return "sweeps may have been added or removed since the recording"
    if any(each.shape not in (STEP, RAMP, *TRAINS) for each in epochs):
        return "it has a kind of epoch that nwbtui does not know"
    if any(each.shape in TRAINS and each.period <= 0 for each in epochs):
        return "it has a train with no period"
    for sweep in (0, len(lengths) - 1):
        if any(end > lengths[0] for _, _, end, _ in _spans(output, sweep, lengths[0])):
            return "its epochs are longer than a sweep"
    return None


def waveform(output: Output, lengths: list[int]) -> Rows:
    """One column in the output's own unit, with the sweeps end to end."""
    return joined(
        [
            ComputedRows((length, 1), np.dtype(np.float32), partial(_levels, output, sweep, length))
            for sweep, length in enumerate(lengths)
        ]
    )


def _epochs(output: Output) -> list[Epoch]:
    return [each for each in output.epochs if each.shape] if output.source == FROM_EPOCHS else []


def _spans(output: Output, sweep: int, length: int) -> Iterator[tuple[Epoch, int, int, float]]:
    """Each epoch that lasts at all in this sweep, with its first sample, its end and its level."""
    begin = max(length // HOLDING_FRACTION, 1)
    for epoch in _epochs(output):
        if (samples := epoch.length + sweep * epoch.length_step) > 0:
            yield epoch, begin, begin + samples, epoch.level + sweep * epoch.level_step
            begin += samples


def _levels(output: Output, sweep: int, length: int, start: int, stop: int) -> np.ndarray:
    before = output.holding
    if output.keeps_last_level and sweep and (epochs := _epochs(output)):
        before = epochs[-1].level + (sweep - 1) * epochs[-1].level_step
    levels = np.full(stop - start, before, np.float32)
    for epoch, begin, end, level in _spans(output, sweep, length):
        if (low := max(begin, start)) < (high := min(end, stop)):
            share = _share(epoch, np.arange(low - begin, high - begin), end - begin)
            levels[low - start : high - start] = before + (level - before) * share
        levels[max(end - start, 0) :] = level if output.keeps_last_level else output.holding
        before = level
    return levels[:, None]


def _share(epoch: Epoch, samples: np.ndarray, length: int) -> np.ndarray:
    """How far these samples of an epoch lie from the level before it (0) to its own (1)."""
    if epoch.shape == STEP:
        return np.ones(len(samples))
    if epoch.shape == RAMP:
        return (samples + 1) / length
    period, width = epoch.period, epoch.width
    phase = samples % period
    if epoch.shape == COSINES:
        share = (1 - np.cos(2 * np.pi * phase / period)) / 2
    elif epoch.shape == TRIANGLES:
        share = np.where(phase < width, phase / max(width, 1), (period - phase) / max(period - width, 1))
    else:
        share = np.where((epoch.shape == BIPHASIC) & (2 * phase >= width), -1.0, 1.0) * (phase < width)
    # A pulse or a wave that would be cut by the epoch's end is not begun.
    needed = width if epoch.shape in (PULSES, BIPHASIC) else period
    return share * (samples - phase + min(needed, period) <= length)
