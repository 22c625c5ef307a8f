"""A reaching task on one arm, as pure JAX functions of a batch of episodes.

This is the batched form of `ReachingController`: it steps the same `ReachingLaw`, with physics in between. Checkpoints
store these tuples by the names of their fields, so a field keeps its name.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from pliant.arrays import Array, norm
from pliant.toolkit.tasks.reaching.arm import Goals, ReachingArm
from pliant.toolkit.tasks.reaching.control_law import JOINTS, LEVER, Percept, Setpoint
from pliant.toolkit.tasks.reaching.servo import ArmVariation, ServoResponse, new_servo
from pliant.toolkit.tracing import traced

_FINE_STEPS = 4
"""Physics steps of an evaluation for each of training's."""
_ERROR_FLOOR = 0.002
"""Metres. Each halving of the error earns the same reward, down to about this."""


class GoalPool(NamedTuple):
    """Starts and goals that are drawn ahead, since JAX cannot ask MuJoCo whether a pose is free."""

    starts: Array
    goals: Goals

    @classmethod
    def draw(cls, arm: ReachingArm, rng: np.random.Generator, count: int) -> "GoalPool":
        return cls(arm.collisions.draw(rng, count), arm.draw_goals(rng, count))

    def pick(self, key: jax.Array, count: int) -> tuple[Array, Goals]:
        """Starts and goals, paired at random."""
        start, goal = jax.random.randint(key, (2, count), 0, len(self.starts))
        return self.starts[start], Goals(self.goals.goal[goal], self.goals.joints[goal])


class SimulatedArms(NamedTuple):
    """The truth about each episode, each (episode, ...)."""

    q: Array
    qd: Array
    command: Setpoint
    goals: Goals
    variation: ArmVariation
    delay: Array
    """Seconds from a target to its effect."""
    age: Array
    """Periods since the reset."""


class ReachState(NamedTuple):
    episode: SimulatedArms
    percept: Percept
    errors: Array
    """As `ReachingArm.errors` gives them."""
    way: Array
    """The joint motion to the nearest pose that is known to meet the goal. Only rewards and the critic may use it."""


class ReachBatch:
    """`randomize` turns on noise, and draws masses, gains and delay. `fine` takes four times the physics steps."""

    def __init__(self, arm: ReachingArm, randomize: bool = True, fine: bool = False) -> None:
        self.arm = arm
        self.randomize = randomize
        self.substeps = arm.settings.substeps * (_FINE_STEPS if fine else 1)
        self.servo = new_servo(arm.model(self.substeps), arm.settings.backend)

    def begin(self, key: jax.Array, start: Array, goals: Goals) -> ReachState:
        """Episodes at rest at `start`."""
        arm_key, noise_key = jax.random.split(key)
        return self._sense(noise_key, self._at_rest(arm_key, start, goals))

    def reset(self, key: jax.Array, pool: GoalPool, count: int) -> ReachState:
        """Episodes with starts and goals from `pool`."""
        pool_key, begin_key = jax.random.split(key)
        return self.begin(begin_key, *pool.pick(pool_key, count))

    def step(self, key: jax.Array, state: ReachState, action: Array) -> tuple[ReachState, Array, ServoResponse]:
        """One action period: the next state, the reward, and the motion on the way."""
        moved, response = self._move(state, action)
        new = self._sense(key, moved)
        return new, self._reward(state, new, response), response

    def step_or_reset(
        self, key: jax.Array, state: ReachState, action: Array, pool: GoalPool, resets: Array
    ) -> tuple[ReachState, Array]:
        """The next state and the reward. Where `resets` is set a new episode begins, and the reward is zero."""

        def where_reset(fresh: Array, moved: Array) -> jax.Array:
            return jnp.where(resets.reshape(-1, *[1] * (fresh.ndim - 1)), fresh, moved)

        arm_key, pool_key, noise_key = jax.random.split(key, 3)
        moved, response = self._move(state, action)
        fresh = self._at_rest(arm_key, *pool.pick(pool_key, len(resets)))
        new = self._sense(noise_key, jax.tree.map(where_reset, fresh, moved))
        return new, traced(jnp.where(resets, 0, self._reward(state, new, response)))

    def _reward(self, before: ReachState, after: ReachState, response: ServoResponse) -> Array:
        """The gain in potential, less the cost of the energy: torque x velocity x time."""
        energy = jnp.abs(response.torque * response.velocity).sum(-1) * self.arm.period
        return traced(self._potential(after) - self._potential(before) - self.arm.settings.energy_penalty * energy)

    def _potential(self, state: ReachState) -> jax.Array:
        way = norm(state.way)
        error = LEVER * way if self.arm.fixed == JOINTS else state.errors[:, 0] + LEVER * state.errors[:, 1]
        return -jnp.log(error + _ERROR_FLOOR) - self.arm.settings.shaping * way

    def _at_rest(self, key: jax.Array, start: Array, goals: Goals) -> SimulatedArms:
        settings = self.arm.settings
        # Each arm draws a number in [-1, 1] for its delay, for its two gains, and for the mass of each body.
        shape = len(start), 1 + 2 + self.servo.model.nbody
        drawn = traced(jax.random.uniform(key, shape, minval=-1) if self.randomize else jnp.zeros(shape))
        delay = settings.delay * abs(drawn[:, 0])
        gains = 1 + settings.gain_spread * drawn[:, 1:3]
        masses = 1 + settings.mass_spread * drawn[:, 3:]
        rest = 0 * start
        age = np.zeros(len(start), np.int32)
        return SimulatedArms(start, rest, Setpoint(start, rest), goals, ArmVariation(masses, gains), delay, age)

    def _move(self, state: ReachState, action: Array) -> tuple[SimulatedArms, ServoResponse]:
        """The target runs in a straight line from one setpoint to the next, and reaches the motors late."""
        arms, last = state.episode, state.episode.command
        setpoint = self.arm.law.act(state.percept, last, action)
        step_ends = self.arm.period * np.arange(1, self.substeps + 1) / self.substeps
        t = (step_ends - arms.delay[:, None])[..., None]
        velocity = jnp.where(t < 0, last.velocity[:, None], setpoint.velocity[:, None])
        response = self.servo(arms.variation, arms.q, arms.qd, last.target[:, None] + t * velocity)
        moved = arms._replace(q=response.path[:, -1], qd=response.velocity, command=setpoint, age=arms.age + 1)
        return moved, response

    def _sense(self, key: jax.Array, arms: SimulatedArms) -> ReachState:
        q, qd, settings = arms.q, arms.qd, self.arm.settings
        if self.randomize:
            noise = traced(jax.random.normal(key, (2, *q.shape)))
            q = q + settings.position_noise * noise[0]
            qd = qd + settings.velocity_noise * noise[1]
        with jax.default_matmul_precision("highest"):  # a GPU's default would cost the kinematics a millimetre
            percept = self.arm.law.sense(q, qd, arms.goals.goal, arms.command, arms.age)
            errors = self.arm.errors(arms.q, arms.goals.goal)
        return ReachState(arms, percept, errors, self.arm.way(arms.q, arms.goals))
