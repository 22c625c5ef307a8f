"""Motion profiles that go from 0 to 1, at rest at both ends."""

import numpy as np

from pliant.arrays import Array


def minimum_jerk(t: Array, duration: float) -> Array:
    """The share of the way at the times `t`, by the quintic that has no speed or acceleration at its ends."""
    s = np.clip(t / duration, 0, 1)
    return s**3 * (10 - 15 * s + 6 * s**2)


def cruise(t: Array, duration: float, blend: float) -> Array:
    """The share of the way at constant speed, but for `blend` seconds at each end, where that is half a cosine."""
    t = np.clip(t, 0, duration)
    return (ramp(t, blend) - ramp(t - (duration - blend), blend)) / (duration - blend)


def ramp(t: Array, blend: float) -> Array:
    """The distance covered by a speed that rises from 0 at t = 0 to 1 at t = `blend`, and stays there."""
    rising = np.clip(t, 0, blend)
    return (rising - blend / np.pi * np.sin(np.pi * rising / blend)) / 2 + np.maximum(t - blend, 0)
