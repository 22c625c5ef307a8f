"""From joints along a path to samples in time, from rest to rest."""

import itertools

import numpy as np
from scipy.interpolate import PPoly

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.toolkit.profiles import ramp
from pliant.transfer.arm import Arm
from pliant.transfer.ik import Curve
from pliant.transfer.settings import TimingSettings
from pliant.transfer.tables import MAX_ROWS

_STILL = 1e-3
"""rad/s. A path that starts or ends slower than this needs no run-up."""


def as_given(duration: float, slow_down: float, rate_hz: float) -> Array:
    """u at each sample of a timed path. The last may lie up to one sample past its end."""
    return np.arange(_count(duration * slow_down * rate_hz - 1e-3) + 1) / (rate_hz * slow_down)


def profile(curve: Curve, settings: TimingSettings) -> list[PPoly]:
    """u(t) of the quickest motion within the settings, for each piece of an untimed path between two stops.

    Speed² along a piece is bounded pointwise by the joints' speeds and by the bends of the path, and its slope by the
    joints' accelerations. The largest function under both bounds is two running minima.
    """
    arm, stops = curve.arm, curve.path.stops
    nodes = np.union1d(curve.u, curve.path.spline.x)
    grids = []
    for first, last in itertools.pairwise(stops):
        inside = np.concatenate([[first], nodes[(nodes > first + 1e-9) & (nodes < last - 1e-9)], [last]])
        count = int(np.clip(4 * len(inside), 12, 40 + 60 * np.ptp(curve.path.progress(inside))))
        grids.append(np.interp(np.linspace(0, len(inside) - 1, count), np.arange(len(inside)), inside))
    joints = np.split(curve.at(np.concatenate(grids))[0], np.cumsum([len(grid) for grid in grids[:-1]]))
    speed, acceleration, pieces = settings.effort * arm.speed, settings.effort * arm.acceleration, []
    for u, q in zip(grids, joints, strict=True):
        step = np.diff(u)
        slope = np.diff(q, axis=0) / step[:, None]
        bend = 2 * np.diff(slope, axis=0) / (step[1:] + step[:-1])[:, None]
        steep = np.maximum(np.abs(slope[1:]), np.abs(slope[:-1]))
        inner = 1 / (np.maximum((steep / speed) ** 2, np.abs(bend) / (0.6 * acceleration)).max(axis=1) + 1e-12)
        ceiling = np.pad(inner, 1)
        gain = np.append(0, np.cumsum(2 * step / ((np.abs(slope) / (0.7 * acceleration)).max(axis=1) + 1e-6)))
        rising = gain + np.minimum.accumulate(ceiling - gain)
        falling = np.minimum.accumulate((ceiling + gain)[::-1])[::-1] - gain
        rate = np.sqrt(np.maximum(np.minimum(rising, falling), 0))
        lasts = 2 * step / (rate[1:] + rate[:-1] + 1e-12)
        parabolas = np.stack([np.diff(rate) / (2 * lasts), rate[:-1], u[:-1]])
        pieces.append(PPoly.construct_fast(parabolas, np.append(0, np.cumsum(lasts))))
    return pieces


def smoothed(pieces: list[PPoly], settings: TimingSettings, stretch: float, rate_hz: float) -> Array:
    """u at each sample: every piece is stretched in time and passed through a Hann window, which bounds the jerk."""
    window = np.hanning(max(round(settings.smoothing * stretch * rate_hz), 3) + 2)
    _count(sum(piece.x[-1] * stretch * rate_hz + len(window) for piece in pieces))
    samples = [pieces[0]([0.0])]
    for piece in pieces:
        count = max(int(np.ceil(piece.x[-1] * stretch * rate_hz)), 2)
        u = piece(np.linspace(0, piece.x[-1], count + 1))
        samples.append(u[0] + np.cumsum(np.convolve(np.diff(u), window / window.sum())))
    return np.concatenate(samples)


def run_up(joints: Array, arm: Arm, rate_hz: float) -> Array:
    """Samples that come before `joints` and bring the arm from rest to its first speed; none if it is at rest."""
    if len(joints) < 3:
        return joints[:0]
    velocity = (4 * joints[1] - 3 * joints[0] - joints[2]) * rate_hz / 2
    if np.abs(velocity).max() < _STILL:
        return joints[:0]
    count = int(np.ceil(np.clip((np.pi * np.abs(velocity) / arm.acceleration).max(), 0.05, 5) * rate_hz))
    covered = ramp(np.arange(-1, count + 1) / rate_hz, count / rate_hz)
    return joints[0] + (covered[:-1] - covered[-1])[:, None] * velocity


def _count(samples: float) -> int:
    if not samples < MAX_ROWS:
        raise InputError(
            f"The plan would have {samples:,.0f} samples; the limit is {MAX_ROWS:,}. Split the path. "
            "If its times are in milliseconds, name that column t_ms."
        )
    return max(int(np.ceil(samples)), 1)
