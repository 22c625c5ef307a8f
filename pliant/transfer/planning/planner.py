"""From a tool path to checked joint samples: placement, IK, timing and the check, retried until the check passes.

The searches for a placement and for joints offer curves, the likeliest first. Each is sampled and judged, and the first
that passes is the plan. If none does, the least bad failure is explained in the terms of the user's path.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.trajectory import around_task
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.files import Waypoints
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.curve import Curve
from pliant.transfer.ik.infeasibility import fails_at_rest, unavoidable_slow_down
from pliant.transfer.ik.limit_usage import CellUsage
from pliant.transfer.ik.search import curves
from pliant.transfer.planning import timing
from pliant.transfer.planning.attempt import attempt
from pliant.transfer.planning.mounting import Tolerance, mounting_tolerance
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.placement import PlacementSearch
from pliant.transfer.planning.slow_down import DERIVATIVE_ORDER, next_slow_down
from pliant.transfer.planning.solution import Request, Solution

_CHECKPOINTS = (2, 3, 6, 14)
"""After so many curves at one placement, just before its costlier steps, the search asks whether more can help."""
_NEAR_ENOUGH, _NEAR_ENOUGH_GROWTH = 1.1, 0.1
"""A slow-down within this factor of the unavoidable one ends the search. The factor grows with each curve tried."""
_CURVES_WITHOUT_TIMES = 6
"""How many curves are tried that ignore a timed path's speeds: those of the search's first three rounds."""
_SLOWING_TRIES = 8
"""One is enough as a rule. For torque and for a run-up, the factor grows by steps."""
_PER_KIND, _PER_VALUE, _LARGEST_VALUE = 1e-3, 1e-6, 100
"""Between failures that get about equally far in u, the number of kinds of violation decides, and then the size."""
_AT_POSE = 1e-9
"""Of u. A violation that is this little past a pose is that pose's."""


def solve(
    world: World, waypoints: Waypoints, request: Request, task_times: tuple[float, float] | None = None
) -> Solution:
    """Joint samples that take the tool through `waypoints`, which are in the frame `world.frame`.

    The trajectory's task phase runs from the first waypoint to the last, or between `task_times`, which are seconds
    after the first waypoint of a timed path.
    """
    path = ToolPath.through(waypoints, request.path).placed(world.frame)
    if path.timed:
        timing.as_given(path, request.slow_down, request.rate_hz)  # refuses what is too long, at once
    solution = _Planner(world, path, request).solve()
    if task_times is None:
        return solution
    first, last = (solution.lead + round(time * solution.slow_down * request.rate_hz) for time in task_times)
    phases = around_task(first, last, len(solution.trajectory.t))
    return replace(solution, trajectory=replace(solution.trajectory, phases=phases))


