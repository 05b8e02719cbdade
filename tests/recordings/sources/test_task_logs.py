"""Bpod, pybpod, pyControl and Med-PC."""

import shutil
import struct
import zlib
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.formats import format_of
from tests.rigs import task_logs as rig

BPODS = [rig.bpod, rig.pybpod_json, rig.pybpod_csv]


def read(path, text=None, ledger=None, **options):
    if text is not None:
        path.write_bytes(text.encode())
    source = format_of(path).read(path, options, ledger or Ledger())
    return source, {each.name: each for each in source.contents}


def stays(states):
    return list(zip(states.columns["state"].values, states.starts, states.stops, strict=True))


@pytest.mark.parametrize("write", BPODS)
def test_states_and_events_count_from_their_trial(tmp_path, write):
    source, tables = read(write(tmp_path))
    trials = tables["trials"]
    assert (trials.starts.tolist(), trials.stops.tolist()) == ([2, 7], [5, 8])
    assert trials.columns["side"].values.tolist() == [0, 1]
    assert stays(tables["states"]) == [
        ("wait", 2, 3),
        ("cue", 3, 3.5),
        ("wait", 3.5, 4),
        ("reward", 4, 5),
        ("wait", 7, 8),
    ]
    assert tables["Port1In"].times.tolist() == [3.25, 4, 7.5]
    assert tables["Port1In"].columns["trial"].values.tolist() == [0, 0, 1]
    assert source.trains["trial_start"].tolist() == [2, 7] and source.trains["reward"].tolist() == [4]
    np.testing.assert_equal(
        trials.retimed(lambda times: times + 10).columns["reward_entry_time"].values, [14, np.nan]
    )


times = st.floats(0, 1e4)
stay_lists = st.lists(st.tuples(times, times).map(sorted), min_size=1, max_size=3)
some_trials = st.tuples(
    times,
    times,
    st.fixed_dictionaries({"a": stay_lists}),
    st.fixed_dictionaries({"Tup": st.lists(times, min_size=1, max_size=3)}),
)


@given(write=st.sampled_from(BPODS), trials=st.lists(some_trials, min_size=1, max_size=3))
def test_any_number_of_trials_stays_and_events(tmp_path_factory, write, trials):
    source, _ = read(write(tmp_path_factory.mktemp("example"), trials))
    assert source.trains["a"].tolist() == sorted(t[0] + stay[0] for t in trials for stay in t[2]["a"])
    assert source.trains["Tup"].tolist() == sorted(t[0] + time for t in trials for time in t[3]["Tup"])


@pytest.fixture
def real_pybpod(real_data):
    return real_data.with_name("samples") / "pybpod" / "_iblrig_taskData.raw.jsonable"


def test_the_real_encoder_is_put_on_bpods_clock(real_pybpod):
    source, tables = read(real_pybpod)
    own, _ = read(real_pybpod.with_name("_iblrig_encoderEvents.raw.ssv"))
    assert len(tables["trials"].starts) == 12 and len(own.trains["3"]) == 13
    assert np.abs(tables["encoder_code_3"].times[:12] - source.trains["closed_loop"]).max() < 1e-4
    assert np.abs(0.99998887 * tables["encoder_code_1"].times + 1.225759 - own.trains["1"]).max() < 1e-4


def test_an_encoder_of_another_session_is_a_question(real_pybpod, tmp_path):
    path = shutil.copyfile(real_pybpod, tmp_path / real_pybpod.name)
    (tmp_path / "_iblrig_encoderEvents.raw.ssv").write_text(
        "".join(f"{n**3 * 99991} 3 \n" for n in range(12))
    )
    assert read(path)[0].questions[0].field == "encoder"
    assert not read(path, encoder="none")[0].questions


def test_the_wheel_runs_on_when_its_counter_starts_again(tmp_path):
    (tmp_path / "_iblrig_encoderPositions.raw.ssv").write_text(f"{2**32 - 10**6} -4 \n1000000 7 \n")
    wheel = read(tmp_path / "_iblrig_encoderEvents.raw.ssv", "5 3 \n")[1]["wheel_position"]
    assert wheel.samples.tolist() == [-4, 7] and np.diff(wheel.times) == pytest.approx([2])


@pytest.mark.parametrize(
    ("name", "text", "end"), [("a.txt", rig.PYCONTROL_TXT, np.nan), ("a.tsv", rig.PYCONTROL_TSV, 8)]
)
def test_pycontrol(tmp_path, name, text, end):
    source, tables = read(tmp_path / name, text, start="wait", stop="reward")
    np.testing.assert_equal(stays(tables["states"]), [("wait", 2, 4), ("reward", 4, 7), ("wait", 7, end)])
    np.testing.assert_equal([tables["trials"].starts, tables["trials"].stops], [[2, 7], [4, np.nan]])
    assert tables["Port1In"].times.tolist() == [3.25]
    assert any("rewards: 1" in each for each in tables["task_messages"].columns["content"].values)
    assert (source.subject, source.began.replace(tzinfo=None)) == (
        "m7",
        datetime.fromisoformat("2021-05-06 10:00"),
    )
    assert "Port1In" in read(tmp_path / name, start="go")[0].questions[0].choices


