"""Small imaging and pose files in their makers' layouts, written without any reader's code."""

import json
import struct

import h5py
import numpy as np

FRAMES = np.random.default_rng(13).integers(0, 4096, (6, 24, 32)).astype("<i2")
MINISCOPE_MS = (-21, 14, 46, 80, 147, 179)
TRACES = np.random.default_rng(13).uniform(0, 9, (2, 50))


def scanimage(folder):
    """A BigTIFF of three frames in two channels. Its field is 18 degrees of mirror angle across."""
    settings = {
        "VERSION_MAJOR": 2020,
        "acqState": "'grab'",
        "hChannels.channelSave": "[1;2]",
        "hChannels.channelName": "{'Channel 1' 'Channel 2'}",
        "hRoiManager.scanFrameRate": 10,
        "hScan2D.logFramesPerFile": "Inf",
        "hStackManager.enable": "false",
        "hStackManager.numSlices": 1,
        "hStackManager.stackMode": "'slow'",
    }
    text = "".join(f"SI.{key} = {value}\n" for key, value in settings.items()).encode() + b"\0"
    field = b'{"centerXY": [1, 2], "sizeXY": [18, 18], "pixelResolutionXY": [32, 24]}'
    regions = b'{"RoiGroups": {"imagingRoiGroup": {"rois": {"scanfields": %s}}}}\0' % field
    first = 32 + len(text) + len(regions)
    content = struct.pack("<4s2HQ4I", b"II+\0", 8, 0, first, 117637889, 4, len(text), len(regions))
    content += text + regions
    for page, frame in enumerate(FRAMES):
        about = f"frameNumbers = {page // 2 + 1}\nframeTimestamps_sec = {(0, 0.1, 0.5)[page // 2]}\n"
        about = f"{about}epoch = [2021 5 6 10 0 1.5]\n".encode().ljust(200, b"\0")
        after = len(content) + 16 + 12 * 20
        tags = [(256, 3, 1, 32), (257, 3, 1, 24), (258, 3, 1, 16), (259, 3, 1, 1), (262, 3, 1, 1)]
        tags += [(270, 2, 200, after), (273, 16, 1, after + 200), (277, 3, 1, 1), (278, 3, 1, 24)]
        tags += [(279, 16, 1, frame.nbytes), (305, 2, len(text), 32), (339, 3, 1, 2)]
        following = (after + 200 + frame.nbytes) * (page + 1 < len(FRAMES))
        content += struct.pack("<Q", 12) + b"".join(struct.pack("<2H2Q", *tag) for tag in tags)
        content += struct.pack("<Q", following) + about + frame.tobytes()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cortex_00001.tif").write_bytes(content)
    return folder / "cortex_00001.tif"


def scanimage_3(folder, **changes):
    """Version 3.8: three frames of channels 1 and 3, each the mean of two scans at 8 Hz."""
    import tifffile

    settings = {"frameRate": 8, "numAvgFramesSave": 2, "numberOfZSlices": 1} | changes
    settings |= {f"savingChannel{number}": number % 2 for number in (1, 2, 3, 4)}
    text = "".join(f"state.acq.{key}={value}\r" for key, value in settings.items())
    text += "state.internal.triggerTimeString='5/6/2014 9:08:07.250'\r"
    folder.mkdir(parents=True, exist_ok=True)
    with tifffile.TiffWriter(folder / "slice001.tif") as stack:
        for frame in FRAMES:
            stack.write(frame, description=text, metadata=None)
    return folder / "slice001.tif"


def miniscope(folder, nested=True):
    """Six frames in two films, from a rig at -04:00. Older versions give the start with no heading."""
    import cv2

    start = {"year": 2021, "month": 10, "day": 14, "hour": 10, "minute": 11, "second": 24, "msec": 779}
    start["msecSinceEpoch"] = 1634220684779
    (device := folder / "Miniscope").mkdir(parents=True)
    session = {"miniscopes": ["Miniscope"], **({"recordingStartTime": start} if nested else start)}
    (folder / "metaData.json").write_text(json.dumps(session))
    about = {"deviceName": "Miniscope", "deviceType": "Miniscope_V4_BNO", "frameRate": "30FPS"}
    (device / "metaData.json").write_text(json.dumps(about | {"framesPerFile": 4, "compression": "FFV1"}))
    rows = (f"{number},{stamp},0\n" for number, stamp in enumerate(MINISCOPE_MS))
    (device / "timeStamps.csv").write_text("Frame Number,Time Stamp (ms),Buffer Index\n" + "".join(rows))
    for number, frames in enumerate((FRAMES[:4], FRAMES[4:])):
        film = cv2.VideoWriter(
            str(device / f"{number}.avi"), cv2.VideoWriter_fourcc(*"FFV1"), 60, (32, 24), False
        )
        for frame in frames:
            film.write((frame // 16).astype(np.uint8))
        film.release()
    return folder


def caiman(folder):
    """Two cells that have not been evaluated. The first is one pixel, in row 3 and column 30."""
    folder.mkdir(parents=True, exist_ok=True)
    with h5py.File(folder / "cnmf.hdf5", "w") as file:
        file["params/data/fr"], file["params/data/dims"] = 7.5, (24, 32)
        masks = {"data": [0.5, 1], "indices": [30 * 24 + 3, 7], "indptr": [0, 1, 2], "shape": (24 * 32, 2)}
        estimates = {"C": TRACES, "b": np.ones((24 * 32, 1)), "f": TRACES[:1], "idx_components": "NoneType"}
        for name, value in (estimates | {f"A/{key}": value for key, value in masks.items()}).items():
            file[f"estimates/{name}"] = value
    return folder / "cnmf.hdf5"


def poses(folder, coordinates=("x", "y", "likelihood"), scorer="DLC_resnet50", animals=(), frames=12):
    """DeepLabCut's CSV, which Lightning Pose writes too, of a snout."""
    width = len(coordinates) * max(len(animals), 1)
    rows = [["scorer", *[scorer] * width]]
    rows += [["individuals", *(animal for animal in animals for _ in coordinates)]] * bool(animals)
    rows += [["bodyparts", *["snout"] * width], ["coords", *coordinates * max(len(animals), 1)]]
    rows += [[frame, *(frame + column / 8 for column in range(width))] for frame in range(frames)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "arena.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return folder / "arena.csv"
