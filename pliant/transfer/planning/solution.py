"""What the planner is asked for, and what it gives back."""

from dataclasses import dataclass, field

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.ik.curve import Curve
from pliant.transfer.ik.limit_usage import DEXTEROUS, Placed
from pliant.transfer.planning.mounting import Tolerance
from pliant.transfer.planning.placement import FloorMap
from pliant.transfer.planning.settings import PathSettings, PlacementSettings, TimingSettings


@dataclass(frozen=True)
class Request:
    """How a path is to be planned."""

    moves: Placed | None = None
    """What the search places, if anything."""
    slow_down: float = 1.0
    """The factor by which the path is stretched in time."""
    rate_hz: float = 175.0
    """Of the plan's samples."""
    path: PathSettings = field(default_factory=PathSettings)
    placement: PlacementSettings = field(default_factory=PlacementSettings)
    timing: TimingSettings = field(default_factory=TimingSettings)
    check: CheckSettings = field(default_factory=CheckSettings)


@dataclass(frozen=True, eq=False)
class Solution:
    """A curve, sampled in time and judged. Only if its verdict is `ok` may it be played."""

    world: World
    """With the base and the task where they were placed."""
    ik_curve: Curve
    """As IK found it."""
    curve: Curve
    """As it is followed: a timed path may start and end in another way."""
    trajectory: Trajectory
    """From rest to rest, with its approach, task and retreat as phases."""
    poses: Array
    """The tool pose (time, 4, 4) wanted at each sample."""
    u: Array
    """The path's parameter at each sample from its first pose to its last."""
    lead: int
    """The samples before those, which bring the arm up to speed."""
    verdict: Verdict
    slow_down: float
    """By which the samples are stretched."""
    error: float
    """The largest distance from a wanted pose, in metres and radians."""
    too_fast_by: float | None
    """If going slower may mend every violation: about how many times slower."""
    slow_down_needed: float | None = None
    """If the path is only too fast: a factor that has been seen to pass."""
    floor_map: FloorMap | None = None
    tolerance: Tolerance | None = None

    @property
    def on_path(self) -> slice:
        """The samples from the path's first pose to its last, which `u` is given for."""
        return slice(self.lead, self.lead + len(self.u))

    def parameter(self, time: float) -> float:
        """The path's u at a time of the samples."""
        return float(np.interp(time, self.trajectory.t[self.on_path], self.u))

    @property
    def margin(self) -> float:
        """What placements are ranked by: the worst margin in position, speed, torque and singularity."""
        margins = [self.verdict.worst_margin("position"), self.verdict.worst_margin("torque")]
        if self.curve.path.timed:  # otherwise the speed was the planner's own choice
            margins.append(self.verdict.worst_margin("velocity"))
        margins.append((self.verdict.singularity or 0) / DEXTEROUS)
        return min(margins)
