"""TIFF stacks, old ScanImage files and Miniscope folders."""

import numpy as np
import pytest
import tifffile

from tests.rigs import catalogue as rig
from tests.rigs import optical
from tests.running import read_nwb, times_of


def test_a_plain_stack_is_asked_for_its_frame_rate(attempt, tmp_path):
    asked = {each.field: each.prompt for each in attempt(rig.tiff(tmp_path / "in"), dated=False).questions}
    assert set(asked) == {"reader.sampling_frequency", "reader.microscope"}
    assert asked["reader.sampling_frequency"] == "How many frames a second (Hz) was stack.tif recorded at?"


def test_scanimage_3_has_a_series_for_each_saved_channel(attempt, tmp_path):
    result = attempt(optical.scanimage_3(tmp_path / "in"))
    assert result.verified and not result.questions
    with read_nwb(result.nwb_file_path) as nwb:
        assert nwb.session_start_time.isoformat() == "2014-05-06T09:08:07.250000+00:00"
        for first, channel in enumerate("13"):
            series = nwb.acquisition[f"MicroscopySeries_Channel_{channel}"]
            assert np.array_equal(series.data[:], optical.FRAMES[first::2].transpose(0, 2, 1))
            assert (series.neurodata_type, series.rate) == ("TwoPhotonSeries", 4)
        assert "state.acq.frameRate=8" in nwb.scratch["slice001.tif_settings.txt"].data


def test_the_slices_of_a_scanimage_3_stack_have_no_rate_of_their_own(attempt, tmp_path):
    (question,) = attempt(optical.scanimage_3(tmp_path / "in", numberOfZSlices=3)).questions
    assert question.field == "reader.sampling_frequency"


def test_scanimage_5_frames_keep_their_own_times(attempt, tmp_path):
    (source := tmp_path / "in" / "cortex.tif").parent.mkdir()
    with tifffile.TiffWriter(source) as stack:
        for page, frame in enumerate(optical.FRAMES):
            text = f"frameNumbers = {page // 2 + 1}\nframeTimestamps_sec = {(0, 0.1, 0.5)[page // 2]}\n"
            text += "epoch = [2015 5 6 10 0 1.5]\nscanimage.SI.hChannels.channelSave = [2;4]\n"
            text += "scanimage.SI.hRoiManager.scanFrameRate = 10\n"
            stack.write(frame, description=text, metadata=None)
    with read_nwb(attempt(source).nwb_file_path) as nwb:
        assert nwb.session_start_time.isoformat() == "2015-05-06T10:00:01.500000+00:00"
        series = nwb.acquisition["MicroscopySeries_Channel_4"]
        assert np.array_equal(series.data[:], optical.FRAMES[1::2].transpose(0, 2, 1))
        assert list(times_of(series)) == [0, 0.1, 0.5]


@pytest.mark.parametrize("nested", [True, False])
def test_a_miniscope_starts_at_its_own_utc_time(tmp_path, monkeypatch, nested):
    from nwbtui.nwb.neuroconv_formats.survey import examine

    # Its headers are read without the extension that writing needs.
    monkeypatch.setattr("nwbtui.nwb.neuroconv_formats.arguments.install_command", lambda name: None)
    folder = optical.miniscope(tmp_path, nested) / "Miniscope"
    part = {"interface": "MiniscopeImagingInterface", "arguments": {"folder_path": str(folder)}, "files": []}
    assert examine([part]).start.moment == "2021-10-14T10:11:24.779000-04:00"


def test_a_miniscope_folder_converts(attempt, tmp_path):
    pytest.importorskip("ndx_miniscope")
    result = attempt(optical.miniscope(tmp_path / "in"))
    assert result.verified
    with read_nwb(result.nwb_file_path) as nwb:
        (series,) = nwb.acquisition.values()
        assert nwb.session_start_time.timestamp() == 1634220684.779
        assert np.array_equal(series.data[:], optical.FRAMES.transpose(0, 2, 1) // 16)
        np.testing.assert_allclose(times_of(series) * 1000, optical.MINISCOPE_MS)
