"""Each worked page's own recipe, notes, commands and Python, on a generated session whose true times are known."""

import textwrap

import numpy as np
import pynwb
import pytest

from tests.docs.pages import PAGES, blocks, examples
from tests.promises.in_process import document, working_in
from tests.rigs import camera, kilosort, openephys
from tests.rigs.photometry import write_ppd
from tests.rigs.study import write_whole

NEUROPIXELS, TETRODES, PHOTOMETRY = (
    f"docs/rigs/{name}.md" for name in ("neuropixels", "tetrodes", "photometry")
)
ANALYSIS = "docs/analysis.md"


def lay_out(page, data):
    """Saves the page's recipe and notes, and checks that the session's folder is as the page draws it."""
    study, recipe, subject, day, *names = map(str.strip, blocks(page, "text")[0].splitlines())
    folder = data / study / subject / day
    (data / study / recipe).write_text(blocks(page, "yaml")[0], "utf-8")
    (folder / "notes.txt").write_text(blocks(page, "markdown")[0], "utf-8")
    assert {each.name + "/" * each.is_dir() for each in folder.iterdir()} == set(names)


def typed(words, data):
    with working_in(data):
        return document(*(word.replace("/data/", f"{data.as_posix()}/") for word in words))


def run(code, data):
    names = {}
    exec(code.replace("/data/", f"{data.as_posix()}/"), names)
    return names


def close(found, true, seconds):
    np.testing.assert_allclose(np.asarray(found), true, rtol=0, atol=seconds)


