"""Early probes, unknown probes, survey runs and runs of many triggers."""

import pytest

from nwbtui.recordings.model import AS_FIRST_RELEASE
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one
from tests.recordings.reading import read
from tests.rigs.spikeglx import probe, write


def positions(experiment):
    return [each.position_um for each in experiment.series[0].electrodes]


def as_first_release(path):
    return find_one(path).load({AS_FIRST_RELEASE: "yes"}, Ledger())[0]


def test_a_survey_run_has_no_positions(tmp_path):
    write(tmp_path, "run_g0_t0", probe(), imIsSvyRun="true", **{"~svySBTT": "(0 1 1000 1200)"})
    result = read(tmp_path)
    assert positions(result.first) == [None] * 6
    assert "survey run" in result.warnings


@pytest.mark.parametrize(
    ("model", "tags", "lines"),
    [("3A", {}, {0, 6, 12}), ("1.0", {"appVersion": 20180829}, {0, 6, 12}), ("1.0", {}, {6})],
)
def test_each_bit_of_an_early_sync_word_is_a_line(tmp_path, model, tags, lines):
    written = write(tmp_path, "run_g0_t0", probe(model), fileSHA1=0, **tags)
    written.samples[100:200, -1] |= 1 | 1 << 12
    written.bin.write_bytes(written.samples.tobytes())
    assert set(read(tmp_path).first.events[0].columns["line"].values) == lines
    assert set(as_first_release(tmp_path).events[0].columns["line"].values) == {6}


def test_a_bank_of_option_4_has_276_contacts(tmp_path):
    table = "(641251510,4,276)" + "".join(f"({channel} 1 0 500 250)" for channel in range(276))
    write(tmp_path, "run_g0_t0", probe("3A"), imProbeOpt=4, **{"~imroTbl": table})
    assert [y for _, y in positions(read(tmp_path).first)] == [2760, 2760, 2780, 2780, 2800, 2800]
    assert positions(as_first_release(tmp_path))[0][1] == 3840


def test_an_unknown_probe_is_placed_by_its_own_map(tmp_path):
    tags = {"imDatPrb_pn": "NP9999", "~snsGeomMap": "(NP9999,4,250,70)(0:27:0:1)(2:59:15:1)"}
    write(tmp_path, "run_g0_t0", probe("2.0", saved=[0, 200]), **tags)
    result = read(tmp_path)
    assert (positions(result.first), result.warnings) == ([(27, 0), (559, 15)], "")


@pytest.mark.parametrize(("model", "turns"), [("1.0", 13), ("2.0", 16)])
def test_each_electrode_has_its_sample_shift(tmp_path, model, turns):
    write(tmp_path, "run_g0_t0", probe(model))
    shifts = [each.properties["inter_sample_shift"] for each in read(tmp_path).first.series[0].electrodes]
    assert shifts == [turn / turns for turn in (0, 0, 1, 1, 2, 2)]


def test_many_triggers_give_one_warning_and_share_their_electrodes(tmp_path):
    for trigger in range(12):
        write(tmp_path, f"run_g0_t{trigger}", probe(), trigger, frames=30)
    result = read(tmp_path)
    assert len(result.warnings.splitlines()) == 1
    assert "10 other files" in result.warnings
    assert len({id(each.electrodes[0]) for each in result.first.series if each.electrodes}) == 1
