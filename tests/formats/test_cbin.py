"""SpikeGLX files as the International Brain Laboratory compresses and lays them out."""

import json
import shutil
import zlib
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.scan import find_one, find_recordings
from nwbtui.recordings.spikeglx.cbin import open_cbin
from tests.packs.folders import round_trip
from tests.recordings.reading import read, whole
from tests.recordings.test_spikeglx import assert_holds
from tests.rigs.spikeglx import nidq, probe, write
from tests.running import convert_here, read_nwb

RUN = "_spikeglx_ephysData_g0_t0"


def pack(path, samples, chunk=700, order="F", time=True, space=False):
    """Writes the `.cbin` and its `.ch` from mtscomp's published layout."""
    bounds, chunks = [*range(0, len(samples), chunk), len(samples)], []
    for low, high in pairwise(bounds):
        steps = samples[low:high]
        for axis in [0] * time + [1] * space:
            steps = np.diff(steps, axis=axis, prepend=np.int16(0))
        chunks.append(zlib.compress(steps.astype("<i2").tobytes(order)))
    index = {"version": "1.0", "algorithm": "zlib", "dtype": "int16", "n_channels": samples.shape[1]}
    index |= {"chunk_bounds": bounds, "chunk_offsets": list(accumulate(map(len, chunks), initial=0))}
    index |= {"chunk_order": order, "do_time_diff": time, "do_spatial_diff": space}
    path.with_suffix(".ch").write_text(json.dumps(index))
    path.write_bytes(b"".join(chunks))
    return path


def compressed(folder, layout=None, **tags):
    written = write(folder, RUN, layout or probe(), **tags)
    written.bin.unlink()
    written.bin = pack(written.bin.with_suffix(".cbin"), written.samples)
    return written


def test_an_ibl_session_is_one_recording(tmp_path):
    raw = tmp_path / "raw_ephys_data"
    written = [compressed(raw / f"probe0{number}", probe(number=number)) for number in (0, 1)]
    written.append(compressed(raw, nidq()))
    assert [(each.path, each.format.name) for each in find_recordings(tmp_path)] == [(raw, "spikeglx")]
    assert find_one(written[1].bin).path == find_one(raw / "probe00").path == raw
    result = read(raw)
    for each in written:
        assert_holds(result.first, each)
    assert result.receipt.holds_all_data and not result.warnings and len(result.receipt.files) == 9


def test_the_nwb_file_can_be_phase_shifted_and_its_pack_gives_the_cbin_back(tmp_path, out, jobs_here):
    written = compressed(tmp_path / "rig" / "run_g0")
    (path,) = round_trip(written.bin.parent, out).nwb_files
    with read_nwb(path) as nwb:
        assert np.array_equal(nwb.acquisition["ElectricalSeries_imec0_ap"].data[:], written.samples[:, :-1])
    from spikeinterface.extractors import read_nwb_recording
    from spikeinterface.preprocessing import phase_shift

    recording = read_nwb_recording(path, electrical_series_path="acquisition/ElectricalSeries_imec0_ap")
    assert phase_shift(recording).get_traces(end_frame=100).shape == (100, 6)


def test_a_bin_beside_its_cbin_is_read_once(tmp_path):
    written = write(tmp_path, RUN, probe())
    pack(written.bin.with_suffix(".cbin"), written.samples)
    assert_holds(read(tmp_path).first, written)


def test_the_unpacked_samples_are_held_against_spikeglxs_checksum(tmp_path):
    written = compressed(tmp_path)
    pack(written.bin, written.samples[::-1])
    assert "does not match the checksum" in read(tmp_path).losses


@pytest.mark.parametrize("tags", [{}, {"fileSizeBytes": None, "fileSHA1": None}])
def test_a_cut_file_keeps_its_whole_chunks(tmp_path, tags):
    written = compressed(tmp_path, **tags)
    written.bin.write_bytes(written.bin.read_bytes()[:-5])
    result = read(tmp_path)
    assert np.array_equal(whole(result.first.series[0].samples), written.samples[:2800, :-1])
    assert "holds 2,800 of 3,000 samples" in result.losses and not result.receipt.holds_all_data


@pytest.mark.parametrize(
    ("ending", "damage", "message"),
    [
        (".ch", None, r"ap\.ch is missing, and only that says how to unpack it"),
        (".cbin", None, r"ap\.cbin is missing"),
        (".ch", lambda data: data[:-9], "not a whole index"),
        (".ch", lambda data: data.replace(b'"n_channels": 7', b'"n_channels": 9'), "has 9 channels"),
        (".ch", lambda data: data.replace(b"1400", b"14"), "do not follow one another"),
        (".ch", lambda data: data.replace(b"3000]", b"3000000000]"), "a chunk of over 256"),
        (".cbin", lambda data: data[:50] + bytes(4) + data[54:], "samples 0 to 700 are damaged"),
    ],
)
def test_damage_is_named(tmp_path, ending, damage, message):
    file = compressed(tmp_path).bin.with_suffix(ending)
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(NwbtuiError, match=message):
        read(tmp_path)


@settings(max_examples=40, derandomize=True)
@given(
    st.integers(1, 60),
    st.sampled_from("CF"),
    st.booleans(),
    st.booleans(),
    st.integers(0, 50),
    st.integers(0, 50),
)
def test_any_rows_of_any_packing(tmp_path_factory, chunk, order, time, space, one, other):
    samples = np.random.default_rng(chunk).integers(-(2**15), 2**15, (50, 3)).astype(np.int16)
    path = pack(tmp_path_factory.mktemp("any") / "a.cbin", samples, chunk, order, time, space)
    start, stop = sorted((one, other))
    assert np.array_equal(open_cbin(path, path.stat().st_size, 3).read(start, stop), samples[start:stop])


def test_a_real_recording_that_mtscomp_has_compressed(tmp_path, out, jobs_here, public):
    mtscomp = pytest.importorskip("mtscomp")
    folder = Path(shutil.copytree(public("spikewrap/run-001_g0_imec0"), tmp_path / "run-001_g0_imec0"))
    (raw,) = folder.glob("*.bin")
    samples = np.fromfile(raw, "<i2").reshape(-1, 385)
    files = (raw.with_suffix(each) for each in (".cbin", ".ch"))
    mtscomp.compress(raw, *files, sample_rate=30_000, n_channels=385, dtype=np.int16, chunk_duration=0.2)
    raw.unlink()
    result = convert_here(folder, out, timezone="UTC")
    assert result.receipt.holds_all_data and verify(Path(result.nwb_file_path), folder).verified
    with read_nwb(result.nwb_file_path) as nwb:
        assert np.array_equal(nwb.acquisition["ElectricalSeries_imec0_ap"].data[:], samples[:, :384])
