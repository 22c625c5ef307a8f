"""The server's step limiter, the lead that undoes its lag, and the position loop that it makes.

Every millisecond the server sends each joint to `current + step(target - current)`. That much is in its source. That
the joint then moves at `step / time_constant`, reaching that speed with the servo's own short lag, is an assumption.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import convolve1d, maximum_filter1d, minimum_filter1d

from pliant.arrays import Array
from pliant.models.limits import Limits
from pliant.toolkit.control.governor import keeps_limits
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Loop
from pliant.transfer.playback.settings import LagSettings

LARGEST_STEP, _WIDTH = 0.07, 0.0525
_WINDOWS = (0.09, 0.13, 0.2, 0.3)
"""Seconds over which a lead is smoothed, tried in turn."""
_RIPPLE = 0.1
REST = (_WINDOWS[-1] + _RIPPLE) / 2 + 0.02
"""Seconds for which a motion rests at both ends, while its lead rises and fades."""
_SLOPES = np.geomspace(0.01, LARGEST_STEP / _WIDTH * np.sqrt(2 / np.e), 6)
"""Of the limiter: from an arm that creeps at 0.00002 rad/s, up to the steepest that there is."""


def step(error: Array) -> Array:
    return np.copysign(LARGEST_STEP * np.expm1(-((error / _WIDTH) ** 2)), error)


def error_for(wanted: Array, bound: float) -> Array:
    """The inverse of `step`, up to an error of `bound`."""
    share = np.minimum(np.abs(wanted) / LARGEST_STEP, 1 - 1e-9)
    return np.copysign(np.minimum(_WIDTH * np.sqrt(-np.log1p(-share)), bound), wanted)


def lead(joints: Array, limits: Limits, lag: LagSettings, servo: ServoSettings) -> Array:
    """What to add to `joints` (time, joint) so that the arm passes through them on time.

    The limiter's inverse is a square root, which jumps where a joint reverses. Each joint takes the shortest Hann
    window that keeps its targets within range, speed and acceleration; failing that, less lead, or none.
    """
    period = 1 / servo.rate_hz
    velocity = _smoothed(np.gradient(joints, period, axis=0), _RIPPLE / period)  # the root of a ripple has a bias
    ahead = velocity + np.gradient(velocity, period, axis=0) * (1 / servo.gains[1] + period / 2)
    raw = np.clip(error_for(lag.assumed * ahead, lag.lead) + velocity * period / 2, -lag.lead, lag.lead)
    result, pending = np.zeros_like(joints), np.ones(joints.shape[1], bool)
    for seconds, share in [*((seconds, 1.0) for seconds in _WINDOWS), *((_WINDOWS[-1], 0.7**n) for n in range(1, 9))]:
        width = round(seconds / period) + 3
        room_below = 0.9 * maximum_filter1d(limits.lower - joints, width, axis=0)
        room_above = 0.9 * minimum_filter1d(limits.upper - joints, width, axis=0)
        smooth = share * _smoothed(np.clip(raw, room_below, room_above), seconds / period).clip(-lag.lead, lag.lead)
        good = pending & keeps_limits(joints + smooth, limits, period)
        result[:, good], pending = smooth[:, good], pending & ~good
        if not pending.any():
            break
    return result


def _smoothed(values: Array, samples: float) -> Array:
    window = np.hanning(2 * round(samples / 2) + 3)[1:-1]
    return convolve1d(values, window / window.sum(), axis=0)


def followed(targets: Array, limits: Limits, lag: LagSettings, servo: ServoSettings) -> Array:
    """Where the arm is expected to be as each of `targets` (time, joint) is sent."""
    joints, velocity, result = targets[0], np.zeros(targets.shape[1]), np.empty_like(targets)
    half = 0.5 / servo.rate_hz
    gain = -np.expm1(-servo.gains[1] * half)
    for row, target in enumerate(targets):
        result[row] = joints
        for _ in range(2):
            wanted = step(target - joints - velocity * half / 2) / lag.assumed
            change = gain * (np.minimum(np.maximum(wanted, -limits.velocity), limits.velocity) - velocity)
            joints, velocity = joints + (velocity + change / 2) * half, velocity + change
    return result


@dataclass(frozen=True)
class LimitedLoop(Loop):
    """The loop through the limiter. Its gain is the limiter's slope, which fades as the arm slows; the worst counts."""

    @classmethod
    def of(cls, lag: LagSettings, servo: ServoSettings) -> Self:
        damping = servo.gains[1]
        return cls(1 / servo.rate_hz, servo.substeps, (damping / lag.assumed, damping), servo.delay + 1, False)

    def stiffest(self, mass: float, damping: float, stiffness: Array | tuple[float, ...]) -> float:
        kp, kd = self.gains
        loops = (Loop(self.period, self.substeps, (slope * kp, kd), self.delay, False) for slope in _SLOPES)
        return min(loop.stiffest(mass, damping, stiffness) for loop in loops)
