"""What stands between a reaching policy and the arm: the observation, and the way from an action to PD targets.

The law is two pure functions, `sense` and `act`, and needs only what a real controller has: joint readings, the goal
and the arm's geometry. `ReachingController` steps it on NumPy, and training's `ReachBatch` on JAX. Every array has a
leading axis of samples. Exported policies hold a copy of this module, so it may need nothing but NumPy.

Stored policies depend on each feature, on their order and on the constants here: a change needs a new format of runs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, matvec, namespace, norm
from pliant.toolkit.control.speed_caps import Braking, SpeedCaps
from pliant.toolkit.kinematics import POSITION, Chain, least_norm
from pliant.toolkit.tasks.reaching.guard import Guard, steer

JOINTS = 0
"""Beside `POSITION`, `AXIS` and `POSE`: the goal fixes the joints themselves."""
LEVER = 0.15
"""Metres that a radian of error counts as, so that 5 mm weigh as much as 2°."""

_FULL_SPEED_PERIODS = 3
"""From this many periods of travel away, an action of 1 asks for full speed. Nearer, it asks for less in proportion."""
_NOISE_PERIODS = 0.003
"""Periods of travel that are about a tenth of a millimetre. That is mostly noise, and chasing it would shake."""
_LEAST_SEEN_SCALE, _LEAST_ACTION_SCALE = 0.003, 1e-9
"""Both scales are divided by, so neither may be zero."""
_LEAST_ERROR = 5e-4
"""Metres, added to an error before its direction and logarithm are taken."""
_FASTEST_SEEN = 3
"""Speeds are observed up to this many times the scale."""
_OVERSHOOT_GAIN, _RANGE_END_GAIN = 4, 8
"""Per radian: how sharply a step past the end of a range, and the nearness of that end, show in the observation."""
_OBSTACLE_SIGHT = 0.05
"""Metres over which the nearness of a pair of shapes falls to 1/e."""
_LEAST_DAMPING, _DAMPING_BY_ERROR = 2e-5, 0.02
"""Of the Jacobian's inverse, in m² and per squared error: steps stay short at a singularity and from afar."""
_SPARE_ROOM = 0.3
"""Radians. A joint is used freely if its range leaves this much beyond the step."""
_RANGE_BRAKING = 0.8
"""The share of the acceleration that braking for the end of a range counts on. The rest covers whole periods."""
_GAP_PERIODS = 1.5
"""Braking for a gap begins after so many periods, since the arm lags its target."""


class Setpoint(NamedTuple):
    """The PD target at the end of the period, and the velocity that brought it there: the last action, smoothed."""

    target: Array
    velocity: Array


class Percept(NamedTuple):
    """What `sense` found: the policy's observation, and what `act` needs beside the action."""

    observation: Array
    scale: Array
    """The share of full speed that an action of 1 stands for. It shrinks with the error, and exploration with it."""
    gaps: Array
    gradients: Array


class _GoalView(NamedTuple):
    features: list[Array]
    steps: list[Array]
    """Joint motions (sample, joint) that would meet the goal, to first order."""
    periods_away: Array
    """(sample,): about how long that takes at full speed."""
    arrived: Array


