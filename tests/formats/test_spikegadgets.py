"""What a Trodes header says beyond its tetrodes."""

import numpy as np

from tests.rigs import ephys
from tests.running import gains_of, read_nwb


def test_channels_in_no_tetrode_and_the_start_are_read(attempt, tmp_path):
    source = ephys.spikegadgets(tmp_path / "in")
    content = source.read_bytes().replace(b'<SpikeChannel hwChan="1"/>', b"")
    content = content.replace(b'chanPerChip="4"', b'chanPerChip="2"')
    # The file was made 3,000 samples before its first packet.
    created = b'systemTimeAtCreation="1620295200000 " timestampAtCreation="6000 " filePrefix'
    source.write_bytes(content.replace(b"filePrefix", created))
    result = attempt(source)
    assert result.verified and not result.receipt.losses
    with read_nwb(result.nwb_file_path) as nwb:
        (series,) = nwb.acquisition.values()
        assert np.array_equal(series.data[:], ephys.SAMPLES[:100, :4])
        assert list(nwb.electrodes["channel_name"][:]) == [
            "trode1chan0",
            "trode1chan2",
            "chan1",
            "trode1chan3",
        ]
        np.testing.assert_allclose(gains_of(series), 0.195e-6)
        assert nwb.session_start_time.isoformat() == "2021-05-06T10:00:00.100000+00:00"
