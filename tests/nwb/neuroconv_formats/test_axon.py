"""ABF files against a reading of their bytes that shares nothing with nwbtui or Neo."""

import base64
import json
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.neuroconv_formats import abf_commands
from nwbtui.nwb.neuroconv_formats.abf_header import Epoch, Output
from tests.rigs.catalogue import abf_with_two_channels
from tests.running import SUBJECT, convert_here, read_nwb, times_of
from tests.systems import let_go

START = {"session_start_time": "2021-05-06T10:00:00+00:00"}
STEPS, RAMPS = "data/abf/171116sh_0011.abf", "data/abf/invalidDate-abf2.abf"
TAGGED = "samples/abf/multichannelAbf1WithTags.abf"
VOLTAGE_CLAMP = {"reader.response_channel_name": "IN0", "reader.mode": "voltage_clamp"}
CURRENT_CLAMP = {"reader.response_channel_name": "Vm", "reader.mode": "current_clamp"}
# An ABF 1 protocol of three sweeps. Output 0 holds at -5 pA, and steps to 10, 30 and 50 pA for 400 samples.
PROTOCOL = [
    (138, "i4xi", 2000, 3),
    (1346, "8s8s", b"pA", b"pA"),
    (1394, "f", -5),
    (2296, "h2xh", 1, 1),
    (2308, "h", 1),
    (2348, "f", 10),
    (2428, "f", 20),
    (2508, "i", 400),
]


@pytest.fixture
def convert(tmp_path, jobs_here):
    return lambda source, values: convert_here(source, tmp_path / "out", SUBJECT | START | values)


@pytest.fixture
def real(real_data, tmp_path):
    def alone(name):
        if not (source := real_data.parent / name).is_file():
            pytest.skip(f"../shared/{name} is absent")
        (tmp_path / "in").mkdir()
        (copy := tmp_path / "in" / source.name).write_bytes(source.read_bytes())
        return copy

    return alone


def with_protocol(folder, *changes):
    path = abf_with_two_channels(folder / "in")
    content = bytearray(path.read_bytes())
    for offset, layout, *values in (*PROTOCOL, *changes):
        struct.pack_into(f"<{layout}", content, offset, *values)
    path.write_bytes(content)
    return path


