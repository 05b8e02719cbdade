"""A receipt accounts for the whole folder that was given, and says only what still holds."""

import asyncio
import json
import os
import random
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from nwbtui.agents.requests import Open
from nwbtui.core.session import SavedReport, Session
from nwbtui.evidence import receipt as receipts
from nwbtui.nwb.check.checksums import read_manifest, write_manifest
from nwbtui.nwb.neuroconv_formats import expand
from nwbtui.recordings.catalogue import tested
from nwbtui.recordings.demo import write_demo
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one
from nwbtui.sessions.sessions import Sessions
from tests.formats.test_every_format import RIGS, sample
from tests.promises.in_process import command, document, working_in
from tests.promises.saving import NWB, RECORDING, SAVED, restore
from tests.rigs import camera, catalogue, ephys, intan, optical, photometry, spikeglx, task_logs
from tests.running import SUBJECT, convert_here, sets, state_of
from tests.systems import needs_links

START = {"session_start_time": "2021-05-06T10:00:00+00:00"}


@pytest.fixture
def lab(tmp_path):
    with working_in(tmp_path):
        yield tmp_path


def put(path, content=b"\1\2\3"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def behind(receipt):
    return {Path(entry.path).name for entry in receipt.files if entry.left_behind}


def tiny(folder):
    return write_demo(folder, channels=2, seconds=0.1)


def rhd(day):
    return intan.Rig(blocks=4).traditional(day / "m7_240305_101500.rhd")


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda day: spikeglx.write(day / "run_g0", "run_g0_t0", spikeglx.nidq()), "trials.csv"),
        (rhd, "camera.bin"),
        (ephys.edf, "camera.bin"),
        (catalogue.neuroscope, "camera.bin"),
    ],
)
def test_a_file_beside_the_recording_is_left_behind(lab, make, name):
    day = lab / "day"
    make(day)
    stray = put(day / name, "t_begin,t_finish\n1,2\n" if name == "trials.csv" else b"\1\2\3")
    result = convert_here(day, lab / "nwb", SUBJECT | START, timezone="UTC")
    receipt = result.receipt
    assert (result.verified, receipt.holds_all_data, receipt.folder) == (True, False, str(day))
    assert {entry.path for entry in receipt.files} == set(map(str, state_of(day)))
    assert str(stray) in [each.path for each in result.not_converted]
    assert str(day) in receipt.statement


def test_only_plain_notes_and_litter_are_not_left_behind(lab):
    day = tiny(lab / "day")
    put(day / "metadata.csv", "subject_id,sex\ndemo-01,F\n")
    put(day / "subject.yaml", "subject:\n  subject_id: demo-01\n  weight: 25.3 g\n")
    put(day / "data.csv", "lick\n" + "".join(f"{each / 7}\n" for each in range(500)))
    put(day / "session.json", json.dumps({"subject_id": "demo-01", "licks": list(range(3000))}))
    put(day / "choices.json", json.dumps({"subject_id": "demo-01", "choices": ["left", "right"]}))
    put(day / "medpc.txt", "Subject: demo-01\nBox: 1\nA:\n     0:   12.500   14.000\n")
    put(day / "._incoming" / "unknown.dat")
    put(day / "._incoming" / ".DS_Store")
    result = convert_here(day, lab / "nwb", {"age": "P60"})
    fates = {Path(entry.path).name: (entry.fate, entry.left_behind) for entry in result.receipt.files}
    assert behind(result.receipt) == {"data.csv", "session.json", "choices.json", "medpc.txt", "unknown.dat"}
    assert fates["data.csv"] == fates["unknown.dat"] == ("not_converted", True)
    assert fates["session.json"] == fates["medpc.txt"] == ("metadata", True)
    assert fates["notes.md"] == fates["metadata.csv"] == fates["subject.yaml"] == ("metadata", False)
    assert str(day / "session.json") in [each.path for each in result.not_converted]


