"""Questions, start times, and files that try to run code."""

import os
import pickle
import struct
from datetime import datetime

import h5py
import numpy as np
import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.nwb.neuroconv_formats import expand
from nwbtui.nwb.neuroconv_formats.read_guard import reading
from nwbtui.nwb.neuroconv_formats.survey import examine, start_of
from nwbtui.recordings.blocks import block_times
from nwbtui.recordings.model import Experiment, Part, Regular
from nwbtui.recordings.receipt import Ledger
from tests.rigs import catalogue as rig
from tests.rigs import ephys, optical
from tests.systems import let_go


def part(interface, path, **more):
    key = "folder_path" if path.is_dir() else "file_path"
    return {"interface": interface, "arguments": {key: str(path)}, "files": [path], **more}


class Marker:
    """Unpickling this makes an empty folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_missing_arguments_are_asked_and_bad_answers_asked_again(tmp_path):
    path = rig.whitematter(tmp_path)

    def ask(**more):
        return examine([part("WhiteMatterRecordingInterface", path, **more)])

    assert {each.field for each in ask().questions} == {"reader.sampling_frequency", "reader.num_channels"}
    (again,) = ask(answers={"sampling_frequency": "20 kHz", "num_channels": "2.5"}, companion=True).questions
    assert again.field == f"reader.{path.name}.num_channels" and "not a whole number" in again.prompt
    found = ask(answers={"sampling_frequency": "20 kHz", "num_channels": "4"})
    assert (found.channel_count, found.duration_seconds, found.claims, found.problems) == (4, 0.15, [], [])
    assert (
        "does not have 7 channels"
        in ask(answers={"sampling_frequency": "1", "num_channels": "7"}).problems[0]
    )


def expanded(interface, path, **more):
    experiment, ledger = Experiment(parts=[Part(**part(interface, path, **more))]), Ledger()
    expand(experiment, ledger)
    return experiment.parts[0].nwbfile, ledger.receipt([path])


def test_an_lfp_rate_that_the_header_lacks_is_asked(tmp_path):
    path = rig.neuroscope(tmp_path, ".lfp", lfp_rate=None)
    (question,) = examine([part("NeuroScopeLFPInterface", path)]).questions
    assert question.field == "reader.sampling_frequency"
    found = examine([part("NeuroScopeLFPInterface", path, answers={"sampling_frequency": "1000"})])
    assert (found.sampling_rate_hz, found.duration_seconds) == (1000, 3)


def test_a_clamp_mode_must_fit_the_responses_unit(tmp_path):
    path, answers = (
        rig.abf_with_two_channels(tmp_path),
        {"response_channel_name": "Vm", "mode": "voltage clamp"},
    )
    (again,) = examine([part("AxonIntracellularInterface", path, answers=answers)]).questions
    assert (again.field, again.choices) == ("reader.mode", ["current_clamp", "izero"])


def test_what_a_wav_has_lost_or_holds_besides_sound_is_named(tmp_path):
    def read(path):
        nwbfile, receipt = expanded("AudioInterface", path)
        series = nwbfile.acquisition["calls"]
        return series.data.rows.read(0, series.data.maxshape[0]) + series.offset, receipt

    mono = rig.TRACES[:, :1]
    path = rig.wav(tmp_path, mono, 3)
    whole = path.read_bytes()
    path.write_bytes(whole[:-3000])
    values, receipt = read(path)
    assert np.array_equal(values, mono[:2000, 0]) and "2,000 of 3,000 samples" in receipt.losses[0]
    # A recorder that crashed never filled in the sizes.
    path.write_bytes(b"RIFF" + bytes(4) + whole[8:40] + bytes(4) + whole[44:])
    assert np.array_equal(read(path)[0], mono[:, 0])
    sizes = b"ds64" + struct.pack("<IQQQI", 28, 0, 9000, 3000, 0)
    path.write_bytes(b"RF64" + b"\xff" * 4 + b"WAVE" + sizes + whole[12:40] + b"\xff" * 4 + whole[44:])
    values, receipt = read(path)
    assert np.array_equal(values, mono[:, 0]) and receipt.holds_all_data
    values, receipt = read(rig.wav(tmp_path, mono // 16 + 128, 1, after=b"cue \4\0\0\0\0\0\0\0"))
    assert np.array_equal(values, mono[:, 0] // 16)
    assert receipt.files[0].reason == "converted but for its cue chunk"
    for length in (0, 11, 30, 44):
        path.write_bytes(whole[:length])
        with pytest.raises(NwbtuiError, match=r"calls\.wav.*samples"):
            read(path)


def test_labels_made_of_digits_stay_as_written(tmp_path):
    text = "start_time,stop_time,animal,clock_ns\n00,1,007,1700000000000000001\n2,3,12,\n"
    table = expanded("CsvTimeIntervalsInterface", rig.trials(tmp_path, text))[0].trials
    assert (table["animal"][:], table["clock_ns"][:]) == (["007", "12"], ["1700000000000000001", ""])
    with pytest.raises(NwbtuiError, match="more values than it has column heads"):
        expanded("CsvTimeIntervalsInterface", rig.trials(tmp_path, "start_time,stop_time\n1,2,3\n"))
    folder = rig.phy(tmp_path, {"cluster_merged.tsv": "cluster_id\tmerged\n0\t3_4\n"})
    assert expanded("PhySortingInterface", folder)[0].units["merged"][:] == ["3_4", "", "", ""]


def test_trial_columns_may_have_any_head(tmp_path):
    path = rig.trials(tmp_path, "start_time,stop_time,id,tags,left/right,lick time\n1,2,5,ab,L,1.5\n")
    table = expanded("CsvTimeIntervalsInterface", path)[0].trials
    assert [table[name][0] for name in table.colnames] == [1, 2, 5, "ab", "L", 1.5]
    assert table.colnames[-2:] == ("left_right", "lick time")


def test_spike_times_in_seconds_are_not_taken_for_samples(tmp_path):
    folder = rig.phy(tmp_path)
    np.save(folder / "spike_times.npy", rig.SPIKE_SAMPLES / rig.RATE)
    with pytest.raises(NwbtuiError, match="whole sample numbers"):
        expanded("PhySortingInterface", folder)


def test_blackrock_samples_that_neo_skips_are_named(tmp_path):
    path = rig.blackrock(tmp_path)
    lone = path.read_bytes() + struct.pack("<BII", 1, 90_000, 1) + rig.TRACES[0].tobytes()
    old = struct.pack("<8s16s6I", b"NEURALSG", b"30 kS/s", 1, 4, 1, 2, 3, 4) + rig.TRACES.tobytes()
    for content, spare in ((lone, 17), (old, 8)):
        let_go()
        path.write_bytes(content)
        (entry,) = expanded("BlackrockRecordingInterface", path)[1].files
        assert entry.left_behind and f"{spare} bytes" in entry.reason


@pytest.mark.parametrize("axes", ["CYX", "ZYX"])
def test_a_stack_with_one_axis_is_a_movie(tmp_path, axes):
    import tifffile

    path = rig.tiff(tmp_path)
    tifffile.imwrite(path, rig.FRAMES, imagej=True, metadata={"axes": axes})
    answers = {"sampling_frequency": "4", "microscope": "two-photon"}
    stack = part("TiffImagingInterface", path, answers=answers, arguments={"file_paths": [str(path)]})
    assert examine([stack]).duration_seconds == 3


def test_a_stack_with_more_planes_than_its_reader_counts_is_refused(tmp_path):
    import tifffile

    path = tmp_path / "deep.tif"
    tifffile.imwrite(path, np.zeros((2, 257, 5, 6), np.uint16), imagej=True, metadata={"axes": "TZYX"})
    answers = {"sampling_frequency": "4", "microscope": "two-photon"}
    with pytest.raises(NwbtuiError, match="more than 256 planes"):
        examine([part("TiffImagingInterface", path, answers=answers, arguments={"file_paths": [str(path)]})])


def test_lightning_pose_is_called_untested_and_its_training_date_is_no_start(tmp_path):
    path = optical.poses(tmp_path / "2022-03-04" / "11-12-13", scorer="heatmap_tracker")
    poses = part(
        "LightningPoseDataInterface", path, answers={"original_video_file_path": str(rig.video(tmp_path))}
    )
    assert examine([poses]).start.moment is None
    expand(Experiment(parts=[Part(**poses)]), ledger := Ledger())
    assert "No test of nwbtui converts Lightning Pose" in ledger.warnings[0]
    assert not ledger.receipt([path]).holds_all_data


def cut(path, length):
    path.write_bytes(path.read_bytes()[:-length])
    return path


@pytest.mark.parametrize(
    ("interface", "write"),
    [
        ("AxonaRecordingInterface", ephys.axona),
        ("MCSRawRecordingInterface", ephys.mcsraw),
        ("SpikeGadgetsRecordingInterface", ephys.spikegadgets),
    ],
)
def test_a_cut_file_is_a_loss(tmp_path, interface, write):
    path, answers = write(tmp_path), {"sampling_frequency": "30"}
    assert not expanded(interface, path, answers=answers)[1].losses
    assert "cut short" in expanded(interface, cut(path, 2), answers=answers)[1].losses[0]


def test_files_that_would_give_made_up_samples_are_refused(tmp_path):
    with pytest.raises(NwbtuiError, match="cut short within its last block"):
        expanded("PlexonRecordingInterface", cut(ephys.plexon(tmp_path), 10))
    with pytest.raises(NwbtuiError, match="not of the size"):
        expanded("SpikeGadgetsRecordingInterface", ephys.spikegadgets(tmp_path, extra=bytes(8)))
    block = ephys.tdt(tmp_path)
    cut(next(block.glob("*.tev")), 8)
    with pytest.raises(NwbtuiError, match="cut short within the store Lick"):
        expanded("TdtRecordingInterface", block, answers={"stream_name": "Wav1", "gain": "1"})


@pytest.mark.parametrize(
    ("interface", "write"),
    [
        (
            "NeuralynxRecordingInterface",
            lambda folder: ephys.neuralynx(folder, [(0, 100), (100, 300), (400, 512)]),
        ),
        ("PlexonRecordingInterface", ephys.plexon),
    ],
)
def test_any_stretch_of_unequal_blocks_is_read(tmp_path, interface, write):
    experiment = Experiment(parts=[Part(**part(interface, write(tmp_path)))])
    expand(experiment, Ledger())
    for start, stop in ((0, 100), (99, 101), (100, 400), (150, 160), (50, 600)):
        assert np.array_equal(experiment.series[0].samples.read(start, stop), ephys.SAMPLES[start:stop, :2])


def test_edf_records_that_the_header_does_not_count_are_named(tmp_path):
    (entry,) = expanded("EDFRecordingInterface", ephys.edf(tmp_path, stated_records=3))[1].files
    assert entry.left_behind and "404 bytes after the records" in entry.reason


@pytest.mark.parametrize("rate", [32_000, 32_000.4, 32_258])
def test_blocks_without_a_gap_have_the_rate_of_their_own_clock(rate):
    seconds = np.round(2 + np.arange(1000) * 512 / rate, 6)
    times = block_times(seconds, np.full(1000, 512), 32_000, "rig", ledger := Ledger())
    assert times == Regular(2, pytest.approx(rate, abs=0.04)) and not ledger.warnings


def test_a_start_is_the_files_own_or_unknown(real_data, tmp_path):
    assert (
        examine([part("AxonIntracellularInterface", real_data / "abf/invalidDate-abf2.abf")]).start.moment
        is None
    )
    edf = examine([part("EDFRecordingInterface", real_data / "edf/test_subsecond.edf")])
    assert edf.start.moment == "2020-01-24T04:05:56.394531"
    assert {each.field: each.value for each in edf.claims} == {"sex": "F", "date_of_birth": "1998-01-20"}
    path, modified = rig.trials(tmp_path), datetime(2020, 2, 3, 4, 5, 6)
    os.utime(path, (modified.timestamp(),) * 2)
    for placeholder in (
        datetime(1900, 1, 1, 9),
        "1970-01-01T01:00:00",
        "2021-05-06",
        datetime.now(),
        modified,
    ):
        assert start_of(placeholder, Part("", {}, (path,))).moment is None


def test_a_readers_failure_names_the_file(tmp_path):
    path = rig.blackrock(tmp_path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(NwbtuiError, match=r"cannot read .*array\.ns5"):
        examine([part("BlackrockRecordingInterface", path)])


def test_a_missing_reader_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "nwbtui.nwb.neuroconv_formats.arguments.install_command", lambda name: "pip install this"
    )
    with pytest.raises(NwbtuiError, match="Install it with: pip install this"):
        examine([part("InternalVideoInterface", rig.video(tmp_path))])


def test_params_are_never_run(tmp_path):
    from spikeinterface.extractors import read_phy

    folder, marker = rig.phy(tmp_path), tmp_path / "marker"
    with (folder / "params.py").open("a") as params:
        params.write(f"import os; os.mkdir({str(marker)!r})\n")
    sorting = Part(**part("PhySortingInterface", folder))
    experiment = Experiment(parts=[sorting])
    expand(experiment, Ledger())
    assert len(experiment.parts[0].nwbfile.units) == len(rig.UNIT_IDS)
    with pytest.raises(NwbtuiError, match="as a program"), reading(sorting):
        read_phy(folder)
    assert not marker.exists()


def test_a_pickled_array_may_hold_plain_data_only(tmp_path):
    folder, marker = rig.suite2p(tmp_path, planes=1), tmp_path / "marker"
    np.save(folder / "plane0/ops.npy", {"fs": Marker(marker)})
    with pytest.raises(NwbtuiError, match="pickled Python object"):
        examine([part("Suite2pSegmentationInterface", folder)])
    assert not marker.exists()


def test_pickles_in_and_beside_a_pose_file_are_not_run(real_data, tmp_path):
    (source,), marker = (real_data / "deeplabcut").glob("*.h5"), tmp_path / "marker"
    path, payload = tmp_path / source.name, pickle.dumps(Marker(marker), 0)
    path.write_bytes(source.read_bytes())
    path.with_name(f"{path.stem}_meta.pickle").write_bytes(payload)
    with h5py.File(path, "r+") as file:
        file["df_with_missing"].attrs["note"] = np.bytes_(payload)
    assert not examine([part("DeepLabCutInterface", path, answers={"sampling_frequency": "30"})]).questions
    assert not marker.exists()
