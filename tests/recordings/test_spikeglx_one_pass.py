"""A probe's file is read once, and gives just what two passes give."""

import hashlib
import re
from pathlib import Path

import numpy as np
import pytest

from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.write import chunks
from nwbtui.recordings import rows as rows_module
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ForecastError, ForecastRows
from nwbtui.recordings.scan import find_one
from nwbtui.recordings.spikeglx import sweep
from tests.rigs.session import Crystal, write_session
from tests.running import convert_here, read_nwb


def recorded(folder, seconds=12.0, **options):
    session = write_session(folder, seconds, streams=("imec0.ap",), channels=2, **options)
    return session.run, session.files["imec0.ap"][0]


def change(file, row, column, flip, signed=True):
    file.samples[row, column] ^= flip
    file.bin.write_bytes(file.samples.tobytes())
    if signed:
        digest = hashlib.sha1(file.samples.tobytes()).hexdigest().upper()
        file.meta.write_text(re.sub(r"fileSHA1=\w+", f"fileSHA1={digest}", file.meta.read_text()))


def load(run):
    ledger = Ledger()
    ledger.writes_all = True
    (experiment,) = find_one(run).load({}, ledger)
    return experiment, experiment.series[0].samples.whole


def true_edges(file):
    return (np.flatnonzero(np.diff(file.samples[:, -1] & 64)) + 1).tolist()


def stored_edges(path):
    with read_nwb(path) as nwb:
        (table,) = nwb.events.values()
        return table["sample_index"][:].tolist()


def test_the_samples_are_read_once(tmp_path, monkeypatch):
    run, file = recorded(tmp_path / "day", 60)
    sizes, read_into = [], rows_module.read_into
    for module in (rows_module, sweep):
        monkeypatch.setattr(
            module, "read_into", lambda *given: sizes.append(given[2].nbytes) or read_into(*given)
        )
    result = convert_here(run, tmp_path / "out")
    # The rest is the start of the wave, and the samples from which an encoder is chosen.
    assert 0 <= sum(sizes) - file.samples.nbytes < 4e6 < file.samples.nbytes / 2
    assert stored_edges(result.nwb_files[0]) == true_edges(file)
    assert result.receipt.holds_all_data
    assert verify(Path(result.nwb_files[0]), run).verified


@pytest.mark.parametrize("seed", range(12))
def test_a_steady_wave_is_forecast_wherever_the_file_ends(tmp_path, seed):
    chance = np.random.default_rng(seed)
    # Half of the files end within a few samples of an edge.
    seconds = 4.37005 + chance.integers(-9, 9) / 30_000 if seed % 2 else chance.uniform(3, 6)
    ppm = 0 if seed % 2 else chance.uniform(-150, 150)
    run, file = recorded(tmp_path, seconds, crystals={"imec0": Crystal(0, ppm)})
    experiment, whole = load(run)
    assert experiment.events[0].columns["sample_index"].values.tolist() == true_edges(file)
    while whole.proof.reach(len(file.samples)):
        pass


def test_a_glitch_between_edges_is_kept(tmp_path):
    run, file = recorded(tmp_path / "day")
    change(file, 200_000, -1, 64)
    assert isinstance(load(run)[1], ForecastRows)
    result = convert_here(run, tmp_path / "out")
    assert {200_000, 200_001} < set(true_edges(file))
    assert stored_edges(result.nwb_files[0]) == true_edges(file)
    assert result.receipt.holds_all_data


def test_a_wave_that_stops_is_swept_first(tmp_path):
    run, file = recorded(tmp_path)
    file.samples[200_000:, -1] = 0
    change(file, 0, 0, 0)
    experiment, whole = load(run)
    assert not isinstance(whole, ForecastRows)
    assert experiment.events[0].columns["sample_index"].values.tolist() == true_edges(file)


def test_a_changed_sample_is_a_loss_now_and_when_converted_again(tmp_path):
    run, file = recorded(tmp_path / "day")
    change(file, 200_000, 0, 1, signed=False)
    for _ in range(2):
        result = convert_here(run, tmp_path / "out")
        assert not result.receipt.holds_all_data
        assert "checksum (SHA-1)" in result.receipt.statement + str(result.receipt.losses)


@pytest.mark.parametrize("blocks_done", [1, 1000])
def test_rows_written_before_a_resume_are_proved_too(tmp_path, blocks_done):
    run, file = recorded(tmp_path, 40)
    change(file, 100_000, 0, 1, signed=False)
    layouts = chunks.lay_out({"ap": load(run)[0].series[0].samples}, "fast")
    sums = {"ap": chunks.empty_sums(layouts["ap"].rows, layouts["ap"].chunk[0])}
    sums["ap"].blocks = [""] * blocks_done
    with pytest.raises(ForecastError, match="checksum"):
        chunks.stream_arrays({"ap": lambda offset, chunk: chunk}, layouts, sums, lambda done: None)
