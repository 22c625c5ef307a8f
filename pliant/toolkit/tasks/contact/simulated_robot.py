"""A plant as the robot that a controller steps, for one batch of episodes, with the record of what happened."""

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.control.controller import Command, RobotState
from pliant.toolkit.tasks.contact.arm_control import ArmControl
from pliant.toolkit.tasks.contact.plant import FORCE, JOINTS, TOOL_POINT, Plant
from pliant.toolkit.tasks.contact.task import Trace


class ForceSensor:
    """A reading that is `delay` (episode,) samples old, with `noise` (episode, time, axis) along `axes` (axis, 3)."""

    def __init__(self, delay: Array | int, noise: Array | None = None, axes: Array | None = None) -> None:
        self._delay = delay
        self._is_late = bool(np.any(delay))
        self._noise = noise
        self._axes = np.eye(3) if axes is None else axes

    def read(self, forces: Array, row: int) -> Array:
        """The wrench (episode, 6) that is reported at `row`, given the true forces (episode, time, 3) up to then."""
        if self._is_late:
            rows = np.maximum(row - self._delay, 0)
            force = forces[np.arange(len(forces)), rows]
        else:
            force = forces[:, row]
        if self._noise is not None:
            force = force + self._noise[:, row] @ self._axes
        wrench = np.zeros((len(forces), 6))
        wrench[:, :3] = force
        return wrench


class SimulatedRobot:
    """Starts from a plant that has just been reset, and can be stepped to the last of the times `t`.

    `grip` gives the rows at which the scene's latch, if it has one, closes and opens. K is recorded for so many `axes`.
    """

    def __init__(
        self, plant: Plant, control: ArmControl, sensor: ForceSensor, t: Array, grip: tuple[int, int], axes: int = 1
    ) -> None:
        self._plant = plant
        self._control = control
        self._sensor = sensor
        self._t = t
        self._grip = grip
        self.row = 0
        """The number of periods so far, and so the row of the latest sample."""

        first = plant.sample()
        self._samples = np.zeros((len(first), len(t), first.shape[1]))
        self._samples[:, 0] = first
        self._stiffness = np.zeros((len(first), len(t), axes, axes))
        self._tool_points = self._samples[..., TOOL_POINT]
        self._forces = self._samples[..., FORCE]
        self._joints = self._samples[..., JOINTS][..., : plant.world.size]

    def read(self) -> RobotState:
        row = self.row
        return RobotState(
            time=self._t.item(row),
            joints=self._joints[:, row],
            speeds=self._plant.speeds.copy(),
            wrench=self._sensor.read(self._forces, row),
            tool_point=self._tool_points[:, row],
            tool_velocity=self._plant.velocity.copy(),
        )

    def follow(self, command: Command) -> None:
        row = self.row
        if row in self._grip:
            self._plant.latch(closed=row == self._grip[0])
        self._control.follow(self._plant, command, row)
        self.row += 1
        self._samples[:, self.row] = self._plant.sample()
        if command.stiffness is not None:  # at both ends of the period, so that the last sample has a K too
            self._stiffness[:, row : row + 2] = command.stiffness[..., None, :, :]

    def trace(self, first: int = 0) -> Trace:
        """The samples from row `first` to the latest, in the task frame. Raises if a simulation has diverged."""
        rows = slice(first, self.row + 1)
        return self._plant.trace(self._t[rows], self._samples[:, rows], self._stiffness[:, rows])
