import numpy as np
import pytest

from nwbtui.align import ClockMap
from nwbtui.core.alignment import Alignment


def test_a_map_gives_its_line_and_goes_on_past_its_pulses():
    own = np.arange(10.0, 100)
    made = ClockMap.from_pairs(own, 2.5 + own * (1 + 40e-6))
    assert (made.offset_seconds, made.drift_ppm) == pytest.approx((2.5, 40))
    assert made([0, 1000]) == pytest.approx([2.5, 1002.54], abs=1e-9)
    assert made.inverse([2.5, 1002.54]) == pytest.approx([0, 1000], abs=1e-9)
    assert made.straight(0, 1000) == pytest.approx((2.5, 1 + 40e-6, 0), abs=1e-9)
    assert np.isnan(made(np.nan))


def test_each_error_is_that_of_a_fit_without_the_pulse():
    rng = np.random.default_rng(0)
    own = np.cumsum(rng.uniform(1, 9, 12))
    main = own + 3 + rng.normal(0, 1e-3, 12)
    held_out = [
        np.polyval(np.polyfit(np.delete(own, i), np.delete(main, i), 1), own[i]) - main[i] for i in range(12)
    ]
    assert ClockMap.from_pairs(own, main).errors == pytest.approx(held_out, abs=1e-9)
    assert ClockMap.from_pairs(own[:2], main[:2]).worst_error_ms is None


def test_wander_and_a_step_are_followed_and_survive_storing():
    def truth(own):
        return own * (1 + 90e-6) + 2e-3 * np.sin(own / 300) + 0.5 * (own > 2000.5)

    own = np.arange(3600.0)
    made = ClockMap.from_pairs(own, np.round(truth(own) * 30000) / 30000)
    times = np.delete(own + 0.3, 2000)
    assert np.abs(made(times) - truth(times)).max() < 4e-5
    assert made.inverse(made(times)) == pytest.approx(times, abs=1e-9)
    again = ClockMap.from_arrays(made.method, made.to_arrays())
    assert np.array_equal(again(times), made(times))
    shown = Alignment.model_validate_json(again.alignment("nidq").model_dump_json())
    assert shown.steps_seconds == [pytest.approx(truth(own[2000:2002]), abs=1e-4)]
    assert len(shown.residuals) <= 120
    assert max(abs(ms) for _, ms in shown.residuals) == pytest.approx(shown.worst_error_ms, abs=1e-4)


def test_a_plain_offset_claims_no_error():
    made = ClockMap.from_offset(-1.5)
    assert made([0, 10]).tolist() == [-1.5, 8.5]
    assert made.alignment("video").worst_error_ms is None
