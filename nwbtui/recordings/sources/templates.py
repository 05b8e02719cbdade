"""Each unit's template waveform, as Phy shows it: with the whitening undone."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.recordings.sources.sorting import Templates, mapped

MOST_CHANNELS = 32
WAVEFORMS, UNWHITENING = "templates.npy", "whitening_mat_inv.npy"
# Kilosort and SpikeInterface spell it differently.
_CHANNELS = ("templates_ind.npy", "template_ind.npy")
FILES = (WAVEFORMS, UNWHITENING, *_CHANNELS)


def read_templates(folder: Path, matches: Mapping[tuple[int, int], int], channel_count: int) -> Templates:
    """`matches` counts the spikes of each cluster and template. A merged cluster gets their weighted mean."""
    shape = mapped(folder / WAVEFORMS).shape
    if len(shape) != 3 or 0 in shape or not all(0 <= template < shape[0] for _, template in matches):
        raise malformed(folder / WAVEFORMS, "it does not hold the templates that the spikes matched")
    places = _places(folder, shape)
    width = max(channel_count, int(places.max()) + 1)
    unwhitening = mapped(folder / UNWHITENING) if (folder / UNWHITENING).exists() else None
    if unwhitening is not None and unwhitening.shape != (width, width):
        raise malformed(folder / UNWHITENING, "it does not have the templates' channels")
    by_cluster: dict[int, dict[int, int]] = defaultdict(dict)
    for (cluster, template), spikes in sorted(matches.items()):
        by_cluster[cluster][template] = spikes
    kept = min(MOST_CHANNELS, width)
    waveforms = np.full((len(by_cluster), shape[1], kept), np.nan, np.float32)
    channels = np.full((len(by_cluster), kept), -1, np.int64)
    for row, shares in enumerate(by_cluster.values()):
        stored, mean = mapped(folder / WAVEFORMS), np.zeros((shape[1], width))
        for template, spikes in shares.items():
            used = places[template] >= 0
            mean[:, places[template, used]] += np.nan_to_num(stored[template][:, used]) * float(spikes)
        mean /= sum(shares.values())
        if unwhitening is not None:
            mean = mean @ unwhitening
        sizes = np.ptp(mean, axis=0)
        largest = np.argsort(-sizes, kind="stable")[:kept]
        largest = largest[sizes[largest] > 0]
        waveforms[row, :, : len(largest)], channels[row, : len(largest)] = mean[:, largest], largest
    return Templates(waveforms, channels)


def _places(folder: Path, shape: tuple[int, ...]) -> np.ndarray:
    """The channel of each template's columns. Sparse templates mark an unused one with -1."""
    path = next((folder / name for name in _CHANNELS if (folder / name).exists()), None)
    if path is None:
        return np.broadcast_to(np.arange(shape[2]), (shape[0], shape[2]))
    places = mapped(path)
    if places.shape != (shape[0], shape[2]) or not (np.abs(places) < 2**16).all():
        raise malformed(path, "it does not list the channels of each template")
    return places.astype(np.int64)
