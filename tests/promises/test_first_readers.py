"""What 0.1.0 let a program say about photometry and tables is still understood."""

import pytest

from nwbtui.recordings.scan import find_one
from tests.rigs import photometry
from tests.running import SUBJECT, convert_here, read_nwb

INTERFACE = "PyPhotometryFiberPhotometryInterface"


@pytest.fixture
def ppd(tmp_path):
    (tmp_path / "box").mkdir()
    photometry.ppd(path := tmp_path / "box" / "m1.ppd")
    return path


def test_an_interface_may_still_be_named(ppd):
    options = {"format": INTERFACE}
    assert [part.interface for part in find_one(ppd, options).survey(options).parts] == [INTERFACE]


def test_photometry_may_be_included_where_only_neuroconv_can_add_it(demo, ppd):
    survey = find_one(demo).survey({"include": str(ppd)})
    assert [part.interface for part in survey.parts] == [INTERFACE]


def test_pandas_options_are_still_passed_on(demo, tmp_path, out, jobs_here):
    (table := tmp_path / "t.csv").write_text("start_time,stop_time\n0.1,0.2\n0.5,0.6\n")
    given = {"reader.include": str(table), "reader.t.csv.read_kwargs": '{"nrows": 1}'}
    with read_nwb(convert_here(demo, out, SUBJECT | given).nwb_files[0]) as nwb:
        assert nwb.trials["start_time"][:].tolist() == [0.1]