def test_python_in_a_pycontrol_log_is_not_run(tmp_path):
    text = rig.PYCONTROL_TXT.replace('"unused": 4', f'"unused": open({str(tmp_path / "ran")!r}, "w")')
    assert "Port1In" in read(tmp_path / "a.txt", text)[1] and not (tmp_path / "ran").exists()


def test_a_last_line_that_is_cut_is_a_loss(tmp_path):
    source, _ = read(tmp_path / "a.txt", rig.PYCONTROL_TXT + "D 9000 1", ledger := Ledger())
    assert source.trains["wait"].tolist() == [2, 7] and "middle of line 16" in ledger.losses[0]


def test_the_real_medpc_file_is_asked_about_from_its_own_arrays(real_data):
    path = real_data.with_name("samples") / "medpc" / "example_rat_multipellet"
    assert read(path)[0].questions[0].choices[0] == "D"
    codes, unit = read(path, times="D")[0].questions
    assert codes.choices == ["E", "none"] and "in 10 ms, 62.0 minutes" in unit.prompt
    source, tables = read(path, times="D", codes="E", time_unit="10 ms", names="100: end")
    assert sum(len(each.times) for each in tables.values()) == 2064
    assert tables["end"].times.tolist() == [3720.35] and source.began.isoformat() == "2025-05-21T13:09:56"


@pytest.mark.parametrize(
    ("arrays", "options"),
    [
        (
            {"A": [10, 30, 0, 0], "B": [20, -987.987, 5]},
            {"times": "a, b", "names": {"A": "lick", "B": "cue"}},
        ),
        ({"A": [10.2, 20.11, 30.2]}, {"times": "A", "codes": "decimals", "names": {200: "lick", 110: "cue"}}),
        (
            {"A": [10, 10, 10], "B": [1, 0, 1]},
            {"times": "A", "codes": "B", "counted": "from-previous", "names": "1: lick; 0: cue"},
        ),
    ],
)
def test_each_way_that_medpc_programs_store_events(tmp_path, arrays, options):
    text = rig.medpc_text("R0", A=[1]) + rig.medpc_text(**arrays)
    assert read(tmp_path / "log", text)[0].questions[0].choices[1] == "2: 05/06/21 9:00:00 R1 box 1"
    _, tables = read(tmp_path / "log", session="2", time_unit="100 ms", **options)
    assert {name: each.times.tolist() for name, each in tables.items()} == {"lick": [1, 3], "cue": [2]}


@given(st.lists(st.tuples(st.integers(1, 10**6), st.integers(0, 20)), min_size=1, max_size=12).map(sorted))
def test_every_medpc_event_comes_back(tmp_path_factory, events):
    text = rig.medpc_text(D=[time for time, _ in events], E=[code for _, code in events])
    _, tables = read(tmp_path_factory.mktemp("example") / "log", text, times="D", codes="E", time_unit="s")
    assert sorted((time, int(name[5:])) for name, each in tables.items() for time in each.times) == events


@given(kind=st.integers(0, 5), start=st.floats(0, 1), length=st.sampled_from([1, 7, 40, 10**6]))
def test_a_log_with_a_piece_missing_is_read_or_refused_by_name(tmp_path_factory, kind, start, length):
    folder = tmp_path_factory.mktemp("example")
    if kind < 3:
        path = BPODS[kind](folder)
    else:
        path = folder / ("a.txt", "a.tsv", "log")[kind - 3]
        path.write_text((rig.PYCONTROL_TXT, rig.PYCONTROL_TSV, rig.medpc_text(D=range(1, 12)))[kind - 3])
    reader, whole = format_of(path), path.read_bytes()
    at = int(start * len(whole))
    path.write_bytes(whole[:at] + whole[at + length :])
    try:
        source = reader.read(path, {"times": "D", "time_unit": "s"}, Ledger())
    except NwbtuiError as error:
        assert path.name in str(error)
    else:
        assert source.contents or source.questions


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    ("sound", "damaged"),
    [
        ((9, 16), (0, 16)),
        ((9, 16), (14, 16)),
        ((6, 8, 6), (6, 8, 0x806)),
        ((5, 8, 1, 1), (5, 8, 50_000, 50_000)),
        ((4, 0, 5, 8, 1, 8), (4, 0, 5, 0, 1, 8)),
    ],
    ids=["no type", "an array for numbers", "no imaginary part", "a vast struct", "a text with no shape"],
)
def test_a_matlab_file_that_would_crash_scipy_is_refused(tmp_path, sound, damaged, compressed):
    path = rig.bpod(tmp_path, compressed=False)
    reader, whole = format_of(path), path.read_bytes()
    body = whole[128:].replace(*(np.array(each, "<u4").tobytes() for each in (sound, damaged)), 1)
    if compressed:
        body = struct.pack("<II", 15, len(packed := zlib.compress(body))) + packed
    path.write_bytes(whole[:128] + body)
    with pytest.raises(NwbtuiError, match="it is cut short, damaged, or not a MATLAB file"):
        reader.read(path, {}, Ledger())
