"""The server's step limiter, the lead that undoes its lag, and the position loop that it makes.

Every millisecond the server sends each joint to `current + step(target - current)`. That much is in its source. That
the joint then moves at `step / time_constant`, reaching that speed with the servo's own short lag, is an assumption.

So a joint moves at speed v only while its target is `error_for(time_constant * v)` ahead of it, and that is the lead.
The step goes with the square of a small error, so the lead goes with the root of the speed, and would jump wherever a
joint reverses. It is therefore smoothed, as little as the joint's limits allow.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pliant.arrays import Array
from pliant.models.limits import Limits
from pliant.toolkit.control.governor import keeps_limits
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Loop
from pliant.transfer.drivers.settings import LagSettings

LARGEST_STEP, _WIDTH = 0.07, 0.0525
"""Radians: the two constants of the server's limiter."""
_WINDOWS = (0.09, 0.13, 0.2, 0.3)
"""Seconds over which a lead may be smoothed."""
_ATTEMPTS = [(seconds, 1.0) for seconds in _WINDOWS] + [(_WINDOWS[-1], 0.7**cuts) for cuts in range(1, 9)]
"""The window and the share of the lead, tried in turn: first more smoothing, and then less lead."""
_RIPPLE = 0.1
"""Seconds over which the speed is smoothed first, since the root of a ripple has a bias."""
_ROOM_USED = 0.9
"""The share of the way to the end of a joint's range that a lead may take."""
REST = (_WINDOWS[-1] + _RIPPLE) / 2 + 0.02
"""Seconds for which a motion rests at both ends, while its lead rises and fades."""
_SLOPES = np.geomspace(0.01, LARGEST_STEP / _WIDTH * np.sqrt(2 / np.e), 6)
"""Of the limiter: from an arm that creeps at 0.00002 rad/s, up to the steepest that there is."""
_STEPS_IN_PERIOD = 2
"""With which the arm's expected motion is integrated."""


def step(error: Array) -> Array:
    """How far the server sends a joint that is `error` from its target."""
    return np.copysign(LARGEST_STEP * np.expm1(-((error / _WIDTH) ** 2)), error)


def error_for(wanted: Array, bound: float) -> Array:
    """The error at which the step is `wanted`, up to an error of `bound`."""
    share = np.minimum(np.abs(wanted) / LARGEST_STEP, 1 - 1e-9)
    error = _WIDTH * np.sqrt(-np.log1p(-share))
    return np.copysign(np.minimum(error, bound), wanted)


def lead(joints: Array, limits: Limits, lag: LagSettings, servo: ServoSettings) -> Array:
    """What to add to `joints` (time, joint) so that the arm passes through them on time.

    Each joint takes the first of the attempts that keeps its targets within range, speed and acceleration. Failing
    that, it gets no lead.
    """
    from scipy.ndimage import maximum_filter1d, minimum_filter1d  # slow to load, and `stability` does without

    period = 1 / servo.rate_hz
    exact = _exact_lead(joints, lag, servo)
    chosen = np.zeros_like(joints)
    pending = np.ones(joints.shape[1], bool)
    for seconds, share in _ATTEMPTS:
        width = round(seconds / period) + 3
        room_below = _ROOM_USED * maximum_filter1d(limits.lower - joints, width, axis=0)
        room_above = _ROOM_USED * minimum_filter1d(limits.upper - joints, width, axis=0)
        smooth = _smoothed(np.clip(exact, room_below, room_above), seconds / period)
        attempt = share * smooth.clip(-lag.lead, lag.lead)

        good = pending & keeps_limits(joints + attempt, limits, period)
        chosen[:, good] = attempt[:, good]
        pending &= ~good
        if not pending.any():
            break
    return chosen


def _exact_lead(joints: Array, lag: LagSettings, servo: ServoSettings) -> Array:
    """The model's inverse, up to `lag.lead`. A target is held for a period, so on average it is half a period old."""
    period = 1 / servo.rate_hz
    velocity = _smoothed(np.gradient(joints, period, axis=0), _RIPPLE / period)
    acceleration = np.gradient(velocity, period, axis=0)
    speed_lag = 1 / servo.gains[1] + period / 2
    velocity_to_ask = velocity + acceleration * speed_lag
    error = error_for(lag.assumed * velocity_to_ask, lag.lead)
    return np.clip(error + velocity * period / 2, -lag.lead, lag.lead)


def _smoothed(values: Array, samples: float) -> Array:
    """`values` (time, joint) under a Hann window of about so many samples."""
    from scipy.ndimage import convolve1d

    window = np.hanning(2 * round(samples / 2) + 3)[1:-1]
    return convolve1d(values, window / window.sum(), axis=0)


def followed(targets: Array, limits: Limits, lag: LagSettings, servo: ServoSettings) -> Array:
    """Where the arm is expected to be as each of `targets` (time, joint) is sent."""
    timestep = 1 / servo.rate_hz / _STEPS_IN_PERIOD
    gain = -np.expm1(-servo.gains[1] * timestep)
    joints = targets[0]
    velocity = np.zeros_like(joints)
    expected = np.empty_like(targets)
    for row, target in enumerate(targets):
        expected[row] = joints
        for _ in range(_STEPS_IN_PERIOD):
            midway_error = target - joints - velocity * timestep / 2
            asked = step(midway_error) / lag.assumed
            allowed = np.minimum(np.maximum(asked, -limits.velocity), limits.velocity)
            change = gain * (allowed - velocity)
            joints = joints + (velocity + change / 2) * timestep
            velocity = velocity + change
    return expected


@dataclass(frozen=True)
class LimitedLoop(Loop):
    """The loop through the limiter. Its gain is the limiter's slope, which fades as the arm slows; the worst counts."""

    @classmethod
    def of(cls, lag: LagSettings, servo: ServoSettings) -> Self:
        damping = servo.gains[1]
        gains = (damping / lag.assumed, damping)
        return cls(1 / servo.rate_hz, servo.substeps, gains, servo.delay + 1, feeds_velocity=False)

    def stiffest(self, mass: float, damping: float, stiffness: Array | tuple[float, ...]) -> float:
        kp, kd = self.gains
        loops = [Loop(self.period, self.substeps, (slope * kp, kd), self.delay, False) for slope in _SLOPES]
        return min(loop.stiffest(mass, damping, stiffness) for loop in loops)
