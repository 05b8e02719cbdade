"""The header that begins every .rhd and .rhs file."""

import json
import math
import struct
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

from nwbtui.core.errors import malformed, unreadable
from nwbtui.core.text import size_text

MOST_HEADER_BYTES = 4_000_000
MOST_CHANNELS = 8192
MOST_RATE = 1_000_000

_FAMILIES = {struct.pack("<I", 0xC6912702): "RHD", struct.pack("<I", 0xD69127AC): "RHS"}
_KINDS = {
    "RHD": {0: "amplifier", 1: "aux", 2: "supply", 3: "adc", 4: "digital_in", 5: "digital_out"},
    "RHS": {0: "amplifier", 3: "adc", 4: "dac", 5: "digital_in", 6: "digital_out"},
}
_NULL_TEXT = 0xFFFFFFFF


@dataclass(frozen=True)
class Channel:
    """`details` has the numbers that only the kept settings need."""

    name: str
    custom_name: str = ""
    port: str = ""
    order: int = 0
    impedance_ohms: float = 0.0
    impedance_phase_degrees: float = 0.0
    details: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Header:
    """`channels` has those that were saved, by kind, and no kind without any. `size` is in bytes."""

    family: str
    version: tuple[int, int]
    rate: float
    settings: dict[str, Any]
    notes: list[str]
    channels: dict[str, list[Channel]]
    size: int

    @property
    def block(self) -> int:
        """The samples in one block of a traditional file."""
        return 60 if self.family == "RHD" and self.version < (2, 0) else 128

    def runs_on_from(self, other: "Header") -> bool:
        """Notes and display settings can change during a recording, and nothing else can."""
        return self._fixed() == other._fixed()

    def _fixed(self) -> tuple[object, ...]:
        names = {kind: [each.name for each in channels] for kind, channels in self.channels.items()}
        return self.family, self.version, self.rate, repr(self.settings), names

    def as_text(self) -> str:
        channels = {
            kind: [asdict(each) | {"details": dict(each.details)} for each in listed]
            for kind, listed in self.channels.items()
            if kind not in ("dc", "stim")
        }
        about = {"format": self.family, "version": "{}.{}".format(*self.version), "rate_hz": self.rate}
        whole = about | self.settings | {"notes": self.notes, "channels": channels}
        return json.dumps(whole, ensure_ascii=False, indent=1)


def is_intan(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(4) in _FAMILIES
    except OSError:
        return False


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            return _parse(_Fields(path, file))
    except OSError as error:
        raise unreadable(path, error) from None


@dataclass
class _Fields:
    path: Path
    file: BinaryIO
    position: int = 0

    def take(self, size: int) -> bytes:
        self.position += size
        if self.position > MOST_HEADER_BYTES:
            limit = size_text(MOST_HEADER_BYTES)
            raise malformed(self.path, f"its header is over {limit}, which is more than rigs write")
        if len(content := self.file.read(size)) < size:
            raise malformed(self.path, "its header is cut short")
        return content

    def numbers(self, codes: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{codes}", self.take(struct.calcsize(f"<{codes}")))

    def named(self, code: str, *names: str) -> dict[str, Any]:
        """Seven digits are all that a stored float has: its 1e-6 must not become 9.99999997e-7."""
        values = self.numbers(code * len(names))
        return {n: float(f"{v:.7g}") if code == "f" else v for n, v in zip(names, values, strict=True)}

    def text(self) -> str:
        (size,) = self.numbers("I")
        return "" if size == _NULL_TEXT else self.take(size).decode("utf-16-le", "replace")


def _parse(fields: _Fields) -> Header:
    if not (family := _FAMILIES.get(fields.take(4))):
        raise malformed(fields.path, "it does not begin as an Intan file does")
    major, minor, rate = fields.numbers("hhf")
    version, stimulates = (major, minor), family == "RHS"
    if not 1 <= major <= 3:
        raise malformed(fields.path, f"its header has version {major}.{minor}, and nwbtui reads 1.0 to 3.x")
    if not 1 <= rate <= MOST_RATE:
        raise malformed(fields.path, f"its sampling rate is {rate:g} Hz")
    bands = ["dsp_cutoff", "lower_bandwidth", *["lower_settle_bandwidth"] * stimulates, "upper_bandwidth"]
    settings = fields.named("h", "dsp_enabled")
    settings |= fields.named(
        "f", *(f"{which}_{band}_hz" for which in ("actual", "desired") for band in bands)
    )
    settings |= fields.named("h", "notch_filter_mode")
    settings |= fields.named("f", "desired_impedance_test_hz", "actual_impedance_test_hz")
    if stimulates:
        settings |= fields.named("h", "amp_settle_mode", "charge_recovery_mode")
        settings |= fields.named("f", "stim_step_amperes", "recovery_limit_amperes", "recovery_target_volts")
        if not math.isfinite(settings["stim_step_amperes"]):
            raise malformed(fields.path, "its stimulation step is not a number")
    notes = [fields.text() for _ in range(3)]
    if stimulates or version >= (1, 1):
        settings |= fields.named("h", "dc_amplifier_saved" if stimulates else "temperature_sensors")
    if stimulates or version >= (1, 3):
        settings |= fields.named("h", "board_mode")
    if stimulates or version >= (2, 0):
        settings["reference_channel"] = fields.text()
    channels = _channels(fields, family)
    if not 0 <= (sensors := settings.get("temperature_sensors", 0)) <= MOST_CHANNELS:
        raise malformed(fields.path, f"it lists {sensors:,} temperature sensors")
    if sensors:
        channels["temperature"] = [Channel(f"TEMP{number + 1}") for number in range(sensors)]
    if stimulates and "amplifier" in channels:
        channels["stim"] = channels["amplifier"]
        if settings["dc_amplifier_saved"]:
            channels["dc"] = channels["amplifier"]
    return Header(family, version, rate, settings, notes, channels, fields.position)


def _channels(fields: _Fields, family: str) -> dict[str, list[Channel]]:
    details = ["chip_channel", *["command_stream"] * (family == "RHS"), "board_stream"]
    details += ["scope_trigger_mode", "scope_threshold_uv", "scope_digital_channel", "scope_edge_polarity"]
    channels: dict[str, list[Channel]] = {}
    listed = 0
    for _ in range(fields.numbers("h")[0]):
        port, _prefix = fields.text(), fields.text()
        enabled, number, _amplifiers = fields.numbers("hhh")
        listed += max(number, 1)
        if number < 0 or listed > MOST_CHANNELS:
            raise malformed(fields.path, f"it lists over {MOST_CHANNELS:,} channels, more than rigs have")
        for _ in range(number if enabled else 0):
            name, custom_name = fields.text(), fields.text()
            order, custom_order, code, saved, *rest, ohms, phase = fields.numbers(f"{4 + len(details)}hff")
            if not saved:
                continue
            if not (kind := _KINDS[family].get(code)):
                raise malformed(fields.path, f"channel {name[:40]} is of the unknown type {code}")
            if kind.startswith("digital") and not 0 <= order < 16:
                raise malformed(fields.path, f"channel {name[:40]} is on line {order}, and there are 16")
            more = (("custom_order", custom_order), *zip(details, rest, strict=True))
            channels.setdefault(kind, []).append(Channel(name, custom_name, port, order, ohms, phase, more))
    if any(len({each.name for each in same}) < len(same) for same in channels.values()):
        raise malformed(fields.path, "two of its channels have one name")
    return channels
