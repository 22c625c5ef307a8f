"""One attempt at a plan: a curve, sampled in time and judged."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.kinematics import POSE
from pliant.toolkit.trajectory import Trajectory, around_task
from pliant.transfer.checks.checker import check, refusal
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.checks.verdict import Verdict, Violation
from pliant.transfer.ik.graph import Curve
from pliant.transfer.ik.limit_usage import DEXTEROUS
from pliant.transfer.planning import timing
from pliant.transfer.planning.launch import from_rest_to_rest, run_up
from pliant.transfer.planning.loads import sampled_force
from pliant.transfer.planning.mounting import Tolerance
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.placement import FloorMap
from pliant.transfer.planning.settings import PathSettings, PlacementSettings, TimingSettings
from pliant.transfer.planning.timed_spline import End

HASTE = {"velocity": 1.0, "acceleration": 1 / 2, "jerk": 1 / 3}
"""The kinds of violation that time always mends, and the power of the excess by which it must stretch."""
_RUN_UP_HASTE = 1.3
"""The step by which a path is slowed if only its run-up or run-out goes too far."""
_SAMPLES_PER_KNOT = 16
"""Of a curve that is sampled only to find where it fails."""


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
    route: Curve
    """As IK found it."""
    curve: Curve
    """As it is followed: a timed path may start and end in another way."""
    trajectory: Trajectory
    poses: Array
    """The tool pose (time, 4, 4) wanted at each sample."""
    u: Array
    """The path's parameter at each sample from its first pose to its last."""
    lead: int
    """The samples before those, which bring the arm up to speed."""
    verdict: Verdict
    slow_down: float
    """By which the samples are stretched."""
    error: float
    """The largest distance from a wanted pose, in metres and radians."""
    haste: float | None
    """If going slower may mend every violation: about how many times slower."""
    slow_down_needed: float | None = None
    """If the path is only too fast: a factor that has been seen to pass."""
    floor_map: FloorMap | None = None
    tolerance: Tolerance | None = None

    def parameter(self, time: float) -> float:
        """The path's u at a time of the samples."""
        return float(np.interp(time, self.trajectory.t[self.lead :][: len(self.u)], self.u))

    @property
    def margin(self) -> float:
        """What placements are ranked by: the worst margin in position, speed, torque and singularity."""
        kinds = ("position", "velocity", "torque") if self.curve.path.timed else ("position", "torque")
        return min(*map(self.verdict.worst_margin, kinds), (self.verdict.singularity or 0) / DEXTEROUS)


class _Samples(NamedTuple):
    """A curve's motion from rest to rest. Each array has a row for every sample."""

    trajectory: Trajectory
    poses: Array
    u: Array
    """During a run-up or run-out it stays at that end of the path."""
    error: Array
    on_curve: slice
    """All but the run-up and the run-out."""
    task: slice
    """From the first pose to the last."""


def sampled(
    world: World, collision_model: CollisionModel, route: Curve, request: Request, slow_down: float
) -> Solution:
    """`route` at the request's rate, stretched in time by `slow_down`, with its verdict.

    A timed path starts and ends at rest on its poses if that passes, and otherwise in the way that they imply.
    """
    world = world.placed(route.base, route.path.frame)
    if not route.path.timed or _is_broken(route):
        return _judged(world, collision_model, route, route, request, slow_down)
    curve = from_rest_to_rest(route, slow_down, request.rate_hz)
    resting = _judged(world, collision_model, route, curve, request, slow_down)
    if not resting.verdict.violations or curve is route:
        return resting
    implied = _judged(world, collision_model, route, route, request, slow_down)
    if resting.haste and implied.verdict.violations:
        return resting
    return implied


def _is_broken(curve: Curve) -> bool:
    """Whether the knots already show that the arm cannot follow the path at any speed."""
    return curve.flip is not None or curve.error > curve.path.accuracy


def _judged(
    world: World, collision_model: CollisionModel, route: Curve, curve: Curve, request: Request, slow_down: float
) -> Solution:
    """The samples of `curve`, which is `route` with some way of starting and ending, and their verdict."""
    samples = _samples(world, collision_model, curve, request, slow_down)
    broken = _break(curve, samples.u, samples.error, bool(request.moves))
    if broken:
        verdict, haste = _verdict_up_to(broken, world, collision_model, samples), None
    else:
        verdict, haste = _verdict(world, collision_model, curve.path, samples)
    return Solution(
        world=world,
        route=route,
        curve=curve,
        trajectory=samples.trajectory,
        poses=samples.poses,
        u=samples.u[samples.task],
        lead=samples.task.start,
        verdict=verdict,
        slow_down=slow_down,
        error=float(samples.error.max()),
        haste=haste,
    )


