import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nwbinspector import available_checks

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.review import Change, Electrode, Review, record_path
from nwbtui.nwb.check.report import make_report
from nwbtui.review.checks.guide import CHECKS
from nwbtui.sessions.review import Reviews
from tests.review.flawed import DEVICE
from tests.running import nwbtui, read_nwb, state_of

ANSWERS = {
    "subject_id": "m1",
    "session_id": "day1",
    "session_start_time": "2024-03-05 14:30",
    "data@unit": "volts",
    "spike_times@resolution": "1/30000",
    "_lambda": "920 nm",
    "left CA1": "CA1",
    "mine": "behavior",
    "amp\\1": "amp1",
}


def changes(**texts):
    return [Change(target=target, text=text) for target, text in texts.items()]


def contents(path):
    found = {}

    def note(name, item):
        value = item[()] if isinstance(item, h5py.Dataset) else None
        found[name] = repr((np.asarray(value).tolist(), sorted(item.attrs.items(), key=lambda pair: pair[0])))

    with h5py.File(path) as file:
        file.visititems(note)
    return found


def test_every_inspector_check_is_in_the_table():
    ours = {"check_file_readable", "check_source_complete"}
    dandi = {"check_dandi_species", "check_dandi_age", "check_dandi_doi"}
    assert CHECKS.keys() - ours - dandi == {check.__name__ for check in available_checks}


def test_guides_clear_every_issue_and_undo_brings_each_value_back(reviews, flawed):
    before = contents(flawed)
    review = reviews.open(flawed)
    review = reviews.apply(flawed, review.stamp, reviews.safe_changes(review))
    assert {field: review.values[field] for field in ("species", "sex", "age", "weight", "experimenter")} == {
        "species": "Mus musculus",
        "sex": "F",
        "age": "P60D",
        "weight": "25 g",
        "experimenter": ["Curie, Marie"],
    }
    assert [group.location for group in review.groups] == ["VISp", "left CA1"]
    assert not reviews.safe_changes(review)

    targets = [reviews.guide(issue, review).fix.target for issue in review.report.issues]
    texts = {t: next((ANSWERS[end] for end in ANSWERS if t.endswith(end)), "Some words") for t in targets}
    review = reviews.apply(flawed, review.stamp, changes(**texts))
    assert review.report.issues == []
    assert any("keep their values" in note and "age stays 60 days" in note for note in review.notes)
    with read_nwb(flawed) as nwb:
        assert nwb.timestamps_reference_time.isoformat() == "2024-03-05T14:30:00+00:00"
        assert nwb.electrode_groups["left"].device.name == "amp1"
        assert nwb.units.resolution == 1 / 30000
        assert nwb.processing["behavior"]["Position"]["place"].unit == "centimeters"
        assert nwb.acquisition["lick"].data[:].tolist() == list(range(20))

    while review.can_undo:
        review = reviews.undo(flawed, review.stamp)
    assert [each.undone for each in review.history] == [True, True]
    assert contents(flawed) == before


REFUSED = [
    ("/acquisition/lick/data", "1"),
    ("/acquisition/lick/data@conversion", "2"),
    ("/acquisition/lick/starting_time", "2"),
    ("/acquisition/lick/starting_time@rate", "2"),
    ("/acquisition/lick/starting_time@unit", "hours"),
    ("/acquisition/lick@neurodata_type", "Other"),
    ("/acquisition/lick/data@unit", ""),
    ("/nowhere@description", "Words"),
    ("name:/acquisition/lick", "other"),
    (f"name:/general/devices/{DEVICE}", "a/b"),
    ("location:4-6", "CA1"),
    ("age", "soon"),
    ("lab", "TBD"),
    ("colour", "red"),
]


def test_one_refused_change_stops_them_all(reviews, flawed):
    before, review = state_of(flawed.parent), reviews.open(flawed)
    for target, text in REFUSED:
        with pytest.raises(NwbtuiError) as refused:
            reviews.apply(flawed, review.stamp, changes(institution="A university", **{target: text}))
        assert refused.value.failure.code in ("not_fixable", "bad_value"), target
        assert state_of(flawed.parent) == before


def test_locations_by_group_and_by_rows(reviews, flawed):
    wanted = [Change.of_location("left", "V1"), Change.of_location("3,5", "DG"), *changes(species="mouse")]
    reviews.apply(flawed, reviews.open(flawed).stamp, wanted)
    with read_nwb(flawed) as nwb:
        assert list(nwb.electrodes["location"][:]) == ["VISp"] * 3 + ["DG", "left CA1", "DG"]
        assert [each.location for each in nwb.electrode_groups.values()] == ["VISp", "DG; left CA1"]


