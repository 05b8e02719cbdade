"""pyPhotometry's and Neurophotometrics' files, read as their makers lay them out."""

import contextlib
import struct

import numpy as np
import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.formats import format_named, format_of
from nwbtui.recordings.sources.model import EventTable, Trace
from tests.rigs import photometry as rig
from tests.rigs.photometry import ppd, table


def read(path, ledger=None, **options):
    source = format_of(path).read(path, options, ledger or Ledger())
    return source, {each.name: each for each in source.contents if isinstance(each, Trace | EventTable)}


@pytest.mark.parametrize(
    ("mode", "detectors", "pulsed", "paired"),
    [
        ("2 colour continuous", (0, 1), False, False),
        ("1 colour time div.", (0, 0), True, False),
        ("2EX_2EM_pulsed", (0, 1), True, False),
        ("2EX_1EM_pulsed", (0, 0), True, True),
        ("3EX_2EM_pulsed", (0, 1, 0), True, True),
    ],
)
def test_each_mode_gives_every_signal_in_volts_and_every_edge(tmp_path, mode, detectors, pulsed, paired):
    random, leds = np.random.default_rng(len(mode)), len(detectors)
    analog, dark = random.integers(0, 2**15, (2, 60, leds))
    digital = random.integers(0, 2, (60, 4 - leds))
    path = rig.write_ppd(
        tmp_path / "a.ppd", analog, digital, mode, 100, dark if paired else None, n_digital_signals=4 - leds
    )
    source, held = read(path, ledger := Ledger())
    assert [entry.fate for entry in ledger.entries()] == ["converted"]
    for slot, detector in enumerate(detectors):
        trace = held[f"analog_{slot + 1}"]
        np.testing.assert_array_equal(trace.samples, (analog - dark * paired)[:, slot])
        assert (trace.gain, trace.unit, trace.times.rate) == (rig.VOLTS[detector], "volts", 100)
        assert trace.times.start == pytest.approx(pulsed * slot / 100 / leds)
        if paired:
            np.testing.assert_array_equal(held[f"analog_{slot + 1}_raw_baseline"].samples, dark[:, slot])
    edges = held["Edges_pyPhotometry"]
    for slot, levels in enumerate(digital.T):
        own, start = edges.columns["line"].values == slot + 1, pulsed * slot / 100 / leds
        changes = np.flatnonzero(np.diff(levels)) + 1
        np.testing.assert_allclose(edges.times[own], start + changes / 100)
        np.testing.assert_array_equal(edges.columns["state"].values[own], levels[changes])
        rises = changes[levels[changes] == 1]
        np.testing.assert_allclose(source.trains[f"digital_{slot + 1}"], start + (rises - 0.5) / 100)


def test_the_first_header_which_was_not_json(tmp_path):
    header = struct.pack("<12s19sBHII", b"m1".ljust(12), b"2018-06-01T09:30:00", 2, 130, 100_000, 200_000)
    (path := tmp_path / "a.ppd").write_bytes(b"\x2a\0" + header + struct.pack("<4H", 2, 4, 7, 8))
    trace = read(path)[1]["analog_2"]
    assert (trace.samples.tolist(), trace.gain, trace.times.rate) == ([2, 4], 0.0001, 130)


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ({"mode": "4 colour time div."}, "does not know how that orders its samples"),
        ({"sampling_rate": 0}, "no usable sampling_rate"),
        ({"volts_per_division": None}, "no usable volts_per_division"),
    ],
)
def test_a_header_that_cannot_be_trusted_is_refused(tmp_path, header, words):
    with pytest.raises(NwbtuiError, match=words):
        read(ppd(tmp_path / "a.ppd", **header)[0])


@pytest.mark.parametrize("counter", ["inf", "nan", "", "1e308"])
def test_a_frame_counter_that_is_no_number_is_refused(tmp_path, counter):
    path, _ = table(tmp_path / "a.csv")
    lines = path.read_text().split("\n")
    lines[5] = counter + lines[5][lines[5].index(",") :]
    path.write_text("\n".join(lines))
    with pytest.raises(NwbtuiError, match="FrameCounter is not a whole number"):
        format_named("neurophotometrics").read(path, {}, Ledger())


