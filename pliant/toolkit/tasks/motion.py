"""The two kinds of motion that a task can hand over for transfer."""

from dataclasses import dataclass
from typing import NamedTuple

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.tasks.contact.skill import Skill
from pliant.toolkit.tasks.contact.task import ContactTask, Trace


@dataclass(frozen=True, eq=False)
class FeedbackModes:
    """What the modes `schedule` and `policy` need in order to follow a motion under admittance control."""

    definition: ContactTask
    skill: Skill
    stability: Stability
    """With the M and B that suit the simulated servo of the motion's robot."""


@dataclass(frozen=True, eq=False)
class ToolMotion:
    """A path of the tool in the task frame. Any arm may follow it, so it is still to be placed and solved."""

    world: World
    """The robot and its tool, with the task's scene."""
    episode: Trace
    tool_axis: Array
    """(3,) where the tool's z points. The tool comes in and leaves along it."""
    oriented: bool
    """Whether the arm has the joints to keep that axis."""
    surface_stiffness: float | None
    """N/m of the surface that the tool backs out of at the end. None for a latch, which lets go at once."""
    feedback: FeedbackModes | None = None


class GoalError(NamedTuple):
    """How far a motion ends from its goal, in one respect."""

    name: str
    """`position`, `orientation` or `joints`."""
    error: float
    tolerance: float
    unit: str


@dataclass(frozen=True, eq=False)
class JointMotion:
    """The joints that a policy took one arm through. They are still to be smoothed, timed and checked."""

    world: World
    """The arm at its base and in its cell. The task frame is the goal."""
    joints: Array
    """(time, joint), one row every `period` seconds."""
    period: float
    distance: float
    """Metres from the tool's last position to the goal."""
    goal_errors: tuple[GoalError, ...]
    """One for each respect in which the goal is fixed."""
    feedback: None = None
    """Joints are played as they are."""


TaskMotion = ToolMotion | JointMotion
