import shutil
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one, find_recordings
from nwbtui.recordings.spikeglx import sweep
from tests import running
from tests.recordings.reading import close, read, times_of, whole
from tests.rigs import spikeglx as rig
from tests.rigs.spikeglx import START, nidq, probe, write

CRASHED = dict.fromkeys(["fileSizeBytes", "fileSHA1", "fileTimeSecs", "firstSample"])
CATGT = {"fileSHA1": 0, "catGTCmdline0": "<CatGT -lf>", "fileCreateTime": "2025-01-01T00:00:00"}


def assert_holds(experiment, written, zero=0.0):
    parts = [each for each in experiment.series if written.bin.name in each.description]
    assert np.array_equal(np.hstack([whole(part.samples) for part in parts]), written.samples)
    np.testing.assert_allclose([gain for part in parts for gain in part.gains], written.layout.gains)
    for part in parts:
        close(times_of(part), written.times(zero))
    for (word, line), rows in written.edges.items():
        (table,) = (
            each for each in experiment.events if written.bin.name in each.description and word in each.name
        )
        mine = table.columns["line"].values == line
        close(table.times[mine], written.times(zero)[rows])
        assert table.columns["state"].values[mine].tolist() == [1, 0] * 3


def test_a_gate_with_every_kind_of_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "BLOCK_BYTES", 140)
    written = rig.gate(tmp_path / "souris é 1")
    (tmp_path / "souris é 1" / "._run_g0_t0.nidq.meta").write_bytes(b"\0")
    result = read(tmp_path)
    assert result.receipt.holds_all_data
    assert result.start.moment == START.isoformat()
    assert "gap of 9.9 s" in result.warnings
    assert len(result.first.settings) == 10
    for each in written:
        assert_holds(result.first, each, zero=4.0)


def test_the_nwb_file(tmp_path, out):
    truth = rig.sample(tmp_path / "rig")
    result = running.convert_here(truth.path, out)
    assert result.verified
    with running.read_nwb(result.nwb_file_path) as nwb:
        assert nwb.session_start_time == truth.start
        series = nwb.acquisition["ElectricalSeries_imec0_ap_g0_t0"]
        assert np.array_equal(series.data[:, 1], truth.traces[1].samples)
        np.testing.assert_allclose(running.gains_of(series), [each.gain for each in truth.traces[:6]])
        assert nwb.acquisition["ElectricalSeries_imec0_ap_g0_t1"].starting_time == 10.0
        assert nwb.devices["Neuropixels_imec1"].serial_number == "2040331001"
        assert len(nwb.electrodes) == 18


def test_neo_agrees(tmp_path):
    from neo.rawio import SpikeGLXRawIO

    for layout in (probe(), probe(band="lf"), probe("2013", number=1), nidq(), rig.onebox()):
        write(tmp_path, "run_g0_t0", layout)
    neo = SpikeGLXRawIO(tmp_path)
    neo.parse_header()
    series = read(tmp_path).first.series
    names = neo.header["signal_streams"]["name"].tolist()
    for name in ("imec0.ap", "imec0.lf", "imec1.ap", "nidq", "obx0"):
        ours, index = next(each for each in series if name.replace(".", "_") in each.name), names.index(name)
        theirs = neo.rescale_signal_raw_to_float(
            neo.get_analogsignal_chunk(stream_index=index), "float64", index
        )
        volts = theirs[:, : len(ours.gains)] * (1e-6 if "imec" in name else 1)
        np.testing.assert_allclose(whole(ours.samples) * ours.gains, volts)


@pytest.mark.parametrize(("model", "band"), [("3A", "ap"), ("1.0", "lf"), ("2.0", "ap"), ("2013", "ap")])
def test_a_subset_has_its_own_gains_and_positions(tmp_path, model, band):
    from probeinterface import read_spikeglx

    saved = [97, 98, 191, 300]
    written = write(tmp_path / "some", "run_g0_t0", probe(model, band, saved))
    full = read_spikeglx(write(tmp_path / "all", "run_g0_t0", probe(model, saved=range(384)), frames=9).meta)
    result = read(tmp_path / "some")
    assert_holds(result.first, written)
    electrodes = result.first.series[0].electrodes
    assert [list(each.position_um) for each in electrodes] == full.contact_positions[saved].tolist()
    if model.startswith("2"):
        assert [each.properties["shank"] for each in electrodes] == ["1", "1", "1", "3"]


def test_a_channel_moved_between_gates_gets_a_new_row(tmp_path):
    write(tmp_path, "run_g0_t0", probe())
    later = write(tmp_path, "run_g1_t0", probe(bank=1), 100)
    result = read(tmp_path)
    assert_holds(result.first, later)
    before, after = (each.electrodes[0] for each in result.first.series if each.electrodes)
    assert before.group != after.group
    assert after.position_um[1] - before.position_um[1] == 3840


@pytest.mark.parametrize("second", [0, 50])
def test_a_run_started_again_is_another_file(tmp_path, second):
    write(tmp_path, "run_g0_t0", nidq(), 2)
    write(tmp_path, "run_g1_t0", nidq(), second, start=START + timedelta(hours=2))
    starts = read(tmp_path).survey.starts
    assert list(starts) == ["", "g1_t0"]
    assert starts["g1_t0"].moment == (START + timedelta(hours=2, seconds=second)).isoformat()


