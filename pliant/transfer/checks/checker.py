"""The one checker of joint trajectories: position, velocity, acceleration, torque and collision."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pliant.arrays import Array, matvec, norm
from pliant.models.fingers import with_coupled
from pliant.models.limits import Limits
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.collision.sweeping import Proximity
from pliant.toolkit.kinematics import POSE, POSITION, Chain, smallest_singular_value
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks import coverage, interpolation
from pliant.transfer.checks.interpolation import Course
from pliant.transfer.checks.verdict import Verdict, Violation

MAX_LISTED = 10
"""Stretches listed for one joint and kind, or for collisions: the first, and the worst of the rest."""
_UNITS = {
    "position": ("rad", "m"),
    "velocity": ("rad/s", "m/s"),
    "acceleration": ("rad/s²", "m/s²"),
    "torque": ("N·m", "N"),
}
"""Of a hinge and of a slide."""
_STRIDE = 16
"""Samples from one Jacobian whose singular values are always worked out to the next."""
_INSTANT = 1e-6
"""Seconds."""
_ROUND_OFF = 1e-12
"""What arithmetic adds to a value that is exactly at its limit."""


@dataclass(frozen=True, eq=False)
class _Measured:
    """Along a course."""

    torque: Array
    """(time, joint): the largest size, the load included."""
    load: Array
    """(time, joint): the part of the torque that holds the tool's force."""
    singularity: Array
    proximity: Proximity


def check(world: World, trajectory: Trajectory, collision_model: CollisionModel, excerpt: bool = False) -> Verdict:
    """Judge what a controller would make of `trajectory`, in time and memory that are linear in its length.

    An `excerpt` is part of a longer trajectory, and need not begin or end at rest and clear of the scene.
    """
    coverage.require_cell_nearby(world)
    everything = trajectory.everything(world)
    course = interpolation.controlled(trajectory, everything, from_rest=not excerpt)
    verdict = _judge(world, trajectory, course, collision_model, from_rest=not excerpt)
    if course.is_spline:
        verdict = _with_straight_lines(verdict, _judge_places(world, trajectory, collision_model))
    violations = [*verdict.violations, *_finger_violations(world, trajectory)]
    return coverage.completed(replace(verdict, violations=violations), world, trajectory, collision_model)


def check_places(world: World, trajectory: Trajectory, collision_model: CollisionModel) -> Verdict:
    """Judge only where `trajectory` goes: ranges, collisions and the torque of standing still, along straight lines."""
    return coverage.completed(_judge_places(world, trajectory, collision_model), world, trajectory, collision_model)


def refusal(
    world: World, trajectory: Trajectory, violations: list[Violation], collision_model: CollisionModel
) -> Verdict:
    """The verdict on a motion that is not worth judging whole, since the arm cannot follow its path."""
    return coverage.completed(Verdict(violations), world, trajectory, collision_model)


def _judge_places(world: World, trajectory: Trajectory, collision_model: CollisionModel) -> Verdict:
    course = interpolation.straight(trajectory, trajectory.everything(world))
    return _judge(world, trajectory, course, collision_model, from_rest=False)


def _judge(
    world: World, trajectory: Trajectory, course: Course, collision_model: CollisionModel, from_rest: bool
) -> Verdict:
    measured = _measure(world, course, collision_model, from_rest)
    limits = world.limits.within(world.stated_limits)
    violations = list(_collisions(course.t, measured.proximity, collision_model))

    beyond_range = np.fmax(course.highest - limits.upper, limits.lower - course.lowest)
    margins = {"position": _margins(world, beyond_range, limits.half_range)}
    violations += _range_violations(world, trajectory, course, limits, beyond_range)
    for kind, sizes, limit in (
        ("velocity", course.top_speed, limits.velocity),
        ("acceleration", course.top_acceleration, limits.acceleration),
        ("torque", measured.torque, limits.torque),
    ):
        margins[kind] = _margins(world, sizes - limit, limit)
        for joint, first, worst in _each_stretch(sizes - limit):
            unit = _UNITS[kind][int(world.slides[joint])]
            size, bound = float(sizes[worst, joint]), float(limit[joint])
            violation = Violation(kind, world.joints[joint], float(course.t[first]), size, bound, unit, "")
            if kind == "torque":
                standing = (
                    collision_model.measure(course.joints[[worst]], world.base, world.frame).torque[0]
                    + measured.load[worst]
                )
                violations.append(_with_torque_remedy(violation, standing[joint]))
            else:
                violations.append(_with_speed_remedy(violation, trajectory, course.t[worst]))

    jerk = np.abs(np.diff(course.acceleration[0], axis=0) / np.diff(course.t)[:, None]).max(axis=0, initial=0)
    clearance = measured.proximity.clearance
    return Verdict(
        violations,
        margins=margins,
        clearance_mm=None if clearance is None else 1000 * clearance,
        jerk=dict(zip(world.joints, jerk.tolist(), strict=True)),
        singularity=float(measured.singularity.min()),
        singularity_time=float(course.t[measured.singularity.argmin()]),
    )