def test_a_sorter_s_working_files_come_after_the_real_losses(lab):
    day = tiny(lab / "day")
    sorting = catalogue.phy(day)
    np.save(sorting / "whitening_mat.npy", np.eye(2))
    put(sorting / "kilosort4.log", "done")
    put(day / "zoom" / "kilosort4.log", "not beside a sorting")
    arguments = ("convert", day, "--include", sorting, *sets(SUBJECT | {"reader.sorted.format": "phy"}))
    printed = command(*arguments, "--no-llm").printed
    lost, derived = printed.split("Not converted:")[1].split("Derived files")
    assert "zoom" in lost and "whitening" not in lost and "whitening_mat.npy" in derived
    receipt = document("sessions")["sessions"][0]["receipt"]
    assert [Path(each["path"]).parent for each in receipt["files"] if each["derived"]] == [sorting] * 2
    assert not receipt["holds_all_data"] and "2 derived files" in receipt["statement"]
    document("report", "nwb/day.nwb")
    page = (lab / "nwb/day.report.html").read_text("utf-8").split("Source file")[1]
    assert page.index("zoom") < page.index("whitening_mat") < page.index("continuous.dat")


def test_what_a_receipt_covers_follows_what_was_given(lab):
    day = lab / "m7" / "day"
    file, out = rhd(day), lab / "nwb"
    put(day / "camera.bin")

    def receipt(path, **options):
        return convert_here(path, out, timezone="UTC", **options).receipt

    alone = receipt(file)
    assert alone.folder is None and "not the folder" in alone.statement and not behind(alone)
    before = state_of(out)[out / f"{file.stem}.nwb"]
    found = receipt(file, scanned=lab / "m7")
    assert (found.folder, behind(found)) == (str(day), {"camera.bin"})
    (session,) = document("sessions")["sessions"]
    assert document("sessions", "resume", session["session_id"])["sessions"][0]["receipt"]["folder"] == str(
        day
    )
    ephys.edf(day)
    assert receipt(file, scanned=lab / "m7").folder is None
    assert state_of(out)[out / f"{file.stem}.nwb"] == before


def test_a_batch_covers_each_day_s_folder(lab):
    for day in ("day1", "day2"):
        tiny(lab / "rig" / day / "ephys")
    put(lab / "rig/day2/camera.bin")
    results = document("batch", lab / "rig", *sets(SUBJECT))["results"]
    assert [(each["receipt"]["folder"], each["receipt"]["holds_all_data"]) for each in results] == [
        (str(lab / "rig/day1/ephys"), True),
        (str(lab / "rig/day2"), False),
    ]


def test_an_output_in_the_covered_folder_is_no_source_and_is_to_be_moved_out(lab):
    day = tiny(lab / "day" / "ephys").parent
    result = convert_here(day, day / "nwb")
    assert result.receipt.holds_all_data and "move it out" in result.receipt.statement
    document("report", result.nwb_file_path)
    document("fix", result.nwb_file_path, "--set", "lab=Cajal")
    assert convert_here(day, day / "nwb").receipt.holds_all_data
    put(day / "nwb" / "another.nwb")
    assert behind(convert_here(day, day / "nwb").receipt) == {"another.nwb"}


@needs_links
def test_a_link_to_the_recording_is_no_loss_and_another_link_is(lab):
    day = lab / "day"
    day.mkdir()
    (day / "ephys").symlink_to(tiny(lab / "disk" / "ephys"))
    assert convert_here(day, lab / "nwb").receipt.holds_all_data
    (day / "video").symlink_to(put(lab / "disk" / "video" / "face.bin").parent)
    assert behind(convert_here(day, lab / "nwb").receipt) == {"video"}


def test_an_own_reader_must_earn_held_in_full_too(lab, monkeypatch):
    monkeypatch.setattr(receipts, "held_in_full", lambda name: False)
    receipt = convert_here(tiny(lab / "day"), lab / "nwb").receipt
    assert not receipt.holds_all_data and "continuous.dat" in behind(receipt)
    assert tested.UNPROVEN in {entry.reason for entry in receipt.files}


