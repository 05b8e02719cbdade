from pathlib import Path

import numpy as np
import pytest

from nwbtui.agents.conversion import write
from nwbtui.core.errors import NwbtuiError
from nwbtui.dandi.dandiset import lay_out
from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.scan import find_recordings
from tests.rigs import openephys
from tests.running import convert_here, read_nwb, times_of

SECONDS = 0.02


def test_a_preview_holds_the_start_and_is_never_the_real_file(tmp_path, monkeypatch):
    monkeypatch.setattr(write, "PREVIEW_SECONDS", SECONDS)
    truth, out = openephys.sample(tmp_path / "rig"), tmp_path / "out"
    preview = convert_here(truth.path, out, preview=True, timezone="UTC")
    assert (preview.error, preview.verified, preview.receipt.holds_all_data) == (None, True, False)
    path = Path(preview.nwb_file_path)
    assert list(out.glob("*.nwb")) == []
    with read_nwb(path) as nwbfile:
        for text in (nwbfile.session_description, preview.receipt.statement, preview.summary):
            assert "preview" in text
            assert "does not hold all of the data" in text
        signals = list(nwbfile.acquisition.values())
        for series in signals:
            times = times_of(series)
            assert np.ptp(times) < SECONDS <= np.ptp(times) + 1.01 * (times[1] - times[0])
        columns = [column.tobytes() for series in signals for column in series.data[:].T]
        assert all(any(map(trace.samples.tobytes().startswith, columns)) for trace in truth.traces)
        starts = np.array([times_of(series)[0] for series in signals])
        kept = np.concatenate([table["timestamp"][:] for table in nwbfile.events.values()])
        for edge in np.concatenate(truth.edges):
            assert np.isclose(kept, edge).any() == ((starts <= edge) & (edge < starts + SECONDS)).any()
    assert verify(path, truth.path).problems == []
    assert list(find_recordings(out)) == []
    with pytest.raises(NwbtuiError, match="is a preview"):
        lay_out([path], tmp_path / "dandiset", None)

    real = convert_here(truth.path, out, timezone="UTC")
    assert real.session_id != preview.session_id
    assert Path(real.nwb_file_path).name == path.name.replace(".PREVIEW.nwb.h5", ".nwb")
    assert real.receipt.holds_all_data
    assert convert_here(truth.path, out, preview=True).session_id == preview.session_id
