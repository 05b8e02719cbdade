import h5py
import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.check.validate import validate
from nwbtui.nwb.check.verify import verify
from nwbtui.nwb.edit.fields import read_values, write_values
from nwbtui.nwb.edit.journal import editing
from tests.running import convert_here, read_nwb

EVERY_FIELD = {
    "subject_id": "007",
    "species": "Mus musculus",
    "age": "P60D",
    "sex": "F",
    "session_start_time": "2024-03-06T10:00:00+01:00",
    "experimenter": ["Cajal, Santiago"],
    "device_name": "Rig 2",
    "manufacturer": "Open Ephys",
    "recording_location": "VISp",
    "description": "Gratings",
    "date_of_birth": "2024-01-06T00:00:00+01:00",
    "weight": "24.5 g",
    "strain": "C57BL/6J",
    "genotype": "wt/wt",
    "subject_description": "Trained",
    "institution": "Université",
    "lab": "Vision",
    "session_id": "s1",
    "experiment_description": "Orientation tuning",
    "keywords": ["vision", "cortex"],
    "related_publications": ["https://doi.org/10.7554/eLife.78362"],
}


@pytest.fixture
def written(demo, out):
    convert_here(demo, out)
    return out / "day1.nwb"


def test_every_field_can_be_set_and_cleared_and_the_file_stays_valid(written):
    with editing(written) as file:
        write_values(file, EVERY_FIELD)
    with h5py.File(written) as file:
        assert read_values(file) == EVERY_FIELD
    with read_nwb(written) as nwb:
        device = nwb.electrodes["group"][0].device
        assert (device.name, device.model.manufacturer) == ("Rig 2", "Open Ephys")
        assert nwb.timestamps_reference_time == nwb.session_start_time
    report = validate(written)
    assert (report.overall_status, report.metadata_completeness_score) == ("passed", 1)
    assert {issue.check_name for issue in report.issues} <= {"check_column_binary_capability"}

    with editing(written) as file:
        write_values(file, dict.fromkeys(EVERY_FIELD))
    report = validate(written)
    assert report.metadata_completeness_score == 0.1
    assert all(issue.check_name.startswith("check_") for issue in report.issues)
    counts = report.issue_count
    expected = 1 - 0.1 * counts["critical"] - 0.05 * counts["warning"] - 0.01 * counts["info"]
    assert (report.overall_status, report.best_practices_score) == ("failed", pytest.approx(expected))
    assert verify(written).verified


def test_an_edit_that_fails_changes_nothing(written):
    before = written.read_bytes()
    with pytest.raises(ValueError, match="soon"), editing(written) as file:
        write_values(file, {"lab": "Vision"})
        write_values(file, {"date_of_birth": "soon"})
    assert written.read_bytes() == before


def test_a_file_that_is_being_read_is_not_edited(written, monkeypatch):
    monkeypatch.setattr("nwbtui.nwb.edit.lock.LOCK_SECONDS", 0)
    with h5py.File(written), pytest.raises(NwbtuiError, match="another program"), editing(written):
        pass
