"""The loop that trains a contact skill with eNAC: simulate a batch of episodes, update, and keep a record."""

from collections.abc import Callable

import jax
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.policies.enac import learner as enac
from pliant.policies.enac.neuron import Neuron
from pliant.policies.enac.settings import EnacSettings
from pliant.storage import require_finite
from pliant.toolkit.tasks.contact.simulation import Rig, Simulation
from pliant.toolkit.tasks.contact.task import ContactTask

SNAPSHOTS = 5
"""How many policies are kept from along the way, the first and the last among them."""
_FINALISTS, _TRIALS = (1.0, 0.88, 0.76, 0.64), 2
"""A long training on random scenes ends by trying its policies from these shares of the way, on so many batches."""


def batch_size(settings: EnacSettings, parameters: int, randomize: bool) -> int:
    size = settings.batch or (2 * parameters if settings.plain else 64 if randomize else 2)
    if settings.plain and size <= parameters:
        raise InputError(f"Plain least squares needs enac.batch above the {parameters} parameters, not {size}.")
    if settings.mirrored and size % 2:
        raise InputError(f"Mirrored episodes come in pairs: make enac.batch even, not {size}.")
    return size


def explore(
    simulation: Simulation, policy: Neuron, rng: np.random.Generator, randomize: bool, mirrored: bool
) -> tuple[Array, Array, Array]:
    """One batch of episodes: states, actions and rewards, each (episode, step, ...)."""
    task, copies = simulation.task, 2 if mirrored else 1
    count = simulation.count // copies
    scenes = [task.randomized(rng) if randomize else task for _ in range(count)]
    noise = simulation.noise(rng, count).repeat(copies, axis=0) if randomize else None
    simulation.reset([scene for scene in scenes for _ in range(copies)], noise)
    draws = rng.standard_normal((simulation.steps, count, 1, len(policy.spread))) * [[1], [-1]][:copies]
    record = []
    for draw in draws.reshape(simulation.steps, simulation.count, -1):
        state = simulation.state()
        action = policy.mean(state) + policy.deviation() * draw
        record.append((state, action, task.reward(simulation.step(action)).mean(axis=-1)))
    states, actions, rewards = (np.stack(column, axis=1) for column in zip(*record, strict=True))
    return states, actions, rewards


def safest(simulation: Simulation, finalists: list[Neuron], rng: np.random.Generator) -> tuple[int, int]:
    """The first policy whose worst error in new scenes is tolerable, or else the least bad; and the batches spent.

    The mean reward hardly feels one scene in fifty that rings, so training can end just past the edge of stability.
    """
    task, count, worst = simulation.task, simulation.count, []
    trials = [([task.randomized(rng) for _ in range(count)], simulation.noise(rng, count)) for _ in range(_TRIALS)]

    def error(policy: Neuron, scenes: list[ContactTask], noise: Array) -> float:
        simulation.reset(scenes, noise)
        return task.scores(simulation.run(policy.mean))[task.error].max()

    for policy in finalists:
        worst.append(max(error(policy, *trial) for trial in trials))
        if worst[-1] <= task.tolerance_n:
            break
    return int(np.argmin(worst)), _TRIALS * len(worst)


def train(
    task: ContactTask,
    rig: Rig,
    policy: Neuron,
    settings: EnacSettings,
    randomize: bool,
    seed: int,
    on_update: Callable[[int, str], None] = lambda done, note: None,
) -> tuple[Neuron, dict[str, Array]]:
    """The trained policy and its record. It never simulates more than `settings.episodes` episodes."""
    rng, learner = np.random.default_rng([seed, 0]), enac.init(policy)
    mirrored = settings.mirrored and not settings.plain
    size = batch_size(settings, len(learner.moment), randomize)
    if not settings.plain and 2 <= settings.episodes < size:
        size = settings.episodes - settings.episodes % 2
    if 0 < settings.episodes < size:
        raise InputError(f"One update takes {size} episodes. Ask for at least that many, or for 0.")
    batches, simulation = settings.episodes // size, Simulation(task, rig, size, training=True)
    trials = len(_FINALISTS) * _TRIALS
    updates = batches - trials * (randomize and batches >= 4 * trials)
    policies, curve = [policy], []
    for index in range(updates):
        states, actions, rewards = explore(simulation, learner.policy, rng, randomize, mirrored)
        require_finite({"The reward": rewards, "The state": states}, f"episodes {index * size} and on")
        with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
            learner = jax.device_get(enac.update(learner, states, actions, rewards, index / updates, settings))
        require_finite(learner.policy._asdict(), f"the policy after {(index + 1) * size} episodes")
        policies.append(learner.policy)
        curve.append(rewards.mean())
        on_update((index + 1) * size, f"reward {curve[-1]:.2f}")
    if updates < batches:
        finalists = [policies[round(share * updates)] for share in _FINALISTS]
        chosen, spent = safest(simulation, finalists, rng)
        policies[-1], batches = finalists[chosen], updates + spent
        on_update(settings.episodes, f"reward {curve[-1]:.2f}")
    kept = np.unique(np.round(updates * np.linspace(0, 1, SNAPSHOTS) ** 2).astype(int))
    return policies[-1], {
        "curve.episodes": size * np.arange(1, updates + 1),
        "curve.reward": np.array(curve),
        "snapshots.episodes": size * np.append(kept[:-1], batches),
        "snapshots.weights": np.array([policies[index].weights for index in kept]),
        "learner.gram": learner.gram,
        "learner.moment": learner.moment,
    }
