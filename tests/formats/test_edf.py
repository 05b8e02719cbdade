"""EDF+ with gaps, annotations alone, and headers as programs really write them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Examination
from nwbtui.nwb.neuroconv_formats.edf import add_file, measure
from nwbtui.recordings import edf
from nwbtui.recordings.model import Experiment, Regular
from nwbtui.recordings.receipt import Ledger
from tests.running import read_nwb, times_of

SAMPLES = np.random.default_rng(5).integers(-2000, 2000, (3, 10)).astype("<i2")
EEG = ("Cz", "", "uV", -200, 200, -2000, 2000, "", 10, "")
NOTES = ("EDF Annotations", "", "", -1, 1, -32768, 32767, "", 40, "")


def content(starts=(0, 1, 2), kind="EDF+D", signal=EEG, records=3, notes=b"+1.5\x150.25\x14lights off\x14"):
    signals = [signal, NOTES] if signal else [NOTES]
    fields = [("0", 8), ("m7 F 02-FEB-2021 X", 80), ("Startdate 06-MAY-2021 X Ann_Lee rig", 80)]
    fields += [("06.05.21", 8), ("10.00.01", 8), (256 * (len(signals) + 1), 8), (kind, 44), (records, 8)]
    fields += [(1 if signal else 0, 8), (len(signals), 4)]
    for width, *values in zip((16, 80, 8, 8, 8, 8, 8, 80, 8, 32), *signals, strict=True):
        fields += [(value, width) for value in values]
    data = "".join(str(text).ljust(width) for text, width in fields).encode("latin-1")
    for number, start in enumerate(starts):
        lists = f"+{start}\x14\x14\0".encode() + notes * (number == 1)
        data += SAMPLES[number].tobytes() * bool(signal) + lists.ljust(80, b"\0")
    return data


@pytest.fixture
def write(tmp_path):
    def run(data):
        (path := tmp_path / "in" / "night.edf").parent.mkdir(exist_ok=True)
        path.write_bytes(data)
        return path

    return run


def read(path):
    add_file(path, experiment := Experiment(), ledger := Ledger())
    return experiment, ledger


def test_edf_d_with_no_gaps_has_a_rate(held, write):
    with read_nwb(held(write(content((0.25, 1.25, 2.25))))) as nwb:
        series, events = nwb.acquisition["night_edf"], nwb.events["night_annotations"]
        assert np.array_equal(series.data[:, 0], SAMPLES.ravel())
        assert (series.starting_time, series.rate, series.conversion) == (0, 10, pytest.approx(1e-7))
        assert nwb.session_start_time.isoformat() == "2021-05-06T10:00:01.250000+00:00"
        assert events[:].values.tolist() == [[1.25, "lights off", 0.25]]
        assert nwb.experimenter == ("Ann Lee",)


def test_samples_after_a_gap_keep_their_times(attempt, write):
    result = attempt(write(content((0, 1, 60.5))))
    assert result.verified and result.receipt.holds_all_data
    assert any("1 gap, first at 2.000 s" in each for each in result.warnings)
    with read_nwb(result.nwb_file_path) as nwb:
        expected = np.add.outer([0, 1, 60.5], np.arange(10) / 10).ravel()
        np.testing.assert_allclose(times_of(nwb.acquisition["night_edf"]), expected)


def test_a_file_of_annotations_alone(held, write):
    with read_nwb(held(write(content(kind="EDF+C", signal=None)))) as nwb:
        assert not nwb.acquisition
        assert nwb.events["night_annotations"][:].values.tolist() == [[1.5, "lights off", 0.25]]


@pytest.mark.parametrize("unit", ["µV", "Âµ" + "V"])
def test_a_micro_sign_and_decimal_commas_are_read(write, unit):
    (series,) = read(write(content(signal=("Cz", "", unit, "-200,0", "200,0", *EEG[5:]))))[0].series
    assert (series.unit, series.gains) == ("volts", [pytest.approx(1e-7)])


def test_a_signal_with_no_range_is_kept_as_stored(write):
    experiment, ledger = read(write(content(signal=(*EEG[:5], 0, 0, *EEG[7:]))))
    assert (experiment.series[0].unit, experiment.series[0].gains) == ("unknown", [1])
    assert "kept as they are stored" in ledger.warnings[0]


def test_lists_that_run_together_and_texts_that_look_like_times(write):
    data = content(notes=b"+1.5\x14+3\x14+4\x14").replace(
        b"+2\x14\x14" + bytes(10), b"+2\x14\x14+2.5\x14stop\x14"
    )
    (events,) = read(write(data))[0].events
    assert list(zip(events.times, events.columns["label"].values, strict=True)) == [
        (1.5, "+3"), (1.5, "+4"), (2.5, "stop"),
    ]  # fmt: skip


def test_what_is_cut_uncounted_or_unreadable_is_named(write):
    experiment, ledger = read(write(content()[:-30]))
    assert experiment.series[0].samples.shape == (20, 1) and "holds 2 of its 3 records" in ledger.losses[0]
    experiment, ledger = read(write(content(records=-1)))
    assert experiment.series[0].samples.shape == (30, 1) and ledger.signs.unclosed
    (entry,) = read(write(content(notes=b"soon\x14lights off\x14")))[1].entries()
    assert entry.left_behind and "1 annotation with no readable time" in entry.reason


def test_records_out_of_order(write):
    with pytest.raises(NwbtuiError, match="times of its records are missing or overlap"):
        read(write(content((0, 2, 1))))
    experiment, ledger = read(write(content((0, 0, 0), "EDF+C")))
    assert experiment.series[0].times == Regular(0, 10) and "do not bear that out" in ledger.warnings[0]


@settings(max_examples=150, derandomize=True)
@given(
    st.integers(0, 1067), st.sampled_from([b"", b"-", b"0", b"9e99", b"nan", b"\0", b"\xff", b"\x14", b".5"])
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, place, patch):
    data, path = content((0, 1, 5)), tmp_path_factory.mktemp("example") / "damaged.edf"
    path.write_bytes(data[:place] + patch + data[place + len(patch) :] if patch else data[:place])
    try:
        measure(header := edf.read_header(path), Examination())
        edf.start_of(header), edf.stated_in(header)
        experiment, _ = read(path)
    except NwbtuiError as error:
        assert "damaged.edf" in str(error)
    else:
        assert all(each.samples.read(0, len(SAMPLES)).shape[0] == len(SAMPLES) for each in experiment.series)
