"""A recipe gives the whole session on one clock, whether its parts come at once or one by one."""

from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.write.hdf5 import Draft
from tests.promises.in_process import document, working_in
from tests.rigs.kilosort import LATENCY, curate, sort_probe
from tests.rigs.session import write_session
from tests.rigs.study import RECIPE, TRIAL_SECONDS, write_task, write_whole
from tests.running import convert_here, read_nwb, times_of

SMALL = {"streams": ("nidq",), "seconds": 16.0}


def convert(whole, out, values=None, **options):
    return convert_here(whole.session.folder, out, values or {}, timezone="UTC", **options)


@pytest.fixture(scope="module")
def at_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("at_once")
    whole = write_whole(root / "study").sort()
    with working_in(root):
        result = convert(whole, root / "nwb")
    return SimpleNamespace(whole=whole, truth=whole.session.pulses, result=result, path=result.nwb_file_path)


@pytest.fixture
def no_more_samples(monkeypatch):
    return lambda: monkeypatch.setattr(
        Draft, "write", lambda *given: pytest.fail("samples were written again")
    )


def test_the_result_accounts_for_every_clock_and_file(at_once):
    result, whole = at_once.result, at_once.whole
    assert (result.exit_status, result.questions, result.awaited) == (0, [], [])
    assert verify(Path(at_once.path), whole.session.run).problems == []
    aligned = {each.source for each in result.alignments if each.aligned}
    assert aligned == {"imec1", "nidq", "np_task.csv", "face.mp4", whole.poses.name}
    told = {
        field: (result.metadata[field].value, result.metadata[field].origin)
        for field in ("subject_id", "lab")
    }
    assert told == {"subject_id": ("NP01", "path"), "lab": ("Example Lab", "recipe")}
    entries = {Path(entry.path): entry for entry in result.receipt.files}
    assert entries.keys() == {path for path in whole.session.folder.rglob("*") if path.is_file()}
    spikes = entries[whole.sortings["imec1"].folder / "spike_times.npy"]
    assert (spikes.fate, spikes.source) == ("converted", "run_g0/run_g0_imec1/kilosort4")
    assert (entries[whole.task].fate, entries[whole.task].source) == ("converted", "np_task.csv")


def test_pynwb_gives_the_latency_to_reward_and_the_trials(at_once):
    truth = at_once.truth
    with read_nwb(at_once.path) as nwb:
        rewards, units = nwb.events["reward"]["timestamp"][:], nwb.units
        for probe, area in (("imec0", "VISp"), ("imec1", "CA1")):
            row = next(row for row in range(len(units)) if probe in units["electrode_group"][row].name)
            assert np.abs(units["spike_times"][row] - rewards - LATENCY).max() < 1e-4
            assert units["electrode_group"][row].location == area
        trials = {"start_time": truth["trial_start"], "stop_time": truth["trial_start"] + TRIAL_SECONDS}
        for column, times in (trials | {"t_water": truth["reward"]}).items():
            assert np.abs(nwb.trials[column][:] - times).max() < 1.5e-3
        assert np.abs(times_of(nwb.acquisition["Video face"]) - at_once.whole.frame_times).max() < 1e-4


def test_named_lines_and_channels(at_once):
    session = at_once.whole.session
    with read_nwb(at_once.path) as nwb:
        for name in ("camera", "reward", "trial_start", "screen"):
            assert np.abs(nwb.events[name]["timestamp"][:] - session.pulses[name]).max() < 1e-4
            assert np.abs(nwb.events[name]["duration"][:] - session.widths[name]).max() < 1e-4
        wheel = nwb.acquisition["wheel"]
        assert wheel.unit == "cm/s" and np.array_equal(wheel.data[:], session.files["nidq"][0].samples[:, 0])
        assert np.abs(wheel.get_data_in_units() - 20 * session.wheel(times_of(wheel))).max() < 0.01


def test_spikeinterface_and_pynapple_read_it(at_once):
    import pynapple
    from spikeinterface.extractors import read_nwb_sorting

    expected = [times for each in at_once.whole.sortings.values() for times in each.times.values()]
    sorting = read_nwb_sorting(at_once.path, sampling_frequency=30_000.0, t_start=0.0)
    assert [len(sorting.get_unit_spike_train(unit)) for unit in sorting.unit_ids] == list(map(len, expected))
    data = pynapple.load_file(at_once.path)
    try:
        for unit, times in zip(data["units"].values(), expected, strict=True):
            assert np.abs(unit.t - times).max() < 1e-4
        assert np.abs(data["trials"].start - at_once.truth["trial_start"]).max() < 1.5e-3
        assert np.abs(data["reward"].t - at_once.truth["reward"]).max() < 1e-4
    finally:
        data.close()