def test_a_late_file_is_not_covered_and_converting_again_rewrites_nothing(lab):
    day = tiny(lab / "day" / "ephys").parent
    result = convert_here(day, lab / "nwb")
    file = Path(result.nwb_file_path)
    before = state_of(file.parent)[file]

    def shown():
        return Sessions().snapshot(result.session_id).result().receipt

    put(day / ".DS_Store")
    assert shown().holds_all_data
    late = put(day / "later" / "camera.bin")
    assert (shown().holds_all_data, behind(shown())) == (False, {"camera.bin"})
    assert not document("convert", day)["receipt"]["holds_all_data"]
    assert behind(SavedReport.read(Path(result.validation_report_path)).receipt) == {"camera.bin"}
    late.unlink()
    assert document("convert", day)["receipt"]["holds_all_data"]
    assert state_of(file.parent)[file] == before
    with (day / "ephys" / "notes.md").open("a") as notes:
        notes.write("\nLicks at 1.5, 2.5\n")
    assert behind(shown()) == {"notes.md"}
    shutil.rmtree(day)
    assert shown().holds_all_data


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 1000)], ids=["deleted", "cut"])
def test_claims_outlast_a_fix_and_lapse_with_their_file(lab, harm):
    from nwbtui.server.service import Service
    from nwbtui.sessions.roots import Roots

    result = convert_here(tiny(lab / "day"), lab / "nwb")
    document("fix", result.nwb_file_path, "--set", "lab=Cajal")
    (shown,) = document("sessions")["sessions"]
    assert shown["verified"] and shown["receipt"]["holds_all_data"]
    harm(result.nwb_file_path)
    (shown,) = document("sessions")["sessions"]
    assert (shown["verified"], shown["receipt"]) == (False, None)
    assert "changed, moved or deleted" in shown["summary"]
    assert "done" not in command("sessions").printed.split()
    service = Service(Roots([lab], lab / "nwb"))
    served = asyncio.run(service.result(result.session_id))
    (report,) = asyncio.run(service.reports(result.session_id))
    service.close()
    assert (served.verified, served.receipt, report.receipt) == (False, None, None)
    assert not report.session.outputs[0].verified


@pytest.mark.parametrize("stray", [False, True])
def test_a_receipt_of_the_last_release_needs_a_new_look(tmp_path, stray):
    restore(SAVED / "0.1.0", tmp_path)
    with working_in(tmp_path):
        assert SavedReport.read(tmp_path / "nwb/day1.report.json").receipt.holds_all_data
        (shown,) = document("sessions")["sessions"]
        assert shown["verified"] and not shown["receipt"]["holds_all_data"]
        document("report", NWB)
        page = (tmp_path / "nwb/day1.report.html").read_text("utf-8")
        assert "earlier release" in page and "holds all of" not in page
        if stray:
            put(tmp_path / RECORDING / "._incoming" / "._camera.bin" / "frames.raw")
        before = state_of(tmp_path / "nwb")[tmp_path / NWB]
        assert document("convert", RECORDING)["receipt"]["holds_all_data"] != stray
        assert state_of(tmp_path / "nwb")[tmp_path / NWB] == before


def test_no_new_receipt_vouches_for_what_the_last_release_wrote_through_neuroconv(lab):
    result = convert_here(ephys.edf(lab / "day").parent, lab / "nwb", timezone="UTC")
    assert result.receipt.holds_all_data
    with Sessions().store.edit(result.session_id) as session:
        session.receipt.format_version = 1
    assert not convert_here(lab / "day", lab / "nwb").receipt.holds_all_data
    assert convert_here(lab / "day", lab / "nwb", overwrite=True).receipt.holds_all_data
    with h5py.File(result.nwb_file_path, "r+") as file:
        write_manifest(file, read_manifest(file).model_copy(update={"format_version": 1}))
    receipt = convert_here(lab / "day", lab / "nwb").receipt
    assert [entry.reason for entry in receipt.files] == [receipts.EARLIER]


def made(folder):
    folder.mkdir(parents=True)
    return folder


