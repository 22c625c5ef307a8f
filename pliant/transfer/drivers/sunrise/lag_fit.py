"""The servo's time constant, from targets that were sent and joints that were measured.

By the model in `lag.py`, the distance that a joint moves in any stretch of time is the integral of the limiter's steps
over the time constant. The log is cut into short windows, and one line is fitted through those two sums.
"""

import numpy as np

from pliant.arrays import Array, norm
from pliant.models.limits import Limits
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.fitting import standard_error
from pliant.transfer.drivers.servo_model import LagFit, ServoHistory
from pliant.transfer.drivers.sunrise.lag import step

_WINDOW = 0.1
"""Seconds over which motion is summed, so that the jitter of single readings does not count."""
_SERVER_PERIOD = 0.001
"""Seconds between two steps of the limiter."""
_LEAST_MOTION, _LEAST_WINDOWS = 0.02, 5
"""The radians of travel and the usable windows that are needed."""
_LONGEST_GAP = 3
"""Periods between two rows, from which on the stream counts as broken."""
_SATURATED = 0.95
"""The share of its speed limit from which a joint may be held back by that limit, and not by the limiter."""
_LEAST_STEPS, _LEAST_RESPONSE = 1e-5, 0.5
"""A servo has stopped if steps of this many rad·s move it at less than this rate, in 1/s: a time constant of 2 s."""


def fit_lag(history: ServoHistory, limits: Limits, servo: ServoSettings) -> LagFit | None:
    """The least-squares time constant. None if the arm hardly moved."""
    width = round(_WINDOW * servo.rate_hz)
    if len(history.t) < (_LEAST_WINDOWS + 1) * width:
        return None
    count = (len(history.t) - 1) // width

    def windows(values: Array) -> Array:
        return values[: count * width].reshape(count, width, *values.shape[1:])

    gaps = np.diff(history.t)
    motion = np.diff(history.measured, axis=0)
    speed = np.gradient(history.measured, history.t, axis=0)
    seen_on_average = history.measured[:-1] + motion * (1 - _SERVER_PERIOD * servo.rate_hz) / 2
    steps = windows(step(history.sent[:-1] - seen_on_average) * gaps[:, None]).sum(1)
    moved = windows(motion).sum(1)

    unbroken = history.fresh[1:] & history.fresh[:-1] & (gaps < _LONGEST_GAP / servo.rate_hz)
    unsaturated = (np.abs(speed[:-1]) < _SATURATED * limits.velocity).all(axis=1)
    usable = np.asarray(windows(unbroken & unsaturated).all(axis=1))
    used = _while_running(usable, steps, moved)
    if used.sum() < _LEAST_WINDOWS or norm(moved[used]).sum() < _LEAST_MOTION:
        return None

    lost_to_speed_lag = windows(np.diff(speed, axis=0)).sum(1) / servo.gains[1]
    return _fit_line(steps[used], (moved + lost_to_speed_lag)[used])


def _while_running(used: Array, steps: Array, moved: Array) -> Array:
    """The `used` windows, without any from just before the first in which the servo had stopped."""
    stopped = used & (norm(steps) > _LEAST_STEPS) & (norm(moved) < _LEAST_RESPONSE * norm(steps))
    if not stopped.any():
        return used
    return used & (np.arange(len(used)) < stopped.argmax() - 1)


def _fit_line(steps: Array, moved: Array) -> LagFit | None:
    """The fit of moved = steps / time constant, each (window, joint). None if the arm moved against its steps."""
    power = (steps * steps).sum()
    rate = (steps * moved).sum() / power
    if not rate > 0:
        return None
    residual = moved - rate * steps
    rate_error = standard_error((steps * residual).sum(1)) * len(steps) / power
    misfit = np.linalg.norm(residual) / np.linalg.norm(moved)
    return LagFit(float(1 / rate), float(rate_error / rate**2), float(misfit))
