import subprocess
import sys

import pytest

from nwbtui.metadata.values import regions
from nwbtui.metadata.values.regions import Region, allen_id, atlas_location, regions_starting
from nwbtui.metadata.values.species import taxon_id

MOUSE = "Mus musculus"


@pytest.mark.parametrize(
    ("text", "acronym"),
    [
        ("V1", "VISp"),
        ("left primary visual cortex", "VISp"),
        ("Primary visual cortex (V1)", "VISp"),
        ("v1 (right)", "VISp"),
        ("dorsal CA1", "CA1"),
        ("left dCA1", "CA1"),
        ("Hippocampus CA3", "CA3"),
        ("dorsal striatum", "STRd"),
        ("Anteromedial visual area", "VISam"),
        ("right VISam", "VISam"),
    ],
)
def test_a_certain_region_of_a_mouse_gets_its_acronym(text, acronym):
    assert atlas_location(text, MOUSE) == acronym
    assert atlas_location(text, "Rattus norvegicus") == atlas_location(text, None) == text


@pytest.mark.parametrize("text", ["mPFC", "left ALM", "LGN", "CA1 and CA3", "V1 (CA1)", "near V1", "V1?", ""])
def test_any_other_is_kept_as_typed(text):
    assert atlas_location(text, MOUSE) == text


def test_the_atlas_is_the_one_that_the_inspector_checks_against():
    from nwbinspector._internal_configs._allen_ccf import get_allen_ccf_location_terms

    assert {term for region in regions._atlas() for term in region[:2]} == get_allen_ccf_location_terms()
    assert all(atlas_location(name, MOUSE) == acronym for name, acronym in regions._WRITTEN.items())


def test_the_inspector_is_not_imported():
    code = "import sys, nwbtui.metadata.values.regions as r\n"
    code += "sys.exit(not r.allen_id('CA1') or 'nwbinspector' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_completion_puts_the_likeliest_first():
    assert regions_starting("v1")[0] == Region("VISp", "Primary visual area", 385)
    assert regions_starting("barrel")[0].acronym == "SSp-bfd"
    assert regions_starting(" ") == regions_starting("zzz") == []


def test_ids():
    assert [allen_id(text) for text in ("CA1", "Field CA1", "LH", "TRN", "mPFC")] == [
        382,
        382,
        None,
        None,
        None,
    ]
    assert [taxon_id(text) for text in (MOUSE, regions.MOUSE[1], "Mus spretus")] == [10090, 10090, None]
