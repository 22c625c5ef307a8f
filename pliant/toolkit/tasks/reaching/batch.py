"""A reaching task on one arm, as pure JAX functions of a batch of episodes."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from pliant.arrays import Array, norm
from pliant.toolkit.tasks.reaching.arm import Goals, ReachingArm
from pliant.toolkit.tasks.reaching.controller import JOINTS, LEVER, Command, Percept
from pliant.toolkit.tasks.reaching.servo import Motion, Variation, new_servo


class Pool(NamedTuple):
    starts: Array
    goals: Goals

    @classmethod
    def draw(cls, arm: ReachingArm, rng: np.random.Generator, count: int) -> "Pool":
        return cls(arm.collisions.draw(rng, count), arm.draw_goals(rng, count))

    def pick(self, key: Any, count: int) -> tuple[Array, Goals]:
        start, goal = jax.random.randint(key, (2, count), 0, len(self.starts))
        return self.starts[start], Goals(*(field[goal] for field in self.goals))


class Episode(NamedTuple):
    """The truth about each episode, each (episode, ...)."""

    q: Array
    qd: Array
    command: Command
    goals: Goals
    variation: Variation
    delay: Array
    age: Array
    """Periods since the reset."""


class State(NamedTuple):
    episode: Episode
    percept: Percept
    errors: Array
    """As `ReachingArm.errors` gives them."""
    way: Array
    """The joint motion to the nearest pose that is known to meet the goal. Only rewards and the critic may use it."""


class Reach:
    """`randomize` turns on noise, and draws masses, gains and delay. `fine` takes four times the physics steps."""

    def __init__(self, arm: ReachingArm, randomize: bool = True, fine: bool = False) -> None:
        self.arm, self.randomize = arm, randomize
        self.substeps = arm.settings.substeps * (4 if fine else 1)
        self.servo = new_servo(arm.model(self.substeps), arm.settings.backend)

    def begin(self, key: Any, start: Array, goals: Goals) -> State:
        """Episodes at rest at `start`."""
        keys = jax.random.split(key)
        return self._sense(keys[1], self._at_rest(keys[0], start, goals))

    def reset(self, key: Any, pool: Pool, count: int) -> State:
        keys = jax.random.split(key)
        return self.begin(keys[1], *pool.pick(keys[0], count))

    def step(self, key: Any, state: State, action: Array) -> tuple[State, Array, Motion]:
        """One action period: the next state, the reward, and the motion on the way."""
        episode, motion = self._move(state, action)
        new = self._sense(key, episode)
        return new, self._reward(state, new, motion), motion

    def step_or_reset(self, key: Any, state: State, action: Array, pool: Pool, resets: Array) -> tuple[State, Array]:
        """As `step`; but where `resets` is set, a new episode begins instead, and the reward is zero."""
        keys = jax.random.split(key, 3)
        moved, motion = self._move(state, action)
        fresh = self._at_rest(keys[0], *pool.pick(keys[1], len(resets)))
        chosen = jax.tree.map(lambda a, b: jnp.where(resets.reshape(-1, *[1] * (a.ndim - 1)), a, b), fresh, moved)
        new = self._sense(keys[2], chosen)
        return new, jnp.where(resets, 0, self._reward(state, new, motion))  # type: ignore

    def _reward(self, before: State, after: State, motion: Motion) -> Array:
        """Each halving of the error earns the same, down to about 2 mm; energy is torque x velocity x time."""
        settings = self.arm.settings

        def potential(state: State) -> Any:
            way = norm(state.way)
            error = LEVER * way if self.arm.fixed == JOINTS else state.errors[:, 0] + LEVER * state.errors[:, 1]
            return -jnp.log(error + 0.002) - settings.shaping * way

        energy = jnp.abs(motion.torque * motion.velocity).sum(-1) * self.arm.period
        return potential(after) - potential(before) - settings.energy_penalty * energy

    def _at_rest(self, key: Any, start: Array, goals: Goals) -> Episode:
        spread: Any = self.randomize * jax.random.uniform(key, (len(start), self.servo.model.nbody + 3), minval=-1)
        settings = self.arm.settings
        variation = Variation(1 + settings.mass_spread * spread[:, 3:], 1 + settings.gain_spread * spread[:, 1:3])
        rest, age = 0 * start, np.zeros(len(start), np.int32)
        return Episode(start, rest, Command(start, rest), goals, variation, settings.delay * abs(spread[:, 0]), age)

    def _move(self, state: State, action: Array) -> tuple[Episode, Motion]:
        """The target runs in a straight line from one command to the next, and reaches the motors late."""
        episode, period = state.episode, self.arm.period
        last, command = episode.command, self.arm.controller.act(state.percept, episode.command, action)
        t = (period * np.arange(1, self.substeps + 1) / self.substeps - episode.delay[:, None])[..., None]
        targets = last.target[:, None] + t * jnp.where(t < 0, last.velocity[:, None], command.velocity[:, None])
        motion = self.servo(episode.variation, episode.q, episode.qd, targets)
        return episode._replace(q=motion.path[:, -1], qd=motion.velocity, command=command, age=episode.age + 1), motion

    def _sense(self, key: Any, episode: Episode) -> State:
        q, qd, goal, settings = episode.q, episode.qd, episode.goals.goal, self.arm.settings
        if self.randomize:
            noise: Any = jax.random.normal(key, (2, *q.shape))
            q, qd = q + settings.position_noise * noise[0], qd + settings.velocity_noise * noise[1]
        with jax.default_matmul_precision("highest"):  # a GPU's default would cost the kinematics a millimetre
            percept = self.arm.controller.sense(q, qd, goal, episode.command, episode.age)
            errors = self.arm.errors(episode.q, goal)
        return State(episode, percept, errors, self.arm.way(episode.q, episode.goals))
