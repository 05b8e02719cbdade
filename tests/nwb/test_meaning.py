"""`verify` notices whatever changes the meaning of a stored number, and reads only the source given."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from posixpath import basename

import h5py
import numpy as np
import pytest
import zarr

from nwbtui.core.outputs import stamp_of
from nwbtui.core.processes import using_launcher
from nwbtui.core.review import HistoryStep, Write
from nwbtui.nwb.check.checksums import PATH, Manifest
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.edit.fields import put, write_values
from nwbtui.nwb.edit.fix import fix, undo
from nwbtui.nwb.edit.journal import editing
from nwbtui.nwb.write.hdf5 import Draft
from nwbtui.nwb.zarr.folder import editing_zarr
from nwbtui.recordings.model import Column, Electrode, Events, Experiment, Regular, Series
from nwbtui.recordings.rows import array_rows
from tests.launchers import JobsHere
from tests.rigs import catalogue as rig
from tests.running import SUBJECT, convert_here

DESCRIPTIVE = {"description", "comments", "filtering", "location", "object_id"}
PATCH = {
    "reader.response_channel_name": "Vm",
    "reader.mode": "current_clamp",
    "session_start_time": "2021-05-06T10:00:00+00:00",
}
SORTED = ("units", "intervals")
CLOCK = ("session_start_time", "timestamps_reference_time")
ELECTRODES = "general/extracellular_ephys/electrodes"
TOPS = ("acquisition", "stimulus", "events", "units", "intervals", "general/extracellular_ephys", *CLOCK)


def converted(source, out, values=(), **options):
    with pytest.MonkeyPatch.context() as patch, using_launcher(JobsHere()):
        patch.setenv("NWBTUI_HOME", str(out.with_name("home")))
        result = convert_here(source, out, SUBJECT | dict(values), timezone="UTC", **options)
    assert result.verified, result.error or result.questions
    return Path(result.nwb_file_path)


def make_day(folder):
    """A recording with a sorting inside it and a table of trials beside it."""
    from nwbtui.recordings.demo import write_demo

    recording = write_demo(folder / "rec", channels=4, seconds=1)
    trials = folder / "trials.csv"
    trials.write_text("start_time,stop_time,location\n0.1,0.2,left\n0.4,0.6,right\n")
    return recording, {"reader.include": f"{rig.phy(recording)}\n{trials}", "reader.sorted.misfit": "keep"}


def with_lines(path):
    """A stimulus, events, a gain for each channel, and a time for each sample."""
    samples, times = array_rows(rig.TRACES[:50, :2]), array_rows(np.arange(50.0) ** 2)
    electrodes = [Electrode("a", f"CH{number}", None, (0, 20.0 * number)) for number in range(2)]
    series = [
        Series("raw", "d", samples, times, [1e-6, 2e-6], electrodes=electrodes),
        Series("light", "d", samples, Regular(1, 10), [2, 2], "watts", stimulus=True),
    ]
    events = [Events("licks", "d", np.arange(3.0), {"side": Column("d", np.arange(3))})]
    draft = Draft(Experiment(series=series, events=events), path, Manifest(source="", label=""))
    draft.write(datetime.now(UTC), lambda _: None, dict)
    draft.publish(replace=False)
    return path


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    top = tmp_path_factory.mktemp("made").resolve()
    recording, values = make_day(top / "day")
    return {
        "source": recording,
        "sorted": converted(recording, top / "sorted", values),
        "zarr": converted(recording, top / "zarr", values, zarr=True),
        "patch": converted(rig.abf_with_two_channels(top / "cell"), top / "patch", PATCH),
        "lines": with_lines(top / "lines.nwb"),
    }


@pytest.fixture
def path(made, tmp_path):
    return shutil.copyfile(made["sorted"], tmp_path / "x.nwb")


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made["zarr"], tmp_path / "x.nwb.zarr")


def as_first_version(path):
    with h5py.File(path, "r+") as file:
        saved = json.loads(file[PATH][()]) | {"format_version": 1}
        file[PATH][()] = json.dumps(
            {k: v for k, v in saved.items() if k not in ("meaning", "amended", "places")}
        )


def other(value, file):
    if isinstance(value, h5py.Reference):
        return file["general"].ref
    if isinstance(value, str | bytes):
        return value + (b"x" if isinstance(value, bytes) else "x")
    if isinstance(value, np.ndarray | np.void):
        value = value.copy()
        first = value.dtype.names[0] if isinstance(value, np.void) else (0,) * value.ndim
        value[first] = other(value[first], file)
        return value
    return value.dtype.type(not value)


def everything(file):
    for top in (top for top in (*TOPS, "general/intracellular_ephys") if top in file):
        names = [top]
        if isinstance(file[top], h5py.Group):
            file[top].visit_links(lambda name, top=top, names=names: names.append(f"{top}/{name}"))
        for name in names:
            if isinstance(link := file.get(name, getlink=True), h5py.SoftLink):
                yield from [] if link.path.startswith("/general/devices/") else [(name, None)]
                continue
            yield from ((name, key) for key in file[name].attrs)
            if isinstance(file[name], h5py.Dataset) and file[name].size:
                yield name, None


@pytest.mark.parametrize("kind", ["sorted", "patch", "lines"])
def test_each_dataset_attribute_and_link_is_covered_but_the_descriptive_ones(made, tmp_path, kind):
    with h5py.File(made[kind]) as file:
        # Electrodes and series are changed in the other two files.
        places = [each for each in everything(file) if kind != "sorted" or each[0].startswith(SORTED)]
    path, unnoticed = tmp_path / "x.nwb", set()
    for name, key in places:
        shutil.copyfile(made[kind], path)
        with h5py.File(path, "r+") as file:
            if key:
                file[name].attrs[key] = other(file[name].attrs[key], file)
            elif isinstance(file.get(name, getlink=True), h5py.SoftLink):
                del file[name]
                file[name] = h5py.SoftLink("/general")
            else:
                file[name][()] = other(file[name][()], file)
        if verify(path).verified:
            unnoticed.add((name, key))
    assert len(places) > 30
    assert {(name, key) for name, key in unnoticed if not DESCRIPTIVE & {key, basename(name)}} == set()
    assert ("intervals/trials/location", None) not in unnoticed
    manual = (Path(__file__).parents[2] / "docs/verify.md").read_text()
    assert all(f"`{name}`" in manual for name in DESCRIPTIVE)


def series_in(file):
    return next(each for each in file["acquisition"].values() if "electrodes" in each)


def add_gains(file):
    series_in(file)["channel_conversion"] = np.full(4, 2.0)


def add_times(file):
    series_in(file)["timestamps"] = np.arange(float(len(series_in(file)["data"])))


def reverse_electrodes(file):
    series_in(file)["electrodes"][:] = series_in(file)["electrodes"][:][::-1]


def move_reference(file):
    file["timestamps_reference_time"][...] = b"2001-01-01T00:00:00+00:00"


def change_unit(file):
    series_in(file)["data"].attrs["unit"] = "amperes"


def drop_names(file):
    del file[f"{ELECTRODES}/channel_name"]


CHANGES = {
    add_gains: "channel_conversion has been added",
    add_times: "timestamps has been added",
    reverse_electrodes: "electrodes differs",
    move_reference: "timestamps_reference_time is",
    change_unit: "is amperes, and",
    drop_names: "channel_name is",
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("version", [1, 2])
def test_a_change_of_meaning_is_named(made, path, change, version):
    if version == 1:
        as_first_version(path)
    with h5py.File(path, "r+") as file:
        change(file)
    needs_source = version == 1 and change in (reverse_electrodes, change_unit, drop_names)
    (problem,) = verify(path, made["source"] if needs_source else None).problems
    assert CHANGES[change] in problem


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("consolidated", [True, False])
def test_a_change_of_meaning_in_zarr(folder, change, consolidated):
    change(zarr.open_group(folder, mode="r+"))
    if consolidated:
        zarr.consolidate_metadata(str(folder))
    assert not verify(folder).verified


def test_our_own_edits_leave_a_file_verifying(made, path, folder):
    values = {
        "session_start_time": "2020-02-02T10:00:00+09:00",
        "recording_location": "CA1",
        "device_name": "A",
    }
    for each, edit in ((path, editing), (folder, editing_zarr)):
        with edit(each) as file:
            write_values(file, values)
        assert verify(each, made["source"]).problems == []
    with h5py.File(path) as file:
        data = series_in(file)["data"].name
    writes = [
        Write(target=f"{data}@resolution", label="resolution", value=1e-7),
        Write(target="session_start_time", label="start", value="2019-01-01T00:00:00+00:00"),
    ]
    assert len(fix(path, stamp_of(path), writes, HistoryStep(at="", edits=[])).targets) == 2
    assert verify(path, made["source"]).problems == []
    assert len(undo(path, stamp_of(path)).targets) == 2
    assert verify(path).problems == []


@pytest.mark.parametrize("name", CLOCK)
def test_our_own_edit_does_not_hide_another_programs(path, name):
    with editing(path) as file:
        start = file["session_start_time"][()].decode()
        put(file, name, "2001-01-01T00:00:00+00:00", "ascii")
        write_values(file, {"session_start_time": start})
    assert "timestamps_reference_time" in verify(path).problems[0]


@pytest.mark.parametrize("version", [1, 2])
def test_only_the_source_given_is_read(tmp_path, version):
    recording, values = make_day(tmp_path / "day")
    path = converted(recording, tmp_path / "out", values)
    if version == 1:
        as_first_version(path)

    def copy(name):
        return shutil.copytree(recording.parent, tmp_path / name, copy_function=shutil.copyfile) / "rec"

    trials = copy("trials").with_name("trials.csv")
    trials.write_text(trials.read_text().replace("0.6", "0.7"))
    assert "as trials.csv: the source has changed" in verify(path, trials.with_name("rec")).problems[0]
    trials.unlink()
    (problem,) = verify(path, trials.with_name("rec")).problems
    assert f"Put a copy at {trials.parent}" in problem and problem.endswith("trials.csv.")

    beside = shutil.copytree(recording, recording.with_name("rec2"))
    np.save(beside / "sorted/spike_times.npy", rig.SPIKE_SAMPLES + 1)
    assert "spike_times.npy is not what was added" in verify(path, beside).problems[0]
    shutil.rmtree(beside / "sorted")
    assert "which this source lacks" in verify(path, beside).problems[0]
    shutil.rmtree(beside)

    true = copy("true")
    shutil.rmtree(recording.parent)
    assert verify(path, true).problems == []
    settings = next(true.rglob("structure.oebin"))
    settings.write_text(settings.read_text().replace('"CH1"', '"CH9"'))
    assert verify(path, true).problems == [f"{ELECTRODES}/channel_name differs from what the source has."]
