"""An NWB file, read with stock pynwb, against another program's reading of its source."""

import numpy as np

from tests.running import gains_of, times_of

FACTORS = {"uV": 1e-6, "mV": 1e-3}


def columns_of(nwb):
    """Every channel of every continuous series: its stored values, gain, offset and times."""
    return [
        (column, gain, series.offset, times)
        for series in [*nwb.acquisition.values(), *nwb.stimulus.values()]
        if series.data.ndim == 2
        for times in [times_of(series)]
        for column, gain in zip(series.data[:].T, gains_of(series), strict=True)
    ]


def take_channels(columns, neo, zero, unscaled=(), words=()):
    """Removes from `columns` each channel that Neo reads, which must be there with the same scale and times.

    Streams are told by a word in their names. Those in `unscaled` have no gain to compare, and Neo splits those
    in `words` into lines.
    """
    for index, stream in enumerate(neo.header["signal_streams"]):
        if any(word in stream["name"] for word in words):
            continue
        channels = neo.header["signal_channels"][neo.header["signal_channels"]["stream_id"] == stream["id"]]
        stored = neo.get_analogsignal_chunk(stream_index=index)
        start, rate = neo.get_signal_t_start(0, 0, index) - zero, neo.get_signal_sampling_rate(index)
        for values, channel in zip(stored.T, channels, strict=True):
            place = next((at for at, each in enumerate(columns) if np.array_equal(each[0], values)), None)
            assert place is not None, f"{channel['name']} of {stream['name']} is not in the NWB file"
            _, gain, offset, times = columns.pop(place)
            np.testing.assert_allclose(times, start + np.arange(len(values)) / rate, rtol=0, atol=1e-7)
            if not any(word in stream["name"] for word in unscaled):
                expected = np.array([channel["gain"], channel["offset"]]) * FACTORS.get(channel["units"], 1)
                np.testing.assert_allclose([gain, offset], expected, rtol=1e-6)


def sample_bytes(nwb):
    return sum(column.nbytes for column, *_ in columns_of(nwb))


def texts_of(nwb):
    return {"".join(each.data.split()) for each in nwb.scratch.values() if isinstance(each.data, str)}


def is_kept_as_text(path, nwb):
    return "".join(path.read_text("utf-8").split()) in texts_of(nwb)


def parsed(neo):
    neo.parse_header()
    return neo
