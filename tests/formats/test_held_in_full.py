"""A format is held in full only by a test that is named here, on a real file."""

import importlib
import re
from pathlib import Path

from nwbtui.recordings.catalogue.tested import HELD_IN_FULL

MANUAL = Path(__file__).parents[2] / "docs" / "formats" / "held-in-full.md"
OWN, OTHER = "tests.formats.test_real_own_readers", "tests.formats.test_real_other_readers"
CAMERAS = "tests.formats.test_real_cameras_and_photometry"
VENDORS = "tests.formats.test_real_vendors"
EARNED_BY = {
    "openephys-binary": (OWN, "test_openephys_binary"),
    "openephys-legacy": (OWN, "test_openephys_legacy"),
    "spikeglx": (OWN, "test_spikeglx"),
    "intan": (OWN, "test_intan"),
    "abf": ("tests.nwb.neuroconv_formats.test_axon", "test_a_real_file_is_held_in_full"),
    "audio": (OTHER, "test_audio"),
    "deeplabcut": (OTHER, "test_deeplabcut"),
    "edf": (OTHER, "test_edf"),
    "kilosort": (OTHER, "test_sorting"),
    "neurophotometrics": (CAMERAS, "test_neurophotometrics"),
    "pyphotometry": (CAMERAS, "test_pyphotometry"),
    "sleap-analysis": (CAMERAS, "test_sleap_analysis"),
    "video": (CAMERAS, "test_video"),
    "phy": (OTHER, "test_sorting"),
    "trials": (OTHER, "test_trials"),
}
PUBLIC = "tests.formats.test_real_public_files"
# Tried on a real file, and not held in full.
COMPARED_BY = {
    "axona": (VENDORS, "test_axona"),
    "blackrock": (VENDORS, "test_blackrock"),
    "neuralynx": (VENDORS, "test_neuralynx"),
    "neuroscope": (VENDORS, "test_neuroscope"),
    "plexon": (VENDORS, "test_plexon"),
    "mda": (PUBLIC, "test_mda"),
    "scanimage-legacy": (PUBLIC, "test_scanimage_3"),
    "spikegadgets": (PUBLIC, "test_spikegadgets"),
    "suite2p": (PUBLIC, "test_suite2p"),
    "tiff": (OTHER, "test_tiff"),
    "bpod": ("tests.formats.test_real_task_logs", "test_bpod"),
    "pycontrol": ("tests.formats.test_real_task_logs", "test_pycontrol"),
    "pybpod": ("tests.formats.test_samples", "test_pybpod"),
    "medpc": ("tests.formats.test_samples", "test_medpc"),
}


def test_the_formats_held_in_full_are_those_with_a_test_on_a_real_file():
    assert set(HELD_IN_FULL) == set(EARNED_BY)
    for module, test in (EARNED_BY | COMPARED_BY).values():
        assert callable(getattr(importlib.import_module(module), test))


def test_the_manual_names_the_real_file_of_each():
    tables = MANUAL.read_text("utf-8").split("\n## ")
    for table, formats in zip(tables, (HELD_IN_FULL, COMPARED_BY), strict=False):
        rows = re.findall(r"^\| (`[^|]+`) \|", table, re.MULTILINE)
        assert {name for row in rows for name in re.findall("`(.+?)`", row)} == set(formats)
