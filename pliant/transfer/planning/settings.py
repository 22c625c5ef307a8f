"""The settings of planning, apart from its code so that taking them does not load SciPy."""

from dataclasses import dataclass
from typing import Literal

from pliant.settings import Section, setting


@dataclass(frozen=True)
class PathSettings(Section):
    section = "path"
    free_spin: bool = False
    """Only the direction of the tool's z axis matters."""
    tolerance: float = setting(0.0005, 1e-5, 0.1, "m")
    """How far a path may bow away from the straight line between two poses."""
    accuracy: float = setting(1e-5, 1e-12, 0.01, "m")
    """A pose counts as reached within this many metres and radians. IK always goes as close as it can."""


@dataclass(frozen=True)
class PlacementSettings(Section):
    """The region for the robot's base or, when the task is placed, for the middle of its path. Each is [from, to]."""

    section = "placement"
    x: tuple[float, float] | None = setting(None, -1e4, 1e4, "m")
    y: tuple[float, float] | None = setting(None, -1e4, 1e4, "m")
    z: tuple[float, float] | None = setting(None, -1e4, 1e4, "m")
    """By default a base stands at 0 on the floor, and at any height on a wall or ceiling. A task rises by z."""
    yaw: tuple[float, float] | None = setting(None, -7, 7, "rad")
    mount: Literal["floor", "wall", "ceiling"] = "floor"
    """On a wall, the base's z axis is level and points along `yaw`."""


@dataclass(frozen=True)
class TimingSettings(Section):
    """For paths without times."""

    section = "timing"
    effort: float = setting(0.7, 0.01, 0.95)
    """The share of the speed and acceleration limits to aim for."""
    smoothing: float = setting(0.1, 0.01, 5, "s")
    """The time over which the acceleration builds up."""
