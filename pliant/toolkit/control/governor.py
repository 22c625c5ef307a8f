"""The last thing that a target passes before it is sent. The server checks no limit, so this does."""

import numpy as np

from pliant.arrays import Array
from pliant.models.limits import Limits

_SHARE = 0.999
"""Of the speed and acceleration limits, so that rounding cannot carry a target past them."""
_INSET = 1e-4
"""Radians by which targets stay inside a joint's range."""


def keeps_limits(targets: Array, limits: Limits, period: float) -> Array:
    """(joint,): whether evenly spaced targets (time, joint) stay within range, speed and acceleration."""
    within = ((targets >= limits.lower) & (targets <= limits.upper)).all(axis=0)
    for order, limit in ((1, limits.velocity), (2, limits.acceleration)):
        within &= np.abs(np.diff(targets, order, axis=0)).max(axis=0, initial=0) <= _SHARE * limit * period**order
    return within


class Governor:
    """Passes targets that keep the limits unchanged. Others it follows as closely as the limits allow."""

    def __init__(self, start: Array, limits: Limits, period: float) -> None:
        self.target, self._asked, self._step = start, start, np.zeros_like(start)
        self._lower, self._upper = limits.lower + _INSET, limits.upper - _INSET
        self._fastest, self._change = _SHARE * limits.velocity * period, _SHARE * limits.acceleration * period**2

    @property
    def at_rest(self) -> bool:
        return bool((np.abs(self._step) <= 1e-3 * self._change).all())

    def next(self, asked: Array) -> Array:
        """The target to send one period after the last. Anything that is not finite asks for a halt."""
        if not np.isfinite(asked).all():
            asked = self._asked = self.target
        behind = self._asked - self.target
        catching_up = np.minimum(np.abs(behind), self._stoppable(np.abs(behind) / 2))
        step = asked - self._asked + np.copysign(catching_up, behind)
        down = np.minimum(self._stoppable(np.maximum(self.target - self._lower, 0)), self._fastest)
        up = np.minimum(self._stoppable(np.maximum(self._upper - self.target, 0)), self._fastest)
        step = np.minimum(np.maximum(step, -down), up)
        self._step = np.minimum(np.maximum(step, self._step - self._change), self._step + self._change)
        self.target, self._asked = self.target + self._step, asked
        return self.target

    def _stoppable(self, distance: Array) -> Array:
        """The largest step after which a joint can still stop within `distance`."""
        return np.sqrt(self._change * (self._change / 4 + 2 * distance)) - self._change / 2
