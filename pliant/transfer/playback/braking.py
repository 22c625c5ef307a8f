"""Coming to rest on a segment's own path, as soon as the limits allow, in a small part of one period.

A weight w falls from 1 to 0 as half a cosine. Time along the path slows as w², and the lead fades as w, since a lead
goes with the root of the speed. For a given braking time, every target is then a fixed weighted sum of the segment's
next rows. Those weights are worked out before the servo starts, for a ladder of braking times. All that is left to do
between two targets is to apply them, and to take the shortest time whose targets keep the limits.
"""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.models.limits import Limits
from pliant.toolkit.control.governor import keeps_limits
from pliant.toolkit.resampling import resample
from pliant.transfer.playback.log import BRAKE
from pliant.transfer.playback.segments import OFF_PLAN, Segment

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BRAKING_TIMES = 0.03 * 1.3 ** np.arange(18)
"""Seconds in which to come to rest, from 0.03 to 2.6."""
_FALLBACK = 12
"""Which of them is taken if none keeps the limits. The governor then steps in."""
_ROWS_SENT = 2
"""A profile begins with this many rows that have been sent, so that the joint with them is judged too."""
_SPLINE_REACH = 3
"""Rows on either side of a place that the spline there may depend on."""


class _BrakingProfile(NamedTuple):
    seconds: float
    rows: Array
    """The segment's rows that it draws on, counted from the last one sent."""
    weights: "csr_array"
    """(braking row, one of those rows)."""
    fade: Array
    """(braking row, 1): the share of the lead that is left."""

    def apply(self, segment: Segment, last: int, drift: Array) -> tuple[Array, Array]:
        """The joints and the lead."""
        rows = np.clip(last + self.rows, 0, len(segment.joints) - 1)
        path = segment.joints[rows] + self.rows[:, None] * drift
        return self.weights @ path, self.fade * (self.weights @ segment.lead[rows])


class Brake:
    def __init__(self, limits: Limits, period: float) -> None:
        self._limits = limits
        self._period = period
        self._profiles = _profiles(period)

    def after(self, segment: Segment, last: int, drift: Array) -> Segment:
        """The segment that follows row `last` of `segment` to rest.

        An arm that is yielding leaves the path by `drift` (joint,) each row, and goes on doing so: the path alone
        leads into the scene.
        """
        joints, lead = self._shortest(segment, last, drift)
        count = len(joints) - _ROWS_SENT
        return Segment(
            joints=joints[_ROWS_SENT:],
            lead=lead[_ROWS_SENT:],
            load=np.full(count, np.inf),
            phase=np.full(count, BRAKE),
            sample=np.full(count, OFF_PLAN),
        )

    def _shortest(self, segment: Segment, last: int, drift: Array) -> tuple[Array, Array]:
        """The joints and the lead of the shortest profile that keeps the limits."""
        before = max(last - 1, 0)
        step = segment.joints[last] + segment.lead[last] - segment.joints[before] - segment.lead[before] + drift
        at_full_deceleration = (np.abs(step) / self._period / self._limits.acceleration).max()
        for profile in self._profiles:
            if profile.seconds < at_full_deceleration:
                continue
            joints, lead = profile.apply(segment, last, drift)
            if keeps_limits(joints + lead, self._limits, self._period).all():
                return joints, lead
        return self._profiles[_FALLBACK].apply(segment, last, drift)


@cache
def _profiles(period: float) -> list[_BrakingProfile]:
    return [_profile(seconds, period) for seconds in _BRAKING_TIMES]


def _profile(seconds: float, period: float) -> _BrakingProfile:
    count = seconds / period
    progress = np.clip(np.arange(1 - _ROWS_SENT, count + 2) / count, 0, 1)
    w = (1 + np.cos(np.pi * progress)) / 2
    places = np.cumsum(w**2) - _ROWS_SENT
    rows = np.arange(1 - _ROWS_SENT - _SPLINE_REACH, int(places[-1]) + _SPLINE_REACH + 1)
    weights = resample(np.eye(len(rows)), places - rows[0])
    from scipy.sparse import csr_array  # slow to load, and an export does without

    return _BrakingProfile(seconds, rows, csr_array(weights), w[:, None])
