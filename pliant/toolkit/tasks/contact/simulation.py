"""A batch of episodes of a contact task on a simulated robot, under the task's admittance or any other controller."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models.world import World
from pliant.settings import Section, setting
from pliant.toolkit.control.admittance import Admittance
from pliant.toolkit.control.admittance_controller import (
    AdmittanceController,
    HeldStiffness,
    PolicyStiffness,
    StiffnessSource,
)
from pliant.toolkit.control.controller import Controller, Policy, roll_out
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.trajectory_controller import TrajectoryController
from pliant.toolkit.kinematics import POSITION, Chain
from pliant.toolkit.tasks.contact.arm_control import ArmControl, ComputedTorque, ToolServo, torque_gains
from pliant.toolkit.tasks.contact.placed_task import PlacedTask
from pliant.toolkit.tasks.contact.plant import Configure, Plant
from pliant.toolkit.tasks.contact.simulated_robot import ForceSensor, SimulatedRobot
from pliant.toolkit.tasks.contact.task import ContactTask, Trace

_NEWTON_STEPS = 100
"""At most, from the robot's home to the task's start."""
_AT_START = 1e-10
"""Metres from the task's start at which the tool is there. A latch would turn a larger gap into a force."""
_WHOLE = 1e-6
"""How far from a whole number the ratio of two periods may be."""


@dataclass(frozen=True)
class SimulationSettings(Section):
    section = "simulation"
    timestep: float = setting(0.001, 1e-4, 0.004, "s")
    """Of physics, control and admittance, on an arm driven by computed torque."""
    training_timestep: float = setting(0.002, 1e-4, 0.004, "s")
    action_period: float = setting(0.04, 0.004, 0.5, "s")
    force_noise: float = setting(0.2, 0, 20, "N")
    """The standard deviation of the force reading in random scenes."""


@dataclass(frozen=True, eq=False)
class Rig:
    """A robot placed at a task, with its controllers' settings."""

    world: World
    admittance: Admittance
    settings: SimulationSettings
    servo: ServoSettings
    posture: Array | None = None
    """Joints (time, joint) along the task at the servo's rate, whose tool axis and elbow a servo robot keeps."""


class Simulation:
    """`count` episodes at once. `reset` begins them, and one of three things then plays them.

    A learner calls `state` and `step`, `steps` times. `run` plays them under a policy, and `perform` under any
    controller.
    """

    def __init__(self, task: ContactTask, rig: Rig, count: int, training: bool = False) -> None:
        self.task = task
        self.rig = rig
        self.count = count
        self._placed = PlacedTask(task, rig.world.frame)

        settings, servo = rig.settings, rig.servo
        gains = torque_gains(rig.world)
        self._control: ArmControl
        if gains is None:
            assert rig.posture is not None
            self._control = ToolServo(rig.world, servo, rig.posture)
            self._least_delay = servo.delay
            self.period = 1 / servo.rate_hz
            timestep = self.period / servo.substeps
        else:
            self._control = ComputedTorque(rig.world, gains)
            self._least_delay = 0
            self.period = settings.training_timestep if training else settings.timestep
            timestep = self.period

        action_period = settings.action_period
        self._periods_per_step = _whole(action_period, self.period, "simulation.action_period", "control periods")
        self.steps = _whole(task.duration, action_period, "The task's duration", "simulation.action_period")
        self.t = np.arange(self.steps * self._periods_per_step + 1) * self.period
        self.plant = Plant(rig.world, count, timestep)
        if rig.posture is None:
            self._start = _joints_at(rig.world, poses.apply(rig.world.frame, task.reference(self.t[:1])[0]))
        else:
            self._start = rig.posture[0]

    def reset(
        self,
        scenes: Sequence[ContactTask],
        noise: Array | None = None,
        delay: Array | int = 0,
        configure: Sequence[Configure] | None = None,
    ) -> None:
        """Begin one episode in each scene.

        `noise` (episode, time, axis) is added to the force reading, which is `delay` (episode,) samples older than
        usual. `configure` stands in for each scene's own.
        """
        self.plant.reset(configure or [scene.configure for scene in scenes], self._start)
        axes = self._placed.axes
        sensor = ForceSensor(delay + self._least_delay, noise, axes)
        throughout = (0, len(self.t))
        self._robot = SimulatedRobot(self.plant, self._control, sensor, self.t, throughout, len(axes))
        self._reference = self.trajectory_controller(np.stack([scene.reference(self.t) for scene in scenes], axis=1))
        self._actions = HeldStiffness(self.rig.admittance)
        self._controller = self.admittance_controller(self._actions)

    def noise(self, rng: np.random.Generator, count: int) -> Array:
        """Noise (episode, time, axis) for the force readings of `count` episodes, at the level of the settings."""
        return self.rig.settings.force_noise * rng.standard_normal((count, len(self.t), len(self._placed.axes)))

    def trajectory_controller(self, path: Array) -> TrajectoryController:
        """A controller that follows `path` (time, ..., 3), which is in the task frame and at the times `t`."""
        frame = self.rig.world.frame
        return TrajectoryController(self.period, tool_points=path @ frame[:3, :3].T + frame[:3, 3])

    def admittance_controller(self, source: StiffnessSource) -> AdmittanceController:
        """The rig's admittance about the references of the scenes that were last reset, with K from `source`."""
        action_period = self._periods_per_step * self.period
        return AdmittanceController(
            self.rig.admittance, self._placed.axes, self._reference, source, self.period, action_period
        )

    def policy_controller(self, policy: Policy) -> AdmittanceController:
        """The same admittance, with K from `policy`."""
        return self.admittance_controller(PolicyStiffness(self.rig.admittance, policy, self._placed.observe))

    def state(self) -> Array:
        """What a policy sees now, (episode, feature)."""
        return self._placed.observe(self._robot.read())

    def step(self, action: Array) -> Trace:
        """Change K by `action` (episode, action), and run one action period. Returns that period's samples."""
        first = self._robot.row + 1
        self._actions.add(action)
        roll_out(self._robot, self._controller, self._periods_per_step)
        return self._robot.trace(first)

    def trace(self) -> Trace:
        """The episodes so far."""
        return self._robot.trace()

    def perform(self, controller: Controller) -> Trace:
        """The whole episodes under `controller`, which commands tool points."""
        for _ in range(self.steps):
            roll_out(self._robot, controller, self._periods_per_step)
            self.plant.require_sound()
        return self.trace()

    def run(self, policy: Policy | None = None) -> Trace:
        """The whole episodes under the admittance, with K from `policy`, or else held as it starts."""
        return self.perform(self._controller if policy is None else self.policy_controller(policy))


def _whole(span: float, period: float, what: str, unit: str) -> int:
    """How many times `period` goes into `span`. Raises unless that is a whole number."""
    count = round(span / period)
    if count < 1 or abs(span / period - count) > _WHOLE:
        raise InputError(f"{what} ({span:g} s) must be a whole number of {unit} ({period:g} s). Change one of them.")
    return count


def _joints_at(world: World, start: Array) -> Array:
    """Joints that put the tool at the point `start`, found from the robot's home."""
    chain = Chain.of(world).on(world.base)
    target = poses.pose(start)
    joints = world.home
    for _ in range(_NEWTON_STEPS):
        joints = chain.newton(joints, target, POSITION)
        if norm(chain.forward(joints)[:3, 3] - start) < _AT_START:
            return joints
    raise InputError(f"{world.robot} cannot reach the task's start, {start}. Change the task's `mount`.")
