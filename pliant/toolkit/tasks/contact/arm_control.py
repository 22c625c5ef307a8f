"""The simulated robot's own side of control: from a controller's command to torques on the plant, for one period."""

from typing import Protocol

import numpy as np

from pliant.arrays import Array, norm
from pliant.models import mjcf
from pliant.models.world import World
from pliant.toolkit.control.controller import Command
from pliant.toolkit.control.servo import ServoSettings, computed_torque
from pliant.toolkit.kinematics import AXIS, POSITION, TRACKING_DAMPING, Chain, least_norm, point_jacobian
from pliant.toolkit.tasks.contact.plant import Plant

_LEAST_DAMPING = 2e-5
"""m², of the computed torque's least squares. It bounds the joint motion at a singularity."""
_DAMPING_GROWTH = 5
"""The damping also has the square of this many times the error, so a command out of reach only stretches the arm."""


def torque_gains(world: World) -> tuple[float, float] | None:
    """kp and kd if the robot is driven by computed torque; None if it takes positions only."""
    gains = mjcf.numeric(world.model, "robot/computed_torque")
    return None if gains is None else (gains[0], gains[1])


def fixed_coordinates(world: World) -> int:
    """How many of the tool's coordinates a contact task fixes: its axis too, on an arm with enough joints."""
    return AXIS if world.size >= AXIS else POSITION


class ArmControl(Protocol):
    def follow(self, plant: Plant, command: Command, row: int) -> None:
        """Step `plant` through period number `row` of an episode."""
        ...


class ComputedTorque:
    """Follows a tool point and its velocity, for one physics step. So near the tool, IK is one linear step."""

    def __init__(self, world: World, gains: tuple[float, float]) -> None:
        self._slides = world.slides
        self._gains = gains

    def follow(self, plant: Plant, command: Command, row: int) -> None:
        assert command.tool_point is not None and command.tool_velocity is not None
        kp, kd = self._gains
        J = point_jacobian(plant.axes, plant.anchors, plant.position, self._slides)
        error = command.tool_point - plant.position
        damping = _LEAST_DAMPING + (_DAMPING_GROWTH * norm(error)) ** 2
        # kp times the joint error that this gives is kp (q_d - q) + kd q_d', so one solve does for both terms.
        joint_error = least_norm(J, error + kd / kp * command.tool_velocity, damping)
        plant.step(computed_torque(plant.dynamics(), joint_error, 0.0, self._gains))


class JointServo:
    """Follows joints, as a robot that takes positions does."""

    def __init__(self, servo: ServoSettings) -> None:
        self._servo = servo

    def follow(self, plant: Plant, command: Command, row: int) -> None:
        assert command.joints is not None
        plant.hold(command.joints, self._servo)


class ToolServo:
    """Follows a tool point on the joint servo, with the tool axis and the elbow of `posture` (time, joint)."""

    def __init__(self, world: World, servo: ServoSettings, posture: Array) -> None:
        self._servo = servo
        self._posture = posture
        self._limits = world.limits
        self._fixed = fixed_coordinates(world)
        self._chain = Chain.of(world).on(world.base)
        self._tool_poses = self._chain.forward(posture)
        self._joints = posture[0]

    def follow(self, plant: Plant, command: Command, row: int) -> None:
        count = len(plant.position)
        if row == 0:
            self._joints = np.tile(self._posture[0], (count, 1))
        target = np.tile(self._tool_poses[row], (count, 1, 1))
        target[:, :3, 3] = command.tool_point
        # The last joints, moved on as the posture moves, are so near that one Newton step solves IK.
        guess = self._joints + self._posture[row] - self._posture[max(row - 1, 0)]
        solved = self._chain.newton(guess, target, self._fixed, TRACKING_DAMPING)
        self._joints = np.fmin(np.fmax(solved, self._limits.lower), self._limits.upper)
        plant.hold(self._joints, self._servo)
