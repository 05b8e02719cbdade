"""A recipe that is learned from one session holds what the evidence proves, and works on the next."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import nwbtui
from nwbtui.evidence.recipe_file import read_recipe
from nwbtui.recordings.demo_study import write_study
from nwbtui.recordings.spikeglx.sweep import Sweep
from nwbtui.study.learn.file_patterns import matched, patterns_for
from nwbtui.study.learn.layout import session_folder
from tests.promises.in_process import command, document
from tests.rigs import intan, openephys, task_logs
from tests.rigs.camera import write_camera, write_video
from tests.rigs.kilosort import sort_probe
from tests.rigs.photometry import write_session_ppd
from tests.rigs.session import write_session
from tests.rigs.study import TASK_CLOCK, write_task, write_whole
from tests.running import convert_here, read_nwb, state_of, times_of


@pytest.fixture
def session(tmp_path):
    """An NI card alone, with no source and no notes."""
    return write_session(tmp_path / "NP01/day1", streams=("nidq",), seconds=24.0)


def learn(folder, *said, **options):
    return nwbtui.recipe(folder, say=said, use_model=False, **options)


def table(path, heads, *columns, separator=","):
    rows = (separator.join(f"{cell}" for cell in row) for row in zip(*columns, strict=True))
    path.write_text("\n".join([separator.join(heads), *rows]) + "\n")


def only_source(learned):
    """With the line of its sync in place of that line's name."""
    (entry,) = learned.recipe["sources"]
    line = learned.recipe["lines"][entry["sync"]["line"]]
    return entry | {"sync": entry["sync"] | {"line": line.get("line") or line["channel"]}}


def asked(learned, start="reader."):
    return {each.field: each.choices for each in learned.questions if each.field.startswith(start)}


def test_what_is_saved_aligns_a_second_session_unedited(tmp_path, out, jobs_here):
    study = tmp_path / "study"
    first, second = (
        write_whole(study, name, seed=seed) for seed, name in enumerate(["NP01/day1", "NP02/day7"])
    )
    (study / "nwbtui-recipe.yaml").unlink()
    first.task.rename(first.task.with_name("NP01_day1_task.csv"))
    second.task.rename(second.task.with_name("NP02_day7_task.csv"))
    before = state_of(first.sort().session.folder)

    learned = document("recipe", first.session.folder, "--save", study / "nwbtui-recipe.yaml", status=3)
    assert state_of(first.session.folder) == before
    evidence = {each["key"]: each["evidence"] for each in learned["proposals"]}
    assert "t_begin, in milliseconds, matches line 4 of nidq within 0.5" in evidence["sources.*_task.csv"]
    assert "line 1 of nidq has 570 pulses and face.mp4 570 frames" in evidence["sources.face.mp4"]
    assert "run_g0_imec1/kilosort4, with 4 units, is imec1's" in evidence["sources.**/kilosort4"]
    assert list(learned["recipe"]["lines"]) == ["nidq_line_1", "nidq_line_4"]
    assert learned["recipe"]["sessions"] == "*/*" and "locations" not in learned["recipe"]

    result, truth = convert_here(second.sort().session.folder, out, timezone="UTC"), second.session.pulses
    assert (result.exit_status, result.questions) == (0, [])
    with read_nwb(result.nwb_file_path) as nwb:
        assert np.abs(nwb.trials["start_time"][:] - truth["trial_start"]).max() < 1.5e-3
        assert np.abs(nwb.trials["t_water"][:] - truth["reward"]).max() < 1.5e-3
        (poses,) = (each for each in nwb.objects.values() if hasattr(each, "pose_estimation_series"))
        for series in (nwb.acquisition["Video face"], *poses.pose_estimation_series.values()):
            assert np.abs(times_of(series) - second.frame_times).max() < 1e-4
        assert len(nwb.units) == 8


@pytest.mark.parametrize("seed", [1, 2])
def test_another_days_table_gets_no_match(session, tmp_path, seed):
    other = write_session(tmp_path / "other", seed=seed, streams=(), seconds=24.0).pulses
    write_task(session.folder / "np_task.csv", other["trial_start"], other["reward"])
    learned = learn(session.folder, save=tmp_path / "r.yaml")
    assert read_recipe(tmp_path / "r.yaml").sources == [] and learned.proposals == []
    assert asked(learned) == {"reader.np_task.csv.sync": ["leave-out", "unaligned", "same"]}


def test_another_days_table_beside_the_right_one_is_left_to_be_asked(session, tmp_path):
    other = write_session(tmp_path / "other", seed=1, streams=(), seconds=24.0).pulses
    write_task(session.folder / "old_task.csv", other["trial_start"], other["reward"])
    write_task(session.folder / "np_task.csv", session.pulses["trial_start"], session.pulses["reward"])
    learned = learn(session.folder)
    assert (only_source(learned)["files"], list(asked(learned))) == (
        "np_task.csv",
        ["reader.old_task.csv.sync"],
    )


