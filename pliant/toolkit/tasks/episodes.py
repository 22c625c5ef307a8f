"""Any task as a batch of episodes that start and end together, in NumPy. The library faces are built on this."""

from typing import Protocol

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.toolkit.tasks.contact.simulation import Rig, Simulation
from pliant.toolkit.tasks.contact.task import ContactTask

MAX_EPISODES = 65536


class Episodes(Protocol):
    """Actions are (episode, action) in [-1, 1]. After `steps` of them the episodes time out."""

    count: int
    steps: int
    period: float
    actions: int
    model: mujoco.MjModel
    """With the sizes of the model that `show` draws into."""

    def reset(self, rng: np.random.Generator) -> Array:
        """Begin new episodes. Returns observations (episode, feature)."""
        ...

    def step(self, action: Array) -> tuple[Array, Array]:
        """Observations and rewards."""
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


def action_scale(task: ContactTask) -> Array:
    """An action of 1 adds this to the sum that sets K: about a fifth more K, or what eNAC can add if that is more."""
    return np.maximum(np.array(task.action_scale) / 2, 0.15)


class ContactEpisodes:
    def __init__(self, task: ContactTask, rig: Rig, count: int, randomize: bool, training: bool = False) -> None:
        self._task, self._randomize, self.action_scale = task, randomize, action_scale(task)
        self._simulation = Simulation(task, rig, count, training)
        self.count, self.steps, self.period = count, self._simulation.steps, rig.settings.action_period
        self.actions, self.model = rig.admittance.actions, self._simulation.plant.batch.model

    def reset(self, rng: np.random.Generator) -> Array:
        simulation, task = self._simulation, self._task
        scenes = [task.randomized(rng) if self._randomize else task for _ in range(self.count)]
        simulation.reset(scenes, simulation.noise(rng, self.count) if self._randomize else None)
        return simulation.state()

    def step(self, action: Array) -> tuple[Array, Array]:
        trace = self._simulation.step(np.clip(action, -1, 1) * self.action_scale)
        return self._simulation.state(), self._task.reward(trace).mean(-1)

    def scores(self) -> dict[str, Array]:
        return self._task.scores(self._simulation.trace())

    def show(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        batch = self._simulation.plant.batch
        batch.get_model(0, model)
        batch.get_data(0, data)
