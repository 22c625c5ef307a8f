"""Every joint stays within its speed and its acceleration, and every finger within its speed."""

from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.models.fingers import with_coupled
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.evidence import Evidence
from pliant.transfer.checks.rules import findings
from pliant.transfer.checks.rules.findings import Findings
from pliant.transfer.checks.verdict import Violation

_ORDER = {"velocity": 1, "acceleration": 2}
"""Of the derivative. Slowing by a factor divides it by that power of the factor."""
_PER_TIME = {"velocity": "/s", "acceleration": "/s²"}


def judge_velocity(evidence: Evidence) -> Findings:
    found = _judge(evidence, "velocity", evidence.course.top_speed, evidence.limits.velocity)
    return replace(found, violations=found.violations + _of_fingers(evidence))


def judge_acceleration(evidence: Evidence) -> Findings:
    return _judge(evidence, "acceleration", evidence.course.top_acceleration, evidence.limits.acceleration)


def judge_jerk(evidence: Evidence) -> Findings:
    """Nothing: no jerk limit is read. A model that states one leaves this rule unchecked by a remark of its own."""
    return Findings()


def _judge(evidence: Evidence, kind: str, sizes: Array, limit: Array) -> Findings:
    """For the largest `sizes` (time, joint) of a velocity or an acceleration."""
    world, t = evidence.world, evidence.course.t
    excess = sizes - limit
    violations = []
    for joint, (first, worst) in findings.joint_stretches(excess):
        unit = findings.position_unit(world.slides[joint]) + _PER_TIME[kind]
        size, bound = float(sizes[worst, joint]), float(limit[joint])
        violation = Violation(kind, world.joints[joint], float(t[first]), size, bound, unit, "")
        violations.append(replace(violation, remedy=_remedy(violation, evidence.trajectory, t[worst])))
    doubts = findings.unknown_limits(world, np.isnan(limit), f"limits.{kind}")
    return Findings(violations, findings.margins(world, excess, limit), doubts)


def _remedy(violation: Violation, trajectory: Trajectory, worst_time: float) -> str:
    order = _ORDER[violation.kind]
    row = int(np.searchsorted(trajectory.t, worst_time))
    step = np.diff(trajectory.t[max(row - 1, 0) : row + 2]).min(initial=np.inf)
    from_rounding = order * trajectory.rounding / step**order
    if violation.value - violation.limit <= from_rounding:
        return findings.rounding_remedy(from_rounding, violation.unit)
    if violation.kind == "acceleration" and worst_time == trajectory.t[0]:
        return "The arm is at rest before the first row. Add rows that bring it up to speed, or slow down."
    if violation.kind == "acceleration" and worst_time >= trajectory.t[-1] - step:
        return "The arm is at rest after the last row. Add rows that bring it to a stop, or slow down."
    factor = (violation.value / violation.limit) ** (1 / order)
    return f"Slow down by a factor of at least {np.ceil(100 * factor) / 100:g}, or smooth it."


def _of_fingers(evidence: Evidence) -> list[Violation]:
    """A finger goes from row to row at a steady speed."""
    fingers, t = evidence.world.fingers, evidence.trajectory.t
    violations = []
    for name, positions in with_coupled(fingers, evidence.trajectory.fingers).items():
        limit, unit = fingers[name].velocity, findings.position_unit(fingers[name].slide) + "/s"
        speed = np.abs(np.diff(positions) / np.diff(t))
        for first, worst in findings.stretches(speed - limit):
            remedy = "Move the finger more slowly."
            violations.append(Violation("velocity", name, float(t[first]), float(speed[worst]), limit, unit, remedy))
    return violations
