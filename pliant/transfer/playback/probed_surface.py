"""A model of the surface that the probe has measured, on which a feedback mode is tried before it is played.

The probe touches one point, and the surface may curve. But a skill's planned force was simulated on the modelled
surface, so that force over the planned stiffness is how deep the planned path lies in it, whatever its shape. The
measured offset and the tool's departure from the plan are added to that depth, and the measured stiffness makes it a
force.
"""

import numpy as np

from pliant.arrays import Array, norm
from pliant.toolkit.control.controller import Command, RobotState
from pliant.transfer.playback.contact import PRESSING, Contact
from pliant.transfer.playback.spring import Spring


class ProbedSurface:
    """A tool that follows each command exactly, on that surface. `points` and `forces` (time, 3) are the planned."""

    def __init__(self, contact: Contact, spring: Spring, points: Array, forces: Array, period: float) -> None:
        self._push = contact.push
        self._spring = spring
        self._planned_points = points
        self._period = period

        loads = norm(forces)
        pressing = loads > PRESSING
        by_force = loads / contact.stiffness
        by_plane = (points - contact.point) @ contact.push  # no force says how wide a gap is
        self._planned_depths = np.where(pressing, by_force, np.minimum(by_plane, by_force))
        self._directions = np.tile(contact.push, (len(points), 1))
        self._directions[pressing] = forces[pressing] / loads[pressing, None]

        self.peak = 0.0
        """The largest force so far, in newtons."""
        self._row = 0
        self._point = points[0]
        self._move_to(points[0])

    def read(self) -> RobotState:
        no_joints = np.empty(0)
        wrench = np.append(self._force, np.zeros(3))
        return RobotState(self._row * self._period, no_joints, no_joints, wrench, self._point, self._velocity)

    def follow(self, command: Command) -> None:
        assert command.tool_point is not None
        self._move_to(command.tool_point)
        self._row += 1

    def _move_to(self, point: Array) -> None:
        """Put the tool at `point`, in place of the present row's planned one."""
        row = self._row
        depth = self._planned_depths[row] + (point - self._planned_points[row]) @ self._push
        load = self._spring.stiffness * max(depth - self._spring.offset, 0)
        self._force = load * self._directions[row]
        self._velocity = (point - self._point) / self._period
        self._point = point
        self.peak = max(self.peak, float(load))
