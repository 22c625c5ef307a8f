"""Every joint stays within its torque, with the tool and its load."""

import numpy as np

from pliant.models import mjcf
from pliant.models.robot import MASSES_UNKNOWN
from pliant.transfer.checks.evidence import Evidence
from pliant.transfer.checks.rules import findings
from pliant.transfer.checks.rules.findings import Findings
from pliant.transfer.checks.verdict import Violation


def judge(evidence: Evidence) -> Findings:
    world, limit = evidence.world, evidence.limits.torque
    excess = evidence.torque - limit
    violations = []
    for joint, (first, worst) in findings.joint_stretches(excess):
        at_rest = bool(abs(evidence.standing_torque(worst)[joint]) > limit[joint])
        if at_rest:
            remedy = "It is too much even at rest. Lighten the load, or work nearer to the base."
        else:
            remedy = "Slow down, or lighten the load."
        time, size = float(evidence.course.t[first]), float(evidence.torque[worst, joint])
        unit = "N" if world.slides[joint] else "N·m"
        name, bound = world.joints[joint], float(limit[joint])
        violations.append(Violation("torque", name, time, size, bound, unit, remedy, at_rest=at_rest))

    doubts = findings.unknown_limits(world, np.isnan(limit), "limits.torque")
    if mjcf.numeric(world.model, f"robot/{MASSES_UNKNOWN}") is not None:
        doubts.insert(0, "Without every link's mass, no torque is known.")
    return Findings(violations, findings.margins(world, excess, limit), doubts)
