"""The one checker of joint trajectories.

It works out the course that a controller would take through the rows, measures along it, and has each rule judge
that evidence. The verdict also says what was read, what could not be checked, and what the user has waived.
"""

from dataclasses import replace

import numpy as np

from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks import coverage, interpolation
from pliant.transfer.checks.evidence import Evidence, gather_evidence
from pliant.transfer.checks.rules import RULES
from pliant.transfer.checks.verdict import Verdict, Violation


def check(world: World, trajectory: Trajectory, collision_model: CollisionModel, excerpt: bool = False) -> Verdict:
    """Judge what a controller would make of `trajectory`, in time and memory that are linear in its length.

    An `excerpt` is part of a longer trajectory, and need not begin or end at rest and clear of the scene.
    """
    coverage.require_cell_nearby(world)
    from_rest = not excerpt
    course = interpolation.controlled(trajectory, trajectory.everything(world), from_rest)
    verdict = _judge(gather_evidence(world, trajectory, course, collision_model, from_rest))
    if course.is_spline:
        verdict = _with_straight_lines(verdict, _judge_places(world, trajectory, collision_model))
    return coverage.completed(verdict, world, trajectory, collision_model)


def check_places(world: World, trajectory: Trajectory, collision_model: CollisionModel) -> Verdict:
    """Judge only where `trajectory` goes: ranges, collisions and the torque of standing still, along straight lines."""
    verdict = _judge_places(world, trajectory, collision_model)
    return coverage.completed(verdict, world, trajectory, collision_model)


def refusal(
    world: World, trajectory: Trajectory, violations: list[Violation], collision_model: CollisionModel
) -> Verdict:
    """The verdict, with these `violations`, on a trajectory that is not worth judging: it does not follow its path."""
    reasons = _judge_places(world, trajectory.between(0, 1), collision_model).reasons
    return coverage.completed(Verdict(violations, reasons=reasons), world, trajectory, collision_model)


def _judge_places(world: World, trajectory: Trajectory, collision_model: CollisionModel) -> Verdict:
    course = interpolation.straight(trajectory, trajectory.everything(world))
    return _judge(gather_evidence(world, trajectory, course, collision_model, from_rest=False))


def _judge(evidence: Evidence) -> Verdict:
    """What every rule finds, and the figures that are only reported."""
    found = {kind: rule(evidence) for kind, rule in RULES.items()}
    course, clearance = evidence.course, evidence.proximity.clearance
    jerk = np.diff(course.acceleration[0], axis=0) / np.diff(course.t)[:, None]
    top_jerk = np.abs(jerk).max(axis=0, initial=0)
    return Verdict(
        [violation for findings in found.values() for violation in findings.violations],
        margins={kind: findings.margins for kind, findings in found.items() if findings.margins is not None},
        reasons={kind: findings.doubts for kind, findings in found.items() if findings.doubts},
        clearance_mm=None if clearance is None else 1000 * clearance,
        jerk=dict(zip(evidence.world.joints, top_jerk.tolist(), strict=True)),
        singularity=float(evidence.singularity.min()),
        singularity_time=float(course.t[evidence.singularity.argmin()]),
    )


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
