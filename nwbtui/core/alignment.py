"""How one clock was put on the main clock, as results and screens show it."""

from pydantic import BaseModel


class Alignment(BaseModel):
    """Main seconds are about `offset_seconds` + own seconds x (1 + `drift_ppm` / 1e6).

    It holds all that a timeline and a plot need, so that no screen opens the file. Every time in it is on the
    main clock, unless the source is not aligned.
    """

    source: str
    aligned: bool
    method: str = "none"
    pulses_matched: int = 0
    offset_seconds: float | None = None
    drift_ppm: float | None = None
    # Measured on pulses that were held out of the fit. None where there were too few to hold one out.
    worst_error_ms: float | None = None
    reason: str | None = None
    # The first and last time of the source, and of the recording that has the main clock.
    span_seconds: tuple[float, float] | None = None
    main_clock: str | None = None
    main_span_seconds: tuple[float, float] | None = None
    # The last pulse before each jump of a clock, and the first after it. Times between the two are uncertain.
    steps_seconds: list[tuple[float, float]] = []
    # Seconds, and the error in ms. Of many pulses, only the highest and lowest of each stretch are here.
    residuals: list[tuple[float, float]] = []
    nwb_file: str | None = None
