"""Tables of trials and events, as people save them."""

import csv
import json

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.sources.formats import format_named, format_of
from nwbtui.recordings.sources.tables.cells import typed

CLEAN = "start_time,stop_time,dose\n0.5,1.25,5 µl\n2.5,3.75,none\n"
BORIS = """Observation id,obs 1,,,,
,,,,,
Time offset (s),0.0,,,,
Time,Media file path,FPS,Subject,Behavior,Status
1.000,a.mp4,30.0,m1,groom,START
1.500,a.mp4,30.0,m2,groom,START
2.000,a.mp4,30.0,m1,jump,POINT
3.000,a.mp4,30.0,m1,groom,STOP
7.500,a.mp4,30.0,m2,groom,STOP
9.000,a.mp4,30.0,m1,rear,START
"""


@pytest.fixture
def read(tmp_path):
    def read(content, file="t.csv", format=None, **options):
        (path := tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        return (format_named(format) if format else format_of(path)).read(path, options, Ledger())

    return read


def values(table):
    return {name: column.values.tolist() for name, column in table.columns.items()}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("start_time,stop_time", "Start_Time,STOP TIME"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        "Mouse 7, day 2\n\n" + CLEAN + "\nExported by the rig\n",
        "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("dose\n", "dose\n-,-,\n"),
        CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("2.5,", "start_time,stop_time,dose\n2.5,"),
        "t_begin,t_finish,dose\nms,ms,\n500,1250,5 µl\n2500,3750,none\n",
        'Start (ms),Duration (s),dose\n500,0.75,5 µl\n"2,500.0",1.25,none\n',
        "start,end,dose\n0:00:00.5,00:01.25,5 µl\n0:00:02.5,0:00:03.75,none\n",
    ],
)
def test_each_way_of_saving_gives_the_same_trials(read, content):
    (trials,) = read(content).contents
    assert (trials.name, trials.starts.tolist(), trials.stops.tolist()) == (
        "trials",
        [0.5, 2.5],
        [1.25, 3.75],
    )
    assert values(trials) == {"dose": ["5 µl", "none"]}


def test_a_workbook_keeps_every_digit_and_asks_which_worksheet(tmp_path):
    book = openpyxl.Workbook()
    for name in ("am", "pm"):
        sheet = book.create_sheet(name)
        for row in (["Task"], ["start_time", "stop_time", "when"], [0.1234567890123456, 1, name]):
            sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert format_of(path).read(path, {}, Ledger()).questions[0].choices == ["am", "pm"]
    (trials,) = format_of(path).read(path, {"sheet": "pm"}, Ledger()).contents
    assert trials.starts.tolist() == [0.1234567890123456] and values(trials) == {"when": ["pm"]}


def test_the_recipe_names_columns_and_every_time_moves(read):
    text = "n,t_begin,t_finish,t_water,rt\n1,1000,2000,1500,300\n2,5000,6500,,250\n"
    (question,) = read(text).questions
    assert question.field == "time_unit" and "in ms, 4 seconds" in question.prompt
    source = read(
        text,
        start="t_begin",
        stop="t_finish",
        times=["t_water"],
        time_unit="ms",
        descriptions={"rt": "Latency"},
    )
    assert source.trains["t_begin"].tolist() == [1, 5] and source.trains["t_water"].tolist() == [1.5]
    (trials,) = source.retimed(lambda times: times + 10).contents
    assert trials.stops.tolist() == [12, 16.5] and trials.columns["rt"].description == "Latency"
    np.testing.assert_equal(values(trials), {"n": [1, 2], "t_water": [11.5, np.nan], "rt": [300, 250]})


@pytest.mark.parametrize(("unit", "start"), [("30000 Hz", 2), ("10 ms", 600), ("µs", 0.06), (0.5, 30000)])
def test_any_unit(read, unit, start):
    assert read("start,end\n60000,90000\n", time_unit=unit).contents[0].starts.tolist() == [start]


def test_a_wrong_name_or_unit_is_asked_again(read):
    assert read(CLEAN, start="t0").questions[0].choices == ["start_time", "stop_time"]
    assert '"ticks" is not a unit' in read(CLEAN, time_unit="ticks").questions[0].prompt


def test_a_comma_that_could_be_either_mark_is_asked(read):
    text = "start_time\tstop_time\n1,500\t2,250\n"
    assert read(text).questions[0].field == "decimal"
    assert read(text, decimal="comma").contents[0].starts.tolist() == [1.5]


def test_bids_events_with_their_descriptions(read, tmp_path):
    (tmp_path / "events.json").write_text(json.dumps({"response_time": {"Description": "From the cue"}}))
    source = read(
        "onset\tduration\ttrial_type\tresponse_time\n1\t2\tgo\t0.4\n9\tn/a\tstop\tn/a\n", "events.tsv"
    )
    (trials,) = source.contents
    np.testing.assert_equal(
        [trials.stops, trials.columns["response_time"].values], [[3, np.nan], [0.4, np.nan]]
    )
    assert trials.columns["response_time"].description == "From the cue." and len(source.files) == 2