@pytest.mark.parametrize(("unit", "ticks"), [("s", 1), ("us", 1e6), ("min", 1 / 60), ("25000 Hz", 25_000)])
def test_columns_and_units_are_found_with_no_help_from_the_heads(session, unit, ticks):
    starts, rewards = (TASK_CLOCK.own(session.pulses[name]) * ticks for name in ("trial_start", "reward"))
    columns = range(len(starts)), rewards, starts, np.random.default_rng(0).uniform(size=len(starts))
    table(session.folder / "log.tsv", ["n", "b", "a", "rt"], *columns, separator="\t")
    entry = only_source(learn(session.folder))
    assert (entry["start"], entry["times"], entry["time_unit"]) == ("a", ["b"], unit)
    assert (entry["format"], entry["sync"]) == ("events", {"line": 4, "column": "a"})


def as_workbook(path, rows):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["Remarks"])
    sheet = book.create_sheet("Run 1")
    for row in rows:
        sheet.append(row)
    book.save(path.with_suffix(".xlsx"))


def as_text(spell, separator=",", top="", encoding="utf-8"):
    def write(path, rows):
        cells = [rows[0], *(map(spell, row) for row in rows[1:])]
        path.write_text(top + "\r\n".join(map(separator.join, cells)) + "\r\n\r\n", encoding, newline="")

    return write


@pytest.mark.parametrize(
    "write",
    [
        as_text(lambda time: f"{time:.4f}".replace(".", ","), ";", encoding="utf-8-sig"),
        as_text(str, "\t", "Session 4, rig B\r\n\r\n", "utf-16"),
        as_text(lambda time: f"{time // 3600:.0f}:{time // 60 % 60:02.0f}:{time % 60:06.3f}"),
        as_text(lambda time: f"2026-12-01 {time // 3600:02.0f}:{time // 60 % 60:02.0f}:{time % 60:06.3f}"),
        as_workbook,
    ],
)
def test_a_table_as_people_save_it_is_matched_alike(session, write):
    starts, rewards = (TASK_CLOCK.own(session.pulses[name]).tolist() for name in ("trial_start", "reward"))
    write(
        session.folder / "task.csv",
        [["Trial Start", "Reward Time"], *map(list, zip(starts, rewards, strict=True))],
    )
    entry = only_source(learn(session.folder))
    assert (entry["format"], entry["times"]) == ("trials", ["Reward Time"])
    assert entry["sync"] == {"line": 4, "column": "Trial Start"}


def test_a_start_and_an_end_that_both_fit_are_a_question_until_something_tells(session):
    starts = TASK_CLOCK.own(session.pulses["trial_start"])
    table(session.folder / "trials.csv", ["start_s", "stop_s"], starts, starts + 0.4)
    field, choices = "reader.trials.csv.sync", ["start_s on line 4 of nidq", "stop_s on line 4 of nidq"]
    learned = learn(session.folder)
    assert "sources" not in learned.recipe and asked(learned) == {field: [*choices, "leave-out"]}
    assert only_source(learn(session.folder, answers={field: choices[1]}))["sync"]["column"] == "stop_s"
    assert only_source(learn(session.folder, "line 4 is trial start"))["sync"]["column"] == "start_s"


def test_a_table_of_events_is_matched_by_one_kind_of_row(session):
    rows = sorted(
        (round(1e3 * TASK_CLOCK.own(t)), name) for name in ("reward", "lick") for t in session.pulses[name]
    )
    table(session.folder / "events.csv", ["time", "event"], *zip(*rows, strict=True))
    entry = only_source(learn(session.folder))
    assert (entry["format"], entry["time_unit"]) == ("events", "ms")
    assert entry["sync"] in ({"line": 3, "event": "reward"}, {"line": 2, "event": "lick"})


def test_an_analog_channel_aligns_where_no_line_does(session):
    card = session.files["nidq"][0]
    card.samples[:, 3] &= 0b11
    card.bin.write_bytes(card.samples.tobytes())
    table(
        session.folder / "trials.csv",
        ["trial", "onset_s"],
        range(99, 99 + len(session.pulses["screen"])),
        session.pulses["screen"] + 7,
    )
    learned = learn(session.folder, "XA1 is screen")
    assert only_source(learned)["sync"] == {"line": "XA1", "column": "onset_s"}
    assert learned.recipe["lines"] == {"screen": {"stream": "nidq", "channel": "XA1", "threshold": 2.0}}


