"""Real files of the other formats that are held in full, each read here from its published layout."""

import csv
import re
import shutil
import struct

import h5py
import numpy as np
import pytest

from tests.formats.comparing import is_kept_as_text
from tests.running import read_nwb, times_of

equal = np.testing.assert_array_equal


@pytest.fixture
def samples(real_data):
    if not (folder := real_data.with_name("samples")).is_dir():
        pytest.skip("the real recordings are not in ../shared/samples")
    return folder


def test_edf(held, real_data):
    content = (source := real_data / "edf" / "test_subsecond.edf").read_bytes()
    assert content[252:256].strip() == b"2" and content[272:287] == b"EDF Annotations"
    low, high, least, most = (float(content[256 + 2 * at :][:8]) for at in (104, 112, 120, 128))
    length, noted = int(content[688:696]), int(content[696:704])
    # This fails unless the records fill the file.
    records = np.frombuffer(content, [("samples", "<i2", length), ("notes", f"S{2 * noted}")], offset=768)
    assert len(records) == int(content[236:244]) and float(content[244:252]) == 1
    lists = [[each.split(b"\x14") for each in notes.split(b"\0") if each] for notes in records["notes"]]
    starts = np.array([float(each[0][0]) for each in lists])
    notes = [(float(at), text.decode()) for each in lists for at, *texts in each for text in texts if text]
    stored = records["samples"].ravel()
    with read_nwb(held(source)) as nwb:
        (series,), (events,) = nwb.acquisition.values(), nwb.events.values()
        equal(series.data[:, 0], stored)
        microvolts = low + (stored - least) * (high - low) / (most - least)
        np.testing.assert_allclose(series.get_data_in_units()[:, 0], microvolts * 1e-6, rtol=0, atol=1e-9)
        np.testing.assert_allclose(times_of(series)[::length], starts - starts[0], atol=1e-7)
        assert nwb.session_start_time.microsecond == round(starts[0] * 1e6)
        np.testing.assert_allclose(events["timestamp"][:], [at - starts[0] for at, _ in notes], atol=1e-7)
        assert list(events["label"][:]) == [text for _, text in notes] and len(notes) == 4


def test_deeplabcut(held, real_data):
    source = real_data / "deeplabcut" / "m3v1mp4DLC_resnet50_openfieldAug20shuffle1_30000.h5"
    with read_nwb(held(source, dated=False, sampling_frequency="30")) as nwb, h5py.File(source) as file:
        # Beside its one table, the file has only pandas's index of the rows.
        assert list(file) == ["df_with_missing"] and set(file["df_with_missing"]) == {"_i_table", "table"}
        table = file["df_with_missing/table"][:]
        assert table.dtype.names == ("index", "values_block_0")
        words = re.findall(rb"V(\w+)\n", file["df_with_missing"].attrs["non_index_axes"])[1:]
        parts = [word.decode() for word in words if word not in (b"x", b"y", b"likelihood")]
        poses = nwb.processing["behavior"]["PoseEstimationDeepLabCut"].pose_estimation_series
        series = [poses[f"PoseEstimationSeries{part.capitalize()}"] for part in parts]
        ours = np.column_stack([array[:] for each in series for array in (each.data, each.confidence)])
        equal(ours, table["values_block_0"])
        for each in series:
            assert (each.conversion, each.unit) == (1, "pixels")
            np.testing.assert_allclose(times_of(each), table["index"] / 30)
        assert is_kept_as_text(source.with_name("config.yaml"), nwb)


def test_trials(held, samples, tmp_path):
    """The rows are the lab's. Two heads are changed to those that nwbtui needs."""
    text = (samples / "trials" / "trials_df_test.csv").read_text()
    text = text.replace("stimOn_times", "start_time").replace("feedback_times", "stop_time")
    (source := tmp_path / "in" / "trials.csv").parent.mkdir()
    source.write_text(text)
    heads, *rows = csv.reader(text.splitlines())
    with read_nwb(held(source, dated=False)) as nwb:
        (unnamed,) = set(nwb.trials.colnames) - set(heads)
        for head, cells in zip(heads, zip(*rows, strict=True), strict=True):
            ours = [float(each if each != "" else "nan") for each in nwb.trials[head or unnamed][:]]
            equal(ours, [float(cell or "nan") for cell in cells])
        assert len(nwb.trials) == 500


