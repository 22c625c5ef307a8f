"""What bounds a target: the lead's own limits, braking on the path, and the governor as the last resort."""

import numpy as np
import pytest

from pliant.toolkit.control.governor import Governor
from pliant.toolkit.control.servo import ServoSettings
from pliant.transfer.drivers.settings import LagSettings
from pliant.transfer.drivers.sunrise.servo import LimitedServo
from pliant.transfer.playback.braking import Brake
from pliant.transfer.playback.segments import SegmentPlanner
from tests.transfer.playback.bench import ACCELERATION, RANGE, RATE, SPEED


def wander(rng, samples=500):
    """Joints from rest to rest that come close to their ranges, and to their speed or acceleration limits."""
    t = np.linspace(0, 1, samples)[:, None]
    swings = np.sin(np.pi * t) ** 4 * np.sin(2 * np.pi * rng.uniform(0.5, 4, 7) * t + rng.uniform(0, 7, 7))
    usage = [
        np.abs(np.diff(swings, n, axis=0)).max(0) * RATE**n / limit for n, limit in ((1, SPEED), (2, ACCELERATION))
    ]
    swings *= rng.uniform(0.3, 0.98, 7) / np.maximum(*usage)
    return swings + RANGE - swings.max(0) - rng.choice([0.001, 0.02, 1], 7)


def assert_within_limits(targets):
    for order, limit in enumerate((RANGE, SPEED, ACCELERATION)):
        assert (np.abs(np.diff(targets, order, axis=0)) * RATE**order <= limit).all()


def test_the_governor_keeps_the_limits_whatever_it_is_asked(iiwa):
    rng = np.random.default_rng(0)
    governor = Governor(iiwa.home, iiwa.limits, 1 / RATE)
    asked = np.repeat(rng.uniform(-5, 5, (30, 7)), rng.integers(1, 400, 30), axis=0)
    asked += rng.choice([0, 0.1, np.nan, np.inf], (len(asked), 1), p=[0.9, 0.09, 0.005, 0.005])
    targets = np.array([iiwa.home, *map(governor.next, [*asked, *[iiwa.home] * 900])])
    assert_within_limits(targets)
    assert (np.abs(targets).max(0) > RANGE - 0.01).any() and np.allclose(targets[-1], iiwa.home) and governor.at_rest


@pytest.mark.parametrize("seed", range(5))
def test_a_random_motion_is_led_within_the_limits_and_braked_on_its_path(iiwa, seed):
    rng = np.random.default_rng(seed)
    planner = SegmentPlanner(iiwa, 0.005, LimitedServo(LagSettings(), ServoSettings()))
    segment = planner.segment(wander(rng), "task")
    targets = segment.joints + segment.lead
    assert 0.02 < np.abs(segment.lead).max() <= 0.07 and not segment.lead[[0, -1]].any()
    assert_within_limits(targets)
    governor = Governor(targets[0], iiwa.limits, 1 / RATE)
    assert np.allclose([*map(governor.next, targets)], targets, atol=1e-4)
    for last in rng.integers(5, len(targets), 10):
        braking = Brake(iiwa.limits, 1 / RATE).after(segment, last, np.zeros(7))
        assert np.abs(braking.joints[:, None] - segment.joints[last:]).max(2).min(1).max() < SPEED.max() / RATE / 2
        assert_within_limits(braking.joints + braking.lead)
        assert np.array_equal(*braking.joints[-2:]) and not braking.lead[-1].any()
