import importlib.metadata
import inspect
import os
import struct
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.recordings.catalogue import entry as entry_module
from nwbtui.recordings.catalogue import install, install_command
from nwbtui.recordings.catalogue.table import COVERED, ENTRIES, entry_named
from nwbtui.recordings.formats import FORMATS
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one, find_recordings
from tests.rigs.catalogue import SAMPLES

NPY = b"\x93NUMPY"
PHY = {"spike_times.npy": NPY, "spike_clusters.npy": NPY, "params.py": b"sample_rate = 30000.\n"}
NEUROSCOPE = b"<parameters><acquisitionSystem><nChannels>4</nChannels>"


def tiff(text=b"", pages=2):
    page = struct.pack("<HHHII", 1, 270, 2, len(text), 26)
    return b"II*\0\x08\0\0\0" + page + struct.pack("<I", 8 * (pages > 1)) + text


def scanimage(text):
    page = struct.pack("<Q2H3Q", 1, 305, 2, len(text), 56, 0)
    return struct.pack("<4s2HQI", b"II+\0", 8, 0, 20, 117637889) + page + text


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            with h5py.File(path, "w") as file:
                for member in content:
                    file[member] = np.zeros(1)
        else:
            path.write_bytes(content)
    return folder


def listed(folder):
    return {each.path.relative_to(folder).as_posix(): each.format.name for each in find_recordings(folder)}


def test_the_table_covers_every_interface_with_arguments_that_it_takes():
    from neuroconv.datainterfaces import interface_list

    classes = {each.__name__: each for each in interface_list}
    theirs = [entry for entry in ENTRIES if entry.interface != entry.name]
    assert sorted([*(entry.interface for entry in theirs), *COVERED]) == sorted(classes)
    assert len({entry.name for entry in ENTRIES}) == len(ENTRIES)
    extras = importlib.metadata.metadata("neuroconv").get_all("Provides-Extra")
    for entry in theirs:
        assert entry.argument in inspect.signature(classes[entry.interface].__init__).parameters, entry.name
        assert entry.extra is None or entry.extra in extras, entry.name


def test_what_is_covered_elsewhere_has_a_reader():
    assert set(COVERED.values()) <= {each.name for each in (*FORMATS, *ENTRIES)}


def test_a_missing_reader_gives_its_command(monkeypatch):
    assert install_command("BlackrockRecordingInterface") is None
    assert {"roiextractors", "tifffile"} <= install.packages_of("tiff")
    monkeypatch.setattr(install, "_installed", lambda package: package != "tifffile")
    version = importlib.metadata.version("neuroconv")
    assert install_command("TiffImagingInterface").endswith(f' "neuroconv[tiff]=={version}" "zarr<3"')


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.NS5": b"NEURALCD", "a.nev": b"NEURALEV"}, {"a.NS5": "blackrock"}),
        ({"CSC1.ncs": b"######## Neuralynx", "Events.nev": b"######## Neuralynx"}, {".": "neuralynx"}),
        ({"a.b.dat": b"12", "a.b.xml": NEUROSCOPE}, {"a.b.dat": "neuroscope"}),
        ({"a.res.1": b"12\n", "a.clu.1": b"1\n"}, {"a.res.1": "neuroscope"}),
        (
            {"HSW_4ch_25000sps.bin": bytes(24), "HSW_5ch_25000sps.bin": bytes(24)},
            {"HSW_4ch_25000sps.bin": "whitematter"},
        ),
        (
            {"s.mda": struct.pack("<5i", -7, 8, 2, 3, 9), "raw.mda": struct.pack("<5i", -4, 2, 2, 4, 9)},
            {"s.mda": "mda"},
        ),
        ({"stack.tif": tiff(), "photo.tif": tiff(pages=1)}, {"stack.tif": "tiff"}),
        (
            {f"a_00001_0000{n}.tif": scanimage(b"SI.VERSION_MAJOR = 2020") for n in (1, 2, 3)},
            {"a_00001_00001.tif": "scanimage"},
        ),
        ({"resaved.tif": tiff(b"SI.VERSION_MAJOR = 2020")}, {"resaved.tif": "scanimage-legacy"}),
        ({"t.xml": b"<PVScan>", "t_1.ome.tif": tiff(), "t_2.ome.tif": tiff()}, {".": "bruker"}),
        ({"0.avi": b"RIFF....AVI ", "metaData.json": b'{"deviceType": "Miniscope_V4"}'}, {".": "miniscope"}),
        ({"s/plane0/ops.npy": NPY, "s/plane0/stat.npy": NPY}, {"s": "suite2p"}),
        (
            {"a.h5": ["mov"], "b.hdf5": ["estimates", "params"], "c.h5": ["other"]},
            {"a.h5": "hdf5-movie", "b.hdf5": "caiman"},
        ),
        ({"a.slp": ["frames", "instances"]}, {"a.slp": "sleap"}),
        ({"t.tsv": b"start_time\tstop_time\n0.5\t1\n"}, {"t.tsv": "trials"}),
        ({"days.csv": b"subject,start_time,stop_time\nm1,10:30,11:00\n", "notes.txt": b"Species: mouse"}, {}),
        ({f"a{suffix}": b"not what it says" * 40 for entry in ENTRIES for suffix in entry.suffixes}, {}),
    ],
)
def test_formats_are_told_by_content(tmp_path, files, expected):
    assert listed(write(tmp_path, files)) == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_is_found_as_its_format(tmp_path, name):
    found = find_one(SAMPLES[name](tmp_path))
    questions = found.survey({}).questions
    if name == "tdt":
        assert name in questions[0].choices
    else:
        assert (found.format.name, questions) == (name, [])
    assert found.format.name in listed(tmp_path).values()


