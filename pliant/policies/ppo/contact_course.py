"""PPO on a contact task: each rollout is a batch of whole episodes, simulated on the CPU."""

from typing import Any

import jax
import numpy as np

from pliant.policies.ppo import learner as ppo
from pliant.policies.ppo.settings import PpoSettings
from pliant.policies.ppo.training import Outcome, digest, one_device, sharded
from pliant.toolkit.tasks.episodes import ContactEpisodes

_REWARD_SCALE = 0.02
"""The paper's rewards are of order 10 a step; the critic learns best from returns of order 1."""


class ContactCourse:
    """The critic is also told the time and the sum of the actions so far, which is what sets K."""

    def __init__(self, episodes: ContactEpisodes, settings: PpoSettings) -> None:
        settings.require_split(1, episodes.steps)
        self._episodes, self._settings, self.steps = episodes, settings, episodes.count * episodes.steps
        self._explore = jax.jit(lambda key, step, *rest: ppo.explore(jax.random.fold_in(key, step), *rest))
        self.mesh = one_device()
        self._digest = sharded(self.mesh, lambda key, learner, rollout: digest(key, learner, rollout, settings))

    def start(self, key: Any) -> tuple[ppo.Learner, Any]:
        state, actions = self._episodes.reset(np.random.default_rng(0)), self._episodes.actions
        features = np.column_stack([state, np.zeros((len(state), actions + 1))])
        init = sharded(self.mesh, lambda key, seen: ppo.init(key, self._settings, seen, state.shape[1], actions))
        learner = init(key, features)
        return learner._replace(mean=0 * learner.mean, variance=0 * learner.variance + 1), ()  # the task has scaled it

    def place(self, learner: ppo.Learner, state: Any) -> tuple[ppo.Learner, Any]:
        return learner, state

    def iterate(self, key: Any, learner: ppo.Learner, state: Any) -> Outcome:
        episodes, keys = self._episodes, jax.random.split(key)
        seen = episodes.reset(np.random.default_rng(np.asarray(jax.random.key_data(key))))
        total, features, record = np.zeros((episodes.count, episodes.actions)), [], []
        for step in range(episodes.steps + 1):
            features.append(np.column_stack([seen, total / 5, np.full(len(seen), step / episodes.steps)]))
            if step < episodes.steps:
                action, density = jax.device_get(self._explore(keys[0], step, learner, features[-1]))
                seen, reward = episodes.step(action)
                total = total + action.clip(-1, 1)
                record.append((action, density, _REWARD_SCALE * reward))
        actions, densities, rewards = map(np.stack, zip(*record, strict=True))
        never = np.zeros(rewards.shape, bool)
        rollout = ppo.Rollout(np.stack(features), actions, densities, rewards, never, never)
        outcome = self._digest(keys[1], learner, rollout)
        scores = {name: np.median(values) for name, values in episodes.scores().items()}
        return outcome._replace(report=outcome.report | scores | {"reward": rewards.mean() / _REWARD_SCALE})
