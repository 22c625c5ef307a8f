"""From a tool path to checked joint samples: placement, IK, timing and the check, retried until the check passes."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.kinematics import Chain
from pliant.transfer import timing
from pliant.transfer.arm import Arm
from pliant.transfer.check import Motion, check
from pliant.transfer.files import Waypoints
from pliant.transfer.gauge import Gauge
from pliant.transfer.ik import Curve, curves
from pliant.transfer.path import ToolPath
from pliant.transfer.placement import FloorMap, Search
from pliant.transfer.settings import CheckSettings, PathSettings, PlacementSettings, TimingSettings
from pliant.transfer.strain import DEXTEROUS, Strain
from pliant.transfer.tolerance import Tolerance, mounting_tolerance
from pliant.transfer.verdict import Verdict, Violation

_HASTE = {"velocity": 1.0, "acceleration": 0.5}
"""The power of the excess by which time must stretch."""
_SLOWEST = 1000.0


@dataclass(frozen=True)
class Request:
    """`moves` says what the search places, if anything; `slow_down` stretches a timed path."""

    moves: Literal["base", "task"] | None = None
    slow_down: float = 1.0
    rate_hz: float = 175.0
    path: PathSettings = PathSettings()  # noqa: RUF009 (frozen)
    placement: PlacementSettings = PlacementSettings()  # noqa: RUF009
    timing: TimingSettings = TimingSettings()  # noqa: RUF009
    check: CheckSettings = CheckSettings()  # noqa: RUF009


@dataclass(frozen=True, eq=False)
class Solution:
    """The best attempt. Only if its verdict is `ok` may it be played."""

    world: World
    curve: Curve
    motion: Motion
    poses: Array
    """The tool pose (time, 4, 4) wanted at each sample."""
    u: Array
    """The path's parameter at each sample that lies on it."""
    lead: int
    """The samples before those, which bring the arm up to speed."""
    verdict: Verdict
    slow_down: float
    """By which the samples are stretched."""
    error: float
    """The largest distance from a wanted pose, in metres and radians."""
    slow_down_needed: float | None = None
    """If the path is only too fast: a factor that has been seen to pass."""
    floor_map: FloorMap | None = None
    tolerance: Tolerance | None = None

    @property
    def margin(self) -> float:
        """What placements are ranked by: the worst margin in position, speed, torque and singularity."""
        kinds = ("position", "velocity", "torque") if self.curve.path.timed else ("position", "torque")
        return min(*map(self.verdict.worst_margin, kinds), (self.verdict.singularity or 0) / DEXTEROUS)


def solve(world: World, waypoints: Waypoints, request: Request) -> Solution:
    """Joint samples that take the tool through `waypoints`, which are in the frame `world.frame`."""
    path = ToolPath.through(waypoints, request.path).placed(world.frame)
    if path.timed:
        timing.as_given(path.stops[-1], request.slow_down, request.rate_hz)  # refuses what is too long, at once
    gauge = Gauge(world, request.check.clearance)
    strain = Strain(world, gauge, Arm(Chain.of(world), world.limits, path.fixed), path, request.moves != "base")
    search = request.moves and Search(strain, request.placement, request.moves)
    failures: list[Solution] = []
    for curve in _candidates(strain, search, failures):
        solution = _attempt(world, gauge, curve, request)
        if not solution.verdict.violations:
            break
        failures.append(solution)
    else:
        solution = min(failures, key=_badness)
        if path.timed and _only_too_fast(solution):
            slower = _slowed(world, gauge, solution, request)
            solution = replace(solution, slow_down_needed=None if slower.verdict.violations else slower.slow_down)
        solution = replace(solution, verdict=_explained(solution))
    if search and not solution.verdict.violations:
        u = np.union1d(solution.curve.u, solution.u[_telling(solution)])
        period = 1 / (request.rate_hz * solution.slow_down) if path.timed else None
        solution = replace(solution, tolerance=mounting_tolerance(solution.curve, strain, u, period, request.rate_hz))
    return replace(solution, floor_map=search.map if search else None)


def _candidates(strain: Strain, search: Search | None, failures: list[Solution]) -> Iterator[Curve]:
    """Curves to try. `failures` grows as they are tried, and steers the later ones."""
    base, path = strain.world.base, strain.path
    if search:
        yield from (placed.curve for placed in search.placements())
        best = min(failures, key=_badness).curve
        base, path = best.base, best.path
    for curve in curves(strain.arm, path, base, strain):
        yield curve
        if curve.out_of_reach:
            return
    if path.timed and not any(map(_only_too_fast, failures)):  # chasing the speed limits may have cost the ranges
        untimed = curves(strain.arm, replace(path, timed=False), base, strain)
        yield from (replace(curve, path=path) for curve in itertools.islice(untimed, 5))


def _attempt(world: World, gauge: Gauge, curve: Curve, request: Request) -> Solution:
    """An untimed path is slowed until it passes, if speed is all that stops it."""
    solution = _sampled(world, gauge, curve, request, request.slow_down)
    return solution if curve.path.timed else _slowed(world, gauge, solution, request)


