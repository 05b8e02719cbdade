from datetime import UTC, datetime

import h5py
import pynwb
import pytest

from nwbtui.nwb.edit.fields import write_values
from nwbtui.nwb.edit.journal import editing

HERD = "general/external_resources"
MOUSE_CA1 = {"species": "Mus musculus", "recording_location": "CA1"}
OURS = {
    ("Subject", "Mus musculus", "NCBITaxon:10090"),
    ("ElectrodeGroup", "CA1", "MBA:382"),
    ("VectorData", "CA1", "MBA:382"),
}
THEIRS = {("ElectrodeGroup", "CA1", "UBERON:0003881"), ("Subject", "m1", "LAB:1")}


def stock_file(path, theirs=False):
    subject = pynwb.file.Subject(subject_id="m1")
    nwb = pynwb.NWBFile("a", "b", datetime(2024, 3, 5, tzinfo=UTC), subject=subject)
    group = nwb.create_electrode_group("shank", "a shank", "CA1", nwb.create_device("rig"))
    nwb.add_electrode(group=group, location="CA1")
    if theirs:
        add = nwb.get_external_resources().add_ref
        add(container=group, attribute="location", key="CA1", entity_id="UBERON:0003881", entity_uri="urn:a")
        add(container=subject, attribute="subject_id", key="m1", entity_id="LAB:1", entity_uri="urn:b")
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(nwb)
    return path


def after(path, values):
    with editing(path) as file:
        write_values(file, values)
    with pynwb.NWBHDF5IO(path) as io:
        assert pynwb.validate(path=path) == []
        nwb = io.read()
        if nwb.external_resources is None:
            return set()
        table = nwb.external_resources.to_dataframe()
        assert set(table["object_id"]) <= set(nwb.objects)
        rows = list(zip(table["object_type"], table["key"], table["entity_id"], strict=True))
    assert len(rows) == len(set(rows))
    return set(rows)


def test_ids_follow_the_species_and_the_location(tmp_path):
    path = stock_file(tmp_path / "a.nwb")
    assert after(path, MOUSE_CA1) == OURS
    assert after(path, MOUSE_CA1) == OURS
    assert {row[2] for row in after(path, {"recording_location": "VISp"})} == {"NCBITaxon:10090", "MBA:385"}
    assert after(path, {"species": "Rattus norvegicus"}) == {
        ("Subject", "Rattus norvegicus", "NCBITaxon:10116")
    }
    assert after(path, {"species": None}) == set()


def test_another_writers_references_stay(tmp_path):
    path = stock_file(tmp_path / "a.nwb", theirs=True)
    assert after(path, MOUSE_CA1) == OURS | THEIRS
    assert after(path, {"species": None, "recording_location": None}) == THEIRS


@pytest.mark.parametrize("version", ["2.9.0", "2.2.5"])
def test_an_older_schema_gets_no_ids(tmp_path, version):
    with h5py.File(stock_file(tmp_path / "a.nwb"), "r+") as file:
        file.attrs["nwb_version"] = version
        write_values(file, MOUSE_CA1)
        assert HERD not in file


def test_damaged_tables_are_left_alone(tmp_path):
    with h5py.File(stock_file(tmp_path / "a.nwb", theirs=True), "r+") as file:
        file[HERD]["object_keys"][0] = (99, 99)
        write_values(file, MOUSE_CA1)
        assert len(file[HERD]["entities"]) == 2
        assert file["general/subject/species"][()] == b"Mus musculus"
