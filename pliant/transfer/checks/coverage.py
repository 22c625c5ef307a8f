"""What a check has covered: what it read, what it could not judge and why, and what the user has waived."""

from dataclasses import replace

import mujoco
import numpy as np

from pliant.arrays import norm
from pliant.errors import InputError
from pliant.models import remarks
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.collision.own_pairs import solid_geoms
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.rules import RULES
from pliant.transfer.checks.verdict import Read, Verdict

_NEAREST, _FURTHEST = 20.0, 150.0
"""Metres from the base. A cell with nothing nearer than the first, or something beyond the second, is not in metres."""


def completed(verdict: Verdict, world: World, trajectory: Trajectory, collision_model: CollisionModel) -> Verdict:
    """`verdict` with its violations in order, what is unchecked or waived, and what was read."""
    violations = sorted(verdict.violations, key=lambda violation: violation.time)
    reasons = remarks.unchecked(world.spec)
    for check, doubts in verdict.reasons.items():
        reasons[check] = reasons.get(check, []) + doubts
    return replace(
        verdict,
        violations=[violation for violation in violations if violation.kind not in world.waived],
        unchecked=[check for check in RULES if check in reasons and check not in world.waived],
        reasons=reasons,
        waived=list(dict.fromkeys(world.waived)),
        waived_violations=[violation for violation in violations if violation.kind in world.waived],
        read=_read(world, trajectory, collision_model),
    )


def _read(world: World, trajectory: Trajectory, collision_model: CollisionModel) -> Read:
    source = trajectory.source
    assumed = remarks.assumptions(world.spec)
    floor = world.spec.geom("cell/floor")
    if floor is not None and not (floor.contype or floor.conaffinity):
        assumed.append("There is no floor, since the cell's geom named floor does not collide.")
    return {
        "duration_s": float(trajectory.t[-1] - trajectory.t[0]) if source.duration is None else source.duration,
        "columns": list(source.columns),
        "ignored": list(source.ignored),
        "flange": world.flange,
        "shapes": sum(collision_model.shapes.values()),
        "shapes_by_part": collision_model.shapes,
        "assumed": assumed,
    }


def require_cell_nearby(world: World) -> None:
    """Refuse a cell that is so far from the base that it would add nothing to the check."""
    model = world.model
    obstacles = [geom for geom in solid_geoms(model)["cell"] if model.geom_type[geom] != mujoco.mjtGeom.mjGEOM_PLANE]
    if not obstacles:
        return
    travel = np.nan_to_num(np.minimum(2 * world.limits.half_range, _FURTHEST))[world.slides].sum()
    distance = norm(world.posed().geom_xpos[obstacles] - world.base[:3, 3]) - travel
    if distance.min() > _NEAREST or distance.max() > _FURTHEST:
        name = model.geom(obstacles[distance.argmax()]).name
        raise InputError(
            f"{name} is {distance.max() + travel:.0f} m from the robot's base, which looks like millimetres. Model the "
            "cell in metres, and give the base's pose in the same frame."
        )
