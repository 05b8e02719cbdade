from pathlib import Path

import numpy as np
import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one
from nwbtui.store.store import Store
from tests.rigs.catalogue import blackrock
from tests.rigs.openephys import Recording, write_session


def trials(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("start_time,stop_time\n0.01,0.02\n")
    return path


def sorting(folder):
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "spike_times.npy", np.arange(3))
    np.save(folder / "spike_clusters.npy", np.zeros(3, int))
    (folder / "params.py").write_text("sample_rate = 30000.0\n")
    return folder


def offered(path):
    return {Path(offer.path) for offer in find_one(path).survey({}).offers}


def test_a_lone_recording_is_offered_what_is_in_and_beside_it(tmp_path):
    truth = write_session(tmp_path / "m7")
    near = {
        sorting(truth.streams[0].folder / "kilosort4"),
        sorting(tmp_path / "phy"),
        trials(tmp_path / "t.csv"),
    }
    trials(tmp_path / "other day" / "t.csv")
    assert find_one(tmp_path).path == truth.path
    assert offered(tmp_path) == near
    assert [find_one(path).path for path in near] == list(near)


def test_among_several_recordings_only_a_name_ties_a_companion(tmp_path):
    for name in ("m1", "m1_day2", "m12"):
        write_session(tmp_path / name)
        trials(tmp_path / f"{name}_trials.csv")
    trials(tmp_path / "trials.csv")
    sorting(tmp_path / "m12_sorted")
    assert offered(tmp_path / "m1") == {tmp_path / "m1_trials.csv"}
    assert offered(tmp_path / "m12") == {tmp_path / "m12_trials.csv", tmp_path / "m12_sorted"}


def test_a_sorting_in_the_same_folder_as_a_file(tmp_path):
    recording = blackrock(day := sorting(tmp_path / "day"))
    assert (find_one(day).path, offered(day)) == (recording, {day})


def test_what_is_included_joins_and_the_rest_is_named(tmp_path):
    found = find_one(write_session(tmp_path / "rig" / "m7").path)
    phy, far = sorting(found.path / "phy"), trials(tmp_path / "far" / "t.1.csv")
    left = trials(found.path / "left.csv")
    options = {"include": f"{phy}\n{far}", "t.1.csv.tag": "trials"}
    survey, ledger = found.survey(options), Ledger()
    (experiment,) = found.load(options, ledger)
    assert {Path(offer.path): offer.included for offer in survey.offers} == {
        phy: True,
        far: True,
        left: False,
    }
    assert experiment.parts == survey.parts
    assert [(part.interface, part.answers, part.companion) for part in survey.parts] == [
        ("PhySortingInterface", {}, True),
        ("CsvTimeIntervalsInterface", {"tag": "trials"}, True),
    ]
    assert {far, phy / "spike_times.npy"} <= experiment.sources <= set(found.files(survey))
    reasons = {Path(each.path): each.reason for each in ledger.receipt([]).files if each.left_behind}
    assert reasons == {left: f"not included; add it with --include {left}"}


def test_with_several_experiments_the_owner_is_proved_or_asked(tmp_path):
    found = find_one(write_session(tmp_path / "m7", experiments={1: [Recording()], 2: [Recording()]}).path)
    inside, loose = sorting(next(found.path.glob("*/experiment2")) / "phy"), trials(found.path / "t.csv")
    options = {"include": f"{inside}\n{loose}"}
    (question,) = found.survey(options).questions
    assert (question.field, question.choices) == ("reader.t.csv.experiment", ["first", "experiment2"])
    with pytest.raises(NwbtuiError, match="Which experiment"):
        found.load(options, Ledger())
    experiments = found.load(options | {"t.csv.experiment": "first"}, Ledger())
    assert [[part.interface[:3] for part in each.parts] for each in experiments] == [["Csv"], ["Phy"]]


def test_a_sorting_may_still_be_named_as_either_format(tmp_path):
    found = find_one(write_session(tmp_path / "m7").path)
    (sorting(found.path / "ks") / "cluster_KSLabel.tsv").write_text("cluster_id\tKSLabel\n0\tgood\n")
    options = {"include": str(found.path / "ks")}
    assert not found.survey(options).questions
    survey = found.survey(options | {"ks.format": "phy"})
    assert (survey.questions, survey.parts[0].interface) == ([], "PhySortingInterface")


@pytest.mark.parametrize(("name", "message"), [("notes.txt", "does not recognise"), ("gone", "Cannot read")])
def test_what_cannot_be_included(tmp_path, name, message):
    found = find_one(write_session(tmp_path / "m7").path)
    (tmp_path / "notes.txt").write_text("Species: mouse")
    with pytest.raises(NwbtuiError, match=message):
        found.survey({"include": str(tmp_path / name)})


def test_a_store_beside_the_recording_is_never_opened(tmp_path, monkeypatch):
    """That would drop SQLite's locks, and the next process to open the store would crash this one."""
    recording, store = write_session(tmp_path / "rig" / "m7").path, Store(tmp_path / "rig" / "state")
    (log := store.folder / "box1").write_text("a file with no ending")
    opened, plain_open = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: opened.append(path) or plain_open(path, *a, **k))
    find_one(recording).sources_near()
    store.close()
    assert log in opened
    assert [path for path in opened if "sqlite" in path.name] == []
