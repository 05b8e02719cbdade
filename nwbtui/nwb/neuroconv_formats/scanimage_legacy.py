"""ScanImage files whose settings are only in the first page's tags: versions 3 to 5, and later ones saved again.

NeuroConv's interface for these fails, and would take the pages of several channels for moments of one.
"""

import itertools
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from nwbtui.core.errors import malformed
from nwbtui.nwb.neuroconv_formats.tiff import open_tiff, stack_interface
from nwbtui.recordings.model import Experiment
from nwbtui.recordings.receipt import Ledger

INTERFACE = "ScanImageLegacyImagingInterface"
MOST_CHANNELS = 4
_SETTING = re.compile(r"^(?:(?:state|scanimage|SI)\.(?:\w+\.)*)?(\w+) ?= ?'?(.*?)'?$", re.MULTILINE)
_FRAME = re.compile(r"(?:frameNumbers|Frame Number) *= *(\d+)")
_SECONDS = re.compile(r"(?:frameTimestamps_sec|Frame Timestamp\(s\)) *= *(-?\d+(?:\.\d*)?)")


@dataclass(frozen=True)
class Settings:
    """`pages_a_frame` is known where the pages carry their frames' numbers."""

    text: str
    values: dict[str, str]
    pages_a_frame: int | None

    def number(self, *keys: str) -> float | None:
        """The first of these that is a number above zero. Each version has its own names."""
        texts = (self.values.get(key, "") for key in keys)
        return next(
            (float(each) for each in texts if re.fullmatch(r"\d+(?:\.\d*)?", each) and float(each)), None
        )

    @property
    def channels(self) -> list[str]:
        """Those that were saved, as ScanImage numbers them. Their pages take turns."""
        saved = [str(each) for each in range(1, MOST_CHANNELS + 1) if self.number(f"savingChannel{each}")]
        listed = self.values.get("channelsSave") or self.values.get("channelSave", "1")
        saved = saved or re.findall(r"\d+", listed)
        if saved and self.pages_a_frame in (None, len(saved)):
            return saved
        return [str(each + 1) for each in range(self.pages_a_frame or 1)]

    @property
    def slices(self) -> int:
        return int(self.number("actualNumSlices", "numberOfZSlices", "stackNumSlices", "numSlices") or 1)

    @property
    def rate(self) -> float | None:
        """Of the saved frames. Only their own times say how long the focus took to move between slices."""
        scanned = self.number("scanFrameRate", "frameRate")
        averaged = self.number("numAvgFramesSave", "acqNumAveragedFrames", "logAverageFactor")
        # Where no number is given, averaging made one frame of them all.
        averaged = averaged or (self.number("averaging") and self.number("numberOfFrames")) or 1
        return scanned / averaged if scanned and (self.slices == 1 or _SECONDS.search(self.text)) else None

    @property
    def start(self) -> datetime | None:
        try:
            if "epoch" in self.values:
                *whole, seconds = self.values["epoch"].strip("[] ").replace(",", " ").split()
                return datetime.strptime(" ".join(whole), "%Y %m %d %H %M") + timedelta(
                    seconds=float(seconds)
                )
            trigger = datetime.strptime(self.values.get("triggerTimeString", ""), "%m/%d/%Y %H:%M:%S.%f")
        except (ValueError, OverflowError):
            return None
        return trigger + timedelta(milliseconds=self.number("triggerFrameDelayMS") or 0)


def settings_of(path: Path) -> Settings:
    with open_tiff(path) as tiff:
        first = tiff.pages.first
        text = "\n".join(f"{first.description}\n{first.software}".splitlines()).strip()
        frames = [_FRAME.findall(each) for each in _descriptions(tiff, range(MOST_CHANNELS))]
    alike = len(list(itertools.takewhile(frames[0].__eq__, frames)))
    return Settings(text, dict(_SETTING.findall(text)), alike if frames[0] else None)


def _descriptions(tiff: Any, pages: range) -> list[str]:
    return [tiff.pages[page].description for page in pages if page < len(tiff.pages)]


def open_channels(path: Path, rate: float) -> list[tuple[str, Any]]:
    settings, opened = settings_of(path), []
    several = len(channels := settings.channels) > 1
    for index, name in enumerate(channels):
        interface = stack_interface()(
            file_paths=[path],
            sampling_frequency=rate,
            dimension_order="CZT",
            num_channels=len(channels),
            channel_name=str(index) if several else None,
        )
        opened.append((f"Channel_{name}" if several else "", interface))
    if _SECONDS.search(settings.text):
        frames = opened[0][1].imaging_extractor.get_num_samples()
        with open_tiff(path) as tiff:
            texts = _descriptions(tiff, range(0, frames * len(channels), len(channels)))
        times = np.array([float(found[1]) for text in texts if (found := _SECONDS.search(text))])
        if len(times) < frames:
            raise malformed(path, "some of its frames have a time, and others have none")
        for _, interface in opened:
            interface.set_aligned_timestamps(times)
    return opened


def keep_settings(path: Path, experiment: Experiment, ledger: Ledger) -> None:
    settings = settings_of(path)
    experiment.settings[f"{path.name} settings.txt"] = settings.text
    if settings.slices > 1:
        ledger.warn(
            f"{path.name} has {settings.slices:,} slices. Their frames are kept in the order in which they "
            "were taken, as one movie, and are not sorted into planes."
        )
