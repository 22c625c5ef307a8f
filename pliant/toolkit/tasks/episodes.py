"""Any task as a batch of episodes that start and end together, in NumPy. Learners and library faces use this."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError

MAX_EPISODES = 65536


class Episodes(Protocol):
    """Actions are (episode, action), and the faces keep them in [-1, 1]. After `steps` the episodes time out."""

    count: int
    steps: int
    period: float
    """Seconds from one action to the next."""
    actions: int
    """How many numbers an action has."""
    model: mujoco.MjModel
    """With the sizes of the model that `show` draws into."""

    def reset(self, rng: np.random.Generator) -> Array:
        """Begin new episodes. Returns observations (episode, feature)."""
        ...

    def step(self, action: Array) -> tuple[Array, Array]:
        """Run one period. Returns observations (episode, feature) and rewards (episode,)."""
        ...

    def scores(self) -> dict[str, Array]:
        """The task's measures of the episodes so far, each (episode,)."""
        ...

    def show(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        """Give a copy of `self.model`, and its data, the scene and the state of the first episode."""
        ...


def checked_action(episodes: Episodes, action: Array, shape: tuple[int, ...]) -> Array:
    """A user's action of the given shape, as (episode, action)."""
    action = np.asarray(action, float)
    if action.shape != shape or not np.isfinite(action).all():
        raise InputError(f"An action is an array of shape {shape}, of finite numbers from -1 to 1, not {action!r}.")
    return np.clip(action, -1, 1).reshape(episodes.count, -1)


class Experience(NamedTuple):
    """A batch of whole episodes, as a learner takes them."""

    observations: Array
    """(step + 1, episode, feature). The last follows the last action."""
    actions: Array
    """(step, episode, action)."""
    rewards: Array
    """(step, episode)."""


def collect(episodes: Episodes, act: Callable[[Array], Array], rng: np.random.Generator) -> Experience:
    """New episodes, drawn with `rng` and played to their end with the actions that `act` gives for observations."""
    observations, actions, rewards = [episodes.reset(rng)], [], []
    for _ in range(episodes.steps):
        action = act(observations[-1])
        observation, reward = episodes.step(action)
        observations.append(observation)
        actions.append(action)
        rewards.append(reward)
    return Experience(np.stack(observations), np.stack(actions), np.stack(rewards))
