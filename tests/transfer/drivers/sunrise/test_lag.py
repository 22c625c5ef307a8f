"""The model of the server's limiter, against its source's steps, the emulator and a plain simulation."""

import numpy as np

from pliant.toolkit.control.servo import ServoSettings
from pliant.transfer.drivers.settings import LagSettings
from pliant.transfer.drivers.sunrise import lag
from tests.transfer.playback.bench import RATE, swing, undisturbed


def test_the_limiter_gives_the_servers_steps():
    errors, steps = np.array([[0.001, 0.01, 0.03, 0.07, 0.2], [0.0000254, 0.0024942, 0.0195004, 0.0581691, 0.07]])
    assert np.allclose(lag.step(errors), steps, atol=6e-8) and np.allclose(lag.step(-errors), -steps, atol=6e-8)
    assert np.allclose(lag.error_for(lag.step(-errors), 0.1), -errors.clip(max=0.1))


def test_the_expected_lag_is_the_emulators():
    log = undisturbed(swing())[0].log
    expected = lag.followed(log.sent, swing().world.limits, LagSettings(), ServoSettings())
    assert np.abs(expected - log.measured).max() < 1e-3 < 0.02 < np.abs(log.sent - log.measured).max()


def test_the_stability_check_holds_for_the_limiters_lag():
    """A bounce dies away at the stiffness that the check allows, and not at three times that."""
    stiffest = lag.LimitedLoop.of(LagSettings(), ServoSettings()).stiffest(2.0, 60.0, (20, 5000))
    swings = []
    for factor in (1, 3):
        position, velocity, e, rate, forces = 0.0, 0.0, 0.0, 0.0, [0.0]
        for _ in range(4 * RATE):  # one joint at 0.5 m against the wall, through the limiter itself
            rate += (forces[-1] - 60 * rate - 20 * e) / (2.0 * RATE + 60)
            e += rate / RATE
            forces.append(factor * stiffest * 0.5 * position)
            for _ in range(6):
                velocity += 125.7 * (lag.step((0.02 - e) / 0.5 - position) / 0.04 - velocity) / 1050
                position += velocity / 1050
        swings.append(np.ptp(forces[-RATE:]) / np.ptp(forces[RATE : 2 * RATE]))
    assert swings[0] < 0.6 and swings[1] > 0.9
