"""A continuous tool path through given poses."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.interpolate import CubicSpline, PPoly
from scipy.linalg import solveh_banded

from pliant import poses
from pliant.arrays import Array, norm
from pliant.toolkit.kinematics import AXIS, POSE, POSITION
from pliant.transfer.files import Waypoints
from pliant.transfer.settings import PathSettings

_LEVER = 0.4
"""Metres per unit of quaternion (0.2 m per radian): how a turn weighs against a move."""
_CORNER = np.radians(35)
_SPARSE = 0.5
"""Seconds. A timed path whose first or last two poses are this far apart is at rest there."""


@dataclass(frozen=True, eq=False)
class ToolPath:
    """Cubic splines through the poses, in a parameter u that is time if the path is timed, and length if not.

    The path stops at its corners, where a spline would cut or overshoot them.
    """

    spline: PPoly
    """u to [x, y, z, _LEVER x quaternion]."""
    stops: Array
    """u at the ends and the corners."""
    fixed: int
    timed: bool
    given: Array
    """u of each waypoint."""
    waypoints: Waypoints
    accuracy: float
    frame: Array
    """The pose in the world of the frame that the waypoints are in."""

    @classmethod
    def through(cls, waypoints: Waypoints, settings: PathSettings) -> Self:
        fixed = POSITION if waypoints.quaternion is None else AXIS if settings.free_spin else POSE
        count = len(waypoints.position)
        timed = waypoints.t is not None and count > 1
        quaternion = _continuous(
            np.eye(4)[[0] * count] if waypoints.quaternion is None else waypoints.quaternion, fixed
        )
        points = np.column_stack([waypoints.position, _LEVER * quaternion])
        distinct = np.append(True, timed | (norm(np.diff(points, axis=0)) > 1e-8))
        rounding = np.repeat([waypoints.rounding[0], _LEVER * waypoints.rounding[1]], [3, 4])
        points = points[distinct]
        if waypoints.t is not None and timed:
            u, harmless = waypoints.t - waypoints.t[0], 0.2 * np.median(np.diff(waypoints.t)) ** 2  # of 0.2 m/s²
            points = _unrounded(points, rounding * (rounding > harmless), u)
        else:
            harmless = 0.01 * np.ptp(_length(points)) / len(points)
            points = _unrounded(points, rounding * (rounding > harmless), np.arange(len(points)))
            u = _length(points)
        given = u[np.cumsum(distinct) - 1]
        if len(points) == 1:  # one pose: stay there
            points, u, timed = points.repeat(2, axis=0), np.array([0, _SPARSE]), True
        spline, stops = (_timed_spline if timed else _untimed_spline)(u, points, settings.tolerance)
        return cls(spline, stops, fixed, timed, given, waypoints, settings.accuracy, np.eye(4))

    def placed(self, frame: Array) -> Self:
        return replace(self, frame=frame)

    def poses(self, u: Array) -> Array:
        points = self.spline(u)
        return self.frame @ poses.pose(points[..., :3], points[..., 3:])

    def force(self, u: Array) -> Array | None:
        return None if self.waypoints.force is None else self._between(u, self.waypoints.force) @ self.frame[:3, :3].T

    def scene(self, u: Array) -> Array | None:
        return None if self.waypoints.scene is None else self._between(u, self.waypoints.scene)

    def _between(self, u: Array, values: Array) -> Array:
        return np.stack([np.interp(u, self.given, column) for column in values.T], axis=-1)

    @cached_property
    def _progress(self) -> Array:
        """At the spline's nodes: roughly how many radians an arm has had to move, and at least 0.5 a second."""
        steps = np.diff(self.spline(self.spline.x), axis=0)
        motion = np.hypot(norm(steps[:, :3]) / 0.4, norm(steps[:, 3:]) * 2 / _LEVER)
        return np.append(0, np.cumsum(np.hypot(motion, 0.5 * self.timed * np.diff(self.spline.x))))

    def progress(self, u: Array) -> Array:
        return np.interp(u, self.spline.x, self._progress)

    def knots(self, spacing: float, most: int = 10**9) -> Array:
        """Values of u that are `spacing` apart in progress, or closer on a short path."""
        count = min(int(max(self._progress[-1], 1.8) / spacing) + 2, most)
        return np.interp(np.linspace(0, self._progress[-1], count), self._progress, self.spline.x)

    def rests(self) -> tuple[bool, bool]:
        """Whether a timed path stands still at its start and at its end."""
        first, last = norm(self.spline(self.stops[[0, -1]], 1)) < 1e-3
        return bool(self.timed and first), bool(self.timed and last)


def _length(points: Array) -> Array:
    return np.append(0, np.cumsum(np.maximum(norm(np.diff(points, axis=0)), 1e-10)))


