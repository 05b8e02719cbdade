"""Public files against a reading that shares no code with nwbtui's. docs/architecture.md lists them."""

import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from tests.formats.comparing import columns_of
from tests.running import read_nwb, times_of

equal = np.testing.assert_array_equal
VOLTS = {"uV": 1e-6, "mV": 1e-3}


@pytest.mark.parametrize(
    "name",
    [
        "BDF/multiple_annotation_chans.bdf",
        "BDF/test_bdf_stim_channel.bdf",
        "EDF/SC4001EC-Hypnogram.edf",
        "EDF/chtypes_edf.edf",
        "EDF/test_reduced.edf",
        "EDF/test_edf_overlapping_annotations.edf",
    ],
)
def test_edf(held, public, name):
    from pyedflib import EdfReader

    source = public(f"mne-testing-data/{name}")
    with read_nwb(held(source)) as nwb, EdfReader(str(source)) as edf:
        assert nwb.session_start_time.replace(tzinfo=None) == edf.getStartdatetime()
        columns = columns_of(nwb)
        for number in range(edf.signals_in_file):
            stored, factor = (
                edf.readSignal(number, digital=True),
                VOLTS.get(edf.getPhysicalDimension(number), 1),
            )
            values = edf.readSignal(number) * factor
            place = next(
                at
                for at, (column, gain, offset, _) in enumerate(columns)
                if np.array_equal(column, stored)
                and np.allclose(column * gain + offset, values, rtol=1e-6, atol=abs(gain) / 100)
            )
            times = columns.pop(place)[-1]
            np.testing.assert_allclose(times, np.arange(len(stored)) / edf.getSampleFrequency(number))
        assert not columns
        ours = [row for table in nwb.events.values() for row in table[:].to_dict("records")]
        times, lengths, texts = edf.readAnnotations()
        assert [row["label"] for row in ours] == list(texts)
        np.testing.assert_allclose([row["timestamp"] for row in ours], times, atol=1e-7)
        np.testing.assert_allclose(
            np.nan_to_num([row.get("duration_seconds", -1) for row in ours], nan=-1), lengths
        )


def test_edf_d(held, public):
    """pyEDFlib refuses EDF+D. This one has 29 records of a second, with 25 signals at 200 Hz and no gap."""
    source = public("mne-testing-data/NihonKohden/MB0400FU.EDF")
    records = np.fromfile(source, [("samples", "<i2", (25, 200)), ("notes", "S400")], offset=27 * 256)
    assert [float(each.split(b"\x14")[0]) for each in records["notes"]] == list(range(29))
    with read_nwb(held(source)) as nwb:
        theirs = records["samples"].transpose(1, 0, 2).reshape(25, -1)
        assert sorted(each[0].tobytes() for each in columns_of(nwb)) == sorted(
            each.tobytes() for each in theirs
        )
        assert {each.rate for each in nwb.acquisition.values()} == {200}
        assert nwb.session_start_time.isoformat() == "2019-04-03T16:00:16+00:00"
        notes = nwb.events["MB0400FU_annotations"][:].values.tolist()
        assert notes == [[0, "Segment: REC START ALLE EEG"], [1.14, "A1+A2 OFF"]]


def pages_of(path):
    import cv2

    return np.array(cv2.imreadmulti(str(path), flags=cv2.IMREAD_UNCHANGED)[1]).transpose(0, 2, 1)


def test_scanimage_3(attempt, public):
    result = attempt(source := public("jefferis-scanimage/Blank-IPA_1s_16r_032.tif"))
    assert result.verified and not result.questions
    with read_nwb(result.nwb_file_path) as nwb:
        (series,) = nwb.acquisition.values()
        equal(series.data[:], pages_of(source))
        assert (len(series.data), series.rate) == (30, pytest.approx(8.13802083))
        assert nwb.session_start_time.isoformat() == "2014-07-30T21:10:00.731000+00:00"


def test_scanimage_5_saved_again(attempt, public):
    result = attempt(source := public("ScanImageTiffIO/test_file1.tif"))
    stamps = [float(each) for each in re.findall(rb"frameTimestamps_sec = ([\d.]+)", source.read_bytes())]
    with read_nwb(result.nwb_file_path) as nwb:
        assert len(nwb.acquisition) == 2
        for first, series in enumerate(nwb.acquisition.values()):
            equal(series.data[:], pages_of(source)[first::2])
            np.testing.assert_allclose(times_of(series), stamps[first::2], atol=1e-9)
        assert nwb.session_start_time.isoformat() == "2023-04-13T17:45:02.164000+00:00"