def _measure(world: World, course: Course, collision_model: CollisionModel, from_rest: bool) -> _Measured:
    chain, count = Chain.of(world).on(world.base), len(course.t)
    torque, load, singularity = np.empty((count, world.size)), np.empty((count, world.size)), np.empty(count)
    proximity = Proximity(world, collision_model, count)
    for start in range(
        0, max(count - 1, 1), collision_model.chunk - 1
    ):  # chunks share a sample, and so every interval is seen
        rows = slice(start, start + collision_model.chunk)
        joints, force = course.joints[rows], course.wrench[rows, :3]
        measurement = collision_model.measure(
            joints, world.base, world.frame, course.velocity[rows], course.acceleration[:, rows], force
        )
        proximity.add(start, joints, force, measurement)

        J = chain.linearise(joints[:, : world.size])[1]
        load[rows] = matvec(J.mT, course.wrench[rows])
        torque[rows] = np.abs(measurement.torque + load[rows] + _friction(world, course, rows)).max(axis=0)
        singularity[rows] = _singularity(
            J[:, : POSE if world.size >= POSE else POSITION], singularity[:start].min(initial=np.inf)
        )
    if from_rest:
        ends = np.array([0, count - 1])
        standing = collision_model.measure(course.joints[ends], world.base, world.frame)
        torque[ends] = np.maximum(torque[ends], np.abs(standing.torque + load[ends]))
        proximity.require_clear_of_scene(ends, standing.distance)
    return _Measured(torque, load, singularity, proximity)


def _friction(world: World, course: Course, rows: slice) -> Array:
    """(side, time, joint): the torque against dry friction, from the instant of setting off to that of stopping."""
    acceleration = course.acceleration[:, rows]
    moment = _INSTANT * np.array([1, -1])[: len(acceleration), None, None]
    speed = course.velocity[rows] + moment * acceleration
    return world.model.dof_frictionloss[: world.size] * np.sign(speed) * (np.abs(speed) > _ROUND_OFF)


def _singularity(J: Array, least: float) -> Array:
    """(time,): the smallest singular value of each Jacobian that could have the least of all, and infinity elsewhere.

    It differs between two matrices by no more than their distance, so every _STRIDE-th one rules out most others.
    """
    sampled = smallest_singular_value(J[::_STRIDE])
    before = np.arange(len(J)) // _STRIDE
    change = norm((J - J[before * _STRIDE]).reshape(len(J), -1))
    could_be_least = sampled[before] - change <= min(least, sampled.min())
    values = np.full(len(J), np.inf)
    values[could_be_least] = smallest_singular_value(J[could_be_least])
    return values


def _margins(world: World, excess: Array, limit: Array) -> dict[str, float | None]:
    """By joint, the least share of its limit that is left."""
    margins: dict[str, float | None] = dict.fromkeys(world.joints)
    for joint in np.flatnonzero(np.isfinite(limit)):
        margins[world.joints[joint]] = float(-excess[:, joint].max() / limit[joint])
    return margins


def _stretches(excess: Array) -> list[tuple[int, int]]:
    """The first and the worst sample of each stretch where `excess` (time,) is positive, up to MAX_LISTED of them."""
    edges = np.flatnonzero(np.diff(excess > _ROUND_OFF, prepend=False, append=False))
    if not len(edges):
        return []
    peaks = np.fmax.reduceat(excess, edges[::2])
    peaks[0] = np.inf
    listed = edges.reshape(-1, 2)[np.argsort(-peaks)[:MAX_LISTED]]
    return [(first, first + excess[first:end].argmax()) for first, end in listed]


def _each_stretch(excess: Array) -> Iterator[tuple[int, int, int]]:
    """(joint, first sample, worst sample) of the stretches of `excess` (time, joint)."""
    for joint in np.flatnonzero((excess > _ROUND_OFF).any(axis=0)):
        for first, worst in _stretches(excess[:, joint]):
            yield int(joint), first, worst


