import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from nwbtui.recordings.model import Regular
from tests.recordings.reading import close, read, times_of, whole


def test_gui_05(real_data):
    result = read(real_data / "openephys-0.5-binary")
    assert (result.start.moment, result.start.offset_minutes) == ("2021-03-22T20:05:30", None)
    assert result.survey.claims == [] and result.receipt.holds_all_data
    series = result.first.series
    for each, name in zip(series, ["File_Reader-114.0", "File_Reader-106.0"], strict=True):
        stored = np.fromfile(next(result.path.glob(f"**/{name}/continuous.dat")), "<i2")
        assert np.array_equal(whole(each.samples), stored.reshape(122_496, 16))
        assert each.times == Regular(0, 40_000) and each.gains == pytest.approx([0.05e-6] * 16)
    assert not set.intersection(*({(e.group, e.name) for e in each.electrodes} for each in series))
    [ttl] = result.first.events
    assert len(ttl.times) == 24 and ttl.times[0] == pytest.approx((57_514 - 54_752) / 40_000)
    spikes = result.first.spikes
    assert [each.waveforms.shape for each in spikes] == [(69, 1, 40), (131, 2, 40), (186, 4, 40)]
    # A waveform is a piece of its own channels' signal, which proves its time, channels and gain.
    row = round(spikes[1].times[5] * 40_000)
    columns = [series[1].electrodes.index(electrode) for electrode in spikes[1].electrodes]
    signal = series[1].samples.read(row, row + 40)[:, columns].T * series[1].gains[0]
    waveform = spikes[1].waveforms.read(5, 6)[0] * spikes[1].gains[0]
    assert np.array_equal(signal, waveform)


def test_three_experiments(real_data):
    result = read(real_data / "openephys-0.6-experiments")
    assert {label: (s.moment[:21], s.offset_minutes) for label, s in result.survey.starts.items()} == {
        "": ("2022-05-03T17:52:24.6", -420),
        "experiment3": ("2022-05-03T18:09:55.2", -420),
        "experiment6": ("2022-05-03T18:25:28.9", -420),
    }
    for experiment, number in zip(result.experiments, (1, 3, 6), strict=True):
        folder = result.path / f"Record Node 101/experiment{number}/recording1"
        names = ["Neuropix-PXI-100.ProbeB", "Neuropix-PXI-100.ProbeC", "NI-DAQmx-103.PXIe-6341"]
        stamps = [np.load(folder / "continuous" / name / "timestamps.npy") for name in names]
        zero = min(each[0] for each in stamps)
        for series, ttl, name, stored in zip(
            experiment.series, experiment.events, names, stamps, strict=False
        ):
            close(times_of(series), stored - zero)
            close(ttl.times, np.load(folder / "events" / name / "TTL/timestamps.npy") - zero)
        assert [len(each.electrodes or []) for each in experiment.series] == [384, 384, 0]
    probes = [each.electrodes[0].probe.serial_number for each in result.first.series[:2]]
    assert probes == ["20403311724", "20403311714"]
    assert result.first.series[2].gains[0] == pytest.approx(10 / 32_767)
    assert result.warnings.count("past the last sample") == 3 and result.receipt.holds_all_data


def test_neuropixels(real_data):
    result = read(real_data / "openephys-0.6-neuropixels")
    assert result.start.moment.startswith("2023-08-31T06:41:36.4")
    assert [each.samples.shape for each in result.first.series] == [(1000, 384), (1000, 1)] * 2
    assert [len(each.times) for each in result.first.events] == [3143, 1124] * 2
    probe, sync = result.first.series[:2]
    assert probe.times.start == 0 and sync.electrodes is None
    assert len({electrode.position_um for electrode in probe.electrodes}) == 384
    assert probe.electrodes[0].probe.model == "NP1300"
    assert result.first.events[1].times[0] == pytest.approx(1339.6949667 - 727.8634356)
    assert "overlap" in result.warnings and result.receipt.holds_all_data


def test_each_channel_has_its_own_contact_after_a_channel_map(real_data, tmp_path):
    source = real_data / "openephys-0.6-neuropixels/Record Node 104"
    node = shutil.copytree(source, tmp_path / source.name, copy_function=shutil.copyfile)

    def contacts(place, chain=0, enabled="1"):
        """With a map that reverses the probe at this place in a chain, and a second Record Node at the end."""
        tree = ElementTree.parse(source / "settings.xml")
        order = "".join(f'<CH index="{index}" enabled="1"/>' for index in [*range(383, -1, -1), 384])
        mapper = ElementTree.fromstring(
            '<PROCESSOR name="Channel Map" nodeId="200"><STREAM name="other"/>'
            f'<STREAM name="ProbeA-AP"><PARAMETERS enable_stream="{enabled}"/></STREAM><CUSTOM_PARAMETERS>'
            f'<STREAM><CH index="0" enabled="1"/></STREAM><STREAM>{order}</STREAM></CUSTOM_PARAMETERS></PROCESSOR>'
        )
        chains = tree.findall("SIGNALCHAIN")
        chains[chain].insert(place, mapper)
        ElementTree.SubElement(chains[0], "PROCESSOR", name="Record Node", nodeId="201")
        tree.write(node / "settings.xml")
        result = read(node)
        return [each.position_um for each in result.first.series[0].electrodes], result.warnings

    plain = [each.position_um for each in read(node).first.series[0].electrodes]
    assert contacts(3)[0] == plain
    assert contacts(2)[0] == plain[::-1]
    assert contacts(2, enabled="0")[0] == plain
    for path in node.glob("*/*/structure.oebin"):
        structure = json.loads(path.read_bytes())
        structure["continuous"][0]["channels"][0]["history"] += " -> Channel Map"
        path.write_text(json.dumps(structure))
    positions, warnings = contacts(1, chain=1)
    assert set(positions) == {None} and "Channel Map" in warnings


def test_contacts_follow_the_channels_that_gui_1_did_not_save(real_data, tmp_path):
    source = real_data / "openephys-0.6-neuropixels/Record Node 104"
    node = shutil.copytree(source, tmp_path / source.name, copy_function=shutil.copyfile)
    plain = [each.position_um for each in read(node).first.series[0].electrodes]
    tree = ElementTree.parse(node / "settings.xml")
    tree.find(".//PROCESSOR[@nodeId='104']/STREAM[@name='ProbeA-AP']/PARAMETERS").set("channels", "1,3")
    tree.write(node / "settings.xml")
    for path in node.glob("*/*/structure.oebin"):
        structure = json.loads(path.read_bytes())
        stream = structure["continuous"][0]
        samples = path.parent / "continuous" / stream["folder_name"] / "continuous.dat"
        np.delete(np.fromfile(samples, "<i2").reshape(-1, 385), [0, 2], axis=1).tofile(samples)
        del stream["channels"][:3:2]
        stream["num_channels"] -= 2
        path.write_text(json.dumps(structure))
    assert [each.position_um for each in read(node).first.series[0].electrodes] == [plain[1], *plain[3:]]


def test_samples_missing(real_data):
    result = read(real_data / "openephys-0.6-samples-missing")
    assert result.first.series == [] and len(result.first.spikes) == 8
    assert result.losses.count("continuous.dat is missing") == 2
    assert len(result.survey.problems) == 2 and not result.receipt.holds_all_data
