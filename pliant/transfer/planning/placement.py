"""Where the robot's base should stand for a path or, if the robot is bolted down, where the task should.

A grid of placements is scored at a few poses of the path, and scored again closer up if few of them are any good. The
best few that differ from each other get a route through the whole path. Each is then moved together with its joints to
widen the worst margin, by the same refinement as for a given base: a placement is four more joints, which have the same
values at every knot. If none of those passes the check, a second and wider round follows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.transfer.ik.curve import Curve
from pliant.transfer.ik.limit_usage import CellUsage, Placed
from pliant.transfer.ik.refinement import Annealing, Problem, refine
from pliant.transfer.ik.route_graph import cheapest_routes
from pliant.transfer.ik.search import QUICK, THOROUGH, Effort
from pliant.transfer.planning.placement_scores import estimated_margins
from pliant.transfer.planning.placement_space import GRID_SIDE, YAW, PlacementSpace, X, Y
from pliant.transfer.planning.settings import PlacementSettings

_ENOUGH_GOOD = 30
"""Of a grid's 225 positions. With fewer that pass, it is too coarse to show the best."""
_FEWEST_TO_ZOOM_ON = 6
"""The closer grid covers all placements that pass, and at least so many of the best."""
_SAME_HEADING = 0.3
"""The sine of half the angle between two yaws that count as alike: about 35°."""
_EXTRA_STEPS, _GAP_SHARE = 3, 0.5
"""A placement has further to go than joints alone and more to gain, so it is refined longer, to a narrower gap."""


@dataclass(frozen=True, eq=False)
class FloorMap:
    """The worst margin at each point (y, x) of the grid, at its best height and yaw. Below 0, something fails."""

    x: Array
    y: Array
    margin: Array
    moves: Placed


class _Round(NamedTuple):
    effort: Effort
    yaws: int
    """At each position of the grid."""
    starts: int
    """Placements that are refined."""
    apart: float
    """The share of the reach by which those differ in position, if they do not in yaw."""


_FIRST_ROUND = _Round(QUICK, yaws=6, starts=3, apart=0.2)
_SECOND_ROUND = _Round(THOROUGH, yaws=8, starts=8, apart=0.2)
_SECOND_ROUND_WITHOUT_YAW = _Round(THOROUGH, yaws=1, starts=8, apart=0.07)
"""Where the first joint does all that the yaw can, the second round tries closer positions instead."""


class PlacementSearch:
    """The search for a placement of what `cell_usage` says is moved."""

    def __init__(self, cell_usage: CellUsage, settings: PlacementSettings) -> None:
        assert cell_usage.moves is not None
        self._cell_usage = cell_usage
        self._arm = cell_usage.arm
        self._path = cell_usage.path
        self._u = self._path.knots(QUICK.spacing)
        self.space = PlacementSpace(cell_usage.world, self._arm, self._path, self._u, cell_usage.moves, settings)
        self.floor_map: FloorMap | None = None
        """Of the latest grid."""
        self.scored: list[Array] = []
        """The placements (placement, 4) of each grid so far."""

    def curves(self) -> Iterator[Curve]:
        """Placed curves, the best first; then, at greater cost, others from a wider search."""
        first = _FIRST_ROUND._replace(yaws=1) if self.space.faces_path else _FIRST_ROUND
        second = _SECOND_ROUND_WITHOUT_YAW if self.space.yaw_is_first_joint else _SECOND_ROUND
        for effort, yaws, count, apart in (first, second):
            grid, margins = self._survey(yaws)
            self.floor_map = FloorMap(grid[0, :, 0, X], grid[:, 0, 0, Y], margins.max(axis=2), self.space.moves)
            starts = _shortlist(grid.reshape(-1, 4), margins.ravel(), count, apart * self.space.reach)
            routed = [self._routed(start, effort) for start in starts]
            placements, routes = (np.array(part) for part in zip(*routed, strict=True))
            yield from self._refined(placements, routes, effort.annealing)

    def _survey(self, yaws: int) -> tuple[Array, Array]:
        """A grid (y, x, height and yaw, 4) over the placements that are any good, and the margin at each."""
        grid = self.space.grid(self.space.within_reach, yaws)
        margins = self._margins(grid)
        good = int((margins > 0).sum())
        if good >= _ENOUGH_GOOD * grid.shape[2]:
            return grid, margins

        best = grid.reshape(-1, 4)[np.argsort(-margins.ravel())[: max(good, _FEWEST_TO_ZOOM_ON)]]
        cell_size = np.ptp(grid[..., [X, Y]], axis=(0, 1, 2)) / (GRID_SIDE - 1)
        border = np.array([*cell_size, np.inf, np.inf])  # the height and the yaw keep their whole ranges
        box = np.clip([best.min(axis=0) - border, best.max(axis=0) + border], *self.space.within_reach)
        closer = self.space.grid(box, yaws)
        return closer, self._margins(closer)

    def _margins(self, grid: Array) -> Array:
        """The estimated margin (...) at each placement of `grid` (..., 4)."""
        placements = grid.reshape(-1, 4)
        self.scored.append(placements)
        return estimated_margins(self.space, self._cell_usage, self._u, placements).reshape(grid.shape[:-1])

    def _routed(self, placement: Array, effort: Effort) -> tuple[Array, Array]:
        """`placement`, with its yaw settled, and the cheapest route (knot, joint) from there."""
        base, frame = self.space.poses(placement)
        (route,) = cheapest_routes(
            self.space.search_arm,
            self._path.placed(poses.inverse(base) @ frame),
            self._u,
            self._cell_usage.at_knots(self._u, base, frame, singularity=False),
            solutions=effort.solutions,
            count=1,
            thorough=effort.thorough,
        )
        return self.space.centred(placement, route)

    def _refined(self, placements: Array, routes: Array, annealing: Annealing) -> Iterator[Curve]:
        """A curve for each placement and its route, after both have been improved together. The best comes first."""
        path, u = self._path, self._u
        chain, order = self.space.as_joints()
        placement_columns = np.argsort(order)
        joint_columns = slice(len(order), None)

        def usage(x: Array, knot: Array) -> Array:
            base, frame = self.space.poses(x[:, placement_columns])
            return self._cell_usage.measure(x[:, joint_columns], u[knot], base, frame)

        problem = Problem(
            arm=self._arm,
            chain=chain,
            targets=path.poses(u),
            progress=path.progress(u),
            times=u if path.timed else None,
            cell_usage=usage,
            bounds=self.space.bounds[:, order],
        )
        annealing = annealing._replace(steps=annealing.steps + _EXTRA_STEPS, last_gap=_GAP_SHARE * annealing.last_gap)
        at_every_knot = placements[:, None, order].repeat(len(u), axis=1)
        improved, worst_usage = refine(problem, np.concatenate([at_every_knot, routes], axis=-1), annealing)
        for x in improved[np.argsort(worst_usage)]:
            base, frame = self.space.poses(x[0, placement_columns])
            yield Curve.through(self._arm, path.placed(frame), base, u, x[:, joint_columns])


def _shortlist(placements: Array, margins: Array, count: int, apart: float) -> list[Array]:
    """Up to `count` of the best `placements`, which differ from each other in yaw or by `apart` metres."""
    chosen: list[Array] = []
    while len(chosen) < count and np.isfinite(margins).any():
        best = placements[margins.argmax()]
        chosen.append(best)
        same_position = norm(placements[:, :YAW] - best[:YAW]) < apart
        same_heading = np.abs(np.sin((placements[:, YAW] - best[YAW]) / 2)) < _SAME_HEADING
        margins = np.where(same_position & same_heading, -np.inf, margins)
    return chosen