@dataclass(frozen=True, eq=False)
class ReachingLaw:
    chain: Chain
    guard: Guard
    fixed: int
    """What a goal fixes. A goal is (sample, joint) for `JOINTS`, and otherwise a pose (sample, 4, 4)."""
    lower: Array
    upper: Array
    speed: Array
    acceleration: Array
    """Each (joint,): the bounds on the targets."""
    gap_deceleration: float
    """In m/s². A gap closes no faster than can be braked at this."""
    period: float
    smoothing: float
    """The share of the last velocity that stays in the next."""
    tolerance: Array
    """On the distance, and on the angle of the tool or of the worst joint."""
    park_after: int
    """After this many periods on one goal, an arm within the tolerance is parked.

    Against a joint limit a policy would creep through the last millimetres for many seconds.
    """

    def sense(self, q: Array, qd: Array, goal: Array, last: Setpoint, age: Array | int = 0) -> Percept:
        """The percept of an arm with these readings. `age` counts the periods on this goal."""
        xp = namespace(q)
        frames = xp.stack(self.chain.frames(q), 1)
        gaps, gradients = self.guard.gaps(frames, self.chain.slides)
        gaps = gaps + matvec(gradients, last.target - q)  # as they will be once the arm has caught up
        view = self._view_of_joints(q, goal) if self.fixed == JOINTS else self._view_of_pose(q, goal, frames[:, -1])

        seen_scale = xp.clip(view.periods_away / _FULL_SPEED_PERIODS, _LEAST_SEEN_SCALE, 1)[:, None]
        features = list(view.features)
        for step in view.steps:
            periods = step / self._stride
            longest = xp.abs(periods).max(-1, keepdims=True)
            features += [periods / xp.maximum(longest, 2 * seen_scale), xp.tanh(step)]
        speeds = xp.concatenate([qd / self.speed, last.velocity / self.speed], -1)
        features += [q, xp.sin(q), xp.cos(q)]
        features += [xp.clip(speeds / seen_scale, -_FASTEST_SEEN, _FASTEST_SEEN), xp.log(seen_scale)]
        features += [xp.exp(-_RANGE_END_GAIN * (self.upper - q)) - xp.exp(-_RANGE_END_GAIN * (q - self.lower))]
        nearness = xp.exp(-xp.maximum(gaps, 0) / _OBSTACLE_SIGHT)
        features += [nearness.sum(-1, keepdims=True), (nearness[..., None] * gradients).sum(1)]

        beyond_noise = view.periods_away**2 / (view.periods_away + _NOISE_PERIODS)
        parked = view.arrived & (age >= self.park_after)
        scale = xp.clip(xp.where(parked, 0, beyond_noise) / _FULL_SPEED_PERIODS, _LEAST_ACTION_SCALE, 1)
        return Percept(xp.concatenate(features, -1), scale[:, None], gaps, gradients)

    def act(self, percept: Percept, last: Setpoint, action: Array) -> Setpoint:
        """The next setpoint: an action in [-1, 1], scaled, smoothed, kept within the bounds and bent by the guard."""
        xp = namespace(percept.scale, action)
        wanted = xp.clip(action, -1, 1) * percept.scale * self.speed
        wanted = wanted + self.smoothing * (last.velocity - wanted)
        caps = SpeedCaps(self.speed, self.acceleration, _RANGE_BRAKING * self.acceleration, self.period)
        low = -caps.towards(last.target - self.lower, -last.velocity)
        high = caps.towards(self.upper - last.target, last.velocity)
        closing = Braking(self.gap_deceleration, _GAP_PERIODS * self.period).stopping_speed(percept.gaps)
        velocity = steer(wanted, low, high, percept.gradients, closing)
        return Setpoint(last.target + velocity * self.period, velocity)

    @property
    def _stride(self) -> Array:
        """(joint,): one period's travel at full speed."""
        return self.speed * self.period

    def _view_of_joints(self, q: Array, goal: Array) -> _GoalView:
        xp = namespace(q)
        step = goal - q
        periods_away = xp.abs(step / self._stride).max(-1)
        return _GoalView([goal, step], [step], periods_away, xp.abs(step).max(-1) < self.tolerance[1])

    def _view_of_pose(self, q: Array, goal: Array, tool: Array) -> _GoalView:
        xp = namespace(q)
        error, steps = self._linearise(q, goal)
        offset, turn = error[:, :3], error[:, 3:]
        features = [goal[:, :3].reshape(len(q), -1), tool[:, :3].reshape(len(q), -1), error]
        for part in [offset] if self.fixed == POSITION else [offset, turn]:
            length = norm(part)[:, None] + _LEAST_ERROR
            features += [part / length, xp.log(length)]
        ahead = q + steps[0]
        overshoot = ahead - xp.clip(ahead, self.lower, self.upper)
        features += [xp.tanh(_OVERSHOOT_GAIN * overshoot), xp.sin(ahead), xp.cos(ahead)]

        # At a singularity the step is short though the goal is far, so the error itself counts too.
        periods_away = xp.abs(steps[0] / self._stride).max(-1) + 2 * norm(error) / self._stride.mean()
        arrived = (norm(offset) < self.tolerance[0]) & (norm(turn) < LEVER * self.tolerance[1])
        return _GoalView(features, steps, periods_away, arrived)

    def _linearise(self, q: Array, goal: Array) -> tuple[Array, list[Array]]:
        """The error in metres, and its product with two damped inverses of the Jacobian.

        The second inverse spares the joints that the first would drive into their limits.
        """
        xp = namespace(q)
        error, J = self.chain.residual(q, goal, self.fixed)
        to_metres = np.where(np.arange(self.fixed) < POSITION, 1, LEVER)
        error = error * to_metres
        J = J * to_metres[:, None]
        damping = _LEAST_DAMPING + _DAMPING_BY_ERROR * norm(error) ** 2
        plain = least_norm(J, error, damping)
        room = xp.where(plain > 0, self.upper - q, q - self.lower)
        freedom = xp.clip(room / (xp.abs(plain) + _SPARE_ROOM), 0, 1)
        sparing = freedom * least_norm(J * freedom[:, None], error, damping)
        return error, [plain, sparing]
