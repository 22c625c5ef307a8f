"""PPO on a reaching task: one compiled function gathers a rollout and prepares it, on every device of every host."""

import math
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from pliant.arrays import Array, norm
from pliant.policies.ppo import learner as ppo
from pliant.policies.ppo.settings import PpoSettings
from pliant.policies.ppo.training import SHARED, SPLIT, PreparedRollout, prepare_rollout, sharded
from pliant.toolkit.tasks.reaching.batch import GoalPool, ReachBatch, ReachState
from pliant.toolkit.tasks.reaching.demonstrations import SolvedPool, demonstrate, solve_pool
from pliant.toolkit.tracing import traced

_SETTLED_PERIODS, _SETTLED_SHARE = 3, 0.25
"""An episode that has been within this share of the tolerance for so many periods has no more to teach, and ends."""
_TRAINING_STREAM = 0
"""Of random numbers, beside the seed. Evaluation draws its goals from another."""
Tree = TypeVar("Tree")


class ReachEnvironments(NamedTuple):
    """Checkpoints store this by the names of its fields."""

    state: ReachState
    settled: Array
    """For how many periods each episode has been well inside the tolerance."""


class _StepDetails(NamedTuple):
    """(time, environment, ...): what a rollout's checks and scores need beside it."""

    joint_state: Array
    """After each step, the sum of the positions and the speeds: it is finite only if both are."""
    errors: Array
    """Before each step."""


def features(state: ReachState) -> Array:
    """The actor's observation, followed by what only the critic is told."""
    return traced(jnp.concatenate([state.percept.observation, state.way, norm(state.way)[:, None]], -1))


class ReachCourse:
    """Each device steps its own share of the environments; the learner is the same on all."""

    def __init__(self, task: ReachBatch, settings: PpoSettings, seed: int) -> None:
        settings.require_split(jax.device_count(), settings.horizon)
        self.task = task
        self.settings = settings
        self.steps = settings.environments * settings.horizon
        self.mesh = jax.sharding.Mesh(np.array(jax.devices()), (ppo.DEVICES,))
        self._per_device = settings.environments // jax.device_count()

        rng = np.random.default_rng([seed, _TRAINING_STREAM])
        pool = GoalPool.draw(task.arm, rng, settings.goals)
        self.solved = self._on_devices(solve_pool(task.arm, pool, rng, settings.solutions), SHARED)

        layout = {"state": SPLIT, "data": SPLIT, "faults": jax.P(None, ppo.DEVICES)}
        prepared = PreparedRollout._make(layout.get(field, SHARED) for field in PreparedRollout._fields)
        self._start = sharded(self.mesh, self._start_on_device, SHARED, (SHARED, SPLIT))
        self._iterate = sharded(self.mesh, self._iterate_on_device, (SHARED, SHARED, SPLIT, SHARED), prepared)

    def start(self, key: jax.Array) -> tuple[ppo.PpoState, ReachEnvironments]:
        return self._start(key, self.solved.pool)

    def iterate(self, key: jax.Array, learner: ppo.PpoState, state: ReachEnvironments) -> PreparedRollout:
        return self._iterate(key, learner, state, self.solved)

    def place(self, learner: ppo.PpoState, state: ReachEnvironments) -> tuple[ppo.PpoState, ReachEnvironments]:
        return self._on_devices(learner, SHARED), self._on_devices(state, SPLIT)

    def _on_devices(self, tree: Tree, layout: jax.P) -> Tree:
        sharding = jax.NamedSharding(self.mesh, layout)

        def place(array: Array) -> jax.Array:
            return jax.make_array_from_callback(array.shape, sharding, lambda part: array[part])

        return jax.tree.map(place, tree)

    def _start_on_device(self, key: jax.Array, pool: GoalPool) -> tuple[ppo.PpoState, ReachEnvironments]:
        arm = self.task.arm
        reset_key, age_key = jax.random.split(_for_this_device(key))
        state = self.task.reset(reset_key, pool, self._per_device)
        learner = ppo.init(key, self.settings, features(state), state.percept.observation.shape[1], arm.world.size)
        # The first episodes are of all ages, so that the time-outs do not come at once.
        ages = traced(jax.random.randint(age_key, (self._per_device,), 0, arm.periods))
        state = state._replace(episode=state.episode._replace(age=ages))
        return learner, ReachEnvironments(state, settled=0 * ages)

    def _iterate_on_device(
        self, key: jax.Array, learner: ppo.PpoState, environments: ReachEnvironments, solved: SolvedPool
    ) -> PreparedRollout:
        rollout_key, shuffle_key, demonstration_key = jax.random.split(_for_this_device(key), 3)
        environments, rollout, details = self.gather(rollout_key, learner, environments, solved.pool)
        shown = self._demonstrations(demonstration_key, solved, rollout.reward.size)
        prepared = prepare_rollout(shuffle_key, learner, rollout, self.settings, shown, details.joint_state)

        def mean_at_ends(values: Array) -> Array:
            total, ends = jax.lax.psum(((values * rollout.resets).sum(), rollout.resets.sum()), ppo.DEVICES)
            return total / ends.clip(1)

        scores = {
            "success": mean_at_ends(np.all(details.errors < self.task.arm.tolerance, axis=-1)),
            "position_mm": 1000 * mean_at_ends(details.errors[..., 0]),
        }
        return prepared._replace(state=environments, report=prepared.report | scores)

    def gather(
        self, key: jax.Array, learner: ppo.PpoState, environments: ReachEnvironments, pool: GoalPool
    ) -> tuple[ReachEnvironments, ppo.Rollout, _StepDetails]:
        """The environments after one rollout, the rollout, and its details."""
        arm = self.task.arm

        def step(before: ReachEnvironments, key: jax.Array) -> tuple[ReachEnvironments, tuple]:
            action_key, step_key = jax.random.split(key)
            observation = features(before.state)
            resets = (before.state.episode.age >= arm.periods) | (before.settled >= _SETTLED_PERIODS)
            action, density = ppo.explore(action_key, learner, observation)
            state, reward = self.task.step_or_reset(step_key, before.state, action, pool, resets)
            well_inside = (state.errors < _SETTLED_SHARE * arm.tolerance).all(-1)
            settled = (before.settled + 1) * (well_inside & ~resets)
            row = ppo.Rollout(observation, action, density, reward, resets, terminal=np.zeros(len(resets), bool))
            details = _StepDetails(state.episode.q + state.episode.qd, before.state.errors)
            return ReachEnvironments(state, settled), (row, details)

        keys = jax.random.split(key, self.settings.horizon)
        environments, (rollout, details) = jax.lax.scan(step, environments, keys)
        observation = jnp.concatenate([rollout.observation, features(environments.state)[None]])
        return environments, rollout._replace(observation=observation), details

    def _demonstrations(self, key: jax.Array, solved: SolvedPool, samples: int) -> ppo.Demonstrations | None:
        """New ones for every minibatch of every epoch, to go with a rollout of `samples` steps."""
        settings = self.settings
        size = math.ceil(settings.lessons * samples / settings.minibatches)
        if size == 0:
            return None

        def for_epoch(key: jax.Array) -> tuple[Array, Array]:
            return demonstrate(key, self.task.arm, solved, settings.minibatches * size)

        by_epoch = jax.lax.map(for_epoch, jax.random.split(key, settings.epochs))
        return ppo.Demonstrations(*(field.reshape(-1, size, field.shape[-1]) for field in by_epoch))


def _for_this_device(key: jax.Array) -> jax.Array:
    return jax.random.fold_in(key, jax.lax.axis_index(ppo.DEVICES))