def test_a_task_log_is_matched_by_its_events(session):
    starts, rewards = (TASK_CLOCK.own(session.pulses[name]) for name in ("trial_start", "reward"))
    states = ({"wait": [[0, at]], "reward": [[at, 0.4]]} for at in rewards - starts)
    task_logs.bpod(
        session.folder, [(at, at + 0.4, each, {}) for at, each in zip(starts, states, strict=True)]
    )
    entry = only_source(learn(session.folder))
    assert entry == {"files": "*_poke.mat", "format": "bpod", "sync": {"line": 4, "event": "trial_start"}}


def test_a_photometers_input_is_matched(session):
    write_session_ppd(session, seconds=26)
    entry = only_source(learn(session.folder))
    assert entry["format"] == "pyphotometry" and entry["sync"].keys() == {"line", "input"}


def test_a_video_short_of_frames_is_a_question_and_its_poses_follow_the_answer(session):
    _, poses, _ = write_camera(session, dropped=[5, 6])
    assert [each["sync"] for each in learn(session.folder).recipe["sources"]] == [{"line": "nidq_line_1"}] * 2
    next(each for each in session.folder.glob("*.csv") if each != poses).unlink()
    learned = learn(session.folder)
    assert (
        "sources" not in learned.recipe
        and "688 frames, and line 1 of nidq has 690" in learned.questions[0].prompt
    )
    assert asked(learned) == {"reader.face.mp4.sync": ["line 1 of nidq", "leave-out", "unaligned", "same"]}
    learned = learn(session.folder, "line 1 is camera", answers={"reader.face.mp4.sync": "line 1"})
    assert [each["sync"] for each in learned.recipe["sources"]] == [{"line": "camera"}] * 2


