"""Every layout comes back byte for byte once the original is gone, and its samples are not stored twice."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from nwbtui.packs.index import open_zip
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.pack import pack_here
from tests.packs.folders import contents_of, delete, restored, round_trip
from tests.rigs import intan, openephys_legacy, spikeglx
from tests.running import SUBJECT, convert_here

pytestmark = pytest.mark.usefixtures("jobs_here")


def kept_of(packed):
    """The bytes of each sample file that the zip holds, before compression."""
    archive, index = open_zip(Path(packed.rest_path))
    with archive:
        return {Path(f.path).name: archive.getinfo(f.member).file_size for f in index.files if f.samples}


def copy_of(folder, tmp_path):
    copy = Path(shutil.copytree(folder, tmp_path / "rig" / folder.name))
    for path in [copy, *copy.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o444)
    return copy


@pytest.mark.parametrize("name", ["0.5-binary", "0.6-legacy", "0.6-experiments", "0.6-neuropixels"])
def test_real_open_ephys(name, real_data, tmp_path, out):
    source = copy_of(real_data / f"openephys-{name}", tmp_path)
    samples = [path for path in source.rglob("*") if path.suffix in (".dat", ".continuous")]
    packed = round_trip(source, out)
    assert set(packed.rebuilt_files) == {path.relative_to(source).as_posix() for path in samples}
    assert len(packed.nwb_files) == (3 if name == "0.6-experiments" else 1)
    assert packed.rest_bytes < 0.3 * packed.source_bytes


def test_another_format_is_kept_whole_and_the_cost_comes_first(real_data, tmp_path, out):
    source = copy_of(real_data / "edf", tmp_path)
    file, told = next(source.glob("*.edf")), []
    nwb = Path(convert_here(file, out, timezone="UTC").nwb_file_path)
    (source / "unrelated.txt").write_text("of another day")
    packed = pack_here(nwb, None, tell=lambda cost: told.append((cost, list(out.glob("*.zip")))))
    assert [(f"1 file whole, of which the largest is {file.name}" in cost, zips) for cost, zips in told] == [
        (True, [])
    ]
    assert "and nothing else there" in packed.statement
    assert zipfile.ZipFile(packed.rest_path).read(f"files/{file.name}") == file.read_bytes()
    assert restored(nwb, tmp_path / "back").files == [file.name]
    assert contents_of(tmp_path / "back")[file.name] == contents_of(source)[file.name]


@pytest.mark.parametrize(
    ("name", "file", "answers"),
    [
        ("abf", "171116sh_0011.abf", {}),
        ("deeplabcut", "", {"reader.sampling_frequency": "30", "session_start_time": "2024-03-05 10:00"}),
        ("openephys-0.6-samples-missing", "", {}),
    ],
)
def test_the_other_real_folders(name, file, answers, real_data, tmp_path, out):
    before = contents_of(source := copy_of(real_data / name, tmp_path))
    nwb = Path(convert_here(source / file, out, SUBJECT | answers, timezone="UTC").nwb_file_path)
    assert pack_here(nwb, source).rebuilt_files == []
    delete(source)
    assert restored(nwb, source).verified and contents_of(source) == before


def test_a_real_meta_beside_samples_that_fail_its_checksum(real_data, tmp_path, out):
    meta = next((source := copy_of(real_data / "spikeglx-meta-only", tmp_path)).rglob("*.meta"))
    np.random.default_rng(0).integers(-9, 9, (1000, 385), "<i2").tofile(samples := meta.with_suffix(".bin"))
    assert kept_of(round_trip(source, out)) == {samples.name: 0}


def test_spikeglx_with_a_pause_a_cut_file_and_a_changed_one(tmp_path, out):
    written = spikeglx.gate(source := tmp_path / "run_g0")
    os.truncate(written[0].bin, written[0].bin.stat().st_size - 5)
    with written[3].bin.open("r+b") as file:
        file.write(b"\7\7")
    (source / "stray.bin").write_bytes(bytes(range(256)))
    packed = round_trip(source, out)
    assert kept_of(packed) == {each.bin.name: 0 for each in written} | {written[0].bin.name: 14 - 5}
    assert "already missing or damaged" in packed.statement


def test_legacy_open_ephys_with_a_corrupt_record_and_a_cut_one(tmp_path, out):
    node = openephys_legacy.write_node(
        tmp_path / "day" / "Record Node 101", adc=1, recordings=openephys_legacy.PAUSED
    )
    first, second, *sound = files = sorted(node.path.glob("*.continuous"))
    records = (first.stat().st_size - 1024) // 2070
    data = first.read_bytes()
    first.write_bytes(data[: 1024 + 2070 + 100] + data[1024 + 2070 + 133 :])
    os.truncate(second, len(data) - 700)
    kept = kept_of(round_trip(tmp_path / "day", out))
    assert {kept[path.name] for path in sound} == {1024 + 22 * records}
    assert all(kept[path.name] < 1024 + 22 * records + 2070 for path in files)


@pytest.mark.parametrize("family", ["rhd", "rhs"])
def test_traditional_intan_with_a_missing_file_and_a_cut_block(family, tmp_path, out):
    rig, source = intan.Rig(family, amplifiers=34, sensors=family == "rhd"), tmp_path / "m_240305_101500"
    first = rig.traditional(source / f"m_240305_101500.{family}", 0, 4)
    last = rig.traditional(source / f"m_240305_101501.{family}", 6)
    os.truncate(last, last.stat().st_size - 11)
    kept = kept_of(round_trip(source, out))
    stimulation = 2 * 34 * (family == "rhs")
    assert kept.keys() == {first.name, last.name}
    assert kept[first.name] == len(rig.header()) + 4 * 128 * (4 + stimulation)


@pytest.mark.parametrize("per_channel", [False, True])
def test_intan_dat_with_a_gap_and_a_short_file(per_channel, tmp_path, out):
    rig = intan.Rig(amplifiers=35, blocks=140)
    rig.counter[9000:] += 500
    source = rig.dat(tmp_path / "m_240305_101500", per_channel)
    os.truncate(short := max(source.glob("amp*.dat")), short.stat().st_size - 71)
    names = {path.name for path in source.glob("*.dat")} - {"time.dat"}
    packed = round_trip(source, out)
    assert kept_of(packed) == dict.fromkeys(names, 0) | {short.name: 1 if per_channel else 69}
    assert zipfile.ZipFile(packed.rest_path).getinfo("parts/time.dat.part").compress_size < 500


def test_many_chunks_come_back_and_384_channels_cost_under_two_percent(tmp_path, out):
    packed = round_trip(write_demo(tmp_path / "day", channels=384, seconds=0.8), out)
    assert packed.rest_bytes < 0.02 * packed.source_bytes


def test_counters_run_on_from_piece_to_piece_and_zarr_serves_too(tmp_path, out, monkeypatch):
    for module in ("rebuild", "write"):
        monkeypatch.setattr(f"nwbtui.packs.{module}.PIECE_BYTES", 4096)
    source = write_demo(tmp_path / "day", channels=4, seconds=1)
    nwb = Path(convert_here(source, out, zarr=True).nwb_file_path)
    assert pack_here(nwb, None).rebuilt_files
    assert restored(nwb, tmp_path / "back").verified
    assert contents_of(tmp_path / "back") == contents_of(source)
    assert np.load(next((tmp_path / "back").glob("**/continuous/*/sample_numbers.npy"))).nbytes > 4096
