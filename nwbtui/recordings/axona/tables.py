"""An Axona trial's spikes, with the clusters that were cut from them, and its inputs and stimuli."""

from pathlib import Path

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.recordings.axona.files import File, volts_of
from nwbtui.recordings.axona.signals import electrode_of
from nwbtui.recordings.cluster_numbers import content_of, numbers_in, one_each, read_clu
from nwbtui.recordings.model import Column, Events, Experiment, Spikes
from nwbtui.recordings.pieces import field_texts, fields_of, piece_rows, read_records, record_type
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import ComputedRows
from nwbtui.recordings.vendor import in_time, units_of, unless_damaged

WIRES, TICK_BYTES = 4, 4

_INPUT = np.dtype([("tick", ">u4"), ("type", "S1"), ("value", ">u2")])


def add_tetrode(
    file: File, clusters: Path | None, settings: File | None, experiment: Experiment, ledger: Ledger
) -> None:
    """`clusters` is Tint's .cut file or KlustaKwik's .clu."""
    number, rate, samples = (
        int(file.path.suffix[1:]),
        file.needed("timebase"),
        int(file.needed("samples_per_spike")),
    )
    if file.number("num_chans") not in (0, WIRES) or file.number("bytes_per_sample") > 1 or samples > 10_000:
        raise malformed(file.path, "it is not four channels with samples of one byte")
    wire = TICK_BYTES + samples
    record = record_type(WIRES * wire, tick=(">u4", 0), third=(">u4", 2 * wire))
    length = file.records(record.itemsize, ledger)
    ticks, thirds = fields_of(file.path, file.offset, record, length, ("tick", "third"), ledger)
    if (ticks != thirds).any():
        ledger.left_behind(file.path, "its channels have spikes at different times, as stereotrodes do")
        return
    if not length:
        return
    numbers, meanings = np.zeros(length, int), {0: "unsorted"}
    if clusters:
        with unless_damaged(clusters, ledger):
            numbers = (
                _cut(clusters, length) if clusters.suffix.lower() == ".cut" else read_clu(clusters, length)
            )
            ledger.converted(clusters)
    order, channels = in_time(ticks, file.path, ledger), range(WIRES * (number - 1), WIRES * number)
    times, electrodes = ticks[order] / rate, [electrode_of(each) for each in channels]
    experiment.units += units_of(f"Tetrode {number}", times, numbers[order], electrodes, rate, meanings)
    if len(gains := [gain for each in channels if (gain := volts_of(settings, each, 1))]) < WIRES:
        ledger.left_behind(file.path, "converted but for its waveforms, whose gains no .set file gives")
        return
    stored = piece_rows(file.path, file.offset + order * record.itemsize, np.dtype(np.int8), (WIRES, wire))
    waveforms = ComputedRows(
        (length, WIRES, samples),
        stored.dtype,
        lambda start, stop: stored.read(start, stop)[:, :, TICK_BYTES:].copy(),
    )
    about = f"The waveform of each spike in {file.path.name}. The units table has its cluster."
    experiment.spikes.append(Spikes(f"Spikes_tetrode{number}", about, times, waveforms, gains, electrodes))


def add_inputs(file: File, experiment: Experiment, ledger: Ledger) -> None:
    """The header's count leaves out the outputs, so the file's size gives the number."""
    rate = file.needed("timebase")
    records = read_records(file.path, file.offset, _INPUT, 0, file.records(_INPUT.itemsize, ledger))
    if len(records := records[in_time(records["tick"], file.path, ledger)]):
        columns = {
            "type": Column(
                "I for a digital input, O for an output, and K for a key.", field_texts(records["type"])
            ),
            "value": Column(
                "The state of the 16 lines, or the key's code.", records["value"].astype(np.uint16)
            ),
        }
        about = f"The inputs, outputs and key presses of {file.path.name}."
        experiment.events.append(Events("Inputs", about, records["tick"] / rate, columns))


def add_stimuli(file: File, experiment: Experiment, ledger: Ledger) -> None:
    rate = file.needed("timebase")
    ticks = read_records(file.path, file.offset, np.dtype(">u4"), 0, file.records(TICK_BYTES, ledger))
    if len(ticks):
        times = ticks[in_time(ticks, file.path, ledger)] / rate
        experiment.events.append(
            Events("Stimuli", f"The stimulator's pulses, from {file.path.name}.", times, {})
        )


def _cut(path: Path, spikes: int) -> np.ndarray:
    _, marked, rest = content_of(path).partition(b"Exact_cut_for")
    if not marked:
        raise malformed(path, "it has no line Exact_cut_for, which the spikes' clusters follow")
    return one_each(numbers_in(rest.partition(b"\n")[2], path), spikes, path)
