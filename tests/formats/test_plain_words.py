"""Whatever the format, a question is in the lab's words and a failure is in nwbtui's."""

import inspect
import random
import re

import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.neuroconv_formats import arguments, expand, trials
from nwbtui.nwb.neuroconv_formats.read_guard import reading
from nwbtui.nwb.neuroconv_formats.survey import examine
from nwbtui.recordings.catalogue.table import ENTRIES
from nwbtui.recordings.model import Part
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one
from tests.rigs import catalogue as rig
from tests.rigs import ephys, optical
from tests.systems import let_go

RAW = re.compile(
    r"Error|Interface|Extractor|index|argument|NoneType|object|buffer|array|ValidationError|'\w+'"
)


def asked(interface, path, **answers):
    part = {
        "interface": interface,
        "arguments": {"file_path": str(path)},
        "files": [path],
        "answers": answers,
    }
    return {each.field.removeprefix("reader."): each for each in examine([part]).questions}


def test_every_question_that_a_format_can_ask_has_words_of_its_own_and_wants_no_json():
    needed = {}
    for entry in ENTRIES:
        interface = arguments.INTERFACES.get(entry.interface)
        if interface and not entry.refusal and not trials.reader_of(Part(entry.interface, {}, ())):
            schema, taken = interface.get_source_schema(), inspect.signature(interface.__init__).parameters
            keys = {*schema.get("required", [])} & taken.keys() - {entry.argument}
            needed |= {(entry.name, key): schema["properties"][key] for key in keys}
            needed |= {
                (entry.name, key): each
                for key, each in arguments.ALSO_NEEDED.get(entry.interface, {}).items()
            }
    assert len(needed) > 15
    assert [place for place, schema in needed.items() if place[1] not in arguments.PROMPTS] == []
    assert [place for place, schema in needed.items() if "'object'" in str(schema)] == []


def test_choices_are_taken_from_the_files(tmp_path):
    table = rig.trials(tmp_path, "when, what\n0.5,lick\n")
    assert asked("CSVEventsInterface", table)["timestamps_column"].choices == ["when", "what"]
    video, poses = rig.video(tmp_path), optical.poses(tmp_path, scorer="heatmap_tracker")
    assert asked("LightningPoseDataInterface", poses)["original_video_file_path"].choices == [str(video)]


def test_several_choices_need_only_commas():
    schema = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}
    assert [arguments.coerce(each, schema) for each in ("green, red", "green")] == [["green", "red"], "green"]


def test_packed_medpc_events_are_asked_about_from_the_files_arrays(tmp_path):
    (log := tmp_path / "box1").write_text("Start Date: 05/21/25\nBox: 1\nMSN: a\nA:\n  0: 10.200 20.110\n")
    assert asked("MedPCPackedEventsInterface", log)["times"].choices == ["A"]


def test_a_start_that_the_header_gives_is_not_asked_beside_other_questions(attempt, tmp_path):
    asked = {each.field for each in attempt(ephys.tdt(tmp_path / "in"), format="tdt").questions}
    assert asked == {"reader.stream_name", "reader.gain"}


@pytest.mark.parametrize(
    "error", [KeyError("name"), IndexError("list index out of range"), TypeError("float()")]
)
def test_a_librarys_error_is_not_repeated(tmp_path, error):
    path = rig.tiff(tmp_path)
    part = Part("TiffImagingInterface", {"file_paths": [str(path)]}, (path,))
    with (
        pytest.raises(NwbtuiError, match=r"cannot read .*stack\.tif as TIFF stack: it ") as caught,
        reading(part),
    ):
        raise error
    assert str(error) not in str(caught.value) and caught.value.failure.remedies


@pytest.mark.parametrize(
    "name",
    ["caiman", "mcsraw", "mda", "scanimage", "scanimage-legacy", "spikegadgets", "suite2p", "tdt", "tiff"],
)
def test_a_damaged_file_is_read_or_refused_in_plain_words(tmp_path, name):
    source, chance, refused = rig.SAMPLES[name](tmp_path), random.Random(name), 0
    options = {key.removeprefix("reader."): text for key, text in rig.ANSWERS.get(name, {}).items()}
    options |= {"format": name} | ({"stream_name": "Wav1", "gain": "1"} if name == "tdt" else {})
    files = sorted(each for each in tmp_path.rglob("*") if each.is_file())

    def read():
        for experiment in find_one(source, options).load(options, Ledger()):
            expand(experiment, Ledger())

    for share in (0, 0.02, 0.5):
        whole = (file := chance.choice(files)).read_bytes()
        file.write_bytes(whole[: int(len(whole) * share)])
        try:
            read()
        except NwbtuiError as error:
            refused += 1
            assert source.name in str(error) and not RAW.search(str(error).replace(str(tmp_path), "")), error
        let_go()
        file.write_bytes(whole)
    assert refused
