"""PPO on a reaching task: one compiled function gathers a rollout and digests it, on every device of every host."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from pliant.arrays import Array, norm
from pliant.policies.ppo import learner as ppo
from pliant.policies.ppo.settings import PpoSettings
from pliant.policies.ppo.training import SHARED, SPLIT, Outcome, digest, sharded
from pliant.toolkit.tasks.reaching import demonstrations as coach
from pliant.toolkit.tasks.reaching.batch import Pool, Reach, State

_SETTLED = 3
"""An episode that has been well inside the tolerance for this many periods has no more to teach, and times out."""


class Running(NamedTuple):
    state: State
    settled: Array


def features(state: State) -> Array:
    """The actor's observation, followed by what only the critic is told."""
    return jnp.concatenate([state.percept.observation, state.way, norm(state.way)[:, None]], -1)  # type: ignore


class ReachCourse:
    """Each device steps its own share of the environments; the learner is the same on all."""

    def __init__(self, task: Reach, settings: PpoSettings, seed: int) -> None:
        settings.require_split(jax.device_count(), settings.horizon)
        self.task, self.settings, self.steps = task, settings, settings.environments * settings.horizon
        self._count = settings.environments // jax.device_count()
        self.mesh = jax.sharding.Mesh(np.array(jax.devices()), (ppo.DEVICES,))
        rng = np.random.default_rng([seed, 0])
        pool = Pool.draw(task.arm, rng, settings.goals)
        self.syllabus = self._put(coach.prepare(task.arm, pool, rng, settings.solutions), SHARED)
        self._start = sharded(self.mesh, self._first, SHARED, (SHARED, SPLIT))
        outcome = Outcome(SHARED, SPLIT, SPLIT, SHARED, jax.P(None, ppo.DEVICES), SHARED)  # type: ignore
        self._iterate = sharded(self.mesh, self._next, (SHARED, SHARED, SPLIT, SHARED), outcome)

    def _put(self, tree: Any, spec: Any) -> Any:
        sharding = jax.NamedSharding(self.mesh, spec)
        return jax.tree.map(lambda x: jax.make_array_from_callback(x.shape, sharding, lambda part: x[part]), tree)

    def start(self, key: Any) -> tuple[ppo.Learner, Running]:
        return self._start(key, self.syllabus.pool)

    def iterate(self, key: Any, learner: ppo.Learner, state: Running) -> Outcome:
        return self._iterate(key, learner, state, self.syllabus)

    def place(self, learner: ppo.Learner, state: Running) -> tuple[ppo.Learner, Running]:
        return self._put(learner, SHARED), self._put(state, SPLIT)

    def _first(self, key: Any, pool: Pool) -> tuple[ppo.Learner, Running]:
        keys, arm = jax.random.split(jax.random.fold_in(key, jax.lax.axis_index(ppo.DEVICES))), self.task.arm
        state = self.task.reset(keys[0], pool, self._count)
        ages = jax.random.randint(keys[1], (self._count,), 0, arm.periods)  # so that the time-outs do not come at once
        learner = ppo.init(key, self.settings, features(state), state.percept.observation.shape[1], arm.world.size)
        return learner, Running(state._replace(episode=state.episode._replace(age=ages)), 0 * ages)  # type: ignore

    def gather(self, key: Any, learner: ppo.Learner, running: Running, pool: Pool) -> tuple[Running, ppo.Rollout, Any]:
        """A rollout; and beside each of its steps the joint state after it, and the errors before it."""
        arm = self.task.arm

        def step(running: Running, key: Any) -> tuple[Running, Any]:
            keys, state = jax.random.split(key), running.state
            observation, resets = features(state), (state.episode.age >= arm.periods) | (running.settled >= _SETTLED)
            action, density = ppo.explore(keys[0], learner, observation)
            new, reward = self.task.step_or_reset(keys[1], state, action, pool, resets)
            settled = (running.settled + 1) * ((new.errors < arm.tolerance / 4).all(-1) & ~resets)
            record = ppo.Rollout(observation, action, density, reward, resets, np.zeros(len(resets), bool))
            return Running(new, settled), (record, (new.episode.q + new.episode.qd, state.errors))

        running, (rollout, beside) = jax.lax.scan(step, running, jax.random.split(key, self.settings.horizon))
        observation = jnp.concatenate([rollout.observation, features(running.state)[None]])
        return running, rollout._replace(observation=observation), beside

    def _next(self, key: Any, learner: ppo.Learner, running: Running, syllabus: Any) -> Outcome:
        keys, settings = jax.random.split(jax.random.fold_in(key, jax.lax.axis_index(ppo.DEVICES)), 3), self.settings
        running, rollout, (joints, errors) = self.gather(keys[0], learner, running, syllabus.pool)
        lessons, size = None, math.ceil(settings.lessons * rollout.reward.size / settings.minibatches)
        if size:
            count = settings.minibatches * size
            epochs = jax.random.split(keys[2], settings.epochs)
            drawn = jax.lax.map(lambda key: coach.lessons(key, self.task.arm, syllabus, count), epochs)
            lessons = ppo.Lessons(*(x.reshape(-1, size, x.shape[-1]) for x in drawn))
        outcome = digest(keys[1], learner, rollout, settings, lessons, joints=joints)

        def at_ends(values: Array) -> Array:
            total, ends = jax.lax.psum(((values * rollout.resets).sum(), rollout.resets.sum()), ppo.DEVICES)
            return total / ends.clip(1)

        report = {"success": at_ends((errors < self.task.arm.tolerance).all(-1))}
        report["position_mm"] = 1000 * at_ends(errors[..., 0])
        return outcome._replace(state=running, report=outcome.report | report)