class _Planner:
    """The search for one plan. It keeps its failures, which steer what it tries next."""

    def __init__(self, world: World, path: ToolPath, request: Request) -> None:
        self._world = world
        self._path = path
        self._request = request
        self._arm = Arm(Chain.of(world), world.limits, path.fixed)
        self._collision_model = CollisionModel(world, request.check.clearance)
        self._cell_usage = CellUsage(world, self._collision_model, self._arm, path, request.moves)
        self._placement_search = PlacementSearch(self._cell_usage, request.placement) if request.moves else None
        self._failures: list[Solution] = []

    def solve(self) -> Solution:
        """The first solution that passes, or else the least bad."""
        solution = self._first_to_pass() or self._refusal()
        if self._placement_search is None:
            return solution
        tolerance = None if solution.verdict.violations else self._mounting_tolerance(solution)
        return replace(solution, floor_map=self._placement_search.floor_map, tolerance=tolerance)

    def _first_to_pass(self) -> Solution | None:
        for curve in self._candidates():
            solution = attempt(self._world, self._collision_model, curve, self._request, self._request.slow_down)
            if not self._path.timed:  # its speed is the planner's to choose
                solution = self._slowed(solution)
            if not solution.verdict.violations:
                return solution
            self._failures.append(solution)
        return None

    def _candidates(self) -> Iterator[Curve]:
        """Curves to try. Each has failed by the time that the next is asked for."""
        base, path = self._world.base, self._path
        if self._placement_search is not None:
            yield from self._placement_search.curves()
            nearest = self._least_bad().ik_curve  # IK tries harder at that placement
            base, path = nearest.base, nearest.path

        for tried, curve in enumerate(curves(self._arm, path, base, self._cell_usage), 1):
            yield curve
            if curve.out_of_reach or (tried in _CHECKPOINTS and self._is_hopeless(curve, tried)):
                return

        # Refinement may have bought speed with range. A curve that is only too fast makes the more useful refusal.
        if path.timed and not any(failure.too_fast_by for failure in self._failures):
            without_times = curves(self._arm, replace(path, timed=False), base, self._cell_usage)
            for curve in itertools.islice(without_times, _CURVES_WITHOUT_TIMES):
                yield replace(curve, path=path)

    def _is_hopeless(self, curve: Curve, tried: int) -> bool:
        """Whether the path cannot pass at any speed; or is too fast for certain, by about as much as it is so far."""
        best = self._least_bad()
        if curve.path.timed and best.too_fast_by:
            near_enough = _NEAR_ENOUGH + _NEAR_ENOUGH_GROWTH * tried
            return best.too_fast_by < near_enough * unavoidable_slow_down(curve, best.slow_down)
        return fails_at_rest(curve, self._cell_usage)

    def _least_bad(self) -> Solution:
        return min(self._failures, key=_badness)

    def _slowed(self, solution: Solution) -> Solution:
        """`solution`, slowed for as long as speed is all that stops it. The result may still fail."""
        for _ in range(_SLOWING_TRIES):
            if not solution.too_fast_by:
                break
            factor = next_slow_down(solution.slow_down, solution.too_fast_by, len(solution.u))
            if factor is None:
                break
            solution = attempt(self._world, self._collision_model, solution.ik_curve, self._request, factor)
        return solution

    def _refusal(self) -> Solution:
        """The least bad failure, explained, and with a slow-down at which it passes if there is one."""
        solution = self._least_bad()
        if self._path.timed and solution.too_fast_by:
            slower = self._slowed(solution)
            if not slower.verdict.violations:
                solution = replace(solution, slow_down_needed=slower.slow_down)
        return replace(solution, verdict=_explained(solution))

    def _mounting_tolerance(self, solution: Solution) -> Tolerance:
        """The tolerance of `solution`'s base, judged at its knots and at its most extreme samples."""
        rate_hz = self._request.rate_hz
        u = np.union1d(solution.curve.u, solution.u[_extreme_samples(solution)])
        period = 1 / (rate_hz * solution.slow_down) if self._path.timed else None
        return mounting_tolerance(solution.curve, self._cell_usage, u, period, rate_hz)


def _badness(solution: Solution) -> tuple[int, float]:
    """A key to sort failures by. Too fast is the least bad; then the one that gets furthest, with fewest reasons."""
    if solution.too_fast_by:
        return 0, solution.too_fast_by
    violations = solution.verdict.violations
    first = next(violation for violation in violations if violation.kind not in DERIVATIVE_ORDER)
    kinds = {violation.kind for violation in violations}
    size = min(abs(first.value), _LARGEST_VALUE)
    return 1, -solution.parameter(first.time) + _PER_KIND * len(kinds) + _PER_VALUE * size


def _explained(solution: Solution) -> Verdict:
    """A failure's verdict in the terms of the user's path: its own times, and the number of the pose."""
    path, violations = solution.curve.path, solution.verdict.violations
    if not path.timed and not solution.too_fast_by:  # the speeds are the planner's own, and not the user's fault
        violations = [violation for violation in violations if violation.kind not in DERIVATIVE_ORDER]
    explained = []
    for violation in violations:
        u = solution.parameter(violation.time)
        next_pose = min(int(np.searchsorted(path.given, u - _AT_POSE)), len(path.given) - 1)
        time, remedy = violation.time, violation.remedy
        if path.timed and path.waypoints.t is not None:
            time = u + float(path.waypoints.t[0])
        if solution.slow_down_needed:
            remedy = f"The path is too fast. It passes with --slow-down {solution.slow_down_needed:g}."
        explained.append(replace(violation, time=time, remedy=remedy, pose=next_pose + 1))
    return replace(solution.verdict, violations=explained)


def _extreme_samples(solution: Solution) -> Array:
    """Indices into `solution.u` at which each joint is furthest out and, if timed, fastest and most accelerated."""
    from_middle = solution.trajectory.joints[solution.on_path] - solution.curve.arm.middle
    extremes = [np.abs(from_middle).argmax(axis=0)]
    if solution.curve.path.timed and len(from_middle) > 1:
        extremes.append(np.abs(np.diff(from_middle, axis=0)).argmax(axis=0))
    if solution.curve.path.timed and len(from_middle) > 2:
        extremes.append(np.abs(np.diff(from_middle, 2, axis=0)).argmax(axis=0) + 1)
    return np.concatenate(extremes)