def test_a_file_that_cannot_be_opened_is_reported(tmp_path):
    (write(tmp_path, {"a.ns5": b"NEURALCD"}) / "a.ns5").chmod(0)
    if os.access(tmp_path / "a.ns5", os.R_OK):
        pytest.skip("this account can read any file")
    for path in (tmp_path, tmp_path / "a.ns5"):
        with pytest.raises(NwbtuiError, match=r"a\.ns5: permission denied"):
            find_one(path)


def test_real_files(real_data):
    for name in ("abf", "edf", "deeplabcut"):
        found = list(find_recordings(real_data / name))
        assert {each.format.name for each in found} == {name}
        assert not any(each.survey({}).questions for each in found)
    (part,) = find_one(real_data / "deeplabcut").survey({}).parts
    assert Path(part.arguments["config_file_path"]).name == "config.yaml"


def test_a_gap_free_abf_is_asked_about(tmp_path, real_data):
    content = bytearray((real_data / "abf" / "171116sh_0011.abf").read_bytes())
    struct.pack_into("<h", content, 512 * struct.unpack_from("<I", content, 76)[0], 3)
    found = find_one(write(tmp_path, {"a.abf": content}))
    (question,) = found.survey({}).questions
    assert (question.field, question.choices) == ("reader.format", ["abf", "abf-extracellular"])
    with pytest.raises(NwbtuiError, match="How should"):
        found.load({}, Ledger())
    options = {"format": "abf-extracellular"}
    (experiment,) = find_one(tmp_path, options).load(options, Ledger())
    assert experiment.parts[0].interface == "AxonRecordingInterface"


def test_raw_samples_are_asked_about_and_kilosort_or_phy_is_not(tmp_path):
    write(tmp_path, {**PHY, "cluster_KSLabel.tsv": b"", "raw.bin": bytes(64)})
    assert (find_one(tmp_path).format.name, find_one(tmp_path).survey({}).questions) == ("kilosort", [])
    assert find_one(tmp_path / "spike_times.npy").path == tmp_path
    assert "whitematter" in find_one(tmp_path / "raw.bin").survey({}).questions[0].choices
    options = {"format": "WhiteMatterRecordingInterface", "num_channels": "4"}
    (part,) = find_one(tmp_path / "raw.bin", options).survey(options).parts
    assert (part.arguments, part.answers) == ({"file_path": str(tmp_path / "raw.bin")}, {"num_channels": "4"})


@pytest.mark.parametrize(
    ("name", "message"), [("sima", "pickles"), ("nonsense", "no format called"), ("tiff", "from a file")]
)
def test_a_format_that_cannot_be_forced(tmp_path, name, message):
    with pytest.raises(NwbtuiError, match=message):
        find_one(tmp_path, {"format": name}).survey({})


def test_a_namesake_that_is_not_read_is_named(tmp_path):
    write(tmp_path, {"a.plx": SAMPLES["plexon"](tmp_path / ".rig").read_bytes(), "a.log": b"text"})
    found, ledger, options = find_one(tmp_path), Ledger(), {"format": "plexon-lfp"}
    ledger.converted(tmp_path / "a.plx")
    receipt = ledger.receipt(found.files(found.survey(options)))
    assert [Path(each.path).name for each in receipt.files if each.left_behind] == ["a.log"]


def test_a_workbook_of_trials_is_not_a_subject_sheet(tmp_path):
    for name, more in (("trials", "side"), ("subjects", "species")):
        book = openpyxl.Workbook()
        book.active.append(["start_time", "stop_time", more])
        book.active.append([1, 2, "a"])
        book.save(tmp_path / f"{name}.xlsx")
    assert listed(tmp_path) == {"trials.xlsx": "trials-excel"}


def test_a_scan_reads_one_head_of_each_candidate(tmp_path, monkeypatch):
    write(tmp_path, {f"{n}{suffix}": b"PLEX" * 9999 for n in range(50) for suffix in (".plx", ".log")})
    reads, read_at = [], entry_module.read_at
    monkeypatch.setattr(entry_module, "read_at", lambda *where: reads.append(where[2]) or read_at(*where))
    assert len([each.describe() for each in find_recordings(tmp_path)]) == 50
    assert reads == [entry_module.HEAD_BYTES] * 50


@given(
    magic=st.sampled_from([b"", b"ABF2", b"ABF ", b"II*\0", b"MM\0+", b"\x89HDF\r\n\x1a\n", b"PK\3\4", b'"']),
    rest=st.binary(max_size=300),
)
def test_no_header_breaks_a_scan(tmp_path_factory, magic, rest):
    suffixes = (".abf", ".tif", ".h5", ".xlsx", ".csv", ".mda", ".isxd", ".edf", ".dat")
    folder = write(tmp_path_factory.mktemp("any"), {f"a{suffix}": magic + rest for suffix in suffixes})
    for found in find_recordings(folder):
        assert found.path.suffix in entry_named(found.describe().format).suffixes
