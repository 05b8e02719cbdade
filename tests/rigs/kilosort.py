"""Writes a Kilosort folder from Phy's description of its files, with none of nwbtui's code."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

LATENCY = 0.020
WAVEFORM = np.sin(np.linspace(0, 2 * np.pi, 61)) * -np.hanning(61)


@dataclass
class Sorted:
    """By cluster: its spikes' sample numbers and true times, and its largest channel.

    Cluster 0 of `sort_probe` fires once after each reward, on the sample nearest to LATENCY.
    """

    folder: Path
    samples: dict
    peaks: dict
    times: dict | None = None


def positions_of(channels):
    """On a Neuropixels 1.0 probe, from Kilosort's own origin."""
    return np.array([((27, 59, 11, 43)[each % 4], 20 + each // 2 * 20) for each in channels], np.float32)


def write_sorting(folder, samples, dat_path="temp_wh.dat", rate=30_000.0, channels=4, used=None, seed=0):
    """`samples` has each cluster's sample numbers. The sorted file has `channels` and a sync channel."""
    folder.mkdir(parents=True, exist_ok=True)
    used, random = np.array(range(channels) if used is None else used), np.random.default_rng(seed)
    (folder / "params.py").write_text(
        f"dat_path = '{dat_path}'\nn_channels_dat = {channels + 1}\ndtype = 'int16'\noffset = 0\n"
        f"sample_rate = {rate}\nhp_filtered = False\n"
    )
    times = np.concatenate(list(samples.values())).astype(np.int64)
    order = np.argsort(times, kind="stable")
    clusters = np.repeat(np.array(list(samples), np.int32), [len(each) for each in samples.values()])[order]
    np.save(folder / "spike_times.npy", times[order])
    np.save(folder / "spike_clusters.npy", clusters)
    np.save(folder / "spike_templates.npy", clusters)
    np.save(folder / "amplitudes.npy", 10 + 20 * random.random(len(times), np.float32))
    np.save(folder / "channel_map.npy", used.astype(np.int32))
    np.save(folder / "channel_positions.npy", positions_of(used))
    peaks = (np.arange(max(samples) + 1) + 1) % len(used)
    sizes = 0.5 ** np.abs(np.arange(len(used)) - peaks[:, None])
    # Whitening moves the largest channel, so a reader that forgets to undo it is found out.
    unwhitening = np.diag(np.where(np.arange(len(used)) % 2, 8.0, 1.0))
    whitened = WAVEFORM[:, None] * (sizes / np.diag(unwhitening))[:, None, :]
    np.save(folder / "templates.npy", whitened.astype(np.float32))
    np.save(folder / "whitening_mat_inv.npy", unwhitening.astype(np.float32))
    labels = {each: "mua" if each % 2 else "good" for each in samples}
    write_table(folder / "cluster_KSLabel.tsv", "KSLabel", labels)
    write_table(folder / "cluster_group.tsv", "KSLabel", labels)
    write_table(folder / "cluster_ContamPct.tsv", "ContamPct", {each: 1.5 * each for each in samples})
    return Sorted(folder, samples, {each: int(used[peaks[each]]) for each in samples})


def write_table(path, column, values):
    path.write_text(f"cluster_id\t{column}\n" + "".join(f"{key}\t{each}\n" for key, each in values.items()))


def sort_probe(session, probe, folder=None, seed=0, **options):
    """Sorts a probe of `session.write_session`, with its files end to end, into `kilosort4` beside them."""
    files, true = session.files[f"{probe}.ap"], session.times(f"{probe}.ap")
    random = np.random.default_rng([seed, *probe.encode()])
    wanted = session.pulses["reward"] + LATENCY
    nearest = np.rint(np.interp(wanted, true, np.arange(len(true)))).astype(np.int64)
    samples = {0: nearest[np.abs(true[nearest] - wanted) < 1e-4]}
    samples |= {each: np.sort(random.choice(len(true), 100 * each, replace=False)) for each in (1, 2, 4)}
    options = {
        "dat_path": ("', '".join(file.bin.as_posix() for file in files)),
        "rate": 30_000.0 + 0.25 * int(probe[4:]),
        "channels": files[0].samples.shape[1] - 1,
    } | options
    written = write_sorting(folder or files[0].bin.parent / "kilosort4", samples, seed=seed, **options)
    written.times = {each: true[rows] for each, rows in samples.items()}
    return written


def curate(written):
    """As Phy saves a merge of clusters 1 and 2 into 5, with cluster 0 labelled noise and 4 passed over."""
    clusters = np.load(written.folder / "spike_clusters.npy")
    np.save(written.folder / "spike_clusters.npy", np.where(np.isin(clusters, (1, 2)), 5, clusters))
    write_table(written.folder / "cluster_group.tsv", "group", {0: "noise", 5: "good"})
    write_table(written.folder / "cluster_KSLabel.tsv", "KSLabel", {0: "good", 4: "good", 5: "mua"})
    write_table(written.folder / "cluster_ContamPct.tsv", "ContamPct", {0: 0.0, 4: 6.0, 5: 3.0})
    for each in filter(None, (written.samples, written.times)):
        each[5] = np.sort(np.concatenate([each.pop(1), each.pop(2)]))
    written.peaks.pop(1)
    written.peaks[5] = written.peaks.pop(2)
    return written