def test_a_file_that_changed_is_left_alone(reviews, child, flawed):
    stamp = reviews.open(flawed).stamp
    with h5py.File(flawed, "r+") as file:
        file["general/surgery"] = "Another program's note."
    before = state_of(flawed.parent)
    with pytest.raises(NwbtuiError, match="has changed"):
        reviews.apply(flawed, stamp, changes(lab="Vision"))
    with pytest.raises(NwbtuiError, match="has changed"):
        child.run("fix", flawed, stamp=stamp, writes=[], entry=None)
    assert state_of(flawed.parent) == before


def test_undo_keeps_what_was_changed_since(reviews, flawed):
    reviews.apply(flawed, reviews.open(flawed).stamp, changes(institution="First", surgery="A window."))
    with h5py.File(flawed, "r+") as file:
        file["general/institution"][()] = "Second"
    review = reviews.undo(flawed, reviews.open(flawed).stamp)
    assert (review.values["institution"], review.values.get("surgery")) == ("Second", None)
    assert "changed since" in review.notes[0]


def test_waivers_mark_but_still_count_and_outlive_the_child(reviews, child, flawed):
    first = reviews.open(flawed)
    issue = first.report.issues[0]
    reviews.waive(flawed, [issue], "Known.")
    child.process.kill()
    child.process.wait()
    review = reviews.open(flawed)
    assert [each.waiver.reason for each in review.report.issues if each.waiver] == ["Known."]
    assert (review.report.overall_status, review.report.issue_count) == ("failed", first.report.issue_count)
    assert reviews.unwaive(flawed, [issue]).report == first.report


def test_each_file_has_its_own_outcome(reviews, flawed, tmp_path):
    text, cut, fixed, crowded = (tmp_path / f"{name}.nwb" for name in ("text", "cut", "fixed", "crowded"))
    text.write_text("Not NWB.")
    cut.write_bytes(flawed.read_bytes()[:9000])
    shutil.copy(flawed, fixed).chmod(0o444)
    record_path(shutil.copy(flawed, crowded)).write_text('{"mine": 1}')
    outcomes = reviews.apply_to_many([text, cut, fixed, crowded, flawed], changes(lab="Vision"))
    assert [each.error.code for each in outcomes[:4]] == ["not_nwb", "damaged_nwb", "read_only", "bad_record"]
    assert outcomes[4].review.values["lab"] == "Vision"
    assert record_path(crowded).read_text() == '{"mine": 1}'
    if os.name == "posix":
        with h5py.File(flawed, "r+"), pytest.raises(NwbtuiError, match="another program"):
            reviews.open(flawed)


def test_real_files_take_a_fix_and_gain_no_fault(reviews, real_data, tmp_path):
    sources = sorted((real_data / "nwb").glob("*.nwb"))
    assert len(sources) == 4
    for source in sources:
        path = shutil.copyfile(source, tmp_path / source.name)
        review = reviews.open(path)
        wanted = changes(subject_id="m1", species="rat", sex="male", age="P9", experimenter="Marie Curie")
        units = [Change(target=each, text="volts") for each in review.present if each.endswith("data@unit")]
        wanted += units if "no_unit" in path.name else []
        review = reviews.apply(path, review.stamp, [*reviews.safe_changes(review), *wanted])
        assert review.report.issue_count["critical"] == 0, review.report.issues
        with read_nwb(path) as nwb:
            assert (nwb.subject.age, nwb.experimenter) == ("P9D", ("Curie, Marie",))


def test_the_command(flawed, tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text("version: 1\nrules:\n  - {name: virus, field: virus, required: true}\n")
    options = ["--safe", "--set", "lab=Vision", "--location", "right=CA1", "--waive", "check_keywords=Later"]
    status, report = nwbtui("fix", flawed, *options, "--rules", rules)
    assert (status, report["overall_status"]) == (3, "failed")
    assert {"Vision", "CA1", "Mus musculus", "VISp"} <= {each["after"] for each in report["changes"]}
    assert [each["check_name"] for each in report["issues"] if "waiver" in each] == ["check_keywords"]
    review = Review(path=str(flawed), stamp="", report=report)
    (ruled,) = (each for each in review.report.issues if each.check_name.startswith("lab_rule:"))
    assert Reviews.guide(ruled, review).fix.target == "virus"


@given(st.sampled_from(["", "/a@", "name:/", "location:"]), st.text(max_size=8), st.text(max_size=12))
def test_a_preview_never_raises(kind, name, text):
    electrodes = [Electrode(name="0", group="a", location="V1")]
    review = Review(path="a.nwb", stamp="", report=make_report(Path("a.nwb"), [], []), electrodes=electrodes)
    for target in (kind + name, "age", "session_start_time", "/a/data@resolution", f"location:{text}"):
        shown = Reviews.preview(review, target, text)
        assert shown.refusal or shown.after or not text.strip()
