"""The servo's time constant, from targets that were sent and joints that were measured."""

from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array, norm
from pliant.models.limits import Limits
from pliant.toolkit.control.servo import ServoSettings
from pliant.transfer.drivers.sunrise.lag import step
from pliant.transfer.playback.contact import standard_error
from pliant.transfer.playback.log import Log

_WINDOW = 0.1
"""Seconds over which motion is summed, so that the jitter of single readings does not count."""
_SERVER_PERIOD = 0.001
_LEAST_MOTION = 0.02
"""Radians of travel that are needed."""


class LagFit(NamedTuple):
    time_constant: float
    error: float
    """Its standard error."""
    misfit: float
    """The share of the motion that the model leaves unexplained."""

    @property
    def trustworthy(self) -> bool:
        return self.error < 0.05 * self.time_constant and self.misfit < 0.15


def fit_lag(log: Log, limits: Limits, servo: ServoSettings) -> LagFit | None:
    """Least squares on: distance moved = the limiter's summed steps / time constant. None if the arm hardly moved."""
    width = round(_WINDOW * servo.rate_hz)
    if len(log) < 6 * width:
        return None
    count, period = (len(log) - 1) // width, np.diff(log.t)

    def windows(values: Array) -> Array:
        return values[: count * width].reshape(count, width, *values.shape[1:])

    seen = log.measured[:-1] + np.diff(log.measured, axis=0) * (1 - _SERVER_PERIOD * servo.rate_hz) / 2  # on average
    steps = windows(step(log.sent[:-1] - seen) * period[:, None]).sum(1)
    moved = windows(np.diff(log.measured, axis=0)).sum(1)
    speed = np.gradient(log.measured, log.t, axis=0)
    used: Any = windows(log.fresh[1:] & log.fresh[:-1] & (period < 3 / servo.rate_hz)).all(1)
    used &= (windows(np.abs(speed)) < 0.95 * limits.velocity).all((1, 2))
    dead = np.flatnonzero(used & (norm(steps) > 1e-5) & (norm(moved) < 0.5 * norm(steps)))
    used[max(dead[0] - 1, 0) if len(dead) else count :] = False  # from where the servo had stopped
    if used.sum() < 5 or norm(moved[used]).sum() < _LEAST_MOTION:
        return None
    x, y = steps[used], (moved + windows(np.diff(speed, axis=0)).sum(1) / servo.gains[1])[used]
    rate = (x * y).sum() / (x * x).sum()
    if not rate > 0:
        return None
    residual = y - rate * x
    error = standard_error((x * residual).sum(1)) * len(x) / (x * x).sum()
    return LagFit(float(1 / rate), float(error / rate**2), float(np.linalg.norm(residual) / np.linalg.norm(y)))
