"""A motion to look at: a model, and its joints and the tool's force over time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import mujoco
import numpy as np

from pliant.arrays import Array, norm

TRAIL_COLOUR = (0.16, 0.44, 0.69, 1.0)
FORCE_COLOUR = (0.85, 0.15, 0.15, 1.0)
_LONGEST_ARROW = 0.25
"""Metres, for the largest force of a clip."""
_LEAST_FULL_SCALE = 10.0
"""Newtons. Smaller forces get shorter arrows, so that noise does not look like contact."""
_SAME_TIME = 1e-9
"""Times that differ by less than this differ by rounding."""


@dataclass(frozen=True, eq=False)
class Clip:
    """Arrays are (time, ...), in the world."""

    title: str
    spec: mujoco.MjSpec
    """A world's, with the robot where it stands."""
    t: Array
    qpos: Array
    frame: Array
    """The task's pose (time, 4, 4), from which a goal's marker hangs."""
    force: Array
    """(time, 3) that the tool applies."""

    @property
    def seconds(self) -> float:
        return float(self.t[-1] - self.t[0])

    def filmed(self, rate_hz: float) -> Self:
        """The same motion at even times from 0, with straight lines in joint space between the samples."""
        count = np.ceil(self.seconds * rate_hz - _SAME_TIME) + 1
        t = np.minimum(np.arange(count) / rate_hz, self.seconds)
        own_t = t + self.t[0]

        def interpolated(values: Array) -> Array:
            return np.column_stack([np.interp(own_t, self.t, column) for column in values.T])

        latest = np.searchsorted(self.t, own_t + _SAME_TIME) - 1
        return replace(
            self, t=t, qpos=interpolated(self.qpos), force=interpolated(self.force), frame=self.frame[latest]
        )

    @cached_property
    def metres_per_newton(self) -> float:
        """The scale of the force's arrow."""
        return _LONGEST_ARROW / max(float(norm(self.force).max()), _LEAST_FULL_SCALE)

    def caption(self, index: int) -> str:
        """The time of a sample, and its force if the clip has any."""
        time = f"{self.t[index]:.2f} s"
        if not self.force.any():
            return time
        return f"{time}   {norm(self.force[index]):.1f} N"
