"""A contact task as `Episodes`: each action changes K, and the admittance then runs for one action period."""

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.toolkit.tasks.contact.simulation import Rig, Simulation
from pliant.toolkit.tasks.contact.task import ContactTask

_LEAST_ACTION_SCALE = 0.15
"""Added to the sum that sets K, this gives about a fifth more K."""


class UnscaledContactEpisodes:
    """An action is added as it is to the sum that sets K, as the paper's are.

    Each run of so many `copies` among the `count` episodes shares its scene and its sensor's noise.
    """

    def __init__(
        self, task: ContactTask, rig: Rig, count: int, randomize: bool, training: bool = False, copies: int = 1
    ) -> None:
        self._task = task
        self._randomize = randomize
        self.copies = copies
        self.simulation = Simulation(task, rig, count, training)
        self.count = count
        self.steps = self.simulation.steps
        self.period = rig.settings.action_period
        self.actions = rig.admittance.actions
        self.model = self.simulation.plant.batch.model

    def reset(self, rng: np.random.Generator) -> Array:
        if self._randomize:
            distinct = self.count // self.copies
            scenes = [self._task.randomized(rng) for _ in range(distinct)]
            noise = self.simulation.noise(rng, distinct).repeat(self.copies, axis=0)
            self.simulation.reset([scene for scene in scenes for _ in range(self.copies)], noise)
        else:
            self.simulation.reset([self._task] * self.count)
        return self.simulation.state()

    def step(self, action: Array) -> tuple[Array, Array]:
        trace = self.simulation.step(action)
        return self.simulation.state(), self._task.reward(trace).mean(axis=-1)

    def scores(self) -> dict[str, Array]:
        return self._task.scores(self.simulation.trace())

    def show(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        batch = self.simulation.plant.batch
        batch.get_model(0, model)
        batch.get_data(0, data)


class ContactEpisodes(UnscaledContactEpisodes):
    """Actions are in [-1, 1], as PPO and the library faces have them."""

    def __init__(self, task: ContactTask, rig: Rig, count: int, randomize: bool, training: bool = False) -> None:
        super().__init__(task, rig, count, randomize, training)
        self.action_scale = action_scale(task)

    def step(self, action: Array) -> tuple[Array, Array]:
        return super().step(np.clip(action, -1, 1) * self.action_scale)


def action_scale(task: ContactTask) -> Array:
    """What an action of 1 adds to the sum that sets K, (action,). It is at least what eNAC's mean can add."""
    return np.maximum(np.array(task.action_scale) / 2, _LEAST_ACTION_SCALE)
