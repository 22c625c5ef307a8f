"""Where the robot's base should stand for a path or, if the robot is bolted down, where the task should.

A grid of placements is scored at a few poses of the path. The best few get a route through the whole path, and are
then moved together with their joints by `refine`: a placement is four more joints, the same at every knot.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.toolkit.kinematics import Chain, least_norm
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.graph import EFFORTS, Curve, routes
from pliant.transfer.ik.limit_usage import Strain
from pliant.transfer.ik.refinement import Problem, refine
from pliant.transfer.planning.settings import PlacementSettings

_Z = np.array([0.0, 0.0, 1.0])
_MOUNTS = {"floor": np.eye(4), "wall": poses.turn([0, 1, 0], np.pi / 2), "ceiling": poses.turn([1, 0, 0], np.pi)}
_GRID = 15
_PROBES = 8
"""Poses at which the grid is scored."""


@dataclass(frozen=True, eq=False)
class FloorMap:
    """The worst margin at each point (y, x) of the grid, at its best height and yaw. Below 0, something fails."""

    x: Array
    y: Array
    margin: Array
    moves: Literal["base", "task"]


class Search:
    """A placement is [x, y, z, yaw]."""

    def __init__(self, strain: Strain, settings: PlacementSettings) -> None:
        assert strain.moves is not None
        self.strain, self.arm, self.path, self.settings = strain, strain.arm, strain.path, settings
        self.moves: Literal["base", "task"] = strain.moves
        world, arm, moves = strain.world, strain.arm, strain.moves
        if moves == "task" and settings.mount != "floor":
            raise InputError("placement.mount is for a base that is searched for. Give this one's pose with --base.")
        self._u = self.path.knots(EFFORTS[0].spacing)
        self._points = self.path.poses(self._u)[:, :3, 3]
        self._centre = (self._points.min(axis=0) + self._points.max(axis=0)) / 2
        self._anchor = _MOUNTS[settings.mount] if moves == "base" else poses.pose(self._centre * [-1, -1, 0])
        travel = np.minimum(arm.half_range, 10)[arm.chain.slides] + np.abs(arm.middle[arm.chain.slides])
        self.reach = arm.chain.reach + float(norm(arm.chain.links[0, :3, 3]) + travel.sum())

        around = self._centre if moves == "base" else world.base[:3, 3]
        slack = np.maximum(self.reach - np.ptp(self._points, axis=0) / 2, 0.1 * self.reach)
        self._near = np.column_stack([np.stack([around - slack, around + slack]), [-np.inf, np.inf]])
        height = (max(self._near[0, 2], 0.2), max(self._near[1, 2], 0.2)) if settings.mount != "floor" else (0, 0)
        regions = [settings.x, settings.y, settings.z or height, settings.yaw]
        self.bounds = np.array([sorted(region or (-np.inf, np.inf)) for region in regions], float).T
        self._facing = moves == "base" and settings.mount != "wall" and settings.yaw is None
        first = self._anchor @ arm.chain.links[0]
        upright = not arm.chain.slides[0] and np.abs(first[:2, 2:]).max() < 1e-6
        self._swivel = np.sign(first[2, 2]) * (self._facing and upright)
        """±1 if a turn of the base does just what one of the first joint does. That joint's range then sets the yaw."""
        free = np.where(np.arange(arm.size) < abs(self._swivel), np.inf, 0)
        limits = replace(arm.limits, lower=arm.limits.lower - free, upper=arm.limits.upper + free)
        self._loose = Arm(arm.chain, limits, arm.fixed)
        self.map: FloorMap | None = None
        self.tried: list[Array] = []
        """The placements of each grid that was scored."""

    def poses(self, placement: Array) -> tuple[Array, Array]:
        """The poses (..., 4, 4) in the world of the base and of the task's frame."""
        moved = poses.turn(_Z, placement[..., 3], placement[..., :3]) @ self._anchor
        return (moved, self.path.frame) if self.moves == "base" else (self.strain.world.base, moved @ self.path.frame)

    def grid(self, yaws: int, near: Array) -> Array:
        """Placements (y, x, other, 4) in the box `near` (2, 4). With one yaw, each base faces the path."""
        near = np.clip(near, *self.bounds)
        if self.moves == "task":
            near[:, 2] = self.bounds[:, 2]
        low, high = self.bounds[:, 3]
        x, y, z = (np.unique(np.linspace(near[0, i], near[1, i], n)) for i, n in enumerate((_GRID, _GRID, 4)))
        y, x, z, turn = np.meshgrid(y, x, z, np.arange(yaws) / yaws, indexing="ij")
        front = (self._anchor @ self.arm.chain.forward(self.strain.world.home))[:2, 3]
        yaw = np.arctan2(self._centre[1] - y, self._centre[0] - x) - np.arctan2(front[1], front[0]) + 2 * np.pi * turn
        if self.moves == "task" or self.settings.mount == "wall":
            yaw = 2 * np.pi * turn
        if np.isfinite(low):
            yaw = low + (high - low) * (turn + 0.5 / yaws)
        return np.stack([x, y, z, yaw], axis=-1).reshape(*x.shape[:2], -1, 4)

    def scores(self, placements: Array) -> Array:
        """(placement,): the worst margin over a few poses, each with its best solution."""
        self.tried.append(placements)
        u = self._u[np.linspace(0, len(self._u) - 1, _PROBES).round().astype(int)]
        base, frame = (np.broadcast_to(T, (len(placements), 4, 4)) for T in self.poses(placements))
        T_base_path = (poses.inverse(base) @ frame @ poses.inverse(self.path.frame))[:, None]
        targets = T_base_path @ self.path.poses(u)
        beyond = (norm(targets[..., :3, 3] - self.arm.chain.links[0, :3, 3]).max(axis=1)) - self.reach
        margins = -1 - np.maximum(beyond + norm(self.arm.chain.links[0, :3, 3]), 0)
        near = np.flatnonzero(margins == -1)
        for rows in np.array_split(near, len(near) // 256 + 1) if len(near) else []:
            joints, error = self._loose.solutions(targets[rows], 9)
            usage = self._loose.usage(joints) + np.minimum(error, 1) + (error > 1e-3)
            usage, joints = (a.reshape(len(rows), _PROBES, 3, -1, *a.shape[3:]) for a in (usage, joints))
            best = usage.argmin(axis=3)[..., None]  # of each third of the elbow's circle, which meet different things
            usage = np.take_along_axis(usage, best, 3)[..., 0]
            joints = np.take_along_axis(joints, best[..., None], 3)[..., 0, :]
            which, probe, _ = at = np.nonzero((usage < 1) & (usage.min(axis=2).max(axis=1) < 1)[:, None, None])
            if len(which):
                strain = self.strain(joints[at], u[probe], base[rows][which], frame[rows][which])
                usage[at] = np.maximum(usage[at], strain.max(axis=1))
                if self.path.timed:
                    ahead = T_base_path[rows][which, 0] @ self.path.poses(u + 1e-4)[probe]
                    twist, J = self.arm.chain.residual(joints[at], ahead, self.arm.fixed)
                    haste = np.abs(least_norm(J * self.arm.speed, twist / 1e-4, 1e-6)).max(axis=1)
                    usage[at] = np.maximum(usage[at], np.minimum(haste, 1 + haste / 1000))
            margins[rows] = 1 - usage.min(axis=2).max(axis=1)
        return margins

    def placements(self) -> Iterator[Curve]:
        """Placed curves, the best first; then, at growing cost, others from a wider search."""
        waves = [(1 if self._facing else 6, 3, 0.2), (1, 8, 0.07) if self._swivel else (8, 8, 0.2)]
        for effort, (yaws, count, apart) in zip(EFFORTS, waves, strict=False):
            grid = self.grid(yaws, self._near)
            margins = self.scores(grid.reshape(-1, 4))
            if (margins > 0).sum() < 30 * grid.shape[2]:  # look closer at the few places that are any good
                best = grid.reshape(-1, 4)[np.argsort(-margins)[: max((margins > 0).sum(), 6)]]
                step = np.array([*np.ptp(grid[..., :2], axis=(0, 1, 2)) / (_GRID - 1), np.inf, np.inf])
                grid = self.grid(yaws, np.clip([best.min(axis=0) - step, best.max(axis=0) + step], *self._near))
                margins = self.scores(grid.reshape(-1, 4))
            self.map = FloorMap(grid[0, :, 0, 0], grid[:, 0, 0, 1], margins.reshape(grid.shape[:3]).max(2), self.moves)
            starts = self._shortlist(grid.reshape(-1, 4), margins, count, apart)
            found = []
            for start, base, frame in zip(starts, *np.broadcast_arrays(*self.poses(starts)), strict=True):
                costs = self.strain.along(self._u, base, frame, singularity=False)
                local = self.path.placed(poses.inverse(base) @ frame)
                route = routes(self._loose, local, self._u, effort.solutions, 1, costs)[0]
                turn = abs(self._swivel) * ((route[:, 0].min() + route[:, 0].max()) / 2 - self.arm.middle[0])
                route[:, 0], start[3] = route[:, 0] - turn, start[3] + self._swivel * turn
                found.append(np.column_stack([np.tile(start, (len(route), 1)), route]))
            yield from self._improved(np.array(found), effort.steps, effort.gap, effort.stiffness)

    def _shortlist(self, placements: Array, margins: Array, count: int, apart: float) -> Array:
        """The best that differ in yaw, or in place by the share `apart` of the reach."""
        chosen, margins = [], margins.copy()
        while len(chosen) < count and np.isfinite(margins).any():
            chosen.append(placements[margins.argmax()])
            turned = np.abs(np.sin((placements[:, 3] - chosen[-1][3]) / 2))
            margins[(norm(placements[:, :3] - chosen[-1][:3]) < apart * self.reach) & (turned < 0.3)] = -np.inf
        return np.array(chosen)

    def _improved(self, x: Array, steps: int, gap: float, stiffness: float) -> Iterator[Curve]:
        # The placement as joints: slides along x, y and z and a turn about z; or their inverse, to move the task.
        axes = np.vstack([np.eye(3), _Z]) if self.moves == "base" else -np.vstack([_Z, np.eye(3)])
        order = [0, 1, 2, 3] if self.moves == "base" else [3, 0, 1, 2]
        start, end = (np.eye(4), self._anchor)
        if self.moves == "task":
            start, end = poses.inverse(self._anchor), self.strain.world.base
        frames = np.concatenate([[np.eye(4)], poses.pointing(axes), [end]])
        chain = Chain(poses.inverse(frames[:-1]) @ frames[1:], np.array(order) < 3).on(start).then(self.arm.chain)
        back, u = np.argsort(order), self._u

        def strains(x: Array, at: Array) -> Array:
            return self.strain(x[:, 4:], u[at], *self.poses(x[:, back]))

        times = u if self.path.timed else None
        problem = Problem(
            self.arm, chain, self.path.poses(u), self.path.progress(u), times, strains, self.bounds[:, order]
        )
        x, worst = refine(problem, x[..., [*order, *range(4, x.shape[-1])]], steps + 3, gap / 2, stiffness)
        for index in np.argsort(worst):
            base, frame = self.poses(x[index, 0, back])
            yield Curve.through(self.arm, self.path.placed(frame), base, u, x[index, :, 4:])
