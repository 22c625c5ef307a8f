"""The Controller type: what turns a robot's state into its next command, in training, rehearsal and playback alike.

Arrays may have a leading axis of episodes, as they do in training. Vectors are in the world's axes.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from pliant.arrays import Array

Policy = Callable[[Array], Array]
"""From observations (..., feature) to actions (..., action), without exploration. Any function on NumPy will do."""
Status = Literal["ok", "stale"]
"""`stale` if the robot gave no usable reply, so that the readings repeat the last good ones."""


class RobotState(NamedTuple):
    """What a robot, real or simulated, reports at one moment."""

    time: float
    """Seconds on the clock of the motion that is being played, which a late cycle does not advance."""
    joints: Array
    speeds: Array
    wrench: Array
    """(..., 6): the force and the moment that the tool applies. A robot that senses no moment reports zeros."""
    tool_point: Array
    tool_velocity: Array
    status: Status = "ok"


class Command(NamedTuple):
    """Where the arm should be one period from now: as joints, or as a tool point for the robot's side to solve."""

    joints: Array | None = None
    tool_point: Array | None = None
    tool_velocity: Array | None = None
    stiffness: Array | None = None
    """K (..., axis, axis) of the admittance that gave this command, if one did. It is for the record alone."""


class Controller(Protocol):
    """One episode's control law. It is stepped once a period, and keeps whatever it needs between steps."""

    def step(self, state: RobotState) -> Command: ...


class Controllable(Protocol):
    """A robot, a batch of simulated ones or a model of one, whose clock advances by a period with each command."""

    def read(self) -> RobotState: ...

    def follow(self, command: Command) -> None: ...


def roll_out(robot: Controllable, controller: Controller, periods: int) -> None:
    """Step `robot` under `controller` for so many periods. A real robot needs the guards of the playback loop."""
    for _ in range(periods):
        robot.follow(controller.step(robot.read()))
