import shutil
from pathlib import Path

import numpy as np
import pytest
from hdmf_zarr import NWBZarrIO

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.edit.fields import write_values
from nwbtui.nwb.open import open_nwb
from nwbtui.nwb.zarr import folder as zarr_folder
from nwbtui.recordings.scan import find_recordings
from tests.rigs import openephys
from tests.running import SUBJECT, convert_here


def assert_holds(nwbfile, truth):
    stored = {
        column.tobytes()
        for series in nwbfile.acquisition.values()
        for column in series.data[:].reshape(len(series.data), -1).T
    }
    assert truth.traces
    assert all(trace.samples.tobytes() in stored for trace in truth.traces)


def chunks_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("acquisition/*/data/[0-9]*")}


def test_a_zarr_output_from_conversion_to_replacement(tmp_path, monkeypatch):
    truth, out = openephys.sample(tmp_path / "rig"), tmp_path / "out"
    result = convert_here(truth.path, out, zarr=True, timezone="UTC")
    assert (result.error, result.verified) == (None, True)
    assert result.overall_status != "failed", result.summary
    folder = Path(result.nwb_file_path)
    assert folder.name.endswith(".nwb.zarr")
    assert verify(folder, truth.path).problems == []
    assert list(find_recordings(out)) == []
    with pytest.raises(NwbtuiError, match="HDF5 files only"):
        open_nwb(folder)

    plain = convert_here(truth.path, out, timezone="UTC")
    assert Path(plain.nwb_file_path).name + ".zarr" == folder.name
    assert plain.validation_report_path != result.validation_report_path

    before = chunks_in(folder)
    answers = SUBJECT | {"subject_id": "m8", "device_name": "Rig 2", "recording_location": "CA1"}
    again = convert_here(truth.path, out, answers, zarr=True)
    assert (again.error, again.session_id) == (None, result.session_id)
    assert before
    assert chunks_in(folder) == before
    with NWBZarrIO(folder, "r") as io:
        nwbfile = io.read()
        assert_holds(nwbfile, truth)
        assert nwbfile.subject.subject_id == "m8"
        assert "Rig 2" in nwbfile.devices
        assert "AcquisitionSystem" not in nwbfile.devices
        assert nwbfile.electrodes["group"][0].location == "CA1"
        times = [table["timestamp"][:] for table in nwbfile.events.values()]
        assert all(
            any(np.isin(edges.round(6), each.round(6)).all() for each in times) for edges in truth.edges
        )

    # An edit is cut short after its first file, and the next reader finishes it.
    def dies(path, target):
        if "export" in path.parts and ".nwbtui-journal" in path.parts:
            replace(path, target)
            raise KeyboardInterrupt
        return replace(path, target)

    copy, replace = shutil.copytree(folder, tmp_path / "copy.nwb.zarr"), Path.replace
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", dies)
        with pytest.raises(KeyboardInterrupt), zarr_folder.editing_zarr(copy) as twin:
            write_values(twin, {"subject_id": "m9", "lab": "A lab"})
    assert verify(copy).verified
    with NWBZarrIO(copy, "r") as io:
        assert (io.read().subject.subject_id, io.read().lab) == ("m9", "A lab")

    chunk = max(before, key=lambda path: path.stat().st_size)
    content = bytearray(chunk.read_bytes())
    content[len(content) // 2] ^= 1
    chunk.write_bytes(content)
    assert chunk.parent.parent.name in verify(folder).problems[0]

    assert convert_here(truth.path, out, zarr=True, overwrite=True, compression="fast").verified
    assert verify(folder).verified
    assert '"lz4"' in (chunk.parent / ".zarray").read_text()
    assert [path.name for path in out.glob(".*")] == []


def test_a_folder_of_that_name_is_left_alone(tmp_path):
    truth = openephys.sample(tmp_path / "rig")
    theirs = tmp_path / "out" / f"{truth.path.name}.nwb.zarr" / ".zgroup"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("{}")
    result = convert_here(truth.path, tmp_path / "out", zarr=True, timezone="UTC")
    assert result.error.code == "output_exists"
    assert list(theirs.parent.iterdir()) == [theirs]
