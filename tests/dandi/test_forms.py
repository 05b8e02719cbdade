import shutil
from pathlib import Path

import h5py
import pynwb
import pytest

from nwbtui.metadata.values.parse import read_value
from nwbtui.nwb.check.validate import validate
from nwbtui.nwb.edit.fields import put
from tests.running import SUBJECT, convert_here

FERRET = "http://purl.obolibrary.org/obo/NCBITaxon_9668"
TYPED = {"species": "ferret", "age": "2 months to 10 weeks", "related_publications": "10.7554/eLife.78362"}


def stored(path):
    with pynwb.NWBHDF5IO(path) as io:
        nwb = io.read()
        return nwb.subject.species, nwb.subject.age, list(nwb.related_publications)


@pytest.mark.parametrize(
    ("typed", "age"),
    [
        ("2 months to 10 weeks", "P60D/P70D"),
        ("1 year to 18 months", "P12M/P18M"),
        ("1 year 2 months to 2 years", "P14M/P24M"),
        ("36 hours to 3 days", "PT36H/PT72H"),
        ("10 weeks to 3 months", "P70D/P3M"),
    ],
)
def test_an_age_range_is_one_that_dandi_can_compare(typed, age):
    assert read_value("age", typed).value == age


def test_a_ferret_is_written_as_dandi_reads_it_and_an_older_file_is_mended(demo, out, tmp_path, jobs_here):
    from nwbtui.cli.main import nwbtui

    result = convert_here(demo, out, SUBJECT | TYPED)
    right = (FERRET, "P60D/P70D", ["https://doi.org/10.7554/eLife.78362"])
    assert stored(result.nwb_file_path) == right
    assert result.exit_status == 0 and result.metadata["species"].value == "Mustela putorius"

    old = Path(shutil.copy(result.nwb_file_path, tmp_path / "old.nwb"))
    before = ("Mustela putorius", "P2M/P70D", ["doi:10.7554/eLife.78362"])
    with h5py.File(old, "r+") as file:
        for path, value in zip(
            ("subject/species", "subject/age", "related_publications"), before, strict=True
        ):
            put(file, f"general/{path}", value)
    found = {
        issue.check_name: issue.severity for issue in validate(old).issues if "dandi" in issue.check_name
    }
    assert found == {
        "check_dandi_species": "critical",
        "check_dandi_age": "critical",
        "check_dandi_doi": "info",
    }
    nwbtui.main(["fix", str(old), "--safe"], standalone_mode=False)
    assert stored(old) == right
    nwbtui.main(["fix", str(old), "--undo"], standalone_mode=False)
    assert stored(old) == before


def test_a_species_with_no_id_is_a_question(demo, out):
    result = convert_here(demo, out, SUBJECT | {"species": "Mus spretus"})
    assert [question.field for question in result.questions] == ["species"]
    assert result.overall_status == "failed"
    result = convert_here(demo, out, {"species": "NCBITaxon:10096"})
    assert result.exit_status == 0
