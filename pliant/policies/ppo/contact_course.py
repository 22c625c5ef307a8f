"""PPO on a contact task: each rollout is a batch of whole episodes, simulated on the CPU."""

from functools import partial

import jax
import numpy as np

from pliant.arrays import Array
from pliant.policies.ppo import learner as ppo
from pliant.policies.ppo.settings import PpoSettings
from pliant.policies.ppo.training import PreparedRollout, one_device, prepare_rollout, sharded
from pliant.toolkit.tasks.episodes import Episodes, collect

_REWARD_SCALE = 0.02
"""The paper's rewards are of order 10 a step; the critic learns best from returns of order 1."""
_ACTION_SUM_SCALE = 5
"""Divides the sum of the actions for the critic, which brings it to order 1."""

NoState = tuple[()]
"""Each rollout begins new episodes, so nothing of them passes to the next."""


class ContactCourse:
    """The critic is also told the time and the sum of the actions so far, which is what sets K."""

    def __init__(self, episodes: Episodes, settings: PpoSettings) -> None:
        settings.require_split(1, episodes.steps)
        self._episodes = episodes
        self._settings = settings
        self.steps = episodes.count * episodes.steps
        self.mesh = one_device()
        self._prepare = sharded(self.mesh, partial(prepare_rollout, settings=settings))

    def start(self, key: jax.Array) -> tuple[ppo.PpoState, NoState]:
        """An untrained learner. It does not standardise what it sees, since the task has scaled that."""
        episodes = self._episodes
        observation = episodes.reset(np.random.default_rng(0))
        features = _features(observation, np.zeros((episodes.count, episodes.actions)), 0.0)

        def init(key: jax.Array, features: Array) -> ppo.PpoState:
            return ppo.init(key, self._settings, features, observation.shape[1], episodes.actions)

        learner = sharded(self.mesh, init)(key, features)
        return learner._replace(mean=0 * learner.mean, variance=0 * learner.variance + 1), ()

    def place(self, learner: ppo.PpoState, state: NoState) -> tuple[ppo.PpoState, NoState]:
        return learner, state

    def iterate(self, key: jax.Array, learner: ppo.PpoState, state: NoState) -> PreparedRollout[NoState]:
        """One batch of episodes, ready for an update."""
        explore_key, prepare_key = jax.random.split(key)
        explorer = _Explorer(explore_key, learner, self._episodes)
        scene_rng = np.random.default_rng(np.asarray(jax.random.key_data(key)))
        experience = collect(self._episodes, explorer.act, scene_rng)

        features = np.stack([*explorer.features, explorer.features_of(experience.observations[-1])])
        rewards = _REWARD_SCALE * experience.rewards
        never = np.zeros(rewards.shape, bool)  # no episode fails, or begins anew, within a rollout
        rollout = ppo.Rollout(features, experience.actions, np.stack(explorer.densities), rewards, never, never)
        prepared = self._prepare(prepare_key, learner, rollout)
        scores = {name: np.median(values) for name, values in self._episodes.scores().items()}
        return prepared._replace(report=prepared.report | scores | {"reward": experience.rewards.mean()})


class _Explorer:
    """Samples the actions of one batch of episodes, and keeps the features and log densities that go with them."""

    def __init__(self, key: jax.Array, learner: ppo.PpoState, episodes: Episodes) -> None:
        self._key = key
        self._learner = learner
        self._steps = episodes.steps
        self._action_sum = np.zeros((episodes.count, episodes.actions))
        self.features: list[Array] = []
        self.densities: list[Array] = []

    def features_of(self, observation: Array) -> Array:
        """What the critic sees of an observation that follows the actions so far."""
        return _features(observation, self._action_sum, len(self.features) / self._steps)

    def act(self, observation: Array) -> Array:
        features = self.features_of(observation)
        action, density = jax.device_get(_sample(self._key, len(self.features), self._learner, features))
        self.features.append(features)
        self.densities.append(density)
        self._action_sum = self._action_sum + action.clip(-1, 1)
        return action


def _features(observation: Array, action_sum: Array, progress: float) -> Array:
    """(episode, feature): the actor's observation, and then what the critic alone is told."""
    return np.column_stack([observation, action_sum / _ACTION_SUM_SCALE, np.full(len(observation), progress)])


@jax.jit
def _sample(key: jax.Array, step: int, learner: ppo.PpoState, features: Array) -> tuple[Array, Array]:
    """The actions of one step, and their log densities."""
    return ppo.explore(jax.random.fold_in(key, step), learner, features)