def test_a_pattern_takes_no_video_that_its_line_does_not_prove(session):
    write_video(session.folder / "cam1.mp4", len(session.pulses["camera"]))
    write_video(session.folder / "cam2.mp4", 100)
    (session.folder / "broken.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    learned = learn(session.folder)
    assert only_source(learned)["files"] == "cam1.mp4"
    assert list(asked(learned)) == ["reader.broken.mp4.sync", "reader.cam2.mp4.sync"]


def test_names_come_from_the_notes_or_the_user(session):
    write_camera(session)
    (session.folder / "notes.txt").write_text("Mouse did well.\nNI: 2 lick, 3 reward, 7 laser\nimec0: VISp\n")
    learned = learn(session.folder, "line 1 is face camera and XA0 is wheel", "mouse", "lab: Example Lab")
    assert list(learned.recipe["lines"]) == ["face_camera", "lick", "reward", "wheel"]
    assert learned.recipe["sources"][0]["sync"] == {"line": "face_camera"}
    assert learned.recipe["metadata"] == {"species": "Mus musculus", "lab": "Example Lab"}
    assert list(asked(learned, "lines.")) == ["lines.nidq.4", "lines.nidq.XA1"]
    assert (
        learned.warnings[0] == 'notes.txt:2 says "7 laser", but this session has nothing on line 7 of nidq.'
    )
    assert "locations" not in learned.recipe and "its own notes" in learned.warnings[1]

    lines = learn(session.folder, "reward is on line 2", answers={"lines.nidq.3": "lick"}).recipe["lines"]
    assert (lines["reward"]["line"], lines["lick"]["line"]) == (2, 3)


@pytest.mark.parametrize(
    ("flag", "words", "cause"),
    [
        ("--say", "line 6 is laser", "has nothing on line 6"),
        ("--say", "is line 3 reward?", "did not understand"),
        ("--say", "line 3 is not reward", "did not understand"),
        ("--say", "line 3 is reward, gibberish here", 'did not understand "gibberish here"'),
        ("--say", "subject: NP01", "differs from one session to the next"),
        ("--set", "lines.nidq.9=laser", "The questions are: lines.nidq.1"),
        ("--set", "lines.nidq.3=a: {b}", "will not do as the name"),
    ],
)
def test_what_cannot_be_taken_saves_nothing(session, tmp_path, flag, words, cause):
    ran = command("recipe", session.folder, flag, words, "--save", tmp_path, "--no-llm")
    assert (ran.status, list(tmp_path.glob("*.yaml"))) == (2, []) and cause in ran.complaints


def test_saving_adds_to_a_recipe_and_replaces_no_other_file(session, tmp_path):
    write_camera(session)
    path = tmp_path / "nwbtui-recipe.yaml"
    path.write_text(
        '# Rig 2\nversion: 1\nlines:\n  eye: {line: 1}  # the left\nsources: [{files: "#*.avi"}] # old\n'
    )
    learn(session.folder, save=tmp_path)
    recipe, text = read_recipe(path), path.read_text()
    assert [(each.files, each.sync and each.sync.line) for each in recipe.sources] == [
        ("#*.avi", None),
        ("face.mp4", "eye"),
        ("*DLC*.csv", "eye"),
    ]
    assert (
        text.startswith("# Rig 2\nversion: 1\n")
        and "eye: {line: 1}  # the left\n" in text
        and "# old" in text
    )
    assert learn(session.folder, save=path).proposals == [] and path.read_text() == text

    (other := tmp_path / "colony.yaml").write_text("mice: 12\n")
    for place in (other, tmp_path / "notes.txt", session.run):
        before = state_of(tmp_path)
        assert command("recipe", session.folder, "--save", place, "--no-llm").status == 2
        assert state_of(tmp_path) == before


def test_the_sessions_pattern_counts_from_where_it_is_saved(tmp_path, monkeypatch):
    first, *_, last = write_study(tmp_path / "visual", 4, subjects=("NP01", "NP02"), sort=False, seconds=4)
    last.sort(["imec1"])
    swept, sweep = [], Sweep.run
    monkeypatch.setattr(
        Sweep, "run", lambda self, stop: swept.append(self.stream.pair.device) or sweep(self, stop)
    )
    places = {
        "visual": "{subject_id}/*",
        ".": "visual/{subject_id}/*",
        "visual/NP01": "*",
        "elsewhere": "{subject_id}/*",
    }
    for place, pattern in places.items():
        learned = learn(first.run, save=tmp_path / place / "r.yaml")
        assert (learned.folder, read_recipe(Path(learned.saved_path)).sessions) == (
            str(first.folder),
            pattern,
        )
    assert "**/kilosort4" in [each["files"] for each in learned.recipe["sources"]] and set(swept) == {"nidq"}

    (first.folder / "notes.txt").unlink()
    learned = learn(first.folder)
    assert (learned.recipe["sessions"], list(asked(learned, "sessions"))) == ("*/*", ["sessions.subject_id"])
    learned = learn(first.folder, "imec0 is in VISp", answers={"sessions.subject_id": "yes"})
    assert (learned.recipe["sessions"], learned.recipe["locations"]) == ("{subject_id}/*", {"imec0": "VISp"})
    assert list(asked(learned, "locations")) == ["locations.imec1"]
    assert "such as" in command("recipe", tmp_path / "visual").complaints


def test_two_sortings_of_one_probe_are_a_question(tmp_path):
    session = write_session(tmp_path / "day1", streams=("imec0.ap", "nidq"), seconds=4.0)
    folder = sort_probe(session, "imec0").folder
    shutil.copytree(folder, folder.with_name("kilosort2"))
    fields = list(asked(learn(session.folder)))
    learned = learn(session.folder, answers={fields[1]: "keep"})
    assert ([each["files"] for each in learned.recipe["sources"]], asked(learned)) == (["**/kilosort4"], {})


@pytest.mark.parametrize("rig", [openephys, intan])
def test_the_lines_that_are_offered_are_those_that_a_conversion_finds(rig, tmp_path, out, jobs_here):
    recording = rig.sample(tmp_path / "day1").path
    fields = list(asked(learn(recording), "lines."))
    names = {field: f"input{chr(97 + at)}" for at, field in enumerate(fields)}
    learn(recording, answers=names, save=tmp_path / "r.yaml")
    result = convert_here(recording, out, timezone="UTC", recipe=str(tmp_path / "r.yaml"))
    with read_nwb(result.nwb_file_path) as nwb:
        assert fields and {*names.values()} <= {*nwb.events, *nwb.acquisition}


@pytest.mark.parametrize(
    ("name", "other", "pattern"),
    [
        ("NP01_2026-12-01_task.csv", "ZM_1150_2027-01-09_task.csv", "*_task.csv"),
        ("behav/NP01-2026-12-01-101500.txt", "behav/NP02-2027-01-09-090000.txt", "behav/*.txt"),
        ("video_1201/face_20261201T101500.avi", "video_0109/face_20270109T090000.avi", "video_*/face_*.avi"),
        ("faceDLC_resnet50_1000_filtered.csv", "faceDLC_resnet101_2000_filtered.csv", "*DLC*_filtered.csv"),
        ("day1.csv", "day12.csv", "day*.csv"),
    ],
)
def test_a_files_pattern_fits_its_name_in_another_session(name, other, pattern):
    best = next(iter(patterns_for(name, False, ["NP01", "2026-12-01"], [name], [])))
    assert (best, matched(best, [name, other])) == (pattern, [name, other])


def test_a_folder_too_large_to_look_through_is_not_taken_for_the_session(tmp_path):
    recording = intan.sample(tmp_path / "a" / "day1").path
    (tmp_path / "t.csv").write_text("start_time,stop_time\n1,2\n")
    assert session_folder(recording, tmp_path.parent, lambda folder: True) == tmp_path
    for number in range(70):
        (tmp_path / f"z{number}").mkdir()
    assert session_folder(recording, tmp_path.parent, lambda folder: True) == recording
