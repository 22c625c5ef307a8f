"""Joint samples from a slow controller, as a smooth trajectory at the robot's rate."""

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.toolkit.trajectory import MAX_SAMPLES


def through_controls(controls: Array, period: float, rate_hz: float) -> Array:
    """A cubic B-spline from rest at the first of `controls` (time, joint) to rest at the last, sampled at `rate_hz`.

    The spline's positions, speeds and accelerations are weighted means of the controls and of their first and second
    differences, so it keeps every limit that they keep.
    """
    from scipy.interpolate import BSpline

    padded = np.pad(controls, ((2, 2), (0, 0)), mode="edge")
    duration = (len(padded) - 3) * period
    if duration * rate_hz > MAX_SAMPLES:
        raise InputError(f"The plan would have over {MAX_SAMPLES:,} samples. Slow it down less, or lower its rate.")
    t = np.minimum(np.arange(np.ceil(duration * rate_hz) + 2) / rate_hz, duration)
    return BSpline(period * (np.arange(len(padded) + 4) - 3), padded, 3)(t)