@pytest.fixture(scope="module")
def neuropixels(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    whole = write_whole(data / "visual", seconds=12.0)
    whole.task.rename(whole.task.with_name("day1_task.csv"))
    lay_out(NEUROPIXELS, data)
    convert, add = examples(NEUROPIXELS)
    converted = typed(convert, data)
    whole.sort()
    return data, whole, converted, typed(add, data)


def test_neuropixels(neuropixels):
    _, _, converted, added = neuropixels
    assert converted["awaited"] == ["**/kilosort4"] and added["awaited"] == []
    assert len(added["alignments"]) >= 5 and all(each["aligned"] for each in added["alignments"])


def test_pynwb_and_spikeinterface(neuropixels):
    data, whole, *_ = neuropixels
    first, second = (run(code, data) for code in blocks(ANALYSIS, "python")[:2])
    pulses = whole.session.pulses
    close(first["trials"].start_time, pulses["trial_start"], 1e-3)
    close(first["rewards"], pulses["reward"], 1e-4)
    close(first["spikes"], whole.sortings["imec0"].times[0], 1e-5)
    close(first["frame_times"], whole.frame_times, 1e-4)
    close(first["snout"].get_timestamps(), whole.frame_times, 1e-4)
    assert set(first["nwb"].units["location"][:]) == {"VISp", "CA1"}
    assert f"version {first['nwb'].read_io.nwb_version[0].removesuffix('.0')} of NWB" in PAGES[ANALYSIS]

    # A Neuropixels 1.0 probe spans 1.2 V in 10 bits, behind each channel's gain.
    microvolts = (
        whole.session.files["imec0.ap"][0].samples[:30000, :-1] * 1.2e6 / 1024 / [500, 1000, 250, 500]
    )
    np.testing.assert_allclose(first["volts"] * 1e6, microvolts, rtol=1e-5)
    np.testing.assert_allclose(second["microvolts"], microvolts, rtol=1e-5)
    assert second["sorting"].unit_ids.tolist() == list(whole.sortings["imec0"].samples)
    assert second["samples"].tolist() == whole.sortings["imec0"].samples[0].tolist()


def test_pynapple(neuropixels):
    data, whole, *_ = neuropixels
    found = run(blocks(ANALYSIS, "python")[2], data)
    assert found["counts"].sum() == len(found["trials"]) == len(whole.session.pulses["reward"])
    close(found["edges"][:-1][found["counts"] > 0], kilosort.LATENCY, 0.0021)


def test_tetrodes(tmp_path):
    folder, rate = tmp_path / "maze/R7/day1", 30_000
    recording = openephys.Recording([openephys.Stream(frames=3 * rate, channels=16)])
    (stream,) = openephys.write_session(folder, experiments={1: [recording]}).streams
    frames, rewards = np.arange(6000, 84_000, 1000), np.array([20_100, 47_300, 71_700])
    openephys.write_pulses(stream, {1: frames, 2: rewards}, width=150)
    camera.write_deeplabcut(camera.write_video(folder / "top.mp4", len(frames)), len(frames))
    spikes = {0: rewards + 300, 8: np.arange(500, 80_000, 7001), 12: np.arange(900, 80_000, 5003)}
    kilosort.write_sorting(folder / "kilosort4", spikes, "continuous.dat", channels=15, used=range(16))
    lay_out(TETRODES, tmp_path)
    convert, fix = examples(TETRODES)
    assert typed(convert, tmp_path)["warnings"] == []
    typed(fix, tmp_path)
    with pynwb.NWBHDF5IO(tmp_path / "nwb/day1.nwb") as io:
        nwb = io.read()
        assert (nwb.subject.subject_id, nwb.subject.species) == ("R7", "Rattus norvegicus")
        assert np.array_equal(nwb.acquisition["ElectricalSeries_Rhythm_Data"].data, stream.samples)
        assert list(nwb.electrodes["location"][:]) == ["CA1"] * 8 + ["CA3"] * 4 + ["DG"] * 4
        assert list(nwb.units["location"][:]) == ["CA1", "CA3", "DG"]
        close(nwb.events["reward"]["timestamp"][:], rewards / rate, 1e-6)
        close(nwb.units["spike_times"][0], rewards / rate + 0.01, 1e-6)
        close(nwb.acquisition["Video top"].get_timestamps(), frames / rate, 1e-6)
        assert "PoseEstimationDeepLabCut" in nwb.processing["behavior"].data_interfaces


def test_photometry(tmp_path):
    """The task starts 3.2 s after the photometer, and the signal peaks 0.3 s after each reward."""
    folder, random, times = tmp_path / "dopamine/m7/day1", np.random.default_rng(0), np.arange(130 * 90) / 130
    pulses, cues = 4 + np.cumsum(random.uniform(0.5, 3.5, 35)), np.arange(6, 80, 7.3)
    high = ((times[:, None] >= pulses) & (times[:, None] < pulses + 0.05)).any(axis=1)
    signal = 9000 + 2000 * np.exp(-(((times[:, None] - cues - 1.3) / 0.1) ** 2)).sum(axis=1)
    analog, digital = np.column_stack([signal, 0 * times + 5000]), np.column_stack([high, 0 * high])
    write_ppd(folder / "m7-2021-05-06-100000.ppd", analog, digital)
    rows = [(each, "event\tsync\trsync") for each in pulses]
    for delay, state in enumerate(("cue", "reward", "interval")):
        rows += [(each + delay, f"state\t\t{state}") for each in cues]
    log = """\
        time\ttype\tsubtype\tcontent
        0.000\tinfo\tsubject_id\tm7
        0.000\tinfo\tstart_time\t2021-05-06T10:00:03.200
    """
    log = textwrap.dedent(log) + "".join(f"{at - 3.2:.3f}\t{row}\n" for at, row in sorted(rows))
    (folder / "m7-2021-05-06-100003.tsv").write_text(
        log + "85.000\tinfo\tend_time\t2021-05-06T10:01:28.200\n"
    )
    lay_out(PHOTOMETRY, tmp_path)
    (convert,) = examples(PHOTOMETRY)
    assert typed(convert, tmp_path)["warnings"] == []
    found = run(blocks(PHOTOMETRY, "python")[0], tmp_path)
    close(found["nwb"].trials["start_time"][:], cues, 1 / 130)
    close(found["nwb"].trials["stop_time"][:], cues + 2, 1 / 130)
    close(found["lags"][found["response"].argmax()], 0.3, 0.011)
    assert "dLight1.1" in found["nwb"].session_description
