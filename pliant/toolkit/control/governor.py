"""The last thing that a target passes before it is sent. A robot may check no limit itself, so this does."""

import numpy as np

from pliant.arrays import Array
from pliant.models.limits import Limits
from pliant.toolkit.control.speed_caps import Braking, SpeedCaps

_SHARE = 0.999
"""Of the speed and acceleration limits, so that rounding cannot carry a target past them."""
_INSET = 1e-4
"""Radians by which targets stay inside a joint's range, at least."""
_OVERRUN = 0.13
"""Braking in whole periods may pass the point that it aims for by an eighth of one period's change of step."""
_AT_REST = 1e-3
"""A step that is below this share of one period's change counts as none."""


def keeps_limits(targets: Array, limits: Limits, period: float) -> Array:
    """(joint,): whether evenly spaced targets (time, joint) stay within range, speed and acceleration."""
    within = ((targets >= limits.lower) & (targets <= limits.upper)).all(axis=0)
    for order, limit in ((1, limits.velocity), (2, limits.acceleration)):
        largest_difference = np.abs(np.diff(targets, order, axis=0)).max(axis=0, initial=0)
        within &= largest_difference <= _SHARE * limit * period**order
    return within


class Governor:
    """Passes targets that keep the limits unchanged. Others it follows as closely as the limits allow.

    Inside, time is counted in periods: a speed is a step, and an acceleration is the change from one step to the next.
    """

    def __init__(self, start: Array, limits: Limits, period: float) -> None:
        self.target = start
        self._asked = start
        self._step = np.zeros_like(start)
        longest_step = _SHARE * limits.velocity * period
        self._change = _SHARE * limits.acceleration * period**2
        inset = np.maximum(_INSET, _OVERRUN * np.minimum(self._change, longest_step))
        self._ends = np.array([-limits.lower, limits.upper]) - inset
        """(2, joint): how far down and how far up a target may go. Both ways are capped in one call, for speed."""
        both_ways = np.ones_like(self._ends)
        self._down_and_up = both_ways * [[-1], [1]]
        change = both_ways * self._change
        self._caps = SpeedCaps(both_ways * longest_step, change, change, period=1.0)
        self._braking = Braking(self._change, period=1.0)

    @property
    def at_rest(self) -> bool:
        return bool((np.abs(self._step) <= _AT_REST * self._change).all())

    def next(self, asked: Array) -> Array:
        """The target to send one period after the last. Anything that is not finite asks for a halt."""
        if not np.isfinite(asked).all():
            asked = self._asked = self.target
        behind = self._asked - self.target
        distance = np.abs(behind)
        catching_up = np.minimum(distance, self._braking.speed_for(distance / 2))
        step = asked - self._asked + np.copysign(catching_up, behind)

        room = np.maximum(self._ends - self._down_and_up * self.target, 0.0)
        caps = self._caps.towards(room, self._down_and_up * self._step)
        self._step = np.minimum(np.maximum(step, -caps[0]), caps[1])
        self.target = self.target + self._step
        self._asked = asked
        return self.target
