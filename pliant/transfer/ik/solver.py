"""IK of a whole path on its own: joints at each of its poses, without regard to torque or collisions."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.trajectory import derivatives
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.search import curves
from pliant.transfer.planning.path import ToolPath


class PathJoints(NamedTuple):
    joints: Array
    """(pose, joint)."""
    error: float
    """The largest at any pose, in metres and radians."""
    solved: bool
    """Whether every pose is reached inside the joint ranges, without a jump."""
    in_time: bool
    """Whether it is solved, and a timed path is also within the limits of speed and acceleration."""


def solve_path(world: World, path: ToolPath) -> PathJoints:
    """The first joints found that follow `path` in time from `world.base`; failing that, the nearest to doing so."""
    arm = Arm(Chain.of(world), world.limits, path.fixed)
    failures: list[tuple[float, PathJoints]] = []
    for curve in curves(arm, path, world.base):
        joints, _, errors = curve.sampled(path.given)
        error = float(errors.max())
        solved = bool(error <= path.accuracy and curve.flip is None and arm.usage(joints).max() <= 1)
        slow_down = _slow_down_needed(arm, path.given, joints) if path.timed else 0.0
        attempt = PathJoints(joints, error, solved, in_time=solved and slow_down <= 1)
        if attempt.in_time:
            return attempt
        failures.append((slow_down, attempt))
        if curve.out_of_reach:
            break
    _, nearest = min(failures, key=lambda failure: (not failure[1].solved, failure[0]))
    return nearest


def _slow_down_needed(arm: Arm, t: Array, joints: Array) -> float:
    """The stretch in time at which `joints` (time, joint) would just keep the limits of speed and acceleration."""
    speed, _, acceleration = derivatives(t, joints)
    for_speed = np.abs(speed / arm.speed).max(initial=0)
    for_acceleration = np.abs(acceleration / arm.acceleration).max() ** 0.5
    return float(max(for_speed, for_acceleration))