MAKERS = catalogue.SAMPLES | {
    "abf": catalogue.abf_with_two_channels,
    "edf": ephys.edf,
    "deeplabcut": optical.poses,
    "sleap-analysis": lambda folder: camera.write_sleap(folder / "top.analysis.h5")[0],
    "pyphotometry": lambda folder: photometry.ppd(folder / "m7.ppd")[0],
    "neurophotometrics": lambda folder: photometry.table(folder / "signal.csv")[0],
    "bpod": lambda folder: task_logs.bpod(made(folder)),
    "pybpod": lambda folder: task_logs.pybpod_json(made(folder)),
    "pycontrol": lambda folder: put(
        folder / "m7.tsv", "time\ttype\tsubtype\tcontent\n1.5\tevent\tinput\tlick\n"
    ),
    "medpc": lambda folder: put(folder / "R1.txt", task_logs.medpc_text(A=[1, 2, 3])),
    **{name: lambda folder, name=name: sample(name, folder).path for name in RIGS},
}
ANSWERS = catalogue.ANSWERS | {
    "sleap-analysis": {"reader.sampling_frequency": "30"},
    "abf": {"reader.response_channel_name": "vm", "reader.mode": "current clamp"},
    "medpc": {"reader.times": "A", "reader.codes": "none", "reader.time_unit": "10 ms"},
    "tdt": {"reader.stream_name": "Wav1", "reader.gain": "1000000"},
}
STEMS = ("camera", "data", "metadata", "notes", "licks 2", "é", ".hidden", "Thumbs", "_", "log")
SUFFIXES = ("", ".bin", ".csv", ".json", ".txt", ".npy", ".mat", ".log", ".yaml", ".xyz", ".db3", ".png")
FOLDERS = ("", "", "extra", "._incoming", "__MACOSX", ".git", "Thumbs.db.d/deep")


def drop(chance, day, places):
    """A file that no format reads, and whether it is litter."""
    litter = chance.random() < 0.3
    name = chance.choice(STEMS) + chance.choice(("", str(chance.randrange(999)))) + chance.choice(SUFFIXES)
    name = chance.choice((".DS_Store", "Thumbs.db", "desktop.ini", f"._{name}")) if litter else name
    path = chance.choice([day, *places]) / chance.choice(FOLDERS) / name
    numbers = [chance.randrange(1000) / 8 for _ in range(chance.randrange(1, 50))]
    contents = (chance.randbytes(chance.randrange(1, 300)), json.dumps(numbers), "\n".join(map(str, numbers)))
    # Intan's reader stores a notes.txt.
    if path.exists() or name == "notes.txt":
        return drop(chance, day, places)
    return put(path, chance.choice(contents)), litter


def test_every_tested_format_has_a_sample_here():
    assert {*tested._REAL, *tested._GENERATED} <= MAKERS.keys()


@pytest.mark.parametrize("name", MAKERS)
def test_any_file_that_is_dropped_into_a_session_is_in_its_receipt(name, tmp_path):
    day = tmp_path / "day"
    source = MAKERS[name](day / "rig")
    options = {key.removeprefix("reader."): text for key, text in ANSWERS.get(name, {}).items()}
    options |= {} if name in RIGS else {"format": name}
    places = [path for path in day.rglob("*") if path.is_dir()]

    def receipt():
        found, ledger = find_one(source, options), Ledger()
        survey = found.survey(options)
        for experiment in found.load(options, ledger):
            expand(experiment, ledger)
        request = Open(path=day, output_dir=tmp_path / "out")
        folder = receipts.folder_to_cover(found, survey, request, request.output_dir)
        session = Session(
            id="one",
            dataset=found.dataset(survey),
            output_dir=str(request.output_dir),
            name="a",
            folder=str(folder),
        )
        return receipts.receipt_for(session, ledger, found, survey)

    whole, chance = receipt().holds_all_data, random.Random(name)
    for number in (1, 1, 1, 12):
        dropped = dict(drop(chance, day, places) for _ in range(number))
        made = receipt()
        entries = {Path(entry.path): entry for entry in made.files}
        assert entries.keys() == {path for path in day.rglob("*") if path.is_file()}
        assert {path: not entries[path].left_behind for path in dropped} == dropped
        assert made.holds_all_data == (whole and all(dropped.values()))
        for path in dropped:
            path.unlink()


@pytest.mark.parametrize("name", ["openephys-legacy", "edf"])
def test_dropped_files_are_named_from_end_to_end(name, lab):
    day, chance = lab / "day", random.Random(f"whole {name}")
    MAKERS[name](day / "rig")
    places = [path for path in day.rglob("*") if path.is_dir()]
    dropped = dict(drop(chance, day, places) for _ in range(20))
    receipt = convert_here(day, lab / "nwb", timezone="UTC").receipt
    entries = {Path(entry.path): entry for entry in receipt.files}
    assert {path: not entries[path].left_behind for path in dropped} == dropped
    assert not receipt.holds_all_data
