"""The start and the goal that a user gives to a reaching policy: reading them, and drawing one that is missing."""

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.toolkit.tasks.reaching.arm import Goals, ReachingArm
from pliant.toolkit.tasks.reaching.control_law import JOINTS
from pliant.toolkit.tasks.reaching.settings import KINDS
from pliant.toolkit.tasks.reaching.shapes import FreePoses
from pliant.toolkit.tasks.task import StartAndGoal

_DRAWN_CLEARANCE = 0.02
"""Metres that a drawn pose keeps from any collision, so that a plan to it has room to pass its check."""


def parse(arm: ReachingArm, ends: StartAndGoal, base: Array) -> tuple[Array, Goals]:
    """The start (1, joint), and the goal as the policy sees it: in the frame of the base, whose pose is `base`."""
    start = arm.fixed_goal if ends.start is None else _joints(arm, ends.start, "--start")
    goal = _goal(arm, ends, base)
    return start[None], Goals(goal[None], start[None, None])


def completed(arm: ReachingArm, ends: StartAndGoal, base: Array, rng: np.random.Generator) -> StartAndGoal:
    """`ends`, with a drawn start or goal if the task cannot do without one."""
    drawn = FreePoses(arm.world, arm.pairs, _DRAWN_CLEARANCE).draw(rng, 1)
    if KINDS[arm.name].has_own_goal:
        return StartAndGoal(drawn[0], ends.goal) if ends.start is None else ends
    if ends.goal is not None:
        return ends
    if arm.fixed == JOINTS:
        return StartAndGoal(ends.start, drawn[0])
    return StartAndGoal(ends.start, base @ arm.goal_at(drawn)[0])


def _goal(arm: ReachingArm, ends: StartAndGoal, base: Array) -> Array:
    kind = KINDS[arm.name]
    if kind.has_own_goal:
        if ends.goal is not None or ends.start is None:
            raise InputError(f"{arm.name} has one goal of its own. Give --start, and leave out --goal.")
        return arm.fixed_goal
    if ends.goal is None:
        form = "Q1,Q2,..." if arm.fixed == JOINTS else "X,Y,Z[,QW,QX,QY,QZ]"
        raise InputError(f"Say where the policy is to take the arm: --goal {form}.")
    if arm.fixed == JOINTS:
        return _joints(arm, ends.goal, "--goal")
    T_base_goal = poses.inverse(base) @ poses.parse(ends.goal, "--goal")
    if kind.is_bare_point:
        return poses.pose(T_base_goal[:3, 3])
    return T_base_goal


def _joints(arm: ReachingArm, given: poses.PoseLike, option: str) -> Array:
    """The user's joint positions (joint,), which must be within range and free of collisions."""
    world = arm.world
    try:
        joints = np.array(given.split(",") if isinstance(given, str) else given, float)
    except (TypeError, ValueError):
        joints = np.zeros(0)
    if joints.shape != (world.size,) or not np.isfinite(joints).all():
        raise InputError(f"{option} must be {world.size} joint positions in radians, as in 0,0.3,..., not {given!r}.")
    for name, q, low, high in zip(world.joints, joints, world.limits.lower, world.limits.upper, strict=True):
        if q < low or q > high:
            raise InputError(f"{option} puts {name} at {q:g}, outside {low:.4g} to {high:.4g}. Give it in radians.")
    if not arm.collisions.free(joints):
        raise InputError(f"At {option} the arm touches itself or the floor. Choose another pose.")
    return joints
