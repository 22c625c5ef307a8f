"""Shapes keep their distance, and the tool presses no deeper than its force explains."""

from pliant.toolkit.collision.model import CollisionModel
from pliant.transfer.checks.evidence import Evidence
from pliant.transfer.checks.rules import findings
from pliant.transfer.checks.rules.findings import Findings
from pliant.transfer.checks.verdict import Violation


def judge(evidence: Evidence) -> Findings:
    proximity, collision_model = evidence.proximity, evidence.collision_model
    violations = []
    for first, worst in findings.stretches(-proximity.room):
        pair, distance = proximity.pair[worst], float(proximity.distance[worst])
        needed = distance - float(proximity.room[worst])
        time, remedy = float(evidence.course.t[first]), _remedy(collision_model, pair, needed)
        violations.append(
            Violation("collision", None, time, distance, needed, "m", remedy, collision_model.names[pair])
        )
    doubts = [] if collision_model.shapes["robot"] else ["The robot's model has no shapes at all."]
    return Findings(violations, doubts=doubts)


def _remedy(collision_model: CollisionModel, pair: int, needed: float) -> str:
    if collision_model.names[pair][1].startswith(("robot/", "tool/")):
        return "Unfold the arm there."
    if not collision_model.touches[pair]:
        return "Move the path, the base or the obstacle."
    if needed > 0:
        return "The tool must be clear of the task's scene at the first and the last sample."
    return (
        "Only the tool's tip may press this, and no deeper than its force (fx,fy,fz) and the surface's stiffness "
        "explain. Move the path out, or give the force."
    )