def _slowed(world: World, gauge: Gauge, solution: Solution, request: Request) -> Solution:
    for _ in range(8):
        if not _only_too_fast(solution):
            break
        factor = np.ceil(100 * solution.slow_down * _haste(solution) * 1.01) / 100
        if factor > _SLOWEST or len(solution.u) * factor / solution.slow_down > timing.MAX_ROWS / 2:
            break
        solution = _sampled(world, gauge, solution.curve, request, float(factor))
    return solution


def _sampled(world: World, gauge: Gauge, curve: Curve, request: Request, slow_down: float) -> Solution:
    path, rate = curve.path, request.rate_hz
    world = world.placed(curve.base, path.frame)
    if path.timed:
        u = timing.as_given(path.stops[-1], slow_down, rate)
    elif curve.flip is not None or curve.error > path.accuracy:  # it will fail; any timing can show where
        u = np.interp(np.arange(16 * len(curve.u) - 15) / 16, np.arange(len(curve.u)), curve.u)
    else:
        u = timing.smoothed(timing.profile(curve, request.timing), request.timing, slow_down, rate)
    joints, wanted, error = curve.sampled(u)

    before, after = joints[:0], joints[:0]
    if path.timed:
        before, after = timing.run_up(joints, curve.arm, rate), timing.run_up(joints[::-1], curve.arm, rate)[::-1]
    joints, on_path = np.concatenate([before, joints, after]), slice(len(before), len(before) + len(u))
    tool = curve.base @ curve.arm.chain.forward(joints)  # what the path leaves free is wanted as it is
    tool[on_path, :3, 3 if path.fixed < 6 else slice(None)] = wanted[:, :3, 3 if path.fixed < 6 else slice(None)]
    padded = np.pad(u, (len(before), len(after)), mode="edge")
    motion = Motion(np.arange(len(joints)) / rate, joints, path.force(padded), path.scene(padded))

    missed = np.flatnonzero(error > path.accuracy)
    if len(missed):
        remedy = "No joint angles give this pose from this base. Move the base or the path, or leave out --base."
        found = [Violation("reach", None, u[missed[0]], float(error.max()), path.accuracy, "m", remedy)]
    elif curve.flip is not None:
        remedy = "The joints would have to jump here, through a singularity. Move the base, or free the tool's spin."
        step = float(np.abs(np.diff(curve.knots, axis=0)).max())
        found = [Violation("flip", None, curve.flip, step, 0.0, "rad", remedy)]
    else:
        found = []
    if found:  # of what comes before, only what no timing can mend means anything
        sample = len(before) + int(np.searchsorted(u, found[0].time))
        found = [replace(found[0], time=sample / rate)]
        if sample > 2:
            early = check(world, Motion(motion.t[:sample], joints[:sample]), gauge).violations
            found[:0] = [violation for violation in early if violation.kind == "position"]
    verdict = Verdict(found, world.limits.unknown) if found else check(world, motion, gauge)
    return Solution(world, curve, motion, tool, u, len(before), verdict, slow_down, float(error.max()))


def _only_too_fast(solution: Solution) -> bool:
    kinds = {violation.kind for violation in solution.verdict.violations}
    return bool(kinds) and kinds <= {*_HASTE, "torque"} and not _overloaded(solution)


def _overloaded(solution: Solution) -> bool:
    return any(violation.kind == "torque" and violation.at_rest for violation in solution.verdict.violations)


def _haste(solution: Solution) -> float:
    """By how much time must stretch. The part of a torque that is due to motion is not known, so it takes steps."""
    ratios = [
        (v.value / v.limit) ** _HASTE.get(v.kind, 1) * (1.15 if v.kind == "torque" else 1)
        for v in solution.verdict.violations
    ]
    return max(ratios)


def _badness(solution: Solution) -> tuple[int, float]:
    """Too fast is the least bad failure; then the one that gets furthest along the path."""
    if _only_too_fast(solution):
        return 0, _haste(solution)
    first = next(v for v in solution.verdict.violations if v.kind not in _HASTE)
    return 1, -_parameter(solution, first.time) + 1e-6 * min(abs(first.value), 100)


def _parameter(solution: Solution, time: float) -> float:
    return float(np.interp(time, solution.motion.t[solution.lead :][: len(solution.u)], solution.u))


def _explained(solution: Solution) -> Verdict:
    """A failure in the terms of the user's path: its own times, or the number of the pose."""
    path, violations = solution.curve.path, solution.verdict.violations
    if not _only_too_fast(solution) and not path.timed:
        violations = [violation for violation in violations if violation.kind not in _HASTE]
    explained = []
    for violation in violations:
        u = _parameter(solution, violation.time)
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
    joints = solution.motion.joints[solution.lead :][: len(solution.u)] - solution.curve.arm.middle
    orders = range(min(3, len(joints))) if solution.curve.path.timed else [0]
    return np.concatenate([np.abs(np.diff(joints, order, axis=0)).argmax(axis=0) + order // 2 for order in orders])
