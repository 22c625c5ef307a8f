"""IK of a whole path on its own, for those who bring their own timing and collision checks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pliant.arrays import Array
from pliant.poses import PoseLike
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.trajectory import derivatives
from pliant.transfer.files import Waypoints, read_poses
from pliant.transfer.files.settings import ColumnSettings, UnitSettings
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.graph import curves
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.settings import PathSettings
from pliant.workflows.options import Options, Settings, Target, gather
from pliant.workflows.showing import Shown


@dataclass(frozen=True, eq=False)
class JointPath(Shown):
    joints: Array
    """(pose, joint)."""
    error: float
    """The largest at any pose, in metres and radians."""
    solved: bool
    """Whether every pose is reached inside the joint ranges, without a jump."""
    in_time: bool
    """Whether it is solved, and a timed path is also within the limits of speed and acceleration."""

    def __str__(self) -> str:
        outcome = "solved" if self.in_time else "solved, but too fast" if self.solved else "not solved"
        return f"{len(self.joints):,} poses {outcome}; the largest error is {self.error:.2g}"


def solve_ik(
    source: str | Path | Waypoints,
    *,
    robot: str | Path | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    base: PoseLike | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
) -> JointPath:
    """Joints at each of the given poses. Torque and collisions are not looked at: only `transfer` makes a plan."""
    options = Options(gather(settings, config, "solve_ik"))
    world = Target(robot, site, tool, None, base).world(options)
    waypoints = (
        source
        if isinstance(source, Waypoints)
        else read_poses(source, options[UnitSettings], options[ColumnSettings], world.fingers)
    )
    path = ToolPath.through(waypoints, options[PathSettings])
    arm, attempts = Arm(Chain.of(world), world.limits, path.fixed), []
    for curve in curves(arm, path, world.base):
        joints, _, error = curve.sampled(path.given)
        solved = bool(error.max() <= path.accuracy and curve.flip is None and arm.usage(joints).max() <= 1)
        haste = 0.0
        if path.timed:
            speed, _, acceleration = derivatives(path.given, joints)
            haste = max(np.abs(speed / arm.speed).max(initial=0), np.abs(acceleration / arm.acceleration).max() ** 0.5)
        attempts.append((not solved, haste, JointPath(joints, float(error.max()), solved, bool(solved and haste <= 1))))
        if attempts[-1][2].in_time or curve.out_of_reach:
            break
    return min(attempts, key=lambda attempt: attempt[:2])[2]
