"""The six reaching tasks by name, and their settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pliant.errors import InputError
from pliant.models import mjcf
from pliant.settings import Section, setting
from pliant.toolkit.kinematics import AXIS, POSE, POSITION
from pliant.toolkit.tasks.reaching.control_law import JOINTS


class Kind(NamedTuple):
    """One kind of goal."""

    fixed: int
    """What the goal fixes: `JOINTS`, or the tool's `POSITION`, its `AXIS` too, or its whole `POSE`."""
    scene: str | None
    """The MJCF, among the package's models, that stands at the goal."""
    has_own_goal: bool = False
    """Whether every episode goes to the arm's home."""
    is_bare_point: bool = False
    """Whether the goal has no orientation at all. An object has one, which the policy sees even if it is free."""

    @property
    def path(self) -> Path | None:
        return None if self.scene is None else mjcf.ASSETS / self.scene


KINDS = {
    "reach-fixed": Kind(JOINTS, None, has_own_goal=True),
    "reach-joints": Kind(JOINTS, None),
    "reach-point": Kind(POSITION, "marker.xml", is_bare_point=True),
    "reach-pose": Kind(POSE, "marker.xml"),
    "reach-object": Kind(POSITION, "bottle.xml"),
    "reach-align": Kind(AXIS, "bottle.xml"),
}
OWN_ROBOT = "humanoid-arm"
_SHORTEST_DEFAULT_DURATION = 4
"""Seconds. The default depends on the arm, which these settings do not know."""


@dataclass(frozen=True)
class ReachSettings(Section):
    section = "reach"
    duration: float | None = setting(None, 1, 60, "s")
    """Of an episode: by default 4 s, and up to 8 s on a slow arm."""
    hold: float = setting(0.5, 0.01, 30, "s")
    """Success must last throughout this end of the episode."""
    park: float | None = setting(None, 0.1, 1000, "s")
    """After this long on one goal, an arm within the tolerance stands still. By default 0.3 s less than an episode."""
    position_tolerance: float = setting(0.005, 1e-5, 1, "m")
    angle_tolerance_deg: float = setting(2.0, 1e-3, 180, "degrees")
    joint_tolerance_deg: float = setting(1.0, 1e-3, 180, "degrees")
    rate: float = setting(16.0, 4, 500, "Hz")
    """Of actions."""
    substeps: int = setting(4, 1, 100)
    """Physics steps in each action period of training. Evaluation takes four times as many."""
    smoothing: float = setting(0.3, 0, 0.95)
    """The share of the last joint speed that each action keeps."""
    kp: float | None = setting(None, 1e-3, 1e7, "N·m/rad")
    kd: float | None = setting(None, 1e-4, 1e6, "N·m·s/rad")
    """Common to all joints. By default both follow from the arm's inertia."""
    margin: float = setting(0.007, 0, 0.2, "m")
    """The gap that the arm keeps to itself and to the floor."""
    energy_penalty: float = setting(2e-4, 0, 10, "per joule")
    shaping: float = setting(1.0, 0, 100, "per rad")
    """The reward for progress towards a joint pose that is known to meet the goal."""
    position_noise: float = setting(2e-5, 0, 0.1, "rad")
    velocity_noise: float = setting(1e-3, 0, 10, "rad/s")
    mass_spread: float = setting(0.1, 0, 0.9)
    gain_spread: float = setting(0.2, 0, 0.9)
    """Each link's mass, and kp and kd, are drawn within this share of their own value."""
    delay: float = setting(0.02, 0, 0.25, "s")
    """The longest that is drawn, from an action to its effect."""
    backend: Literal["auto", "batch", "mjx"] = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delay > 1 / self.rate:
            raise InputError(f"reach.delay = {self.delay} s exceeds an action period. Lower it or reach.rate.")
        if self.hold >= (self.duration or _SHORTEST_DEFAULT_DURATION):
            raise InputError(f"reach.hold = {self.hold} s fills the episode. Lower it, or raise reach.duration.")
