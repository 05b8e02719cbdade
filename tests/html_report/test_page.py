import json
import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import h5py
import pytest

from nwbtui.cli.main import run
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.public_json import Issue
from nwbtui.html_report import facts, html_report
from nwbtui.html_report.figures import figures_of
from nwbtui.nwb.check.validate import validate
from nwbtui.nwb.edit.fields import write_values
from nwbtui.nwb.edit.history import set_waivers
from nwbtui.recordings.demo import write_demo
from tests.running import SUBJECT, convert_here, state_of

MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data)


def page_of(path):
    return Page(html_report(path).read_text("utf-8"))


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NWBTUI_HOME", str(folder / "home"))
        demo = write_demo(folder / "day1", channels=4, seconds=1)
        return Path(convert_here(demo, folder / "out", SUBJECT | {"subject_id": MARKUP}).nwb_file_path)


@pytest.fixture
def nwb(converted, out):
    return Path(shutil.copytree(converted.parent, out)) / converted.name


@pytest.fixture
def validated_here(monkeypatch):
    """The same validation, without the start-up of a child."""
    monkeypatch.setattr(facts, "validate_apart", validate)


def test_the_page_has_every_part_and_needs_nothing_else(nwb, capsys):
    before = state_of(nwb.parent)
    assert run(["report", str(nwb), "--json"]) == 0
    target = Path(json.loads(capsys.readouterr().out)["html_report_path"])
    html = target.read_text("utf-8")
    page = Page(html)
    for words in ("Passed", "strain C57BL/6J high notes.md:", "continuous.dat converted", "RMS, µV", MARKUP):
        assert words in page.text
    assert html.count("<path ") == 4 and "default-src 'none'" in html
    assert not page.tags & {"script", "img", "link"} and not page.attributes & {"src", "href"}
    assert html_report(nwb) == target
    target.unlink()
    assert state_of(nwb.parent) == before


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on PATH")
def test_markup_in_a_subjects_name_stays_text_in_a_browser(nwb, tmp_path):
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync dump-dom"
    )
    flags += " disable-component-update" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    dom = subprocess.run([*command, html_report(nwb).as_uri()], capture_output=True, timeout=120, check=True)
    page = Page(dom.stdout.decode())
    assert MARKUP in page.texts and f"{nwb.name}: NWB report" in page.texts
    assert "svg" in page.tags and not page.tags & {"img", "script"}


def test_repeats_are_folded_and_waivers_shown(nwb):
    beside = nwb.with_suffix(".report.json")
    saved = json.loads(beside.read_text())
    issue = {"severity": "warning", "message": "Again.", "location": "/", "check_name": "check_often"}
    waiver = {"reason": "<b>known</b>", "at": "2024-03-06T10:00:00+00:00"}
    saved["issues"] = [issue | {"location": f"/{number}"} for number in range(1000)]
    set_waivers(nwb, [Issue(**saved["issues"][-1], waiver=waiver)])
    beside.write_text(json.dumps(saved))
    text = page_of(nwb).text
    assert text.count("check_often") == 1 and "1,000 times" in text and "and 800 more" in text
    assert "Waived on 2024-03-06: <b>known</b>" in text


def test_a_file_that_changed_is_checked_anew_and_a_changed_value_loses_its_source(nwb, validated_here):
    with h5py.File(nwb, "r+") as file:
        write_values(file, {"strain": "BALB/c", "subject_id": None})
    text = page_of(nwb).text
    assert "Not ready for DANDI" in text and "BALB/c not known" in text and "Mus musculus high" in text
    assert "its receipt no longer holds" in text and "holds all of" not in text


def test_a_rule_made_since_the_conversion_is_in_the_page(nwb, home, validated_here):
    (home / "rules.yaml").write_text("version: 1\nrules: [{name: whose, field: lab, required: true}]")
    assert "lab_rule:whose lab is missing" in page_of(nwb).text


def test_another_conversions_report_lends_nothing(nwb, validated_here):
    with h5py.File(nwb, "r+") as file:
        sums = file["scratch/nwbtui_checksums"]
        sums[()] = json.dumps(json.loads(sums[()]) | {"source": "another"})
    text = page_of(nwb).text
    assert "notes.md" not in text and "what became of each source file is not known" in text


def test_the_plots_flag_a_dead_channel_and_place_it_on_the_probe(nwb):
    (signal,) = figures_of(nwb).signals
    with h5py.File(nwb, "r+") as file:
        file[signal.path]["data"][:, 2] = 0
        table = file["general/extracellular_ephys/electrodes"]
        for name, values in {"rel_x": [0.0] * 4, "rel_y": [0.0, 20, 40, 60]}.items():
            table.pop(name, None)
            table[name] = values
    (figure,) = figures_of(nwb).drawn
    assert [(each.channel, each.flag) for each in figure.flagged] == [(2, "flat")]
    upward = sorted(figure.probe.marks, key=lambda mark: -mark.y)
    assert [mark.flagged for mark in upward] == [False, False, True, False]


def test_a_foreign_file_gets_a_page_that_says_what_is_not_known(real_data, tmp_path, validated_here):
    files = sorted((real_data / "nwb").glob("*.nwb"))
    assert files
    for path in files:
        text = Page(html_report(path, tmp_path / "new" / "page.html").read_text("utf-8")).text
        assert path.name in text and "nwbtui did not write this file" in text and "is not known" in text


@pytest.mark.parametrize("name", ["mine.html", "day1.nwb", "day1.report.json"])
def test_no_other_file_is_replaced(nwb, name):
    (nwb.parent / "mine.html").write_text("<!DOCTYPE html>\n<p>Mine")
    before = state_of(nwb.parent)
    with pytest.raises(NwbtuiError, match=name):
        html_report(nwb, nwb.parent / name)
    assert state_of(nwb.parent) == before


def test_it_is_light_to_import():
    code = "import sys, nwbtui.html_report; print({'jinja2', 'h5py', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
