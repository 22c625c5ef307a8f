"""Timing: the path's parameter u at each sample of a plan.

On a timed path u is the time, so its samples are evenly spaced. An untimed path is cut at its corners, and each piece
goes from rest to rest as quickly as the joints' speeds and accelerations allow. That motion switches its acceleration
abruptly, so it is then passed through a Hann window, which bounds the jerk. The limits are kept only roughly, and so
only a share of them is aimed for; the checker judges the samples, and the planner slows them if it must.
"""

import itertools

import numpy as np
from scipy.interpolate import PPoly

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.toolkit.trajectory import MAX_SAMPLES
from pliant.transfer.ik.curve import Curve
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.settings import TimingSettings
from pliant.transfer.planning.timed_spline import End

_ON_TIME = 1e-3
"""A time that is within this share of a period from a sample is that sample's."""
_LATTICE = 2.0**-16
"""Metres, about 15 µm. Over much shorter steps, the differences of the joints would be IK's rounding errors."""
_POINTS_PER_NODE, _FEWEST_POINTS = 4, 12
"""Of a piece's grid: enough to see the bends of each cubic, and to speed up and slow down on a short piece."""
_MOST_POINTS, _MOST_POINTS_PER_RADIAN = 40, 60
"""However dense the poses, a grid has at most the first, plus the second for each radian of progress."""
_FOR_BENDS, _FOR_SPEEDING_UP = 0.6, 0.7
"""Shares of the acceleration. They add up to over 1 since they seldom peak together, and smoothing lowers both."""
_SHORTEST_WINDOW = 3
"""Samples."""


def as_given(path: ToolPath, slow_down: float, rate_hz: float) -> tuple[Array, slice]:
    """u at each sample of a timed path, and the samples from its first pose to its last.

    The first pose falls on a sample. The last may fall between two; then the later one counts if the tool is stopping.
    """
    rate = slow_down * rate_hz
    start, end = path.ends
    first = 0
    if start is End.LEAD_IN:
        first = -_count(-path.stops[0] * rate) - 1
    last = _count(path.stops[-1] * rate - _ON_TIME)
    if end is End.LEAD_IN:
        last += 1
    last_pose = _count(path.duration * rate - _ON_TIME)
    if end is End.MOVING:
        last_pose = int(path.duration * rate + _ON_TIME)
    return np.arange(first, last + 1) / rate, slice(-first, last_pose - first + 1)


def within_limits(curve: Curve, settings: TimingSettings, slow_down: float, rate_hz: float) -> Array:
    """u at each sample of an untimed path: as quick as `settings` allow, and then stretched by `slow_down`."""
    grids = _grids(curve)
    all_joints, _, _ = curve.at(np.concatenate(grids))
    joints_by_grid = np.split(all_joints, np.cumsum([len(grid) for grid in grids[:-1]]))
    speed = settings.effort * curve.arm.speed
    acceleration = settings.effort * curve.arm.acceleration
    pieces = [_quickest(u, joints, speed, acceleration) for u, joints in zip(grids, joints_by_grid, strict=True)]
    return _smoothed(pieces, settings.smoothing, slow_down, rate_hz)


def _grids(curve: Curve) -> list[Array]:
    """For each piece between two stops, increasing values of u that are closest where the path or the joints bend.

    On evenly spaced poses a knot of the joints often falls on a node of the path, but for rounding. Moving both to a
    lattice makes them one.
    """
    path = curve.path
    all_nodes = _LATTICE * np.unique(np.round(np.concatenate([curve.u, path.spline.x]) / _LATTICE))
    grids = []
    for first, last in itertools.pairwise(path.stops):
        start, end = np.searchsorted(all_nodes, [first + _LATTICE, last - _LATTICE])
        nodes = np.concatenate([[first], all_nodes[start:end], [last]])
        most = _MOST_POINTS + _MOST_POINTS_PER_RADIAN * np.ptp(path.progress(nodes))
        count = int(np.clip(_POINTS_PER_NODE * len(nodes), _FEWEST_POINTS, most))
        grids.append(np.interp(np.linspace(0, len(nodes) - 1, count), np.arange(len(nodes)), nodes))
    return grids


def _quickest(u: Array, joints: Array, speed: Array, acceleration: Array) -> PPoly:
    """u(t) from rest to rest, for `joints` (point, joint) at `u` and these limits of theirs.

    The square of u's rate has a ceiling at each point, from the joints' speeds and the bends of the path. Its slope is
    bounded by the joints' accelerations. The largest function under both bounds is two running minima.
    """
    step = np.diff(u)
    slope = np.diff(joints, axis=0) / step[:, None]
    bend = 2 * np.diff(slope, axis=0) / (step[1:] + step[:-1])[:, None]

    # Each usage is what a squared rate of 1, or a change of rate of 1, would take. The tiny terms are for standstills.
    steepest = np.maximum(np.abs(slope[1:]), np.abs(slope[:-1]))
    speed_usage = (steepest / speed) ** 2
    bend_usage = np.abs(bend) / (_FOR_BENDS * acceleration)
    inner_ceiling = 1 / (np.maximum(speed_usage, bend_usage).max(axis=1) + 1e-12)
    ceiling = np.pad(inner_ceiling, 1)  # at rest at both ends
    speeding_up_usage = (np.abs(slope) / (_FOR_SPEEDING_UP * acceleration)).max(axis=1)
    gain = np.append(0, np.cumsum(2 * step / (speeding_up_usage + 1e-6)))  # the most that can be gained up to a point

    after_speeding_up = gain + np.minimum.accumulate(ceiling - gain)
    before_slowing_down = np.minimum.accumulate((ceiling + gain)[::-1])[::-1] - gain
    rate = np.sqrt(np.maximum(np.minimum(after_speeding_up, before_slowing_down), 0))

    seconds = 2 * step / (rate[1:] + rate[:-1] + 1e-12)
    parabolas = np.stack([np.diff(rate) / (2 * seconds), rate[:-1], u[:-1]])
    return PPoly.construct_fast(parabolas, np.append(0, np.cumsum(seconds)))


def _smoothed(pieces: list[PPoly], smoothing: float, slow_down: float, rate_hz: float) -> Array:
    """u at each sample of `pieces`, one after another: each averaged over `smoothing` seconds, and slowed."""
    width = max(round(smoothing * slow_down * rate_hz), _SHORTEST_WINDOW)
    window = np.hanning(width + 2)  # whose two ends are zero
    window /= window.sum()
    lengths = [piece.x[-1] * slow_down * rate_hz for piece in pieces]
    _require_short_enough(sum(lengths) + len(pieces) * len(window))

    samples = [pieces[0]([0.0])]
    for piece, length in zip(pieces, lengths, strict=True):
        steps = max(int(np.ceil(length)), 2)
        u = piece(np.linspace(0, piece.x[-1], steps + 1))
        samples.append(u[0] + np.cumsum(np.convolve(np.diff(u), window)))
    return np.concatenate(samples)


def _count(samples: float) -> int:
    """`samples` rounded up, and at least 1. More than a plan may have are refused."""
    _require_short_enough(samples)
    return max(int(np.ceil(samples)), 1)


def _require_short_enough(samples: float) -> None:
    if not samples < MAX_SAMPLES:
        raise InputError(
            f"The plan would have {samples:,.0f} samples; the limit is {MAX_SAMPLES:,}. Split the path. "
            "If its times are in milliseconds, name that column t_ms."
        )
