"""IK of a whole path: curves that follow it, from a search that starts cheap and tries harder for as long as asked.

A round of the search takes the cheapest routes of the graph, refines them, and makes a curve of each. Whether a curve
is good enough is for the caller to say, by not asking for the next. Most paths need only the first.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from pliant import poses
from pliant.arrays import Array
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.curve import Curve
from pliant.transfer.ik.limit_usage import CellUsage
from pliant.transfer.ik.refinement import Annealing, Problem, refine
from pliant.transfer.ik.route_graph import cheapest_routes
from pliant.transfer.planning.path import ToolPath


class Effort(NamedTuple):
    """How hard one round of the search tries."""

    spacing: float
    """Between the knots that are refined, in radians of the path's progress."""
    solutions: int
    """Asked for at each knot of the graph."""
    routes: int
    """Taken from the graph."""
    annealing: Annealing
    thorough: bool
    """Whether any route that passes will do, whatever its margin."""


QUICK = Effort(spacing=0.2, solutions=18, routes=1, annealing=Annealing(9, 0.05, 1e8), thorough=False)
THOROUGH = Effort(spacing=0.1, solutions=48, routes=4, annealing=Annealing(30, 0.02, 1e11), thorough=True)
_UTMOST = Effort(spacing=0.04, solutions=96, routes=8, annealing=Annealing(60, 0.01, 1e12), thorough=True)
_CLOSER_KNOTS = QUICK._replace(spacing=0.1, annealing=Annealing(16, 0.03, 1e11))
"""For the quick route once more: most often closer knots are all that it lacks."""
_TRACK_SPACING = 0.15
"""The least spacing of the graph's knots without a closed form, where each knot takes Newton steps."""


def curves(arm: Arm, path: ToolPath, base: Array, cell_usage: CellUsage | None = None) -> Iterator[Curve]:
    """Ways to follow `path`, the likeliest first, and then at growing cost. With `cell_usage` they mind the cell."""
    search = _PathSearch(arm, path, base, cell_usage)
    yield from search.round(QUICK, arm)
    if arm.redundant:
        quick = search.best[0]
        yield from search.refined(_CLOSER_KNOTS, quick.u, quick.joints[None])
    yield from search.round(THOROUGH, arm)
    yield from search.round(_UTMOST, arm)
    if arm.closed_form is not None:
        # Where A2 or A6 passes through 0, evenly spaced elbow angles leave gaps in A1 or A5. Newton's method does not.
        yield from search.round(THOROUGH, arm.numerical())
    if path.timed and not any(path.waypoints.rounding):  # a rounded path has been lenient all along
        for curve in search.best:
            yield replace(curve, lenient=True)


class _PathSearch:
    """The rounds of a search for one path and base."""

    def __init__(self, arm: Arm, path: ToolPath, base: Array, cell_usage: CellUsage | None) -> None:
        self._arm = arm
        self._path = path
        self._base = base
        self._cell_usage = cell_usage
        self._path_from_base = path.placed(poses.inverse(base) @ path.frame)
        self.best: list[Curve] = []
        """The best curve of each batch that has been refined."""

    def round(self, effort: Effort, solver: Arm) -> Iterator[Curve]:
        """The curves from a graph of `solver`'s solutions."""
        spacing = max(effort.spacing, _TRACK_SPACING) if solver.closed_form is None else QUICK.spacing
        u = self._path.knots(spacing)
        usage = None
        if self._cell_usage is not None:
            usage = self._cell_usage.at_knots(u, self._base, self._path.frame, singularity=False)
        routes = cheapest_routes(
            solver,
            self._path_from_base,
            u,
            usage,
            solutions=effort.solutions,
            count=effort.routes,
            thorough=effort.thorough,
        )
        return self.refined(effort, u, routes)

    def refined(self, effort: Effort, route_u: Array, routes: Array) -> Iterator[Curve]:
        """A curve for each of `routes` (route, knot, joint), whose knots are at `route_u`."""
        arm, path = self._arm, self._path
        u = path.knots(effort.spacing)
        if not np.array_equal(u, route_u):
            routes = make_interp_spline(route_u, routes, k=1, axis=1)(u)
        problem = self._problem(u)
        annealing = effort.annealing
        if not arm.redundant:  # there is no self-motion to move along, so the routes are only ranked
            annealing = annealing._replace(steps=0)

        batches = [routes[:1]]  # the cheapest route most often does, so it goes alone
        if len(routes) > 1:
            batches.append(routes[1:])
        for batch in batches:
            improved, worst_usage = refine(problem, batch, annealing)
            for rank, index in enumerate(np.argsort(worst_usage)):
                curve = Curve.through(arm, path, self._base, u, improved[index])
                if rank == 0:
                    self.best.append(curve)
                yield curve

    def _problem(self, u: Array) -> Problem:
        """What refinement has to solve at the knots `u`."""
        path = self._path
        usage = None
        if self._cell_usage is not None:
            usage = self._cell_usage.at_knots(u, self._base, path.frame)
        return Problem(
            arm=self._arm,
            chain=self._arm.chain,
            targets=self._path_from_base.poses(u),
            progress=path.progress(u),
            times=u if path.timed else None,
            cell_usage=usage,
        )