@pytest.mark.parametrize("name", ["phy", "kilosort"])
def test_sorting(held, samples, tmp_path, name):
    """The sorter's results are real. Its params.py was not published, so one gives the rate."""
    (source := tmp_path / "in").mkdir()
    for file in ("spike_times.npy", "spike_clusters.npy", "cluster_KSLabel.tsv"):
        shutil.copyfile(samples / "kilosort4-no-params" / file, source / file)
    (source / "params.py").write_text("sample_rate = 30000.0\n")
    ticks, clusters = np.load(source / "spike_times.npy"), np.load(source / "spike_clusters.npy")
    labels = dict(line.split("\t") for line in (source / "cluster_KSLabel.tsv").read_text().splitlines()[1:])
    with read_nwb(held(source, dated=False, format=name)) as nwb:
        units = nwb.units
        assert dict(zip(map(str, units.id[:]), units["KSLabel"][:], strict=True)) == labels
        for row, unit in enumerate(units.id[:]):
            equal(units["spike_times"][row], np.sort(ticks[clusters == unit]) / 30_000)
        assert len(units.spike_times) == ticks.size == 116_573


def test_audio(held, public):
    content = (source := public("crowsetta/0.wav")).read_bytes()
    described, kind, channels, rate, bits, data, size = struct.unpack_from("<12x4s4xHHI6xH4sI", content)
    assert (described, kind, channels, bits, data, 44 + size) == (b"fmt ", 1, 1, 16, b"data", len(content))
    with read_nwb(held(source, dated=False)) as nwb:
        (series,) = nwb.acquisition.values()
        equal(series.data[:].ravel(), np.frombuffer(content, "<i2", offset=44))
        assert (series.rate, series.starting_time, series.conversion, series.offset) == (rate, 0, 1, 0)


def tiff_pages(content):
    """Each page's tags as bytes, and how many bytes of the file the header, the pages and their tags take."""
    pages, used, (at,) = [], 8, struct.unpack_from("<I", content, 4)
    while at:
        (count,), tags = struct.unpack_from("<H", content, at), {}
        for code, kind, length, value in struct.iter_unpack("<HHI4s", content[at + 2 :][: 12 * count]):
            size = length * {1: 1, 2: 1, 3: 2, 4: 4, 5: 8}[kind]
            raw = value[:size] if size <= 4 else content[int.from_bytes(value, "little") :][:size]
            tags[code] = np.frombuffer(raw, {3: "<u2", 4: "<u4"}.get(kind, "u1"))
            used += (size + size % 2) * (size > 4)
        pages.append(tags)
        used += 6 + 12 * count + int(tags[279].sum())
        (at,) = struct.unpack_from("<I", content, at + 2 + 12 * count)
    return pages, used


def test_tiff(attempt, public):
    content = (source := public("sima/example.tif")).read_bytes()
    pages, used = tiff_pages(content)
    assert content.startswith(b"II*\0") and used == len(content)
    result = attempt(source, dated=False, sampling_frequency="7.5", microscope="two-photon")
    assert result.verified and not result.receipt.holds_all_data
    with read_nwb(result.nwb_file_path) as nwb:
        (series,) = nwb.acquisition.values()
        for frame, tags in zip(series.data[:], pages, strict=True):
            assert (tags[258], tags[259]) == (16, 1)  # bits, and no compression
            strips = b"".join(content[at : at + size] for at, size in zip(tags[273], tags[279], strict=True))
            equal(frame.T, np.frombuffer(strips, "<u2").reshape(tags[257][0], tags[256][0]))
        assert (series.rate, series.starting_time, series.conversion) == (7.5, 0, 1)
