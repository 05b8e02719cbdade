"""A folder read as the pipeline reads it, and compared with what a rig wrote."""

from types import SimpleNamespace

import numpy as np

from nwbtui.recordings.model import Regular
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one


def read(path):
    found, ledger = find_one(path), Ledger()
    survey = found.format.survey(found.path, {})
    experiments = found.format.load(found.path, {}, ledger)
    assert list(survey.starts) == [experiment.label for experiment in experiments]
    return SimpleNamespace(
        path=found.path,
        survey=survey,
        start=next(iter(survey.starts.values())),
        experiments=experiments,
        first=experiments[0],
        warnings="\n".join(ledger.warnings),
        losses="\n".join(ledger.losses),
        receipt=ledger.receipt(found.files(survey)),
    )


def whole(rows):
    return rows.read(0, rows.shape[0])


def times_of(series):
    if isinstance(series.times, Regular):
        return series.times.start + np.arange(series.samples.shape[0]) / series.times.rate
    return whole(series.times)


def close(times, expected, within=1e-8):
    np.testing.assert_allclose(times, expected, rtol=0, atol=within)


def assert_holds(result, truth):
    """Every sample, gain, time, edge, message and spike, and nothing else."""
    assert result.receipt.holds_all_data, result.warnings
    for experiment, number in zip(result.experiments, truth.starts, strict=True):
        series, spikes = iter(experiment.series), iter(experiment.spikes)
        edges = (table for table in experiment.events if "line" in table.columns)
        for stream in (each for each in truth.streams if each.experiment == number and len(each.samples)):
            parts = [next(series)]
            while sum(part.samples.shape[1] for part in parts) < len(stream.names):
                parts.append(next(series))
            assert np.array_equal(np.hstack([whole(part.samples) for part in parts]), stream.samples)
            np.testing.assert_allclose([gain for part in parts for gain in part.gains], stream.gains)
            names = [electrode.name for part in parts for electrode in part.electrodes or []]
            assert names == stream.names[: stream.electrodes]
            for part in parts:
                close(times_of(part), stream.times)
            table = next(edges)
            close(table.times, stream.ttl_times)
            line, state, word = (table.columns[name].values for name in ("line", "state", "full_word"))
            assert np.array_equal(np.where(state, line, -line), stream.ttl_states)
            assert np.array_equal(word, np.where(state, 2 ** (line - 1), 0))
            for site, (times, waveforms, clusters) in enumerate(stream.spikes):
                found = next(spikes)
                close(found.times, times)
                assert np.array_equal(whole(found.waveforms), waveforms)
                assert np.array_equal(found.columns["cluster"].values, clusters)
                assert found.electrodes == parts[0].electrodes[2 * site : 2 * site + 2]
                np.testing.assert_allclose(found.gains, stream.gains[:2])
        assert [next(rest, None) for rest in (series, spikes, edges)] == [None] * 3
        texts = [table for table in experiment.events if "text" in table.columns]
        expected = truth.messages[number]
        assert [text for each in texts for text in each.columns["text"].values] == [t for _, t in expected]
        close([time for each in texts for time in each.times], [time for time, _ in expected])