def by_hand(content):
    def at(offset, layout):
        values = struct.unpack_from(f"<{layout}", content, offset)
        return values if len(values) > 1 else values[0]

    if content[:4] == b"ABF2":
        protocol, inputs, data, synch = (at(76 + 16 * section, "IIq") for section in (0, 1, 10, 15))
        protocol, inputs, channels = protocol[0] * 512, inputs[0] * 512, inputs[2]
        first, length, table, sweeps = data[0], data[2], synch[0], synch[2]
        step, tick = at(protocol + 2, "f"), at(protocol + 14, "f")
        scale = at(inputs + 40, "f") * at(inputs + 48, "f") * at(inputs + 28, "f") * at(inputs + 6, "f")
        gains = [at(protocol + 110, "f") / at(protocol + 118, "i") / scale]
        offsets = [at(inputs + 44, "f") - at(inputs + 52, "f")]
    else:
        first, length, (table, sweeps), channels = at(40, "i"), at(10, "i"), at(92, "2i"), at(120, "h")
        step, tick = at(122, "f") * channels, at(130, "f")
        scales = np.prod([at(offset, "16f") for offset in (730, 922, 1050)], axis=0)
        scales *= np.where(at(4512, "16h"), at(4576, "16f"), 1)
        order = list(at(410, "16h")[:channels])
        gains = at(244, "f") / at(252, "i") / scales[order]
        offsets = np.subtract(at(986, "16f"), at(1114, "16f"))[order]
    starts = np.frombuffer(content, "<i4", 2 * sweeps, table * 512)[::2] * tick
    samples = np.frombuffer(content, "<i2", length, first * 512).reshape(-1, channels)
    times = (starts[:, None] + np.arange(len(samples) // sweeps) * step).ravel() / 1e6
    return SimpleNamespace(samples=samples, gains=gains, offsets=offsets, times=times, sweeps=sweeps)


def sweeps_of(nwb):
    """The command and the response of each row of the recordings table, in volts and amperes."""
    table = nwb.intracellular_recordings
    return [
        np.array([each.data * each.timeseries.conversion + each.timeseries.offset for each in column[:]])
        for column in (table["stimuli"]["stimulus"], table["responses"]["response"])
    ]


@pytest.mark.parametrize("name", [STEPS, RAMPS, TAGGED])
def test_a_real_file_is_held_in_full(convert, real, name):
    source = real(name)
    result, truth = convert(source, VOLTAGE_CLAMP), by_hand(source.read_bytes())
    assert result.verified and result.receipt.holds_all_data
    assert verify(Path(result.nwb_file_path), source).verified
    with read_nwb(result.nwb_file_path) as nwb:
        channels = sorted(nwb.acquisition.values(), key=lambda each: each.unit)
        (stimulus,) = nwb.stimulus.values()
        samples = np.column_stack([each.data[:] for each in channels])
        assert np.array_equal(samples, truth.samples)
        for series, gain, offset, unit in zip(
            channels, truth.gains, truth.offsets, (1e-12, 1e-3), strict=False
        ):
            assert series.conversion == pytest.approx(gain * unit, rel=1e-6, abs=0)
            assert series.offset == pytest.approx(offset * unit, rel=1e-6, abs=0)
        for series in (*channels, stimulus):
            np.testing.assert_allclose(times_of(series), truth.times, rtol=0, atol=1e-9)

        assert (stimulus.neurodata_type, stimulus.unit) == ("VoltageClampStimulusSeries", "volts")
        commands, _ = sweeps_of(nwb)
        if name == STEPS:
            expected = np.repeat([-70, -80, -70], [156, 4000, 5844])
        elif name == RAMPS:
            fall = np.arange(1, 1001) / 100
            expected = np.concatenate([[-70] * 37, -70 - fall, -80 + fall, [-70] * 363])
        else:
            # Its header says only that the output holds at -50 mV. The step to -60 mV is in its second channel.
            expected = truth.samples[:, 1].reshape(truth.sweeps, -1) * truth.gains[1] + truth.offsets[1]
            assert np.round([expected.max(), expected.min()]).tolist() == [-50, -60]
        assert len(commands) == truth.sweeps
        np.testing.assert_allclose(commands * 1e3, np.broadcast_to(expected, commands.shape), atol=1e-4)

        tags = [
            (round(row.timestamp, 3), row.text)
            for each in nwb.events.values()
            for row in each[:].itertuples()
        ]
        assert tags == ([(173.978, "+TGOT"), (294.861, "-TGOT")] if name == TAGGED else [])

        (kept,) = (json.loads(each.data) for key, each in nwb.scratch.items() if key.endswith("bytes"))
        before, after = (base64.b64decode(kept[f"{side}_samples_base64"]) for side in ("before", "after"))
        assert before + samples.astype("<i2").tobytes() + after == source.read_bytes()


def test_an_iv_curve_is_drawn_from_the_nwb_file_alone(convert, real):
    """The real file's one step is made to rise by 10 mV a sweep, through a resistor of 500 megohms."""
    source = real(STEPS)
    content, millivolts = bytearray(source.read_bytes()), np.full((20, 10_000), -70.0)
    struct.pack_into("<f", content, 7 * 512 + 10, 10)
    millivolts[:, 156:4156] = np.arange(-80, 120, 10)[:, None]
    counts = np.rint(2 * millivolts / by_hand(content).gains[0]).astype("<i2")
    content[13 * 512 : 13 * 512 + counts.nbytes] = counts.tobytes()
    source.write_bytes(content)
    path = convert(source, {}).nwb_file_path
    let_go()
    source.unlink()
    with read_nwb(path) as nwb:
        volts, amperes = sweeps_of(nwb)
    step = np.ptp(volts, axis=0) > 0
    volts, amperes = volts[:, step].mean(axis=1), amperes[:, step].mean(axis=1)
    np.testing.assert_allclose(volts * 1e3, np.arange(-80, 120, 10), atol=1e-3)
    assert np.polyfit(amperes * 1e12, volts * 1e6, 1)[0] == pytest.approx(500, rel=1e-3)


def test_the_command_begins_where_the_real_cell_responds(convert, real):
    with read_nwb(convert(real(STEPS), {}).nwb_file_path) as nwb:
        volts, amperes = (np.diff(each.mean(axis=0)) for each in sweeps_of(nwb))
    assert 0 <= amperes.argmin() - volts.argmin() <= 5
    assert 0 <= amperes.argmax() - volts.argmax() <= 5


def test_two_outputs_are_a_question_and_both_are_kept(convert, tmp_path):
    source = with_protocol(tmp_path, (1398, "f", 7))
    (question,) = convert(source, CURRENT_CLAMP).questions
    assert (question.field, question.choices) == ("reader.command", ["Cmd 0", "Cmd 1", "none"])
    result = convert(source, CURRENT_CLAMP | {"reader.command": "cmd0"})
    with read_nwb(result.nwb_file_path) as nwb:
        expected = [np.repeat([-5, level, -5], [15, 400, 585]) for level in (10, 30, 50)]
        np.testing.assert_allclose(sweeps_of(nwb)[0] * 1e12, expected, rtol=1e-6)
        np.testing.assert_allclose(nwb.stimulus["cell_Cmd_1"].get_data_in_units(), 7e-12, rtol=1e-6)
    assert result.verified and result.receipt.holds_all_data


@pytest.mark.parametrize(
    ("change", "reason", "commands"),
    [
        ((2300, "h", 2), "stimulus file", 0),
        ((3360, "h", 1), "user list", 0),
        ((3260, "h", 1), "conditioning train", 0),
        ((5876, "h", 1), "alternates", 0),
        ((2588, "i", 300), "longer than a sweep", 0),
        ((2308, "h", 6), "kind of epoch", 0),
        ((4, "f", 1.5), "older than ABF 1.6", 0),
        ((1436, "h150xh", 1, 4), "digital outputs", 1),
        ((12 * 512 + 20, "i", 1000), "1,000 samples in no sweep", 0),
    ],
)
def test_what_cannot_be_rebuilt_is_named_and_not_invented(convert, tmp_path, change, reason, commands):
    result = convert(with_protocol(tmp_path, change), CURRENT_CLAMP)
    (entry,) = result.receipt.files
    assert entry.left_behind and reason in entry.reason and not result.receipt.holds_all_data
    with read_nwb(result.nwb_file_path) as nwb:
        assert len(nwb.stimulus) == commands


def test_times_with_no_unit_count_the_samples_of_all_channels(convert, tmp_path):
    source = with_protocol(tmp_path, (130, "f", 0), (44, "2i", 37, 1))
    tag = struct.pack("<i56shh", 15_000, b"5 \xb5M TTX".ljust(56), 1, 0)
    source.write_bytes(source.read_bytes().ljust(37 * 512, b"\0") + tag)
    with read_nwb(convert(source, CURRENT_CLAMP).nwb_file_path) as nwb:
        np.testing.assert_allclose(times_of(nwb.acquisition["cell_Im"])[::1000], [0, 0.5, 1])
        assert nwb.events["Tags"][:].values.tolist() == [[pytest.approx(0.75), "5 µM TTX", "comment"]]


@pytest.mark.parametrize(
    ("shape", "levels"),
    [
        (abf_commands.STEP, [10] * 10),
        (abf_commands.RAMP, range(1, 11)),
        (abf_commands.PULSES, [10, 10, 0, 0, 10, 10, 0, 0, 10, 10]),
        (abf_commands.BIPHASIC, [10, -10, 0, 0, 10, -10, 0, 0, 10, -10]),
        (abf_commands.TRIANGLES, [0, 5, 10, 5, 0, 5, 10, 5, 0, 0]),
        (abf_commands.COSINES, [0, 5, 10, 5, 0, 5, 10, 5, 0, 0]),
    ],
)
def test_each_shape_of_epoch_read_in_any_pieces(shape, levels):
    epochs = [Epoch(0, 99, 0, 5, 0, 0, 0), Epoch(shape, -60, 0, 10, 0, 4, 2)]
    rows = abf_commands.waveform(Output("Cmd 0", "mV", -70, 1, epochs=epochs), [128, 128])
    pieces = np.concatenate([rows.read(start, min(start + 7, 256)) for start in range(0, 256, 7)])
    np.testing.assert_allclose(pieces[:, 0] + 70, [0, 0, *levels, *[0] * 116] * 2, atol=1e-5)


def test_a_last_level_that_is_kept_begins_the_next_sweep():
    output = Output("Cmd 0", "pA", 0, 1, keeps_last_level=True, epochs=[Epoch(2, 4, 4, 2, 2, 0, 0)])
    assert abf_commands.waveform(output, [6, 6]).read(0, 12)[:, 0].tolist() == [
        0,
        2,
        4,
        4,
        4,
        4,
        4,
        5,
        6,
        7,
        8,
        8,
    ]


def test_zarr_is_refused_as_it_could_not_be_read_again(real_data, tmp_path, jobs_here):
    values = SUBJECT | START | {"reader.mode": "voltage_clamp", "reader.response_channel_name": "IN0"}
    result = convert_here(real_data / "abf" / "171116sh_0011.abf", tmp_path / "out", values, zarr=True)
    assert (result.error.code, list((tmp_path / "out").iterdir())) == ("zarr_unsupported", [])
