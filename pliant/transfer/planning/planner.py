"""From a tool path to checked joint samples: placement, IK, timing and the check, retried until the check passes."""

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
from pliant.transfer.ik.graph import Curve, curves
from pliant.transfer.ik.infeasibility import blocked, outrun
from pliant.transfer.ik.limit_usage import Strain
from pliant.transfer.planning import timing
from pliant.transfer.planning.mounting import mounting_tolerance
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.placement import Search
from pliant.transfer.planning.solution import HASTE, Request, Solution, sampled

_SLOWEST = 1000.0
_PAUSES = (2, 3, 6, 14)
"""After so many curves at one placement, the search asks whether more can help."""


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
    collision_model = CollisionModel(world, request.check.clearance)
    strain = Strain(world, collision_model, Arm(Chain.of(world), world.limits, path.fixed), path, request.moves)
    search = request.moves and Search(strain, request.placement)
    failures: list[Solution] = []
    for curve in _candidates(strain, search, failures):
        solution = _attempt(world, collision_model, curve, request)
        if not solution.verdict.violations:
            break
        failures.append(solution)
    else:
        solution = min(failures, key=_badness)
        if path.timed and solution.haste:
            slower = _slowed(world, collision_model, solution, request)
            solution = replace(solution, slow_down_needed=None if slower.verdict.violations else slower.slow_down)
        solution = replace(solution, verdict=_explained(solution))
    if search and not solution.verdict.violations:
        u = np.union1d(solution.curve.u, solution.u[_telling(solution)])
        period = 1 / (request.rate_hz * solution.slow_down) if path.timed else None
        solution = replace(solution, tolerance=mounting_tolerance(solution.curve, strain, u, period, request.rate_hz))
    if task_times is not None:
        first, last = (solution.lead + round(time * solution.slow_down * request.rate_hz) for time in task_times)
        phases = around_task(first, last, len(solution.trajectory.t))
        solution = replace(solution, trajectory=replace(solution.trajectory, phases=phases))
    return replace(solution, floor_map=search.map if search else None)


def _candidates(strain: Strain, search: Search | None, failures: list[Solution]) -> Iterator[Curve]:
    """Curves to try. `failures` grows as they are tried, and steers the later ones."""
    base, path = strain.world.base, strain.path
    if search:
        yield from search.placements()
        best = min(failures, key=_badness).route
        base, path = best.base, best.path
    for tried, curve in enumerate(curves(strain.arm, path, base, strain), 1):
        yield curve
        if curve.out_of_reach or (tried in _PAUSES and _settled(strain, curve, min(failures, key=_badness), tried)):
            return
    if path.timed and not any(failure.haste for failure in failures):  # speed may have been bought with range
        untimed = curves(strain.arm, replace(path, timed=False), base, strain)
        yield from (replace(curve, path=path) for curve in itertools.islice(untimed, 6))


def _settled(strain: Strain, curve: Curve, best: Solution, tried: int) -> bool:
    """Whether the path cannot pass at any speed; or is too fast for certain, by not much less than `best` is."""
    if curve.path.timed and best.haste:
        return best.haste < (1.1 + 0.1 * tried) * outrun(curve, best.slow_down)
    return blocked(strain, curve)


def _attempt(world: World, collision_model: CollisionModel, curve: Curve, request: Request) -> Solution:
    """An untimed path is slowed until it passes, if speed is all that stops it."""
    solution = sampled(world, collision_model, curve, request, request.slow_down)
    return solution if curve.path.timed else _slowed(world, collision_model, solution, request)


def _slowed(world: World, collision_model: CollisionModel, solution: Solution, request: Request) -> Solution:
    for _ in range(8):
        if not solution.haste:
            break
        factor = np.ceil(100 * solution.slow_down * solution.haste * 1.01) / 100
        if factor > _SLOWEST or len(solution.u) * factor / solution.slow_down > timing.MAX_ROWS / 2:
            break
        solution = sampled(world, collision_model, solution.route, request, float(factor))
    return solution


def _badness(solution: Solution) -> tuple[int, float]:
    """Too fast is the least bad failure; then the one that gets furthest along the path, with fewest reasons."""
    if solution.haste:
        return 0, solution.haste
    first = next(v for v in solution.verdict.violations if v.kind not in HASTE)
    kinds = {violation.kind for violation in solution.verdict.violations}
    return 1, -solution.parameter(first.time) + 1e-3 * len(kinds) + 1e-6 * min(abs(first.value), 100)


def _explained(solution: Solution) -> Verdict:
    """A failure in the terms of the user's path: its own times, or the number of the pose."""
    path, violations = solution.curve.path, solution.verdict.violations
    if not solution.haste and not path.timed:
        violations = [violation for violation in violations if violation.kind not in HASTE]
    explained = []
    for violation in violations:
        u = solution.parameter(violation.time)
        number = min(int(np.searchsorted(path.given, u - 1e-9)), len(path.given) - 1) + 1
        remedy, time = violation.remedy, violation.time
        if solution.slow_down_needed:
            remedy = f"The path is too fast. It passes with --slow-down {solution.slow_down_needed:g}."
        if path.timed and path.waypoints.t is not None:
            time = u + float(path.waypoints.t[0])
        explained.append(replace(violation, time=time, remedy=remedy, pose=number))
    return replace(solution.verdict, violations=explained)


def _telling(solution: Solution) -> Array:
    """The samples at which each joint is furthest out, fastest and most accelerated."""
    joints = solution.trajectory.joints[solution.lead :][: len(solution.u)] - solution.curve.arm.middle
    orders = range(min(3, len(joints))) if solution.curve.path.timed else [0]
    return np.concatenate([np.abs(np.diff(joints, order, axis=0)).argmax(axis=0) + order // 2 for order in orders])
