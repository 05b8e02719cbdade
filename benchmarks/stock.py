"""Stock NeuroConv as a lab would script it: `stock.py INTERFACE SOURCE OUTPUT_FOLDER default|uncompressed|zarr`.

The interface "streams" puts every stream of an Open Ephys session into one file for each experiment.
"""

import shutil
import sys
import tempfile
import warnings
from datetime import UTC, datetime
from pathlib import Path

from neuroconv import datainterfaces
from neuroconv.tools.nwb_helpers import (
    configure_and_write_nwbfile,
    get_default_backend_configuration,
    make_nwbfile_from_metadata,
)


def write(converter, target: Path, way: str) -> None:
    metadata = converter.get_metadata()
    metadata["NWBFile"].setdefault("session_start_time", datetime(2024, 3, 5, tzinfo=UTC))
    if way == "default":
        converter.run_conversion(nwbfile_path=target, metadata=metadata)
        return
    nwbfile = converter.create_nwbfile(metadata)
    configuration = get_default_backend_configuration(nwbfile, "zarr" if way == "zarr" else "hdf5")
    if way == "zarr":
        from numcodecs import Blosc

        target = target.with_suffix(".nwb.zarr")
    for dataset in configuration.dataset_configurations.values():
        dataset.compression_method = Blosc("zstd") if way == "zarr" else None
    configure_and_write_nwbfile(nwbfile, nwbfile_path=target, backend_configuration=configuration)


def streams(source: Path, out: Path, scratch: Path) -> None:
    legacy = sorted({path.parent for path in source.rglob("*.continuous")})
    experiments: dict[str, list] = {
        "legacy": [datainterfaces.OpenEphysLegacyRecordingInterface(node) for node in legacy]
    }
    for experiment in source.glob("*/experiment*"):
        # NeuroConv refuses a session with several experiments, so it gets each as a session of its own.
        node = scratch / experiment.name / experiment.parent.name
        shutil.copytree(experiment, node / "experiment1")
        shutil.copy(experiment.parent / "settings.xml", node)
        reader = datainterfaces.OpenEphysBinaryRecordingInterface
        names = [name for name in reader.get_stream_names(node) if "SYNC" not in name]
        experiments[experiment.name] = [
            datainterfaces.OpenEphysBinaryAnalogInterface(node, stream_name=name)
            if "NI-DAQ" in name
            else reader(node, stream_name=name)
            for name in names
        ]
    for name, interfaces in experiments.items():
        if not interfaces:
            continue
        nwbfile = None
        for number, interface in enumerate(interfaces):
            metadata = interface.get_metadata()
            metadata["NWBFile"]["session_start_time"] = datetime(2024, 3, 5, tzinfo=UTC)
            nwbfile = nwbfile or make_nwbfile_from_metadata(metadata)
            interface.add_to_nwbfile(nwbfile, metadata)
            for key in [key for key in nwbfile.acquisition if not key.startswith("stream")]:
                series = nwbfile.acquisition.pop(key)
                series.reset_parent()
                series._AbstractContainer__name = f"stream{number}{key}"
                nwbfile.add_acquisition(series)
        configure_and_write_nwbfile(nwbfile, nwbfile_path=out / f"{name}.nwb", backend="hdf5")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, source, out, way = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4]
    if name == "streams":
        with tempfile.TemporaryDirectory() as scratch:
            streams(source, out, Path(scratch))
    else:
        arguments = {"file_path" if source.is_file() else "folder_path": source}
        arguments |= {"stream_id": "imec0.ap"} if name.startswith("SpikeGLX") else {}
        write(getattr(datainterfaces, name)(**arguments), out / "stock.nwb", way)
