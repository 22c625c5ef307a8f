"""What stands between a reaching policy and the arm: the observation, and the way from an action to PD targets.

It needs only what a real controller has: joint readings, the goal and the arm's geometry. Runs on NumPy and on JAX;
every array has a leading axis of samples.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, matvec, namespace, norm
from pliant.toolkit.kinematics import POSITION, Chain, least_norm
from pliant.toolkit.tasks.reaching.guard import Guard, steer, stopping_speed

JOINTS = 0
"""Beside `POSITION`, `AXIS` and `POSE`: the goal fixes the joints themselves."""
LEVER = 0.15
"""Metres that a radian of error counts as, so that 5 mm weigh as much as 2°."""


class Command(NamedTuple):
    """The PD target at the end of the period, and the velocity that brought it there: the last action, smoothed."""

    target: Array
    velocity: Array


class Percept(NamedTuple):
    observation: Array
    scale: Array
    """The share of full speed that an action of 1 stands for. It shrinks with the error, and exploration with it."""
    gaps: Array
    gradients: Array


@dataclass(frozen=True, eq=False)
class Controller:
    chain: Chain
    guard: Guard
    fixed: int
    """What a goal fixes. A goal is (sample, joint) for `JOINTS`, and otherwise a pose (sample, 4, 4)."""
    lower: Array
    upper: Array
    speed: Array
    acceleration: Array
    period: float
    smoothing: float
    """The share of the last velocity that stays in the next."""
    tolerance: Array
    """On the distance, and on the angle of the tool or of the worst joint."""
    patience: int
    """After this many periods on one goal, an arm within the tolerance is parked.

    Against a joint limit a policy would creep through the last millimetres for many seconds.
    """

    def sense(self, q: Array, qd: Array, goal: Array, command: Command, age: Array | int = 0) -> Percept:
        """`age` counts the periods on this goal.

        Stored policies depend on each feature and on their order: a change here needs a new format of runs.
        """
        xp = namespace(q)
        frames = xp.stack(self.chain.frames(q), 1)
        gaps, gradients = self.guard.gaps(frames, self.chain.slides)
        gaps = gaps + matvec(gradients, command.target - q)  # as they will be once the arm has caught up
        stride = self.speed * self.period
        if self.fixed == JOINTS:
            steps, features = [goal - q], [goal, goal - q]
            size, there = xp.abs(steps[0] / stride).max(-1), xp.abs(steps[0]).max(-1) < self.tolerance[1]
        else:
            error, steps = self._linearise(q, goal)
            tool = frames[:, -1, :3]
            features = [goal[:, :3].reshape(len(q), -1), tool.reshape(len(q), -1), error]
            for part in (error[:, :3], error[:, 3:])[: 1 + (self.fixed != POSITION)]:
                length = norm(part)[:, None] + 5e-4
                features += [part / length, xp.log(length)]
            ahead = q + steps[0]
            features += [xp.tanh(4 * (ahead - xp.clip(ahead, self.lower, self.upper))), xp.sin(ahead), xp.cos(ahead)]
            size = xp.abs(steps[0] / stride).max(-1) + 2 * norm(error) / stride.mean()
            there = (norm(error[:, :3]) < self.tolerance[0]) & (norm(error[:, 3:]) < LEVER * self.tolerance[1])
        scale = xp.clip(size / 3, 0.003, 1)[:, None]
        for step in steps:
            strides = step / stride
            features += [strides / xp.maximum(xp.abs(strides).max(-1, keepdims=True), 2 * scale), xp.tanh(step)]
        motion = xp.concatenate([qd / self.speed, command.velocity / self.speed], -1)
        features += [q, xp.sin(q), xp.cos(q), xp.clip(motion / scale, -3, 3), xp.log(scale)]
        features += [xp.exp(-8 * (self.upper - q)) - xp.exp(-8 * (q - self.lower))]
        nearness = xp.exp(-xp.maximum(gaps, 0) / 0.05)
        features += [nearness.sum(-1, keepdims=True), (nearness[..., None] * gradients).sum(1)]
        calm = size**2 / (size + 0.003)  # the last tenth of a millimetre is mostly noise, and chasing it would shake
        calm = xp.where(there & (age >= self.patience), 0, calm)
        return Percept(xp.concatenate(features, -1), xp.clip(calm / 3, 1e-9, 1)[:, None], gaps, gradients)

    def _linearise(self, q: Array, goal: Array) -> tuple[Array, list[Array]]:
        """The error in metres, and its product with two damped inverses of the Jacobian.

        The second inverse spares the joints that the first would drive into their limits.
        """
        xp = namespace(q)
        error, J = self.chain.residual(q, goal, self.fixed)
        weight = np.where(np.arange(self.fixed) < 3, 1, LEVER)
        error, J = error * weight, J * weight[:, None]
        damping = 2e-5 + 0.02 * norm(error) ** 2
        plain = least_norm(J, error, damping)
        room = xp.where(plain > 0, self.upper - q, q - self.lower)
        freedom = xp.clip(room / (xp.abs(plain) + 0.3), 0, 1)
        return error, [plain, freedom * least_norm(J * freedom[:, None], error, damping)]

    def act(self, percept: Percept, command: Command, action: Array) -> Command:
        """Scale and smooth an action in [-1, 1], and keep it inside the arm's limits and clear of collisions."""
        xp = namespace(percept.scale, action)
        wanted = xp.clip(action, -1, 1) * percept.scale * self.speed
        wanted = wanted + self.smoothing * (command.velocity - wanted)
        change = self.acceleration * self.period
        slowest, fastest = (xp.clip(command.velocity + d, -self.speed, self.speed) for d in (-change, change))
        low, high = (
            xp.clip(sign * stopping_speed(room, 0.8 * self.acceleration, self.period), slowest, fastest)
            for sign, room in ((-1, command.target - self.lower), (1, self.upper - command.target))
        )
        closing = stopping_speed(percept.gaps, 1.0, 1.5 * self.period)
        velocity = steer(wanted, low, high, percept.gradients, closing)
        return Command(command.target + velocity * self.period, velocity)
