"""The one rule on range, speed and acceleration, against a plain loop that brakes; and the governor that uses it."""

import jax
import numpy as np
import pytest

from pliant.models.limits import Limits
from pliant.toolkit.control.governor import Governor
from pliant.toolkit.control.speed_caps import Braking, SpeedCaps


@pytest.mark.parametrize("distance", [0, 0.001, 0.01, 0.1, 1, 2.5])
def test_braking_from_the_stopping_speed_covers_the_distance_to_within_an_eighth_of_a_change(distance):
    deceleration, period = 4.0, 0.05
    speed, covered = Braking(deceleration, period).stopping_speed(np.float64(distance)), 0
    while speed > 0:
        covered += speed * period
        speed -= deceleration * period
    assert distance - 1e-12 <= covered <= distance + deceleration * period**2 / 8 + 1e-12


def test_the_cap_keeps_the_speed_and_the_acceleration_and_is_the_same_on_jax():
    speed, room = np.random.default_rng(0).uniform(-2, 2, (2, 500))
    caps = SpeedCaps(2.0, 10.0, 8.0, 0.0625)
    cap = caps.towards(room, speed)
    assert np.abs(cap).max() <= 2 and np.abs(cap - speed).max() <= 0.625 + 1e-12
    np.testing.assert_allclose(jax.jit(caps.towards)(room, speed), cap, atol=1e-5)


@pytest.mark.parametrize("rate", [50, 125, 175, 1000])
def test_the_governor_keeps_every_limit_at_any_rate_and_acceleration(rate):
    acceleration = np.geomspace(2, 1e4, 200)
    ones = np.ones_like(acceleration)
    governor = Governor(0 * ones, Limits(-0.2 * ones, 0.3 * ones, 3 * ones, acceleration, ones), 1 / rate)
    asked = np.cumsum(np.repeat([20.0, -60.0], 1.5 * rate) / rate)
    targets = np.array([0 * ones, 0 * ones, *(governor.next(each * ones) for each in asked)])
    assert targets.min() >= -0.2 and targets.max() <= 0.3
    assert targets.max(0).min() > 0.29 and targets.min(0).max() < -0.19
    assert np.abs(np.diff(targets, axis=0)).max() * rate <= 3
    assert (np.abs(np.diff(targets, 2, axis=0)) * rate**2 <= acceleration).all()
