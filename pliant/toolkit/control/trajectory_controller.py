"""The controller that replays samples, whatever the robot reports."""

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.control.controller import Command, RobotState


class TrajectoryController:
    """Commands the sample that is due at the state's time, and the last one from then on.

    `joints` are (time, ..., joint) and `tool_points` (time, ..., 3). Their rows are `period` seconds apart, and the
    first is due at `start`.
    """

    def __init__(
        self, period: float, joints: Array | None = None, tool_points: Array | None = None, start: float = 0.0
    ) -> None:
        self._period = period
        self._start = start
        self._joints = joints
        self._tool_points = tool_points
        self._tool_velocities = None if tool_points is None else np.gradient(tool_points, period, axis=0)

    def step(self, state: RobotState) -> Command:
        row = max(round((state.time - self._start) / self._period), 0)
        return Command(_at(self._joints, row), _at(self._tool_points, row), _at(self._tool_velocities, row))


def _at(samples: Array | None, row: int) -> Array | None:
    if samples is None:
        return None
    return samples[min(row, len(samples) - 1)]
