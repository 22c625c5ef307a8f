"""The servo model of an iiwa behind the server's step limiter."""

from dataclasses import replace
from typing import Self

import numpy as np

from pliant.arrays import Array
from pliant.models.limits import Limits
from pliant.toolkit.control.stability import Loop
from pliant.transfer.drivers.servo_model import LagFit, ServoHistory, ServoModel
from pliant.transfer.drivers.sunrise import lag, lag_fit

_BELIEVED = (0.015, 0.1)
"""The least and the greatest time constant that are believed without a calibration, in seconds."""
_SETTLING_RATE = 8.0
"""1/s at which an error at rest is taken out."""
_SETTLING_LEAD = 0.01
"""The most radians of lead that are used for that."""
_SETTLED = 3e-5
"""Radians of error below which that lead fades, since a root would chatter about zero."""


class LimitedServo(ServoModel):
    name = "the server's limiter"
    rest = lag.REST

    def lead(self, joints: Array, limits: Limits) -> Array:
        return lag.lead(joints, limits, self.lag, self.servo)

    def followed(self, targets: Array, limits: Limits) -> Array:
        return lag.followed(targets, limits, self.lag, self.servo)

    def loop(self) -> Loop:
        return lag.LimitedLoop.of(self.lag, self.servo)

    def describe(self) -> str:
        text = f"time constant {1000 * self.lag.assumed:.3g} ms"
        if self.lag.time_constant is None:
            text += " until it is measured on the way"
        return f"{text}; targets lead by up to {self.lag.lead:g} rad"

    def settling_lead(self, error: Array) -> Array:
        """The limiter all but ignores the last milliradians. Its inverse, on the measured error, takes them out."""
        lead = lag.error_for(self.lag.assumed * _SETTLING_RATE * error, min(self.lag.lead, _SETTLING_LEAD))
        return lead * np.tanh(np.abs(error) / _SETTLED)

    def fit_lag(self, history: ServoHistory, limits: Limits) -> LagFit | None:
        return lag_fit.fit_lag(history, limits, self.servo)

    def refitted(self, history: ServoHistory, limits: Limits) -> Self | None:
        """With the time constant that the motion has shown clearly, unless the user has set one."""
        if self.lag.time_constant is not None:
            return None
        fit = self.fit_lag(history, limits)
        if fit is None or not fit.trustworthy:
            return None
        time_constant = float(np.clip(fit.time_constant, *_BELIEVED))
        return replace(self, lag=replace(self.lag, time_constant=time_constant))
