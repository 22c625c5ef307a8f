"""A contact task as a controller meets it: in the world's axes, where a robot's readings and commands are."""

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.toolkit.control.controller import RobotState
from pliant.toolkit.tasks.contact.task import ContactTask


class PlacedTask:
    """`frame` is the pose of the task frame in the world."""

    def __init__(self, task: ContactTask, frame: Array) -> None:
        self.task = task
        self.axes = np.array(task.axes) @ frame[:3, :3].T
        """The compliant axes (axis, 3)."""
        self._centre = poses.apply(frame, task.centre)

    def observe(self, state: RobotState) -> Array:
        """What a policy sees (..., feature): position, velocity and force along the axes, and a 1; all scaled."""
        position = (state.tool_point - self._centre) @ self.axes.T
        velocity = state.tool_velocity @ self.axes.T
        force = state.wrench[..., :3] @ self.axes.T
        sensed = self.task.sensed(position, velocity, force)
        constant = np.ones((*sensed.shape[:-1], 1))
        return np.concatenate([sensed, constant], axis=-1) / self.task.state_scale
