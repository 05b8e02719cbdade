import re
import subprocess
import sys
from pathlib import Path

import pytest

from nwbtui.recordings.catalogue.superseded import SUPERSEDED
from nwbtui.recordings.catalogue.table import ENTRIES
from nwbtui.recordings.formats import FORMATS
from tests.formats.test_held_in_full import COMPARED_BY, EARNED_BY
from tests.rigs.catalogue import SAMPLES
from tests.running import nwbtui

MANUAL = Path(__file__).parents[2] / "docs" / "formats" / "README.md"


@pytest.fixture(scope="module")
def rows():
    status, document = nwbtui("formats")
    assert status == 0
    return {row["format"]: row for row in document["formats"]}


def test_every_format_is_listed_and_a_missing_reader_has_a_command(rows):
    assert list(rows) == list(dict.fromkeys(each.name for each in (*FORMATS, *ENTRIES)))
    assert all(row["installed"] == (row["install_command"] is None) for row in rows.values())
    assert rows["blackrock"]["installed"] and rows["phy"]["kind"] == "sorting"


def test_tested_means_that_there_is_a_sample_or_a_real_file(rows):
    generated = {*SAMPLES, *(each.name for each in FORMATS)}
    expected = dict.fromkeys(generated, "generated") | dict.fromkeys([*EARNED_BY, *COMPARED_BY], "real")
    expected |= {name: expected[reader] for name, reader in SUPERSEDED.items()}
    assert {name: row["tested"] for name, row in rows.items() if row["tested"]} == expected


def test_the_manual_has_the_same_table(rows):
    table = re.findall(
        r"^\| `(.+)` \| (.+) \| (real|generated) \| (yes|no) \|$", MANUAL.read_text("utf-8"), re.MULTILINE
    )
    assert table == [
        (name, row["title"], row["tested"], "yes" if row["held_in_full"] else "no")
        for name, row in rows.items()
        if row["tested"] and SUPERSEDED.get(name, name) == name
    ]


def test_the_text_needs_no_heavy_import():
    command = [sys.executable, "-X", "importtime", "-m", "nwbtui", "formats"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.search(r"^sima +refused +no +no +SIMA$", done.stdout, re.MULTILINE)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported and not imported & {"neuroconv", "pynwb", "spikeinterface", "neo", "h5py"}
