import json
from pathlib import Path

import numpy as np
import pytest

from nwbtui.align import ClockMap, Refusal, match
from tests.rigs.pulses import MATCHABLE, UNMATCHABLE, barcodes, pair

PYBPOD = Path(__file__).parents[3] / "shared/samples/pybpod"


def irregular(count, seed=0):
    return np.cumsum(np.random.default_rng(seed).uniform(0.1, 1.9, count))


@pytest.mark.parametrize("kind", MATCHABLE)
def test_trains_of_one_session_give_the_true_map(kind):
    for seed in range(4):
        trains = pair(seed, kind)
        found = match(trains.own, trains.main, rough_offset=trains.rough_offset)
        assert isinstance(found, ClockMap), (seed, found)
        assert trains.error(found) <= (trains.allowed if kind == "software times" else 1e-4), seed
        assert len(found.steps) == ("step" in kind), seed


@pytest.mark.parametrize("kind", UNMATCHABLE)
def test_trains_that_prove_nothing_are_refused(kind):
    codes = {
        "wave, unknown start": {"regular", "ambiguous"},
        "wave, long step": {"step"},
        "repeated sequence": {"ambiguous"},
        "half shared": {"partial"},
    }.get(kind, {"no_match", "ambiguous"})
    for seed in range(4):
        trains = pair(seed, kind)
        assert match(trains.own, trains.main, rough_offset=trains.rough_offset).code in codes, seed


@pytest.mark.parametrize("late", [0, 3 * 3600])
def test_four_hours_of_a_wave_whose_drift_passes_half_a_period(late):
    def to_own(main):
        return main * (1 + 150e-6) - 0.004 + 1e-3 * np.sin(main / 500)

    main = np.arange(0.3, 4 * 3600)
    found = match(np.round(to_own(main[late:]) * 30000) / 30000, main, rough_offset=0)
    assert found.pulses_matched == len(main) - late
    times = np.linspace(late, 4 * 3600, 5000)
    assert np.abs(found(to_own(times)) - times).max() < 1e-4
    assert found.worst_error_ms < 0.1


def test_a_start_half_a_period_out_decides_nothing():
    wave = np.arange(100.0)
    assert match(wave + 0.5, wave, rough_offset=0).code == "ambiguous"
    assert match(wave + 0.5, wave, rough_offset=-0.4).offset_seconds == pytest.approx(-0.5)
    assert match(wave[:3] + 0.01, wave[:3], rough_offset=0).offset_seconds == pytest.approx(-0.01)


def test_a_slowly_sampled_wave_has_no_steps():
    main = np.arange(0.3, 1000)
    found = match(np.round(main * (1 + 30e-6), 3), main, rough_offset=0)
    assert len(found.steps) == 0
    assert np.abs(found(main * (1 + 30e-6)) - main).max() < 1e-4


def test_each_of_many_steps_is_found():
    main = irregular(2000)
    own = main - 0.033 * (np.arange(2000) // 200)
    found = match(own, main)
    assert found.steps == pytest.approx(main[199:-1:200])
    assert found(own) == pytest.approx(main, abs=1e-6)


@pytest.mark.parametrize(("step", "jitter"), [(0.5, 3e-4), (0.02, 2e-3)])
def test_a_step_among_jittery_times_is_put_in_its_place(step, jitter):
    """With the first, a pulse just past the step finds a partner by luck."""
    rng = np.random.default_rng(0)
    main = np.cumsum(rng.uniform(0.2, 0.8, 140)) + 12
    found = match(main + 100 + step * (main > 50) + rng.normal(0, jitter, 140), main)
    [(before, after)] = found.alignment("task").steps_seconds
    assert 49 < before < 50 < after < 50.1


def test_a_few_events_are_found_among_many_from_either_side():
    many = irregular(5000)
    few = many[np.random.default_rng(1).random(5000) < 0.03] + 1.7e9
    assert match(few, many)(few) == pytest.approx(few - 1.7e9, abs=1e-5)
    assert match(many, few).pulses_matched == len(few)


def test_a_light_seen_at_30_frames_a_second_shows_its_true_error():
    main = irregular(400) * 5
    found = match(np.ceil(main * 30) / 30, main)
    assert found.pulses_matched == 400
    assert 15 < found.worst_error_ms < 20


def test_a_line_with_two_pulses_a_trial_fits_twice():
    trials = irregular(200) * 5
    assert match(trials, np.sort(np.concatenate([trials, trials + 0.25]))).code == "ambiguous"


def test_the_next_recording_of_a_barcode_counter_is_refused():
    rng = np.random.default_rng(0)
    assert match(barcodes(rng, 1800, 1024), barcodes(rng, 1800, 1024 + 64)).code == "no_match"


def test_other_barcodes_are_refused_though_they_half_fit_in_one_place_only():
    trains = pair(10313, "another day's barcodes")
    assert match(trains.own, trains.main).code == "no_match"


def test_odd_trains_get_a_reason():
    main = irregular(50)
    assert match([], main).code == match(main[:3], main).code == match([np.nan] * 9, main).code == "too_few"
    assert "go back from" in match(np.concatenate([main, main]), main).reason
    assert "typically 1,1" in match(main * 1000, main).reason
    assert match(np.append(np.repeat(main, 2), np.nan), main).pulses_matched == 50


def test_no_short_train_raises():
    rng = np.random.default_rng(0)
    for _ in range(200):
        pulses = np.cumsum(rng.choice([1, 1, 1, 1e-4, 2, 500, rng.random()], rng.integers(1, 30)))
        own, main = (pulses[rng.random(len(pulses)) < 0.9] for _ in range(2))
        own = own + 0.1 * (own > rng.uniform(0, 2 * pulses[-1]))
        found = match(own, main, rough_offset=[None, 0][rng.integers(2)])
        assert isinstance(found, Refusal) or np.isfinite(found(pulses)).all()


@pytest.mark.skipif(not PYBPOD.is_dir(), reason="../shared/samples/pybpod is absent")
def test_a_real_task_log_against_its_wheel_encoder():
    lines = (PYBPOD / "_iblrig_taskData.raw.jsonable").read_text().splitlines()
    trials = [json.loads(line)["behavior_data"] for line in lines]
    bpod = [each["Trial start timestamp"] + each["States timestamps"]["closed_loop"][0][0] for each in trials]
    microseconds, codes = np.loadtxt(PYBPOD / "_iblrig_encoderEvents.raw.ssv").T
    found = match(bpod, microseconds[codes == 3] / 1e6)
    assert found.pulses_matched == 12
    assert found.offset_seconds == pytest.approx(1.225759, abs=1e-6)
    assert 1 + found.drift_ppm / 1e6 == pytest.approx(0.99998887, abs=1e-8)
    assert found.worst_error_ms < 0.01
    assert isinstance(match(bpod, microseconds[codes == 1] / 1e6), Refusal)
