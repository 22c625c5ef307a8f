"""Any task as a dm_control `control.Environment`."""

# dm_control's abstract methods have no annotations and empty bodies, which pyright reads as returning None.
# pyright: reportIncompatibleMethodOverride=false

import copy

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.toolkit.tasks.episodes import Episodes, checked_action

try:
    from dm_control import mujoco as engine
    from dm_control.mujoco import wrapper
    from dm_control.rl import control
    from dm_env import specs
except ModuleNotFoundError as error:
    raise InputError(
        f"{error}. dm_control installs on Python 3.12 and earlier; use one of those, or Gymnasium."
    ) from None


class EpisodesPhysics(engine.Physics):
    """Shows the task's own simulation, in which its controllers run between two actions. Writes move nothing."""

    episodes: Episodes
    action: Array
    observation: Array
    reward: float

    def step(self, nstep: int = 1) -> None:
        observation, reward = self.episodes.step(self.action)
        self.show(observation[0], float(reward[0]))

    def show(self, observation: Array, reward: float) -> None:
        """Keep an observation and its reward, and take on the state of the episode that they came from."""
        self.observation = observation
        self.reward = reward
        self.episodes.show(self.model.ptr, self.data.ptr)
        mujoco.mj_forward(self.model.ptr, self.data.ptr)


class EpisodesTask(control.Task):
    """Hands each action to the physics, and takes the observation and the reward from it."""

    def __init__(self, episodes: Episodes, seed: int | None) -> None:
        self.episodes = episodes
        self.random = np.random.default_rng(seed)
        self._observation_shape = episodes.reset(np.random.default_rng(0))[0].shape

    def initialize_episode(self, physics: EpisodesPhysics) -> None:
        physics.show(self.episodes.reset(self.random)[0], 0.0)

    def before_step(self, action: Array, physics: EpisodesPhysics) -> None:
        physics.action = checked_action(self.episodes, action, (self.episodes.actions,))

    def action_spec(self, physics: EpisodesPhysics) -> specs.BoundedArray:
        return specs.BoundedArray((self.episodes.actions,), float, -1.0, 1.0, name="action")

    def observation_spec(self, physics: EpisodesPhysics) -> dict[str, specs.Array]:
        return {"observations": specs.Array(self._observation_shape, float, name="observations")}

    def get_observation(self, physics: EpisodesPhysics) -> dict[str, Array]:
        return {"observations": np.array(physics.observation, float)}

    def get_reward(self, physics: EpisodesPhysics) -> float:
        return physics.reward


def environment(episodes: Episodes, seed: int | None = None) -> control.Environment:
    """The environment of a batch of one episode."""
    physics = EpisodesPhysics.from_model(wrapper.MjModel(copy.copy(episodes.model)))
    physics.episodes = episodes
    limit = (episodes.steps - 0.5) * episodes.period  # dm_control compares a count with this quotient, unrounded
    return control.Environment(physics, EpisodesTask(episodes, seed), limit, control_timestep=episodes.period)
