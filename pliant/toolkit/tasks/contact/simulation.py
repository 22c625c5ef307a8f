"""Episodes of a contact task under admittance control, in a batch, one action period at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.world import World
from pliant.settings import Section, setting
from pliant.toolkit.control.admittance import Admittance, advance
from pliant.toolkit.control.servo import ServoSettings, computed_torque
from pliant.toolkit.kinematics import AXIS, POSITION, Chain, jacobian, least_norm
from pliant.toolkit.tasks.contact.plant import Configure, Plant
from pliant.toolkit.tasks.contact.task import ContactTask, Trace

Policy = Callable[[Array], Array]
"""From states (episode, state) to actions (episode, action)."""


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


def torque_gains(world: World) -> tuple[float, float] | None:
    """kp and kd if the robot is driven by computed torque; None if it takes positions only."""
    gains = mjcf.numeric(world.model, "robot/computed_torque")
    return None if gains is None else (gains[0], gains[1])


def fixed_coordinates(world: World) -> int:
    """A contact task fixes the tool's axis too, on an arm with enough joints."""
    return AXIS if world.size >= AXIS else POSITION


def whole(span: float, period: float, what: str, unit: str) -> int:
    count = round(span / period)
    if count < 1 or abs(span / period - count) > 1e-6:
        raise InputError(f"{what} ({span:g} s) must be a whole number of {unit} ({period:g} s). Change one of them.")
    return count


