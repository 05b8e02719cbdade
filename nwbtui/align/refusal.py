"""Why two trains of pulses give no map."""

from dataclasses import dataclass
from typing import Literal

from nwbtui.core.alignment import Alignment

Code = Literal["bad_times", "too_few", "regular", "no_match", "ambiguous", "step", "partial"]


@dataclass(frozen=True)
class Refusal:
    """`code` is for code, and `reason` is a whole sentence for people."""

    code: Code
    reason: str

    def alignment(self, source: str, span: tuple[float, float] | None = None) -> Alignment:
        return Alignment(source=source, aligned=False, reason=self.reason, span_seconds=span)