def _range_violations(
    world: World, trajectory: Trajectory, course: Course, limits: Limits, excess: Array
) -> list[Violation]:
    violations = []
    for joint, first, worst in _each_stretch(excess):
        value, limit = course.highest[worst, joint], limits.upper[joint]
        if not value > limit:
            value, limit = course.lowest[worst, joint], limits.lower[joint]
        unit, over = _UNITS["position"][int(world.slides[joint])], excess[worst, joint]
        rows = trajectory.joints[:, joint]
        if not ((rows > limits.upper[joint]) | (rows < limits.lower[joint])).any():
            remedy = "Every row is in range, and the curve through them overshoots. Add rows, or velocity columns."
        elif over <= trajectory.rounding / 2:
            remedy = _rounding_remedy(trajectory.rounding / 2, unit)
        else:
            remedy = f"Keep the joint {over:.3g} {unit} further in, or move the base."
        time = float(course.t[first])
        violations.append(Violation("position", world.joints[joint], time, float(value), float(limit), unit, remedy))
    return violations


def _with_torque_remedy(violation: Violation, standing: float) -> Violation:
    if abs(standing) > violation.limit:
        remedy = "It is too much even at rest. Lighten the load, or work nearer to the base."
        return replace(violation, at_rest=True, remedy=remedy)
    return replace(violation, remedy="Slow down, or lighten the load.")


def _with_speed_remedy(violation: Violation, trajectory: Trajectory, worst_time: float) -> Violation:
    """For a velocity or an acceleration, which is worst at `worst_time`."""
    order = 1 if violation.kind == "velocity" else 2
    row = int(np.searchsorted(trajectory.t, worst_time))
    step = np.diff(trajectory.t[max(row - 1, 0) : row + 2]).min(initial=np.inf)
    from_rounding = order * trajectory.rounding / step**order
    factor = np.ceil(100 * (violation.value / violation.limit) ** (1 / order)) / 100
    if violation.value - violation.limit <= from_rounding:
        remedy = _rounding_remedy(from_rounding, violation.unit)
    elif order == 2 and worst_time == trajectory.t[0]:
        remedy = "The arm is at rest before the first row. Add rows that bring it up to speed, or slow down."
    elif order == 2 and worst_time >= trajectory.t[-1] - step:
        remedy = "The arm is at rest after the last row. Add rows that bring it to a stop, or slow down."
    else:
        remedy = f"Slow down by a factor of at least {factor:g}, or smooth it."
    return replace(violation, remedy=remedy)


def _rounding_remedy(explained: float, unit: str) -> str:
    return f"The file's rounding alone can explain this (up to {explained:.3g} {unit}). Save it with more decimals."


def _collisions(t: Array, proximity: Proximity, collision_model: CollisionModel) -> Iterator[Violation]:
    for first, worst in _stretches(-proximity.room):
        pair, distance = proximity.pair[worst], float(proximity.distance[worst])
        shapes, needed = collision_model.names[pair], distance - float(proximity.room[worst])
        if shapes[1].startswith(("robot/", "tool/")):
            remedy = "Unfold the arm there."
        elif collision_model.touches[pair] and needed > 0:
            remedy = "The tool must be clear of the task's scene at the first and the last sample."
        elif collision_model.touches[pair]:
            remedy = (
                "Only the tool's tip may press this, and no deeper than its force (fx,fy,fz) and the surface's "
                "stiffness explain. Move the path out, or give the force."
            )
        else:
            remedy = "Move the path, the base or the obstacle."
        yield Violation("collision", None, float(t[first]), distance, needed, "m", remedy, shapes)


def _with_straight_lines(verdict: Verdict, lines: Verdict) -> Verdict:
    """`verdict` on the spline, with what goes wrong only on the straight `lines` between the same rows."""
    seen = {(violation.kind, violation.joint, violation.shapes) for violation in verdict.violations}
    note = "This is on the straight lines between the rows, which some controllers follow."
    further = [
        replace(violation, remedy=f"{note} {violation.remedy}")
        for violation in lines.violations
        if (violation.kind, violation.joint, violation.shapes) not in seen
    ]
    clearances = [each for each in (verdict.clearance_mm, lines.clearance_mm) if each is not None]
    return replace(verdict, violations=[*verdict.violations, *further], clearance_mm=min(clearances, default=None))


def _finger_violations(world: World, trajectory: Trajectory) -> Iterator[Violation]:
    """A finger goes straight from row to row, within its range and its speed."""
    for name, positions in with_coupled(world.fingers, trajectory.fingers).items():
        finger = world.fingers[name]
        unit = _UNITS["position"][finger.slide]
        for first, worst in _stretches(np.maximum(positions - finger.upper, finger.lower - positions)):
            value = float(positions[worst])
            limit = finger.upper if value > finger.upper else finger.lower
            yield Violation(
                "position", name, float(trajectory.t[first]), value, limit, unit, "Keep the finger in range."
            )
        speed = np.abs(np.diff(positions) / np.diff(trajectory.t))
        for first, worst in _stretches(speed - finger.velocity):
            time, value = float(trajectory.t[first]), float(speed[worst])
            yield Violation("velocity", name, time, value, finger.velocity, f"{unit}/s", "Move the finger more slowly.")
