"""How a controller follows the rows of a file: the states that it passes through, and the paths that it may take.

The arm is at rest before the first row and after the last.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline, PPoly

CYCLE = 0.010  # rows at most this far apart are a controller's own cycles
TIME_ROUNDING = 1e-9  # the difference of two decimal times is not exact
INSIDE = 1e-5  # this share of a piece away from its end or from a reversal, the sign of a speed is beyond rounding


@dataclass
class States:
    """Times, and the positions, speeds and accelerations (state, joint) at them."""

    t: np.ndarray
    q: np.ndarray
    v: np.ndarray
    a: np.ndarray


@dataclass
class Following:
    """The arm passes through all `certain` states, and through one set of the `alternatives`.

    Where the speed steps, as at a controller's cycle, the rules leave open which speed goes with the acceleration: the
    one before, the one after, or their mean. `extremes` holds the peaks of position, speed and acceleration.
    """

    paths: list[PPoly]
    certain: list[States]
    alternatives: list[States]
    extremes: list[States]


def follow(motion):
    t, q = motion.t, motion.q
    lines = PPoly(np.array([np.diff(q, axis=0) / np.diff(t)[:, None], q[:-1]]), t)
    at_rest = _static(lines, t[[0, -1]])
    if motion.v is not None:
        curve = _hermite(motion)
        ends = _starts_and_stops(motion)
        return Following([curve], [at_rest, _along(curve)], ends, [_peaks(curve), *ends])
    if np.diff(t).max() <= CYCLE + TIME_ROUNDING:
        cycles = _cycles(motion)
        return Following([lines], [at_rest], cycles, cycles)
    curve = CubicSpline(t, q, bc_type="clamped")
    certain = [at_rest, _along(curve), _static(lines, _grid(t))]
    return Following([curve, lines], certain, [at_rest], [_peaks(curve)])


def _hermite(motion):
    """Return cubic pieces that meet the rows' speeds, or quintic ones that meet their accelerations too."""
    t, q, v, a = motion.t, motion.q, motion.v, motion.a
    if a is None:
        return CubicHermiteSpline(t, q, v)
    h = np.diff(t)[:, None]
    # What the terms of order 3, 4 and 5 must add at the end of a piece to the position and its two derivatives.
    missing = [
        np.diff(q, axis=0) - v[:-1] * h - a[:-1] * h**2 / 2,
        (np.diff(v, axis=0) - a[:-1] * h) * h,
        np.diff(a, axis=0) * h**2,
    ]
    third, fourth, fifth = np.tensordot(np.linalg.inv([[1, 1, 1], [3, 4, 5], [6, 12, 20]]), missing, axes=1)
    return PPoly(np.array([fifth / h**5, fourth / h**4, third / h**3, a[:-1] / 2, v[:-1], q[:-1]]), t)


def _speed_steps(t, q, before, after, seconds):
    """Return the three readings of a step in speed that takes these seconds."""
    acceleration = (after - before) / seconds[:, None]
    return [States(t, q, speed, acceleration) for speed in (before, (before + after) / 2, after)]


def _cycles(motion):
    spacing = np.pad(np.diff(motion.t), 1, mode="edge")
    repeated = np.pad(motion.q, [(1, 1), (0, 0)], mode="edge")
    speeds = np.diff(repeated, axis=0) / spacing[:, None]
    return _speed_steps(motion.t, motion.q, speeds[:-1], speeds[1:], (spacing[:-1] + spacing[1:]) / 2)


def _starts_and_stops(motion):
    still = np.zeros_like(motion.v[0])
    seconds = np.minimum(np.diff(motion.t)[[0, -1]], CYCLE)
    before = np.array([still, motion.v[-1]])
    after = np.array([motion.v[0], still])
    return _speed_steps(motion.t[[0, -1]], motion.q[[0, -1]], before, after, seconds)


def _grid(knots):
    """Return times within every piece, from just after its start to just before its end."""
    per_piece = np.clip(1500 // len(knots), 6, 200)
    shares = np.linspace(INSIDE, 1 - INSIDE, per_piece)
    return (knots[:-1, None] + np.diff(knots)[:, None] * shares).ravel()


def _zeros(curve):
    """Return the times at which any joint's curve is zero."""
    times = np.concatenate(list(curve.roots(discontinuity=False, extrapolate=False)))
    return np.unique(times[np.isfinite(times)])


def _states(curve, t):
    return States(t, curve(t), curve(t, 1), curve(t, 2))


def _static(path, t):
    q = path(t)
    return States(t, q, np.zeros_like(q), np.zeros_like(q))


def _along(curve):
    """Return states all along the curve, and on either side of each reversal, where friction jumps."""
    reversals = _zeros(curve.derivative())
    step = INSIDE * np.diff(curve.x).min()
    beside = np.concatenate([reversals - step, reversals + step])
    beside = beside[(beside > curve.x[0] + step / 2) & (beside < curve.x[-1] - step / 2)]
    return _states(curve, np.concatenate([_grid(curve.x), beside]))


def _peaks(curve):
    """Return the states on both sides of each row, and wherever a position, speed or acceleration turns."""
    turns = [_zeros(curve.derivative(order)) for order in (1, 2, 3)]
    return _states(curve, np.concatenate([curve.x, np.nextafter(curve.x[1:], -np.inf), *turns]))