def content_of(path):
    """Every dataset but those that hold the file's random ids, its date, or the folder that it was made from."""
    own = ("identifier", "file_create_date", "external_resources/objects", "external_resources/files")
    own += ("nwbtui_checksums", "params.py")
    content = {}

    def note(name, item):
        if isinstance(item, h5py.Dataset) and not name.endswith(own):
            values = np.asarray(item[()])
            if h5py.check_ref_dtype(item.dtype):
                values = np.array([file[each].name for each in values])
            content[name] = repr(values.tolist()) if values.dtype.hasobject else values.tobytes()

    with h5py.File(path) as file:
        file.visititems(note)
    return content


def test_sortings_added_after_the_samples_are_deleted_give_the_same_content(at_once, tmp_path):
    whole = write_whole(tmp_path / "study")
    with working_in(tmp_path):
        first = convert(whole, tmp_path / "nwb")
        assert (first.exit_status, first.awaited) == (0, ["**/kilosort4"])
        for file in whole.sort().session.folder.rglob("*.bin"):
            file.unlink()
        assert document("add", first.nwb_file_path)["verified"]
    later, together = content_of(first.nwb_file_path), content_of(at_once.path)
    assert later.keys() == together.keys() and [name for name in later if later[name] != together[name]] == []


def test_converting_again_follows_the_sortings_and_writes_no_samples(tmp_path, out, no_more_samples):
    whole = write_whole(
        tmp_path / "study", recipe="version: 1\nsources: [{files: '**/kilosort4'}]", seconds=4.0
    )
    whole.sortings["imec1"] = sort_probe(whole.session, "imec1")
    path = convert(whole, out).nwb_file_path
    no_more_samples()
    whole.sortings["imec0"] = sort_probe(whole.session, "imec0")
    curate(whole.sortings["imec1"])
    assert convert(whole, out).verified
    with read_nwb(path) as nwb:
        counts = [len(times) for times in nwb.units["spike_times"][:]]
    assert sorted(counts) == sorted(
        len(each) for one in whole.sortings.values() for each in one.times.values()
    )


def test_what_does_not_fit_is_asked_and_the_rest_is_converted(tmp_path, out, no_more_samples):
    recipe = RECIPE.replace("locations", "#").replace("line: 3", "line: 6")
    whole = write_whole(tmp_path / "study", recipe=recipe, **SMALL)
    truth, other = whole.session.pulses, write_session(tmp_path / "other", seed=1, **SMALL).pulses
    write_task(whole.task, other["trial_start"], other["reward"])
    result = convert(whole, out)
    no_more_samples()
    assert (result.exit_status, result.verified, result.receipt.holds_all_data) == (3, True, False)
    assert [each.field for each in result.questions] == ["reader.reward.use", "reader.np_task.csv.sync"]
    assert [each.path for each in result.not_converted] == [str(whole.task)]
    assert [each.source for each in result.alignments if not each.aligned] == ["np_task.csv"]
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.trials is None and "Video face" in nwb.acquisition and "reward" not in nwb.events

    result = convert(whole, out, {"reader.reward.use": "leave-out", "reader.np_task.csv.sync": "Leave out"})
    assert (result.exit_status, result.receipt.holds_all_data) == (0, False)

    write_task(whole.task, truth["trial_start"], truth["reward"])
    whole.poses.unlink()
    light = "laser: {line: 2, light: {wavelength: 470, site: VISp, power: 5}}\n  #"
    (tmp_path / "study/nwbtui-recipe.yaml").write_text(recipe.replace("screen:", light))
    result = convert(whole, out)
    assert (result.exit_status, result.receipt.holds_all_data) == (0, True)
    with read_nwb(result.nwb_file_path) as nwb:
        assert len(nwb.trials) == len(truth["reward"]) and "screen" not in {*nwb.events, *nwb.acquisition}
        assert len(nwb.processing["behavior"].data_interfaces) > 0
        laser, onsets = nwb.stimulus["laser_light"], nwb.events["laser"]["timestamp"][:]
        assert (laser.site.excitation_lambda, laser.site.location) == (470, "VISp")
        assert laser.data[:].tolist() == [0.005, 0] * len(truth["lick"])
        assert np.allclose(times_of(laser), np.column_stack([onsets, onsets + 0.03]).ravel(), atol=1e-4)
    assert verify(Path(result.nwb_file_path), None).verified
