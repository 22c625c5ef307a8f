"""Playing a plan's exact samples on the simulated joint servo."""

from dataclasses import dataclass, replace

import numpy as np

from pliant import poses, storage
from pliant.arrays import Array, norm
from pliant.models.world import World
from pliant.toolkit.control.controller import roll_out
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.trajectory_controller import TrajectoryController
from pliant.toolkit.hausdorff import hausdorff
from pliant.toolkit.tasks.contact.arm_control import JointServo
from pliant.toolkit.tasks.contact.plant import Configure, Plant
from pliant.toolkit.tasks.contact.simulated_robot import ForceSensor, SimulatedRobot
from pliant.toolkit.tasks.contact.task import ContactTask, Trace
from pliant.transfer.plan import Plan

_SETTLING = 0.5
"""Seconds for which the last sample is held, so that the arm gets to the end of the path."""
_SAME_SAMPLE = 1e-6
"""Seconds. Times that are nearer than this are those of one sample, rounded differently."""


@dataclass(frozen=True, eq=False)
class Playback:
    """What the arm did when a plan was played, beside what was planned."""

    trace: Trace
    planned: Array
    """The tool point (time, 3) wanted at each time of the trace, in the task frame."""
    world: World
    """With the scene as it was met, where that is known."""

    @property
    def path_deviation(self) -> float:
        """Metres between the planned path and the one taken, whatever the timing."""
        return hausdorff(self.planned, self.trace.position)

    @property
    def tracking_error(self) -> float:
        """The tool's largest distance, in metres, from where it should have been at that time."""
        return float(norm(self.planned - self.trace.position).max())

    def during(self, plan: Plan) -> Trace:
        """The task's part of the trace, whose times are the plan's, in the task's own time."""
        start, end = np.array(plan.task_span) / plan.rate_hz
        first, after = np.searchsorted(self.trace.t, [start - _SAME_SAMPLE, end + _SAME_SAMPLE])
        part = self.trace.between(first, after - 1)
        return replace(part, t=part.t / (plan.slow_down or 1))

    def scores(self, plan: Plan, task: ContactTask | None) -> dict[str, float]:
        """The two errors in millimetres, and the task's own scores or, for any other plan that presses, its force."""
        scores = {"path_deviation_mm": 1000 * self.path_deviation, "tracking_error_mm": 1000 * self.tracking_error}
        if task:
            scores |= {name: float(value) for name, value in task.scores(self.during(plan)).items()}
        elif plan.skill is None and plan.trajectory.wrench.any():
            scores["planned_peak_n"] = float(norm(plan.trajectory.wrench[:, :3]).max())
            scores["force_peak_n"] = float(norm(self.trace.force).max())
        storage.require_finite({name: np.array(value) for name, value in scores.items()}, "the playback")
        return scores


def play_on_servo(plan: Plan, servo: ServoSettings, configure: Configure) -> Playback:
    """What the plan's samples do on `servo`, which must run at their rate. `configure` may change the scene."""
    joints = plan.trajectory.joints
    period = 1 / servo.rate_hz
    rows = np.arange(len(joints) + round(_SETTLING * servo.rate_hz))

    plant = Plant(plan.world, 1, period / servo.substeps)
    plant.reset([configure], joints[0])
    robot = SimulatedRobot(plant, JointServo(servo), ForceSensor(servo.delay), rows / servo.rate_hz, plan.task_span)
    roll_out(robot, TrajectoryController(period, joints), len(rows) - 1)

    planned_in_world = plan.poses[rows.clip(max=len(joints) - 1), :3, 3]
    planned = poses.apply(poses.inverse(plan.world.frame), planned_in_world)
    return Playback(robot.trace().episode(0), planned, plan.world.configured(configure))
