"""A continuous tool path through given poses.

The path is a curve through points of six coordinates: the position, and the sum of the turns so far as rotation
vectors, scaled to metres. A straight segment between two points is a straight line with a steady turn about one axis.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.interpolate import PPoly

from pliant import poses
from pliant.arrays import Array, dot, norm
from pliant.toolkit.kinematics import AXIS, POSE, POSITION
from pliant.toolkit.polyline import lengths_along
from pliant.transfer.files import Waypoints
from pliant.transfer.planning import quaternions
from pliant.transfer.planning.rounding import unrounded
from pliant.transfer.planning.segments import Segments, unit
from pliant.transfer.planning.settings import PathSettings
from pliant.transfer.planning.timed_spline import End, Ends, implied_ends, timed_spline
from pliant.transfer.planning.untimed_spline import untimed_spline

_LEVER = 0.2
"""Metres per radian: how a turn weighs against a move."""
_QUATERNION_LEVER = 2 * _LEVER
"""The same for a quaternion, which changes by half the angle."""
_COINCIDENT = 1e-7
"""Metres. Without times, poses that are closer than this are one pose."""
_HOLD = 0.5
"""Seconds for which the arm stands on a path of one pose."""
_USABLE = 0.97
"""The share of the tolerance that the curve may use. The rest is left for IK."""
_HARMLESS_ACCELERATION, _HARMLESS_KINK = 0.2, 0.01
"""m/s² and radians. Rounding that shakes a timed path or bends an untimed one by less than this is left in."""
_ARM_LENGTH = 0.4
"""Metres that the tool moves, roughly, for a radian of the joints."""
_IDLE_PROGRESS = 0.5
"""Radians a second that count as progress on a timed path, even where it stands still."""
_SHORTEST_PROGRESS = 1.8
"""A path with less progress than this gets as many knots as if it had this much."""


@dataclass(frozen=True, eq=False)
class ToolPath:
    """A curve that meets every pose and keeps to the straight segments between them, within the tolerance.

    Its parameter u is the time since the first pose if the path is timed, and the length from there if not.
    """

    spline: PPoly
    """From u to a point."""
    stops: Array
    """u at the curve's ends and, if it is untimed, at its corners."""
    ends: Ends
    """How a timed path starts and ends."""
    segments: Segments
    """Between the distinct poses."""
    orientations: Array
    """The quaternion of each distinct pose."""
    tolerance: float
    """How far the curve may be from those segments."""
    fixed: int
    """How many coordinates of a pose count."""
    timed: bool
    """Whether u is a time. A single pose is timed, as a short hold."""
    given: Array
    """u of each waypoint."""
    waypoints: Waypoints
    accuracy: float
    """The error within which IK has reached a pose, in metres and radians."""
    frame: Array
    """The pose in the world of the frame that the waypoints are in."""

    @classmethod
    def through(cls, waypoints: Waypoints, settings: PathSettings) -> Self:
        """The path through `waypoints`, with the ends that they imply."""
        fixed, rows = _rows(waypoints, settings.free_spin)
        times = None if waypoints.t is None else waypoints.t - waypoints.t[0]
        distinct = _distinct(rows) if times is None else np.ones(len(rows), bool)
        if distinct.sum() == 1:
            rows, times = rows[[0, 0]], np.array([0, _HOLD])
            given = np.linspace(0, _HOLD, len(distinct))
        else:
            rows, given = rows[distinct], times

        smooth = _without_rounding(rows, times, waypoints.rounding, settings.tolerance)
        tolerance = _USABLE * settings.tolerance - float(norm(smooth - rows).max())
        orientations = unit(smooth[:, 3:])
        turned = np.cumsum(np.vstack([np.zeros(3), quaternions.turns(orientations)]), axis=0)
        points = np.column_stack([smooth[:, :3], _LEVER * turned])

        if times is None:
            u, ends = lengths_along(points, _COINCIDENT), (End.MOVING, End.MOVING)
            spline, stops = untimed_spline(u, points, tolerance)
        else:
            u, ends = times, implied_ends(times, points)
            spline = timed_spline(u, points, tolerance, ends)
            stops = spline.x[[0, -1]]
        if given is None:
            given = u[np.cumsum(distinct) - 1]  # a repeated pose has the u of its first time
        return cls(
            spline=spline,
            stops=stops,
            ends=ends,
            segments=Segments.between(u, points),
            orientations=orientations,
            tolerance=tolerance,
            fixed=fixed,
            timed=times is not None,
            given=given,
            waypoints=waypoints,
            accuracy=settings.accuracy,
            frame=np.eye(4),
        )

    def placed(self, frame: Array) -> Self:
        """The same path, with its waypoints in `frame`."""
        return replace(self, frame=frame)

    def with_ends(self, ends: Ends) -> Self:
        """A timed path through the same poses at the same times, which starts and ends in another way."""
        if ends not in self._splines:
            self._splines[ends] = timed_spline(self.segments.u, self.segments.points, self.tolerance, ends)
        spline = self._splines[ends]
        return replace(self, spline=spline, stops=spline.x[[0, -1]], ends=ends)

    @cached_property
    def _splines(self) -> dict[Ends, PPoly]:
        """Those made so far. The planner tries the same few ends for each of its curves."""
        return {}

    @property
    def duration(self) -> float:
        """Of a timed path: the seconds from its first pose to its last."""
        return float(self.segments.u[-1])

    def rests(self) -> tuple[bool, bool]:
        """Whether a timed path stands still at its start and at its end."""
        start, end = (self.timed and end is not End.MOVING for end in self.ends)
        return start, end

    def clipped(self, u: Array) -> Array:
        """`u`, but no further than an end at which the path rests. Beyond a moving end, it goes on."""
        start, end = self.rests()
        return np.clip(u, self.stops[0] if start else -np.inf, self.stops[-1] if end else np.inf)

    def poses(self, u: Array) -> Array:
        """The tool's poses (..., 4, 4) in the world."""
        points = self.spline(self.clipped(u))
        if self.fixed == POSITION:
            return self.frame @ poses.pose(points[..., :3])
        # A turn along the segment and then a small one off it: so the angular velocity is continuous at the poses.
        segment = np.searchsorted(self.segments.u[1:-1], u, side="right")
        moved = points - self.segments.points[segment]
        direction = self.segments.direction[segment]
        along = dot(moved, direction)[..., None] * direction
        orientation = self.orientations[segment]
        for part in (along, moved - along):
            orientation = quaternions.product(quaternions.from_rotation_vector(part[..., 3:] / _LEVER), orientation)
        return self.frame @ poses.pose(points[..., :3], orientation)

    def force(self, u: Array) -> Array | None:
        """The tool's force (sample, 3) in the world's axes, which changes linearly between the waypoints."""
        if self.waypoints.force is None:
            return None
        return _interpolated(u, self.given, self.waypoints.force) @ self.frame[:3, :3].T

    def scene(self, u: Array) -> Array | None:
        """The joints (sample, joint) of the world other than the arm's, if the waypoints have them."""
        if self.waypoints.scene is None:
            return None
        return _interpolated(u, self.given, self.waypoints.scene)

    def skipped(self, u: Array) -> Array:
        """(waypoint,): how far each is from where the tool is at its time, if that goes straight between the `u`."""
        passed = _interpolated(self.given, u, self.spline(self.clipped(u)))
        return norm(passed - self.spline(self.given))

    @cached_property
    def _progress(self) -> Array:
        """`progress` at the spline's nodes."""
        points = self.spline(self.spline.x)
        radians = [points[:, :3] / _ARM_LENGTH, points[:, 3:] / _LEVER]
        if self.timed:
            radians.append(_IDLE_PROGRESS * self.spline.x)
        return lengths_along(np.column_stack(radians))

    def progress(self, u: Array) -> Array:
        """Roughly how many radians an arm has had to move to get to `u`."""
        return np.interp(u, self.spline.x, self._progress)

    def knots(self, spacing: float) -> Array:
        """Values of u that are `spacing` apart in progress, or closer on a short path."""
        count = int(max(self._progress[-1], _SHORTEST_PROGRESS) / spacing) + 2
        return np.interp(np.linspace(0, self._progress[-1], count), self._progress, self.spline.x)


