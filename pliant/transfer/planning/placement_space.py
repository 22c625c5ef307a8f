"""The placements that a search may choose from.

A placement is [x, y, z, yaw]. It is the position and heading of the robot's base or, if the robot is bolted down, of
the middle of the task's path; for a task, z is how far it rises.
"""

from dataclasses import replace

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models.world import World
from pliant.toolkit.kinematics import Chain
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.limit_usage import Placed
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.settings import PlacementSettings

X, Y, Z, YAW = range(4)
GRID_SIDE = 15
"""Points along x and along y."""
_GRID_HEIGHTS = 4
"""Points along z, where that is free."""
_UP = np.array([0.0, 0.0, 1.0])
_MOUNTS = {"floor": np.eye(4), "wall": poses.turn([0, 1, 0], np.pi / 2), "ceiling": poses.turn([1, 0, 0], np.pi)}
_LOWEST_MOUNT = 0.2
"""Metres above the floor for a base on a wall or a ceiling, unless the settings say otherwise."""
_LONGEST_SLIDE = 10.0
"""Metres. A sliding joint without limits is taken to travel this far each way."""
_LEAST_SLACK = 0.1
"""Of the reach. The grid extends this far each way even for a path that is too large, to find the nearest miss."""
_PLUMB = 1e-6
"""Metres and radians within which the first joint's axis is the vertical through the base."""


