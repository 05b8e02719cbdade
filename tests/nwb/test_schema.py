import h5py
import pytest
from nwbinspector import inspect_nwbfile, load_config

from nwbtui.nwb.check.schema import NotVouchedForError, read_valid
from nwbtui.nwb.check.validate import validate
from tests.review.flawed import write_flawed
from tests.running import SUBJECT, nwbtui, sets


def drop_a_required_field(file):
    del file["acquisition/lick/data"].attrs["unit"]


def require_more_in_its_own_schema(file):
    (parts,) = file["specifications/core"].values()
    text = parts["nwb.file"].asstr()[()]
    del parts["nwb.file"]
    parts["nwb.file"] = text.replace('"name":"identifier"', '"name":"serial"')


def drop_the_schema(file):
    del file["specifications/core"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "change", [None, drop_a_required_field, require_more_in_its_own_schema, drop_the_schema]
)
def test_the_findings_are_the_inspector_s_own(tmp_path, change):
    path = write_flawed(tmp_path / "flawed.nwb")
    if change:
        with h5py.File(path, "r+") as file:
            change(file)
        with h5py.File(path) as file, pytest.raises(NotVouchedForError), read_valid(path, file):
            pass
    theirs = [each for each in inspect_nwbfile(path, config=load_config("dandi")) if each]
    unread = any(each.check_function_name.startswith("During io.read") for each in theirs)
    expected = ["check_file_readable"] if unread else [each.check_function_name for each in theirs]
    assert sorted(each.check_name for each in validate(path).issues if each.check_name in expected) == sorted(
        expected
    )


def test_a_file_that_nwbtui_wrote_takes_the_quick_way(demo, out):
    # A file gets the schema of every extension that its writer has imported, so the writer is a new process.
    nwbtui("convert", demo, "-o", out, *sets(SUBJECT))
    with h5py.File(out / "day1.nwb") as file, read_valid(out / "day1.nwb", file) as nwb:
        assert nwb.subject.subject_id == "m7"