def test_spikegadgets(attempt, public):
    """The header puts 80 channels in tetrodes, and the packets hold all 128 of four chips."""
    content = (source := public("jagular/sample_data_1.rec")).read_bytes()
    layout = [("sync", "u1"), ("devices", "V41"), ("tick", "<u4"), ("samples", "<i2", (32, 4))]
    packets = np.frombuffer(content.partition(b"</Configuration>\n")[2], layout)
    assert set(packets["sync"]) == {0x55}
    result = attempt(source, dated=False)
    assert result.verified
    with read_nwb(result.nwb_file_path) as nwb:
        series = {int(name.rpartition("chan")[2]): each for name, each in nwb.acquisition.items()}
        assert len(series) == 128 and series[113].name.endswith("trode1chan113")
        for number, each in series.items():
            equal(each.data[:, 0], packets["samples"][:, number % 32, number // 32])
        np.testing.assert_allclose(times_of(series[0]), (packets["tick"] - packets["tick"][0]) / 30_000)


def test_suite2p(attempt, public):
    plane = (source := public("fissa-suite2p-example/suite2p")) / "plane0"
    stored = {each.stem: np.load(each, allow_pickle=True) for each in plane.glob("*.npy")}
    settings = stored["ops"].item()
    result = attempt(source, dated=False)
    assert result.verified
    with read_nwb(result.nwb_file_path) as nwb:
        children = nwb.all_children()
        traces = [each for each in children if type(each).__name__ == "RoiResponseSeries"]
        assert sorted(each.data[:].tobytes() for each in traces) == sorted(
            stored[name].T.tobytes() for name in ("F", "Fneu", "spks")
        )
        assert {each.rate for each in traces} == {settings["fs"]}
        (cells,) = (each for each in children if type(each).__name__ == "PlaneSegmentation")
        assert len(cells) == len(stored["stat"])
        for row, cell in enumerate(stored["stat"]):
            mask = cells["pixel_mask"][row]
            equal([mask["x"], mask["y"], mask["weight"]], [cell["xpix"], cell["ypix"], cell["lam"]])


def test_mda(attempt, public):
    content = (source := public("jdb_to_nwb/firings.mda")).read_bytes()
    code, _, _, rows, spikes = struct.unpack_from("<5i", content)
    firings = np.frombuffer(content, {-7: "<f8", -5: "<i4", -3: "<f4"}[code], offset=20).reshape(spikes, rows)
    result = attempt(source, dated=False, sampling_frequency="30 kHz")
    with read_nwb(result.nwb_file_path) as nwb:
        assert len(nwb.units.spike_times) == spikes
        for row, name in enumerate(nwb.units["unit_name"][:]):
            np.testing.assert_allclose(
                nwb.units["spike_times"][row], firings[firings[:, 2] == int(name), 1] / 30_000
            )


def test_tdt_with_a_real_index_and_generated_samples(attempt, public, tmp_path):
    tdt = pytest.importorskip("tdt")
    block = Path(shutil.copytree(public("pMAT/Photometry-161823"), tmp_path / "Photometry-161823"))
    samples = np.random.default_rng(0).integers(0, 4, 72_594_000 // 4).astype("<f4")
    samples.tofile(next(block.glob("*.tsq")).with_suffix(".tev"))
    result, theirs = attempt(block, format="tdt", stream_name="DelF", gain="1"), tdt.read_block(str(block))
    assert result.verified
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.session_start_time.timestamp() == pytest.approx(1486502304, abs=1e-5)
        columns = {column.tobytes(): times for column, _, _, times in columns_of(nwb)}
        for _, stream in theirs.streams.items():
            for channel in np.atleast_2d(stream.data):
                expected = stream.start_time + np.arange(len(channel)) / stream.fs
                np.testing.assert_allclose(columns.pop(channel.tobytes()), expected, rtol=0, atol=1e-5)
        assert not columns and len(nwb.events) == len(theirs.epocs.keys()) == 3
        for name, epoc in theirs.epocs.items():
            (table,) = (each for each in nwb.events.values() if name.rstrip("_") in each.name)
            np.testing.assert_allclose(table["timestamp"][:], epoc.onset, rtol=0, atol=1e-5)
            equal(table["value"][:], epoc.data)