class PlacementSpace:
    """The bounds on a placement, the poses that it stands for, and grids of placements."""

    def __init__(
        self, world: World, arm: Arm, path: ToolPath, u: Array, moves: Placed, settings: PlacementSettings
    ) -> None:
        """The path is taken to extend as far as its points at `u`."""
        if moves == "task" and settings.mount != "floor":
            raise InputError("placement.mount is for a base that is searched for. Give this one's pose with --base.")
        self._world = world
        self._arm = arm
        self._path = path
        self.moves: Placed = moves
        self.reach = _reach(arm)
        """Metres from the base to the tool, at most."""

        points = path.poses(u)[:, :3, 3]
        self._centre = (points.min(axis=0) + points.max(axis=0)) / 2
        if moves == "base":
            self._at_zero = _MOUNTS[settings.mount]
            around = self._centre
        else:
            self._at_zero = poses.pose(self._centre * [-1, -1, 0])  # brings the path's middle over the origin
            around = world.base[:3, 3]

        slack = np.maximum(self.reach - np.ptp(points, axis=0) / 2, _LEAST_SLACK * self.reach)
        self.within_reach = np.array([[*(around - slack), -np.inf], [*(around + slack), np.inf]])
        """(2, 4): the box of placements outside which the path cannot be reached."""
        self.bounds = _bounds(settings, self.within_reach)
        """(2, 4): the box that the settings allow."""

        self._can_face_path = moves == "base" and settings.mount != "wall"
        self.faces_path = self._can_face_path and settings.yaw is None
        """Whether the base is free to turn towards the path."""
        first_joint = self._at_zero @ arm.chain.links[0]
        is_plumb = not arm.chain.slides[0] and np.abs(first_joint[:2, 2:]).max() < _PLUMB
        self.yaw_is_first_joint = bool(self.faces_path and is_plumb)
        """Whether a turn of the base does just what one of the first joint does."""
        self._first_joint_sense = np.sign(first_joint[2, 2])
        self.search_arm = _with_endless_first_joint(arm) if self.yaw_is_first_joint else arm
        """The arm to solve for before the yaw is settled. See `centred`."""

    def poses(self, placement: Array) -> tuple[Array, Array]:
        """The poses (..., 4, 4) in the world of the base and of the task's frame. The one that stays is (4, 4)."""
        moved = poses.turn(_UP, placement[..., YAW], placement[..., :YAW]) @ self._at_zero
        if self.moves == "base":
            return moved, self._path.frame
        return self._world.base, moved @ self._path.frame

    def grid(self, box: Array, yaws: int) -> Array:
        """Placements (y, x, height and yaw, 4) in `box` (2, 4), as far as the bounds allow.

        Each position has so many `yaws`. Where the base can face the path, the first does.
        """
        box = np.clip(box, *self.bounds)
        if self.moves == "task":  # its z is a rise, which the box of reach says nothing about
            box[:, Z] = self.bounds[:, Z]
        xs = np.unique(np.linspace(box[0, X], box[1, X], GRID_SIDE))
        ys = np.unique(np.linspace(box[0, Y], box[1, Y], GRID_SIDE))
        zs = np.unique(np.linspace(box[0, Z], box[1, Z], _GRID_HEIGHTS))
        y, x, z, share = np.meshgrid(ys, xs, zs, np.arange(yaws) / yaws, indexing="ij")

        lowest, highest = self.bounds[:, YAW]
        if np.isfinite(lowest):
            yaw = lowest + (highest - lowest) * (share + 0.5 / yaws)
        elif self._can_face_path:
            yaw = self._facing_yaw(x, y) + 2 * np.pi * share
        else:
            yaw = 2 * np.pi * share
        return np.stack([x, y, z, yaw], axis=-1).reshape(len(ys), len(xs), -1, 4)

    def centred(self, placement: Array, route: Array) -> tuple[Array, Array]:
        """A placement and `search_arm`'s route (knot, joint) from it, turned to put the first joint in mid-range."""
        if not self.yaw_is_first_joint:
            return placement, route
        turn = (route[:, 0].min() + route[:, 0].max()) / 2 - self._arm.middle[0]
        placement, route = placement.copy(), route.copy()
        placement[YAW] += self._first_joint_sense * turn
        route[:, 0] -= turn
        return placement, route

    def as_joints(self) -> tuple[Chain, list[int]]:
        """The arm, carried by four joints that are the placement; and which of its coordinates each joint is.

        To move the task one way is to move the base the other, so there the joints are reversed and in reverse order.
        """
        if self.moves == "base":
            order = [X, Y, Z, YAW]
            axes = np.vstack([np.eye(3), _UP])
            start, end = np.eye(4), self._at_zero
        else:
            order = [YAW, X, Y, Z]
            axes = -np.vstack([_UP, np.eye(3)])
            start, end = poses.inverse(self._at_zero), self._world.base
        frames = np.concatenate([[np.eye(4)], poses.pointing(axes), [end]])
        carrier = Chain(poses.inverse(frames[:-1]) @ frames[1:], slides=np.array(order) != YAW)
        return carrier.on(start).then(self._arm.chain), order

    def _facing_yaw(self, x: Array, y: Array) -> Array:
        """The yaw at which a base at (x, y) holds its tool, at home, towards the middle of the path."""
        front = (self._at_zero @ self._arm.chain.forward(self._world.home))[:2, 3]
        return np.arctan2(self._centre[1] - y, self._centre[0] - x) - np.arctan2(front[1], front[0])


def _reach(arm: Arm) -> float:
    """A bound in metres on the distance from the base to the tool."""
    slides = arm.chain.slides
    travel = np.minimum(arm.half_range[slides], _LONGEST_SLIDE) + np.abs(arm.middle[slides])
    to_first_joint = norm(arm.chain.links[0, :3, 3])
    return arm.chain.reach + float(to_first_joint + travel.sum())


def _bounds(settings: PlacementSettings, within_reach: Array) -> Array:
    """(2, 4): the lowest and the highest placement that `settings` allow."""
    if settings.z is not None:
        height = settings.z
    elif settings.mount == "floor":
        height = (0.0, 0.0)
    else:
        height = tuple(np.maximum(within_reach[:, Z], _LOWEST_MOUNT))
    regions = [settings.x, settings.y, height, settings.yaw]
    return np.array([sorted(region or (-np.inf, np.inf)) for region in regions], float).T


def _with_endless_first_joint(arm: Arm) -> Arm:
    """`arm` without limits on the range of its first joint."""
    lower, upper = arm.limits.lower.copy(), arm.limits.upper.copy()
    lower[0], upper[0] = -np.inf, np.inf
    return Arm(arm.chain, replace(arm.limits, lower=lower, upper=upper), arm.fixed)
