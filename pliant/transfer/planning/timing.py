"""The path's parameter at each sample of a plan."""

import itertools

import numpy as np
from scipy.interpolate import PPoly

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.transfer.files.tables import MAX_ROWS
from pliant.transfer.ik.graph import Curve
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.settings import TimingSettings
from pliant.transfer.planning.timed_spline import End

_ON_TIME = 1e-3
"""A time that is within this share of a period from a sample is that sample's."""
_LATTICE = 2.0**-16
"""Metres, about 15 µm. Over much shorter steps, the differences of the joints would be IK's rounding errors."""
_FOR_BENDS, _FOR_SPEEDING_UP = 0.6, 0.7
"""Shares of the acceleration. They add up to over 1 since they seldom peak together, and smoothing lowers both."""


def as_given(path: ToolPath, slow_down: float, rate_hz: float) -> tuple[Array, slice]:
    """u at each sample of a timed path, and the samples from its first pose to its last.

    The first pose falls on a sample. The last may fall between two; then the later one counts if the tool is stopping.
    """
    rate = slow_down * rate_hz
    first = 0
    if path.ends[0] is End.LEAD_IN:
        first = -_count(-path.stops[0] * rate) - 1
    last = _count(path.stops[-1] * rate - _ON_TIME)
    if path.ends[1] is End.LEAD_IN:
        last += 1
    last_pose = _count(path.duration * rate - _ON_TIME)
    if path.ends[1] is End.MOVING:
        last_pose = int(path.duration * rate + _ON_TIME)
    return np.arange(first, last + 1) / rate, slice(-first, last_pose - first + 1)


def profile(curve: Curve, settings: TimingSettings) -> list[PPoly]:
    """u(t) of the quickest motion within the settings, for each piece of an untimed path between two stops."""
    grids = _grids(curve)
    joints = curve.at(np.concatenate(grids))[0]
    pieces = np.split(joints, np.cumsum([len(grid) for grid in grids[:-1]]))
    speed, acceleration = settings.effort * curve.arm.speed, settings.effort * curve.arm.acceleration
    return [_quickest(u, piece, speed, acceleration) for u, piece in zip(grids, pieces, strict=True)]


def _grids(curve: Curve) -> list[Array]:
    """For each piece between two stops, increasing values of u that are closest where the path or the joints bend.

    On evenly spaced poses a knot of the joints often falls on a node of the path, but for rounding. Moving both to a
    lattice makes them one.
    """
    path = curve.path
    nodes = _LATTICE * np.unique(np.round(np.concatenate([curve.u, path.spline.x]) / _LATTICE))
    grids = []
    for first, last in itertools.pairwise(path.stops):
        start, end = np.searchsorted(nodes, [first + _LATTICE, last - _LATTICE])
        marks = np.concatenate([[first], nodes[start:end], [last]])
        count = int(np.clip(4 * len(marks), 12, 40 + 60 * np.ptp(path.progress(marks))))
        grids.append(np.interp(np.linspace(0, len(marks) - 1, count), np.arange(len(marks)), marks))
    return grids


def _quickest(u: Array, joints: Array, speed: Array, acceleration: Array) -> PPoly:
    """u(t) from rest to rest, for `joints` (point, joint) at `u` and these limits of theirs.

    The square of u's rate is bounded pointwise by the joints' speeds and by the bends of the path, and its slope by
    the joints' accelerations. The largest function under both bounds is two running minima.
    """
    step = np.diff(u)
    slope = np.diff(joints, axis=0) / step[:, None]
    bend = 2 * np.diff(slope, axis=0) / (step[1:] + step[:-1])[:, None]
    steepest = np.maximum(np.abs(slope[1:]), np.abs(slope[:-1]))
    usage = np.maximum((steepest / speed) ** 2, np.abs(bend) / (_FOR_BENDS * acceleration)).max(axis=1)
    ceiling = np.pad(1 / (usage + 1e-12), 1)

    sluggishness = (np.abs(slope) / (_FOR_SPEEDING_UP * acceleration)).max(axis=1)
    gain = np.append(0, np.cumsum(2 * step / (sluggishness + 1e-6)))
    rising = gain + np.minimum.accumulate(ceiling - gain)
    falling = np.minimum.accumulate((ceiling + gain)[::-1])[::-1] - gain
    rate = np.sqrt(np.maximum(np.minimum(rising, falling), 0))

    seconds = 2 * step / (rate[1:] + rate[:-1] + 1e-12)
    parabolas = np.stack([np.diff(rate) / (2 * seconds), rate[:-1], u[:-1]])
    return PPoly.construct_fast(parabolas, np.append(0, np.cumsum(seconds)))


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


def _count(samples: float) -> int:
    """`samples` rounded up, and at least 1. More than a plan may have are refused."""
    if not samples < MAX_ROWS:
        raise InputError(
            f"The plan would have {samples:,.0f} samples; the limit is {MAX_ROWS:,}. Split the path. "
            "If its times are in milliseconds, name that column t_ms."
        )
    return max(int(np.ceil(samples)), 1)
