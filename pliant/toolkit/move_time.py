"""How long a minimum-jerk move must take."""

import numpy as np

from pliant.arrays import Array

_PEAK_SPEED, _PEAK_ACCELERATION = 1.875, 5.8
"""Of a minimum-jerk move over a unit distance in a unit time. The second is rounded up."""


def minimum_jerk_time(distance: Array | float, speed: Array | float, acceleration: Array | float = np.inf) -> float:
    """The least seconds in which every coordinate covers its `distance` within its limits. NaN is no limit."""
    for_speed = _PEAK_SPEED * distance / speed
    for_acceleration = np.sqrt(_PEAK_ACCELERATION * distance / acceleration)
    return float(np.nanmax(np.hstack([for_speed, for_acceleration, 0.0])))