def test_a_ppd_that_is_cut_or_padded_says_so(tmp_path):
    path, analog, _ = ppd(tmp_path / "a.ppd")
    path.write_bytes(path.read_bytes() + bytes(4 * 13 + 3))
    _, held = read(path, ledger := Ledger())
    assert held["analog_1"].samples.tolist() == [*analog[:, 0], *[0] * 13]
    assert "cut short" in ledger.losses[0] and "only zeros for 0.1 s" in ledger.warnings[1]
    assert ledger.entries()[0].left_behind


@pytest.mark.parametrize(
    ("layout", "saved"),
    [
        ({}, lambda text: text.encode()),
        ({"state": "Flags"}, lambda text: text.strip().replace("\n", "\r\n").encode("utf-8-sig")),
        ({"clock": "SystemTimestamp"}, lambda text: text.replace(",", ";").replace(".", ",").encode()),
    ],
)
def test_each_region_has_a_trace_under_each_led(tmp_path, layout, saved):
    path, regions = table(tmp_path / "a.csv", **layout)
    path.write_bytes(saved(path.read_text()))
    source, held = read(path)
    assert sum(isinstance(each, Trace) for each in held.values()) == 4
    for name, values in regions.items():
        for first, led in ((1, "L415"), (2, "L470")):
            np.testing.assert_array_equal(held[f"{name}_{led}"].samples, values[first::2])
            np.testing.assert_allclose(held[f"{name}_{led}"].times, np.arange(first, 41, 2) / 40)
    assert list(source.trains) == ["input_0"]
    np.testing.assert_allclose(source.trains["input_0"], np.arange(1.5, 40, 4) / 40)


def test_times_that_cannot_be_seconds_are_a_question(tmp_path):
    path, _ = table(tmp_path / "a.csv", stamps=5e7 + 25.0 * np.arange(41))
    assert [each.field for each in read(path)[0].questions] == ["time_unit"]
    source, held = read(path, time_unit="milliseconds")
    assert not source.questions and held["Region0G_L470"].times[0] == pytest.approx(0.05)


def test_inputs_that_were_saved_apart_are_read_with_the_traces(tmp_path):
    path, _ = table(tmp_path / "a.csv")
    rows = [
        f"Input1,1,{level},{time},5{time}" for time, level in ((100.11, True), (100.2, False), (100.5, True))
    ]
    (tmp_path / "inputs.csv").write_text("\n".join(rows))
    (tmp_path / "yesterday.csv").write_text("Input1,1,True,7.5,57.5\n")
    source, held = read(path)
    np.testing.assert_allclose(source.trains["input_1"], [0.11, 0.5])
    edges = held["Edges_Neurophotometrics"]
    assert edges.columns["state"].values[edges.columns["line"].values == 1].tolist() == [1, 0, 1]
    assert [each.name for each in source.files] == ["a.csv", "inputs.csv"]


@pytest.mark.parametrize(("name", "write"), [("pyphotometry", ppd), ("neurophotometrics", table)])
def test_a_damaged_file_is_read_or_refused_in_plain_words(tmp_path, name, write):
    path, random = write(tmp_path / "a")[0], np.random.default_rng(1)
    whole, outcomes = path.read_bytes(), set()
    for _ in range(60):
        content = bytearray(whole[: random.integers(len(whole) * 2)])
        for at in random.integers(0, 300, random.integers(3)):
            content[at : at + 1] = random.choice([b",", b"\n", b'"', b"9", b"x", b"", b"-"])
        path.write_bytes(content)
        with contextlib.suppress(NwbtuiError):
            source = format_named(name).read(path, {}, Ledger())
            traces = [each for each in source.contents if isinstance(each, Trace)]
            assert traces and all(each.samples.dtype.kind in "iuf" and len(each.samples) for each in traces)
            outcomes.add(len(content) < len(whole))
    assert outcomes == {True, False}
