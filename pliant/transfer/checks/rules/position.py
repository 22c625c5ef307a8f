"""Every joint and every finger stays within its range."""

import numpy as np

from pliant.models.fingers import with_coupled
from pliant.transfer.checks.evidence import Evidence
from pliant.transfer.checks.rules import findings
from pliant.transfer.checks.rules.findings import Findings, Stretch
from pliant.transfer.checks.verdict import Violation


def judge(evidence: Evidence) -> Findings:
    world, course, limits = evidence.world, evidence.course, evidence.limits
    excess = np.fmax(course.highest - limits.upper, limits.lower - course.lowest)
    violations = [_of_joint(evidence, joint, stretch) for joint, stretch in findings.joint_stretches(excess)]
    is_unknown = np.isnan(limits.lower) | np.isnan(limits.upper)
    return Findings(
        violations + _of_fingers(evidence),
        findings.margins(world, excess, limits.half_range),
        findings.unknown_limits(world, is_unknown, "limits.lower and limits.upper"),
    )


def _of_joint(evidence: Evidence, joint: int, stretch: Stretch) -> Violation:
    world, course, trajectory = evidence.world, evidence.course, evidence.trajectory
    lower, upper = evidence.limits.lower[joint], evidence.limits.upper[joint]
    if course.highest[stretch.worst, joint] > upper:
        value, limit = course.highest[stretch.worst, joint], upper
    else:
        value, limit = course.lowest[stretch.worst, joint], lower

    unit = findings.position_unit(world.slides[joint])
    rows = trajectory.joints[:, joint]
    if not ((rows > upper) | (rows < lower)).any():
        remedy = "Every row is in range, and the curve through them overshoots. Add rows, or velocity columns."
    elif abs(value - limit) <= trajectory.rounding / 2:
        remedy = findings.rounding_remedy(trajectory.rounding / 2, unit)
    else:
        remedy = f"Keep the joint {abs(value - limit):.3g} {unit} further in, or move the base."
    time = float(course.t[stretch.first])
    return Violation("position", world.joints[joint], time, float(value), float(limit), unit, remedy)


def _of_fingers(evidence: Evidence) -> list[Violation]:
    """A finger goes straight from row to row, so its rows are its extremes."""
    fingers, trajectory = evidence.world.fingers, evidence.trajectory
    violations = []
    for name, positions in with_coupled(fingers, trajectory.fingers).items():
        finger = fingers[name]
        unit = findings.position_unit(finger.slide)
        for first, worst in findings.stretches(np.maximum(positions - finger.upper, finger.lower - positions)):
            time, value = float(trajectory.t[first]), float(positions[worst])
            limit = finger.upper if value > finger.upper else finger.lower
            violations.append(Violation("position", name, time, value, limit, unit, "Keep the finger in range."))
    return violations
