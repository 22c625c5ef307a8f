"""IK of a whole path on its own, for those who bring their own timing and collision checks."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pliant.arrays import Array
from pliant.poses import PoseLike
from pliant.transfer.files import Waypoints, read_poses
from pliant.transfer.files.settings import ColumnSettings, UnitSettings
from pliant.transfer.ik.solver import solve_path
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.settings import PathSettings
from pliant.workflows.options import Options, Settings, Target, gather
from pliant.workflows.showing import Shown

if TYPE_CHECKING:
    from pliant.report.page import Page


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
        if self.in_time:
            outcome = "solved"
        elif self.solved:
            outcome = "solved, but too fast"
        else:
            outcome = "not solved"
        return f"{len(self.joints):,} poses {outcome}; the largest error is {self.error:.2g}"

    def page(self) -> "Page":
        from pliant.report import figures
        from pliant.report.page import Figure, Page

        facts = {"Solved": self.solved, "In time": self.in_time, "Largest error": f"{self.error:.2g}"}
        return Page("IK of the path", facts=facts, figures=[Figure("", "", figures.joints(self.joints))])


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
    world = Target(robot, site, tool, base=base).world(options)
    if not isinstance(source, Waypoints):
        source = read_poses(source, options[UnitSettings], options[ColumnSettings], world.fingers)
    path = ToolPath.through(source, options[PathSettings])
    return JointPath(*solve_path(world, path))