def _samples(
    world: World, collision_model: CollisionModel, curve: Curve, request: Request, slow_down: float
) -> _Samples:
    """`curve` at the request's rate, with a run-up and a run-out at the ends where a timed path is moving."""
    path, rate = curve.path, request.rate_hz
    if path.timed:
        u, task = timing.as_given(path, slow_down, rate)
    else:
        u = _untimed_samples(curve, request, slow_down)
        task = slice(0, len(u))
    joints, wanted, error = curve.sampled(u)

    before, after = joints[:0], joints[:0]
    if path.timed and path.ends[0] is End.MOVING:
        before = run_up(joints, curve.arm, rate)
    if path.timed and path.ends[1] is End.MOVING:
        after = run_up(joints[::-1], curve.arm, rate)[::-1]
    lead, padding = len(before), (len(before), len(after))
    on_curve = slice(lead, lead + len(u))
    joints = np.concatenate([before, joints, after])
    u = np.pad(u, padding, mode="edge")

    tool = curve.base @ curve.arm.chain.forward(joints)  # what the path leaves free is wanted as it is
    tool[on_curve, :3, 3] = wanted[:, :3, 3]
    if path.fixed == POSE:
        tool[on_curve] = wanted
    motion = Trajectory(np.arange(len(joints)) / rate, joints, scene=path.scene(u), source=path.waypoints.source)
    force = sampled_force(world, collision_model, path, u[on_curve], motion.between(on_curve.start, on_curve.stop))
    if force is not None:
        motion = replace(motion, force=np.pad(force, (padding, (0, 0)), mode="edge"))
    task = slice(lead + task.start, lead + task.stop)
    motion = replace(motion, phases=around_task(task.start, task.stop - 1, len(joints)))
    return _Samples(motion, tool, u, np.pad(error, padding), on_curve, task)


def _untimed_samples(curve: Curve, request: Request, slow_down: float) -> Array:
    """u at each sample of an untimed path."""
    if _is_broken(curve):  # any timing can show where it fails
        knots = np.arange(len(curve.u))
        return np.interp(np.linspace(0, knots[-1], _SAMPLES_PER_KNOT * knots[-1] + 1), knots, curve.u)
    return timing.smoothed(timing.profile(curve, request.timing), request.timing, slow_down, request.rate_hz)


def _verdict(
    world: World, collision_model: CollisionModel, path: ToolPath, samples: _Samples
) -> tuple[Verdict, float | None]:
    """The verdict on a motion that follows its path, and its `Solution.haste`."""
    motion, on_curve = samples.trajectory, samples.on_curve
    verdict = check(world, motion, collision_model)
    if path.timed and not verdict.violations:
        verdict = replace(verdict, violations=_skipped_poses(path, samples))
    haste = _haste(verdict)
    has_run_up = on_curve.stop - on_curve.start < len(motion.t)
    if not (verdict.violations and haste is None and has_run_up):
        return verdict, haste
    inner = check(world, motion.between(on_curve.start, on_curve.stop), collision_model, excerpt=True)
    if inner.violations:
        return inner, _haste(inner)
    return verdict, _RUN_UP_HASTE


def _skipped_poses(path: ToolPath, samples: _Samples) -> list[Violation]:
    """The first pose, if any, that lies so far off between two samples that the plan would leave it out."""
    distance = path.skipped(samples.u[samples.on_curve])
    allowed = max(path.tolerance, PathSettings.tolerance)  # any motion bows a little between its samples
    skipped = np.flatnonzero(distance > allowed)
    if not len(skipped):
        return []
    time = float(np.interp(path.given[skipped[0]], samples.u, samples.trajectory.t))
    per_metre = 8 / samples.trajectory.t[1] ** 2  # the least acceleration that bows out so far within a period
    remedy = "The poses swerve between two samples of the plan. Smooth them, or slow down."
    return [Violation("acceleration", None, time, per_metre * distance.max(), per_metre * allowed, "m/s²", remedy)]


def _verdict_up_to(broken: Violation, world: World, collision_model: CollisionModel, samples: _Samples) -> Verdict:
    """The verdict on a motion that is `broken` at some u: that, after whatever no timing would mend before it."""
    motion, first = samples.trajectory, samples.on_curve.start
    sample = first + int(np.searchsorted(samples.u[samples.on_curve], broken.time))
    sample = min(sample, len(motion.t) - 1)
    earlier = []
    if sample > first:
        for violation in check(world, motion.between(first, sample), collision_model, excerpt=True).violations:
            lasting = violation.kind in ("position", "collision") or violation.at_rest
            if lasting and violation.time < motion.t[sample - 1]:
                earlier.append(violation)
    return refusal(world, motion, [*earlier, replace(broken, time=float(motion.t[sample]))], collision_model)


def _break(curve: Curve, u: Array, error: Array, searched: bool) -> Violation | None:
    """Where the arm first cannot follow the path at any speed. Its `time` is the path's u."""
    missed = np.flatnonzero(error > curve.path.accuracy)
    if len(missed):
        remedy = "No joint angles give this pose from this base. Move the base or the path, or leave out --base."
        if searched:
            remedy = "No placement reaches the whole path; this is the nearest. Split the path, or widen the region."
        return Violation("reach", None, float(u[missed[0]]), float(error.max()), curve.path.accuracy, "m", remedy)
    if curve.flip is not None:
        step = float(np.abs(np.diff(curve.knots, axis=0)).max())
        remedy = "The joints would have to jump here, through a singularity. Move the base, or free the tool's spin."
        return Violation("flip", None, curve.flip, step, 0.0, "rad", remedy)
    return None


def _haste(verdict: Verdict) -> float | None:
    """How much of a torque is due to motion is not known, so for torque it goes by steps."""
    ratios = []
    for violation in verdict.violations:
        if violation.kind in HASTE:
            ratios.append((violation.value / violation.limit) ** HASTE[violation.kind])
        elif violation.kind == "torque" and not violation.at_rest:
            ratios.append(1.15 * violation.value / violation.limit)
        else:
            return None
    return max(ratios, default=None)