def test_runs_that_share_a_folder_stay_apart(tmp_path):
    for run in "ab":
        write(tmp_path, f"{run}_g0_t0", nidq())
        write(tmp_path / f"{run}_g0_imec0", f"{run}_g0_t0", probe())
    write(tmp_path / "c_g0" / "renamed probe", "c_g0_t0", probe())
    found = list(find_recordings(tmp_path))
    assert [each.describe().file_count for each in found] == [4, 4, 2]
    assert read(tmp_path / "b_g0_t0.nidq.bin").survey.name == "b_g0"
    assert read(found[0].path).receipt.holds_all_data


def test_sessions_with_one_run_name_stay_apart(tmp_path):
    for day in ("day1", "day2"):
        write(tmp_path / "cage_g1" / day, "run_g0_t0", nidq())
    assert [each.path.name for each in find_recordings(tmp_path)] == ["day1", "day2"]


def test_opened_too_low(tmp_path):
    written = rig.gate(tmp_path / "run_g0")
    assert {find_one(path).path for path in (written[0].bin, written[0].bin.parent)} == {tmp_path / "run_g0"}


def test_catgt_beside_raw(tmp_path):
    raw = write(tmp_path, "run_g0_t0", probe("2.0"))
    made = write(
        tmp_path, "run_g0_tcat", probe("2.0", "lf"), **CATGT, fileCreateTime_original=START.isoformat()
    )
    write(tmp_path, "run_g0_tcat", probe("2.0"), **CATGT).bin.unlink()
    (tmp_path / "run_g0_ct_offsets.txt").write_text("sec_imap0:\t0\n")
    result = read(tmp_path)
    assert result.receipt.holds_all_data
    assert result.start.moment == START.isoformat()
    assert_holds(result.first, raw)
    assert_holds(result.first, made)


def test_the_day_that_catgt_ran_is_no_start(tmp_path):
    write(tmp_path, "run_g0_tcat", probe(), **CATGT)
    assert read(tmp_path).start.moment is None


def test_a_trigger_margin_comes_before_the_date(tmp_path):
    write(tmp_path, "run_g0_t0", nidq(), 20, trgTTLMarginS=3)
    assert read(tmp_path).start.moment == (START + timedelta(seconds=17)).isoformat()


def test_a_meta_from_a_crash(tmp_path):
    write(tmp_path, "run_g0_t0", probe(), 5)
    crashed = write(tmp_path, "run_g0_t1", probe(), 15, **CRASHED)
    result = read(tmp_path)
    assert_holds(result.first, crashed, zero=5)
    assert not result.losses
    assert "length is taken from the .bin" in result.warnings
    assert "no firstSample" in result.warnings


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda each: each.bin.write_bytes(each.bin.read_bytes()[:14_003]), "1,000 of 3,000 samples"),
        (lambda each: each.bin.write_bytes(each.bin.read_bytes()[::-1]), "may not be those recorded"),
        (lambda each: each.bin.unlink(), "is missing, with its 3,000 samples"),
        (lambda each: each.meta.unlink(), "ap.meta is missing"),
        (lambda each: (each.meta.unlink(), each.bin.unlink()), "other triggers have that stream"),
        (lambda each: each.meta.write_bytes(each.meta.read_bytes()[:900]), "with no unit"),
    ],
)
def test_losses_are_named_and_the_rest_is_kept(tmp_path, damage, words):
    first, *rest = rig.gate(tmp_path)
    damage(first)
    result = read(tmp_path)
    assert words in result.losses
    assert not result.receipt.holds_all_data
    for each in rest:
        assert_holds(result.first, each, zero=4.0)


@pytest.mark.parametrize("layout", [probe(), probe("2013"), nidq()], ids=["1.0", "2013", "nidq"])
def test_a_cut_meta_gives_right_data_or_a_loss(tmp_path, layout):
    written = write(tmp_path, "run_g0_t0", layout, frames=50)
    text = written.meta.read_bytes()

    @given(st.integers(0, 600) | st.integers(0, len(text)))
    def check(length):
        written.meta.write_bytes(text[:length])
        try:
            result = read(tmp_path)
        except NwbtuiError:
            return
        if not result.losses:
            assert_holds(result.first, written)

    check()


def test_progress_can_cancel(tmp_path):
    def cancel(done, total):
        raise InterruptedError(total)

    written = write(tmp_path, "run_g0_t0", nidq())
    with pytest.raises(InterruptedError, match=str(written.samples.nbytes)):
        find_one(tmp_path).load({}, Ledger(cancel))


def test_the_real_meta(real_data, tmp_path):
    (found,) = find_recordings(real_data / "spikeglx-meta-only")
    assert "is missing, with its 15,000 samples of 385 channels" in found.describe().problems[0]
    (meta,) = found.path.rglob("*.meta")
    shutil.copyfile(meta, tmp_path / meta.name)
    (tmp_path / meta.name).with_suffix(".bin").write_bytes(bytes(11_550_000))
    result = read(tmp_path)
    series = result.first.series[0]
    assert "checksum" in result.losses
    assert result.start.moment == "2023-04-15T15:56:51"
    assert series.gains == [0.5 / 8192 / 80] * 384
    assert series.electrodes[0].probe.serial_number == "20403314871"
    # SpikeGLX's own map measures from a shank's edge, 27 micrometres left of its first column.
    entries = meta.read_text().split("~snsGeomMap=")[1].split()[0].strip("()").split(")(")[1:]
    places = [[int(part) for part in entry.split(":")] for entry in entries]
    assert [each.position_um for each in series.electrodes] == [
        (250 * s + x - 27, y) for s, x, y, _ in places
    ]