def _continuous(quaternion: Array, fixed: int) -> Array:
    """Unit quaternions without jumps from q to -q. If spin is free, each is spun to lie nearest the one before."""
    quaternion = quaternion / norm(quaternion)[:, None]
    along = (quaternion[1:] * quaternion[:-1]).sum(-1)
    if fixed != AXIS:
        return quaternion * np.cumprod(np.append(1, np.where(along < 0, -1, 1)))[:, None]
    spun = quaternion[:, ::-1] * [-1, 1, -1, 1]  # times k: half a turn about its own z
    angle = np.append(0, np.cumsum(np.arctan2((spun[1:] * quaternion[:-1]).sum(-1), along)))[:, None]
    return np.cos(angle) * quaternion + np.sin(angle) * spun


def _unrounded(points: Array, rounding: Array, u: Array) -> Array:
    """Each column as smooth as it can be within its `rounding`, which an arm would otherwise follow as a tremor."""
    points, count = points.copy(), len(points)
    if count < 20:
        return points
    step = np.diff(u) / np.median(np.diff(u))
    bend = np.stack([1 / step[:-1], -1 / step[:-1] - 1 / step[1:], 1 / step[1:]])  # rows of the second difference
    band = np.zeros((3, count))
    for i, j in itertools.combinations_with_replacement(range(3), 2):
        band[j - i, i : count - 2 + i] += bend[i] * bend[j]
    for column in np.flatnonzero((rounding > 0) & (rounding <= 1.01e-4)):
        for weight in 4.0 ** np.arange(6, -3, -1):
            smooth = solveh_banded(weight * band + [[1], [0], [0]], points[:, column], lower=True)
            if np.abs(smooth - points[:, column]).max() <= rounding[column]:
                points[:, column] = smooth
                break
    return points


def _sharp(points: Array) -> Array:
    """For each point, whether the path turns sharply there or pauses."""
    step = np.diff(points, axis=0)
    before, after = norm(step[:-1]), norm(step[1:])
    turned = (step[:-1] * step[1:]).sum(-1) < np.cos(_CORNER) * before * after
    return np.pad(turned | ((before < 1e-9) != (after < 1e-9)), 1)


def _bow(spline: PPoly, u: Array, points: Array) -> Array:
    """How far the spline strays from each straight segment."""
    chord = np.diff(points, axis=0)
    away = spline(u[:-1] + np.diff(u) * [[0.2], [0.35], [0.5], [0.65], [0.8]]) - points[:-1]
    share = np.clip((away * chord).sum(-1) / ((chord**2).sum(-1) + 1e-30), 0, 1)
    return 1.05 * norm(away - share[..., None] * chord).max(axis=0)


def _joined(pieces: list[PPoly]) -> tuple[PPoly, Array]:
    nodes = np.concatenate([pieces[0].x[:1], *(piece.x[1:] for piece in pieces)])
    stops = np.array([nodes[0], *(piece.x[-1] for piece in pieces)])
    return PPoly.construct_fast(np.concatenate([piece.c for piece in pieces], axis=1), nodes), stops


def _timed_spline(t: Array, points: Array, tolerance: float) -> tuple[PPoly, Array]:
    ends = ["clamped" if step >= _SPARSE else "not-a-knot" for step in np.diff(t)[[0, -1]]]
    whole = CubicSpline(t, points, bc_type=tuple(ends))  # pyright: ignore[reportArgumentType]
    corners = _sharp(points)
    if corners.any():
        strays = np.pad(_bow(whole, t, points) > tolerance, 1)
        corners &= strays[:-1] | strays[1:]
    if not corners.any():
        return _joined([whole])
    cuts = [0, *np.flatnonzero(corners), len(t) - 1]
    kinds = itertools.pairwise([ends[0], *["clamped"] * corners.sum(), ends[1]])
    spans = (slice(first, last + 1) for first, last in itertools.pairwise(cuts))
    return _joined([CubicSpline(t[s], points[s], bc_type=k) for s, k in zip(spans, kinds, strict=True)])  # pyright: ignore


def _untimed_spline(u: Array, points: Array, tolerance: float) -> tuple[PPoly, Array]:
    pieces = []
    for first, last in itertools.pairwise([0, *np.flatnonzero(_sharp(points)), len(u) - 1]):
        nodes, values = u[first : last + 1], points[first : last + 1]
        finer, through = nodes, values
        while True:  # pin the spline to the middle of each straight segment that it strays from
            spline = CubicSpline(finer, through)
            strays = np.flatnonzero(_bow(spline, finer, through) > tolerance)
            if not len(strays):
                break
            finer = np.insert(finer, strays + 1, (finer[strays] + finer[strays + 1]) / 2)
            through = np.insert(through, strays + 1, (through[strays] + through[strays + 1]) / 2, axis=0)
        pieces.append(spline)
    return _joined(pieces)
