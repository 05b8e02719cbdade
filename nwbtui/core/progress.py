"""How far a worker has come."""

from typing import Literal, Protocol

from nwbtui.core.public_json import Shape

Phase = Literal[
    "starting", "waiting", "paused", "reading", "writing", "verifying", "applying", "validating", "packing",
    "restoring", "sending", "locked",
]  # fmt: skip
LOCKED = "Waiting for another program to close the old file"


class Progress(Shape):
    phase: Phase = "starting"
    done_bytes: int = 0
    total_bytes: int = 0
    bytes_per_second: float = 0

    @property
    def percent(self) -> float:
        return 100 * self.done_bytes / self.total_bytes if self.total_bytes else 0

    @property
    def seconds_left(self) -> float | None:
        return (self.total_bytes - self.done_bytes) / self.bytes_per_second if self.bytes_per_second else None


class Gauge(Protocol):
    """What long work reports to. Either call may wait, or raise to end the work."""

    def enter(self, phase: Phase, total_bytes: int | None = None) -> None: ...

    def advance(self, done_bytes: int) -> None: ...
