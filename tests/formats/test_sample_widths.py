"""Samples come out as the header's width and byte order say, or the file is refused."""

import numpy as np
import pytest
import tifffile

from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import find_one, find_recordings
from tests.rigs import catalogue as rig
from tests.rigs import ephys
from tests.running import read_nwb

WIDE = np.array([406_384, -406_384, 2**23 - 1, -(2**23), -1, 0, 256, 65_536] * 5).reshape(-1, 2)


def bdf(folder):
    """Four records of five samples, in two channels."""
    fields = [("\xffBIOSEMI", 8), ("m7", 160), ("06.05.21", 8), ("10.00.01", 8), (768, 8), ("24BIT", 44)]
    fields += [(4, 8), (1, 8), (2, 4), ("A1", 16), ("A2", 16), ("", 160)]
    for value in ("uV", -262_144, 262_143, -(2**23), 2**23 - 1):
        fields += [(value, 8)] * 2
    fields += [("", 160), (5, 8), (5, 8), ("", 64)]
    stored = WIDE.reshape(4, 5, 2).transpose(0, 2, 1).ravel()
    folder.mkdir()
    (path := folder / "night.bdf").write_bytes(
        "".join(str(text).ljust(width) for text, width in fields).encode("latin-1")
        + b"".join(int(each).to_bytes(3, "little", signed=True) for each in stored)
    )
    return path


def test_a_bdf_file_is_found_and_keeps_its_24_bits(held, tmp_path):
    source = bdf(tmp_path / "in")
    assert [each.format.name for each in find_recordings(tmp_path / "in")] == ["edf"]
    with read_nwb(held(source)) as nwb:
        (series,) = nwb.acquisition.values()
        assert series.data[0, 0] == 406_384 and np.array_equal(series.data[:], WIDE)
        np.testing.assert_allclose(series.get_data_in_units()[1], [0.262143, -0.262144], rtol=1e-6)


def egf(folder, end=b"\r\ndata_end\r\n"):
    (eeg := ephys.axona_eeg(folder, "rat.1")).unlink()
    header = b"sample_rate 4800 hz\r\nbytes_per_sample 2\r\nnum_EGF_samples 250\r\ndata_start"
    (path := eeg.with_suffix(".egf")).write_bytes(
        header + ephys.SAMPLES[:250, 0].astype("<i2").tobytes() + end
    )
    return path


def test_an_egf_file_is_found_and_keeps_its_stored_values(attempt, tmp_path):
    source = egf(tmp_path / "in")
    assert [each.format.name for each in find_recordings(tmp_path / "in")] == ["axona"]
    result = attempt(source)
    with read_nwb(result.nwb_file_path) as nwb:
        (series,) = nwb.acquisition.values()
        assert np.array_equal(series.data[:, 0], ephys.SAMPLES[:250, 0]) and series.rate == 4800
    assert not result.receipt.holds_all_data


def test_an_egf_file_without_its_end_is_a_loss(tmp_path):
    (experiment,) = find_one(egf(tmp_path / "in", b"")).load({}, ledger := Ledger())
    assert experiment.series[0].samples.shape == (250, 1) and "cut short" in ledger.losses[0]


def test_neuroscope_of_32_bits_keeps_its_width(tmp_path):
    xml = (source := rig.neuroscope(tmp_path / "in")).with_suffix(".xml")
    xml.write_text(xml.read_text().replace("<nBits>16", "<nBits>32"))
    (wide := rig.TRACES.astype("<i4") * 1000).tofile(source)
    (series,) = find_one(source).load({}, Ledger())[0].series
    assert np.array_equal(series.samples.read(0, len(wide)), wide)
    assert series.gains == [20 / 2**32 / 1000] * 4


@pytest.mark.parametrize("later", ["u2", "f4"])
def test_a_big_endian_stack_is_kept_unless_a_later_page_is_wider(attempt, tmp_path, later):
    with tifffile.TiffWriter(source := rig.tiff(tmp_path / "in"), byteorder=">") as stack:
        for frame, kind in zip(rig.FRAMES, ["u2", "u2", later], strict=False):
            stack.write(frame.astype(kind), metadata=None)
    result = attempt(source, dated=False, sampling_frequency="2", microscope="two-photon")
    if later == "f4":
        assert "float32 pixels on page 3" in result.error.message
        return
    with read_nwb(result.nwb_file_path) as nwb:
        assert np.array_equal(nwb.acquisition["MicroscopySeries"].data[:], rig.FRAMES[:3].transpose(0, 2, 1))
