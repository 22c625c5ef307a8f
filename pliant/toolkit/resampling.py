"""Values between evenly spaced samples, by the cubic B-spline that the samples control.

The spline's positions, speeds and accelerations are weighted means of the samples and of their first and second
differences. So it keeps every limit that they keep, which a spline through them would not.
"""

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.toolkit.trajectory import MAX_SAMPLES

_DEGREE = 3
_REPEATS = 2
"""Of the first and the last sample, so that the spline reaches them and rests there."""


def resample(values: Array, at: Array) -> Array:
    """The spline of `values` (time, column) at the places `at`, counted in samples.

    It rests at the first value up to place -1, and at the last from one place after that value's own.
    """
    from scipy.interpolate import BSpline

    padded = np.pad(values, ((_REPEATS, _REPEATS), (0, 0)), mode="edge")
    knots = np.arange(len(padded) + _DEGREE + 1.0) - (_DEGREE + 1)
    return BSpline.construct_fast(knots, padded, _DEGREE)(np.clip(at, -1, len(values)))


def through_controls(controls: Array, period: float, rate_hz: float) -> Array:
    """Samples at `rate_hz`, from rest to rest, of a slow controller's joints (time, joint), one row every `period`."""
    duration = (len(controls) + 1) * period
    if duration * rate_hz > MAX_SAMPLES:
        raise InputError(f"The plan would have over {MAX_SAMPLES:,} samples. Slow it down less, or lower its rate.")
    t = np.arange(np.ceil(duration * rate_hz) + 2) / rate_hz
    return resample(controls, t / period - 1)