def _rows(waypoints: Waypoints, free_spin: bool) -> tuple[int, Array]:
    """How many coordinates of a pose count, and the poses as rows (pose, 7) of position and scaled quaternion."""
    if waypoints.quaternion is None:
        fixed, orientations = POSITION, np.tile([1.0, 0, 0, 0], (len(waypoints.position), 1))
    elif free_spin:
        fixed, orientations = AXIS, quaternions.without_spin(unit(waypoints.quaternion))
    else:
        fixed, orientations = POSE, poses.without_sign_flips(unit(waypoints.quaternion))
    return fixed, np.column_stack([waypoints.position, _QUATERNION_LEVER * orientations])


def _distinct(rows: Array) -> Array:
    """(row,): whether each is a new pose. Steps that are too small to count still add up to one that does."""
    steps = norm(np.diff(rows, axis=0))
    is_large = steps >= _COINCIDENT
    sum_of_small = np.cumsum(np.where(is_large, 0, steps))
    adds_up = np.diff(sum_of_small // _COINCIDENT, prepend=0) > 0
    return np.append(True, is_large | adds_up)


def _without_rounding(rows: Array, times: Array | None, last_decimals: tuple[float, float], tolerance: float) -> Array:
    """`rows`, smoothed within their file's last decimals where those would shake the arm."""
    rounding = np.repeat([last_decimals[0], _QUATERNION_LEVER * last_decimals[1]], [3, 4])
    if times is None:
        u = np.arange(len(rows))
        mean_step = lengths_along(rows, _COINCIDENT)[-1] / len(rows)
        harmless = _HARMLESS_KINK * mean_step
    else:
        u = times
        harmless = _HARMLESS_ACCELERATION * np.median(np.diff(times)) ** 2
    furthest = tolerance / 4  # for each of seven columns, which leaves the curve a third of the tolerance at least
    return unrounded(rows, np.where(rounding > harmless, rounding, 0), u, furthest)


def _interpolated(at: Array, u: Array, values: Array) -> Array:
    """`values` (row, column), which are given at `u`, linearly interpolated."""
    return np.stack([np.interp(at, u, column) for column in values.T], axis=-1)