class Simulation:
    """`reset`, then `steps` times `state` and `step`; or `run`, which does both for a whole episode."""

    def __init__(self, task: ContactTask, rig: Rig, count: int, training: bool = False) -> None:
        self.task, self.rig, self.count = task, rig, count
        settings, servo, self._gains = rig.settings, rig.servo, torque_gains(rig.world)
        if self._gains is None:
            self.period, timestep = 1 / servo.rate_hz, 1 / servo.rate_hz / servo.substeps
        else:
            self.period = timestep = settings.training_timestep if training else settings.timestep
        self.ticks = whole(settings.action_period, self.period, "simulation.action_period", "control periods")
        self.steps = whole(task.duration, settings.action_period, "The task's duration", "simulation.action_period")
        self.t = np.arange(self.steps * self.ticks + 1) * self.period
        self.plant = Plant(rig.world, count, timestep)
        self._chain = Chain.of(rig.world).on(rig.world.base)
        self._axes = np.array(task.axes) @ rig.world.frame[:3, :3].T
        self._centre = poses.apply(rig.world.frame, task.centre)
        if rig.posture is None:
            self._start = self._reach(poses.apply(rig.world.frame, task.reference(self.t[:1])[0]))
        else:
            self._start, self._posture = rig.posture[0], rig.posture
            self._attitude = self._chain.forward(rig.posture)

    def _reach(self, point: Array) -> Array:
        """Joints that put the tool at `point`, found from the robot's home."""
        joints, target = self.rig.world.home, poses.pose(point)
        for _ in range(100):
            joints = self._chain.newton(joints, target, POSITION)
            if norm(self._chain.forward(joints)[:3, 3] - point) < 1e-10:
                return joints
        raise InputError(f"{self.rig.world.robot} cannot reach the task's start, {point}. Change the task's `mount`.")

    def reset(
        self,
        scenes: Sequence[ContactTask],
        noise: Array | None = None,
        delay: Array | int = 0,
        path: Array | None = None,
        configure: Sequence[Configure] | None = None,
    ) -> None:
        """Start one episode in each scene.

        `noise` (episode, time, axis) is added to the force reading, which is `delay` (episode,) samples older than
        usual. With `path` (time, 3) the robot follows that instead, and does not yield. `configure` stands in for each
        scene's own.
        """
        self.plant.reset(configure or [scene.configure for scene in scenes], self._start)
        self.plant.latch(True)
        references = np.stack([scene.reference(self.t) if path is None else path for scene in scenes], axis=1)
        references = references @ self.rig.world.frame[:3, :3].T + self.rig.world.frame[:3, 3]
        self._reference = np.concatenate([references, np.gradient(references, self.period, axis=0)], axis=-1)
        self._yielding = np.kron(np.eye(2), self._axes) * (path is None)
        self._delay = np.broadcast_to(delay + (self.rig.servo.delay if self._gains is None else 0), self.count)
        self._noise = np.zeros((self.count, len(self.t), len(self._axes))) if noise is None else noise
        self._deflection = np.zeros((self.count, 2 * len(self._axes)))
        self._total = np.zeros((self.count, self.rig.admittance.actions))
        self._command = np.tile(self._start, (self.count, 1))
        self._samples = np.zeros((self.count, len(self.t), self.plant.sample().shape[1]))
        self._samples[:, 0] = self.plant.sample()
        self._stiffness = np.zeros((self.count, len(self.t), len(self._axes), len(self._axes)))
        self._episodes, self._late, self._tick = np.arange(self.count), self._delay.any(), 0

    def noise(self, rng: np.random.Generator, count: int) -> Array:
        """Readings' noise for `count` episodes, at the level of the settings."""
        return self.rig.settings.force_noise * rng.standard_normal((count, len(self.t), len(self._axes)))

    def _reading(self) -> Array:
        when = (self._episodes, np.maximum(self._tick - self._delay, 0)) if self._late else (slice(None), self._tick)
        return self._samples[(*when, slice(3, 6))] @ self._axes.T + self._noise[:, self._tick]

    def state(self) -> Array:
        """(episode, state): position, velocity and force along the compliant axes, scaled, and a final 1."""
        position, velocity = (self.plant.position - self._centre) @ self._axes.T, self.plant.velocity @ self._axes.T
        sensed = self.task.sensed(position, velocity, self._reading())
        return np.column_stack([sensed, np.ones(self.count)]) / self.task.state_scale

    def step(self, action: Array) -> Trace:
        """Change K by `action` (episode, action), and run one action period. Returns that period's samples."""
        self._total = self._total + action
        return self.trace(self._run_period(self.rig.admittance.stiffness(self._total)))

    def _run_period(self, K: Array) -> slice:
        first = self._tick
        transition = self.rig.admittance.transition(K, self.period)
        for _ in range(self.ticks):
            self._deflection = advance(transition, self._deflection, self._reading())
            wanted = self._reference[self._tick] - self._deflection @ self._yielding
            if self._gains is None:
                self._servo(wanted)
            else:
                self._computed_torque(wanted, self._gains)
            self._tick += 1
            self._samples[:, self._tick] = self.plant.sample()
        self._stiffness[:, first : self._tick + 1] = K[:, None]
        return slice(first + 1, self._tick + 1)

    def _computed_torque(self, wanted: Array, gains: tuple[float, float]) -> None:
        """`wanted` (episode, 6) is the tool's position and velocity. So near the tool, IK is one linear step."""
        plant = self.plant
        J = jacobian(plant.axes, plant.anchors, plant.position, self._chain.slides)[:, :3]
        kp, kd = gains
        away = wanted[:, :3] - plant.position
        damping = 2e-5 + (5 * norm(away)) ** 2  # a command that is out of reach stretches the arm, and no more
        error = least_norm(J, away + kd / kp * wanted[:, 3:], damping)
        plant.step(computed_torque(plant.dynamics(), error, 0.0, gains))

    def _servo(self, wanted: Array) -> None:
        """The last command, moved on as the posture moves, is so near that one Newton step solves IK."""
        now, limits = self._tick, self.rig.world.limits
        target = np.tile(self._attitude[now], (self.count, 1, 1))
        target[:, :3, 3] = wanted[:, :3]
        guess = self._command + self._posture[now] - self._posture[max(now - 1, 0)]
        solved = self._chain.newton(guess, target, fixed_coordinates(self.rig.world), 1e-6)
        self._command = np.fmin(np.fmax(solved, limits.lower), limits.upper)
        self.plant.hold(self._command, self.rig.servo)

    def trace(self, span: slice | None = None) -> Trace:
        """The episodes so far, or a span of their samples."""
        span = span or slice(self._tick + 1)
        return self.plant.trace(self.t[span], self._samples[:, span], self._stiffness[:, span])

    def run(self, policy: Policy | None = None, schedule: Array | None = None) -> Trace:
        """Whole episodes, with K from `policy` or from `schedule` (step, axis, axis), or else left as it starts."""
        admittance = self.rig.admittance
        for index in range(self.steps):
            if policy is not None:
                self._total = self._total + policy(self.state())
            K: Any = admittance.stiffness(self._total) if schedule is None else schedule[index]
            self._run_period(np.broadcast_to(K, self._stiffness[:, 0].shape))
            self.plant.require_sound()
        return self.trace()