def test_events_are_parted_by_name(read):
    tone, shock = read("Event,Onset,Offset\ntone,1.5,2.5\nshock,2.5,3\ntone,8,10\n").contents
    assert (tone.name, tone.times.tolist(), tone.durations.tolist()) == ("tone", [1.5, 8], [1, 2])
    assert (shock.name, shock.durations.tolist()) == ("shock", [0.5])


def test_boris_rows_pair_for_each_subject(read):
    source = read(BORIS)
    groom, jump, rear = source.contents
    assert (groom.times.tolist(), groom.durations.tolist(), values(groom)["Subject"]) == (
        [1, 1.5],
        [2, 6],
        ["m1", "m2"],
    )
    assert jump.durations is None and rear.times.tolist() == [9] and "obs 1" in groom.description
    assert source.warnings == [
        "In t.csv, starts with no stop or stops with no start are kept with no end: line 10."
    ]


def test_a_log_of_start_and_end_rows_gives_trials(read):
    source = read("time_ms,event,note\n100,trial_start,left\n150,lick,\n900,trial_end,hit\n")
    trials, lick = source.contents
    assert (trials.starts.tolist(), trials.stops.tolist(), lick.times.tolist()) == ([0.1], [0.9], [0.15])
    assert values(trials) == {"note": ["left"], "note_at_stop": ["hit"]}
    assert source.trains["trial_start"].tolist() == [0.1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "soon,5,x\n", 'line 4 has "soon" under "start_time"'),
        (CLEAN + "4,5,x,y\n", "more values than it has column heads, first on line 4"),
        (CLEAN + '4,5,"x\n6,7,y\n', "line 4 opens a quote"),
        ("start_time,stop_time\n", "no rows"),
    ],
)
def test_a_fault_is_named(read, text, cause):
    with pytest.raises(NwbtuiError, match=cause):
        read(text, format="trials")


@pytest.mark.parametrize(
    "text",
    [
        "subject,start_time,stop_time\nm1,10:30,11:00\n",
        "subject,date,start,end\nm1,2024-01-02,10:30:00,11:00:00\n",
        "time,x,y,trial\n0.1,3,4,1\n",
        "Frame Number,Time Stamp (ms)\n0,33\n",
        "cluster_id\tKSLabel\n0\tgood\n",
        "Time(ms),Input 0\n0,0.1\n",
    ],
)
def test_other_tables_are_not_taken_for_trials(tmp_path, text):
    (path := tmp_path / "a.csv").write_text(text)
    assert not format_named("trials").recognises(path) and not format_named("events").recognises(path)


def test_a_real_table(real_data):
    path = real_data.with_name("samples") / "trials" / "trials_df_test.csv"
    (question,) = format_of(path).read(path, {}, Ledger()).questions
    assert (question.field, question.choices[:3]) == (
        "start",
        ["stimOn_times", "feedback_times", "goCue_times"],
    )
    (trials,) = format_of(path).read(path, {"start": "stimOn_times"}, Ledger()).contents
    assert round(trials.starts[0], 4) == 25.1351
    assert [name for name, column in trials.columns.items() if column.is_time] == question.choices[:3]
    _, *rows = csv.reader(path.read_text().splitlines())
    for column, cells in zip(trials.columns.values(), zip(*rows, strict=True), strict=True):
        np.testing.assert_equal(column.values, [float(cell or "nan") for cell in cells])


@pytest.mark.parametrize("cells", [["007", "8"], ["1700000000000000001", ""], ["NA", "NA"], ["None", "1"]])
def test_cells_that_a_number_would_change_stay_text(cells):
    assert typed(cells).tolist() == cells


@given(
    rows=st.lists(st.tuples(st.floats(0, 1e7), st.integers(-(2**63) + 1, 2**63 - 1)), min_size=1, max_size=8),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "|."]),
    title=st.sampled_from(["", "Day 2\n", "rig,3\n\n"]),
)
def test_numbers_come_back_exactly(tmp_path_factory, rows, marks, title):
    lines = ["start_time,n", *(f"{start!r},{n}" for start, n in rows)]
    path = tmp_path_factory.mktemp("example") / "numbers.csv"
    path.write_text(title + "\n".join(lines).translate(str.maketrans(",.", marks)))
    (trials,) = format_named("trials").read(path, {}, Ledger()).contents
    assert list(zip(trials.starts.tolist(), values(trials)["n"], strict=True)) == rows


@given(
    st.lists(
        st.sampled_from(
            [
                *',;\t\n\n" ',
                "start",
                "stop",
                "time",
                "event",
                "1",
                "2.5",
                "ms",
                "a_on",
                "a_off",
                "NA",
                "1:02:03",
            ]
        ),
        max_size=30,
    )
)
def test_any_text_is_read_asked_about_or_refused(tmp_path_factory, parts):
    (path := tmp_path_factory.mktemp("example") / "any.csv").write_text("".join(parts))
    format_of(path)
    try:
        source = format_named("events").read(path, {"time_unit": "s"}, Ledger())
    except NwbtuiError as error:
        assert "any.csv" in str(error)
    else:
        assert source.contents or source.questions


def test_a_long_run_of_digits_that_is_no_number_is_text():
    """A pattern that backtracks over the digits would take hours."""
    cell = "9" * 1_000_000 + "x"
    assert typed([cell]).tolist() == [cell]
