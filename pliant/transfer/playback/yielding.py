"""The modes `schedule` and `policy`: the skill's admittance controller on a robot, as an offset from the plan.

The controller is the one that ran in training. What a robot adds is here: the offset must stay in an envelope, it
comes to rest when the task is over, and it is turned into joints next to the planned ones. The admittance runs in the
task's own time, so a slower playback has the same path, and more damping in real time.
"""

from dataclasses import dataclass

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.toolkit.control.admittance import Admittance
from pliant.toolkit.control.admittance_controller import (
    SAME_TIME,
    AdmittanceController,
    PolicyStiffness,
    ScheduledStiffness,
)
from pliant.toolkit.control.controller import Command, Policy, RobotState, roll_out
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.control.trajectory_controller import TrajectoryController
from pliant.toolkit.kinematics import AXIS, TRACKING_DAMPING
from pliant.toolkit.tasks.contact.placed_task import PlacedTask
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.drivers.driver import Stop
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact, planned_force
from pliant.transfer.playback.guards import ForceTrip
from pliant.transfer.playback.probed_surface import ProbedSurface
from pliant.transfer.playback.segments import Segment, SegmentPlanner
from pliant.transfer.playback.spring import Spring

_FADING = 0.03
"""Seconds: the time constant with which the offset stops changing when the task is over."""
_COASTING = 0.1
"""Braking covers about as much as this many seconds at full speed."""


@dataclass(frozen=True, eq=False)
class Feedback:
    """A skill, to be run online: from `policy` if there is one, and otherwise from the plan's schedule."""

    task: ContactTask
    admittance: Admittance
    action_period: float
    policy: Policy | None

    def stability(self, planner: SegmentPlanner, contact: float, pace: float) -> Stability:
        """On a contact of so many N/m. `pace` is the task's seconds that pass in a real one."""
        in_real_time = self.admittance._replace(
            mass=self.admittance.mass / pace**2, damping=self.admittance.damping / pace
        )
        return Stability.of(planner.servo_model.loop(), in_real_time, contact)

    def controller(self, plan: Plan, start: float, period: float) -> AdmittanceController:
        """For one episode, which is stepped every `period` from `start` on. Both are in the task's seconds."""
        assert plan.skill is not None
        placed = PlacedTask(self.task, plan.world.frame)
        if self.policy is None:
            source = ScheduledStiffness(plan.skill.schedule)
        else:
            source = PolicyStiffness(self.admittance, self.policy, placed.observe)
        t = np.arange(start, self.task.duration + period, period).clip(max=self.task.duration)
        points = poses.apply(plan.world.frame, self.task.reference(t))
        reference = TrajectoryController(period, tool_points=points, start=start)
        return AdmittanceController(self.admittance, placed.axes, reference, source, period, self.action_period)


class Yielding:
    """The controller of one playback of the plan's `segment`. It raises `ForceTrip` on leaving the `envelope`."""

    def __init__(
        self, feedback: Feedback, plan: Plan, planner: SegmentPlanner, segment: Segment, envelope: float, pace: float
    ) -> None:
        self._plan = plan
        self._segment = segment
        self._chain = planner.chain
        self._period = planner.period
        self._envelope = envelope
        self._poses = self._chain.forward(segment.joints)
        self._points = self._poses[:, :3, 3]
        self._task_times = (segment.sample - plan.task_span[0]) / plan.rate_hz / (plan.slow_down or 1)
        self._tool = _ToolOffset(feedback, plan, self._points, self._task_times, self._period, envelope, pace)
        self._joint_offset = np.zeros(plan.world.size)

    def step(self, state: RobotState) -> Command:
        """The planned joints plus the offset, and the tool point that they give."""
        command = self._tool.step(state)
        row = round(state.time / self._period)
        planned = self._segment.joints[row]
        if self._task_times[row] >= 0:
            target = self._poses[row].copy()
            target[:3, 3] = command.tool_point
            solved = self._chain.newton(planned + self._joint_offset, target, AXIS, TRACKING_DAMPING)
            self._joint_offset = solved - planned
        return command._replace(joints=planned + self._joint_offset)

    def peak_on(self, contact: Contact, spring: Spring) -> float:
        """The largest force, in newtons, on the surface as measured if the arm followed exactly.

        It raises `Stop` if the tool would leave the envelope. It uses the episode up.
        """
        forces = planned_force(self._plan)
        samples = np.rint(self._segment.sample).astype(int).clip(0, len(forces) - 1)
        surface = ProbedSurface(contact, spring, self._points, forces[samples], self._period)
        try:
            roll_out(surface, self._tool, len(samples))
        except ForceTrip:
            raise Stop(_outside("would leave", self._envelope)) from None
        return surface.peak


class _ToolOffset:
    """Commands the planned tool `points` (time, 3), which are due at `task_times`, plus the admittance's offset."""

    def __init__(
        self,
        feedback: Feedback,
        plan: Plan,
        points: Array,
        task_times: Array,
        period: float,
        envelope: float,
        pace: float,
    ) -> None:
        self._points = points
        self._task_times = task_times
        self._period = period
        self._envelope = envelope
        self._pace = pace
        self._duration = feedback.task.duration
        self._axes = PlacedTask(feedback.task, plan.world.frame).axes
        start = float(task_times[task_times >= 0][0])
        self._admittance = feedback.controller(plan, start, pace * period)
        self._offset = np.zeros(len(self._axes))  # metres along each compliant axis
        self._drift = np.zeros(len(self._axes))  # the offset's change in the last period

    def step(self, state: RobotState) -> Command:
        row = round(state.time / self._period)
        task_time = self._task_times[row]
        if task_time >= self._duration - SAME_TIME:
            self._drift = self._drift * np.exp(-self._period / _FADING)
        elif task_time >= 0:
            in_task_time = state._replace(time=task_time, tool_velocity=state.tool_velocity / self._pace)
            wanted = self._admittance.step(in_task_time).tool_point
            assert wanted is not None
            self._drift = self._axes @ (wanted - self._points[row]) - self._offset
        self._offset = self._offset + self._drift

        after_braking = self._offset + self._drift * _COASTING / self._period
        if not np.abs([self._offset, after_braking]).max() <= self._envelope:  # so that NaN trips too
            raise ForceTrip(_outside("is leaving", self._envelope))
        return Command(tool_point=self._points[row] + self._offset @ self._axes)


def _outside(verb: str, envelope: float) -> str:
    return (
        f"The tool {verb} the envelope of {1000 * envelope:g} mm around the plan: the scene is too unlike "
        "the planned one. Calibrate from this log, and transfer again."
    )
