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
from pliant.toolkit.tasks.contact.episodes import UnscaledContactEpisodes
from pliant.toolkit.tasks.contact.simulation import Rig, Simulation
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.episodes import Experience, collect

SNAPSHOTS = 5
"""How many policies are kept from along the way, the first and the last among them."""
_RANDOM_BATCH, _SINGLE_BATCH = 64, 2
"""Episodes in an update by default: on random scenes, whose luck must average out, and on a single scene."""
_FINALISTS = (1.0, 0.88, 0.76, 0.64)
"""A long training on random scenes ends by trying its policies from these shares of the way."""
_TRIALS = 2
"""Batches on which a finalist is tried."""
_RESERVED = len(_FINALISTS) * _TRIALS
"""Batches of the budget that are kept for the trials."""
_LONG = 4 * _RESERVED
"""The batches of a long training, of which the trials take a quarter at most."""


def batch_size(settings: EnacSettings, parameters: int, randomize: bool) -> int:
    """The episodes in one update, for a policy of so many parameters. Raises if the settings allow no update."""
    if settings.batch:
        size = settings.batch
    elif settings.plain:
        size = 2 * parameters
    else:
        size = _RANDOM_BATCH if randomize else _SINGLE_BATCH
    if settings.plain and size <= parameters:
        raise InputError(f"Plain least squares needs enac.batch above the {parameters} parameters, not {size}.")
    if settings.mirrored and size % 2:
        raise InputError(f"Mirrored episodes come in pairs: make enac.batch even, not {size}.")
    if not settings.plain and 2 <= settings.episodes < size:
        size = settings.episodes - settings.episodes % 2
    if 0 < settings.episodes < size:
        raise InputError(f"One update takes {size} episodes. Ask for at least that many, or for 0.")
    return size


def explore(episodes: UnscaledContactEpisodes, policy: Neuron, rng: np.random.Generator) -> Experience:
    """One batch under the policy and its noise. Where two episodes share a scene, their noise is opposite."""
    signs = np.array([[1], [-1]])[: episodes.copies]

    def act(states: Array) -> Array:
        draws = signs * rng.standard_normal((episodes.count // episodes.copies, 1, episodes.actions))
        return policy.mean(states) + policy.deviation() * draws.reshape(episodes.count, -1)

    return collect(episodes, act, rng)


def safest(simulation: Simulation, finalists: list[Neuron], rng: np.random.Generator) -> tuple[int, int]:
    """The index of the first policy whose worst error is tolerable, or else of the least bad; and the batches spent.

    All are tried in the same new scenes. The mean reward hardly feels one scene in fifty that rings, so training can
    end just past the edge of stability.
    """
    task = simulation.task
    trials = []
    for _ in range(_TRIALS):
        scenes = [task.randomized(rng) for _ in range(simulation.count)]
        trials.append((scenes, simulation.noise(rng, simulation.count)))

    def worst_error(policy: Neuron, scenes: list[ContactTask], noise: Array) -> float:
        simulation.reset(scenes, noise)
        return task.scores(simulation.run(policy.mean))[task.error].max()

    errors = []
    for policy in finalists:
        errors.append(max(worst_error(policy, scenes, noise) for scenes, noise in trials))
        if errors[-1] <= task.tolerance_n:
            break
    return int(np.argmin(errors)), _TRIALS * len(errors)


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
    rng = np.random.default_rng([seed, 0])
    learner = enac.init(policy)
    size = batch_size(settings, policy.parameters, randomize)
    episodes = UnscaledContactEpisodes(task, rig, size, randomize, training=True, copies=2 if settings.paired else 1)
    budget = settings.episodes // size
    has_trials = randomize and budget >= _LONG
    updates = budget - _RESERVED if has_trials else budget

    policies, curve = [policy], []
    for index in range(updates):
        experience = explore(episodes, learner.policy, rng)
        finite = {"The reward": experience.rewards, "The state": experience.observations[:-1]}
        require_finite(finite, f"episodes {index * size} and on")
        learner = _updated(learner, experience, index / updates, settings)
        done = (index + 1) * size
        require_finite(learner.policy._asdict(), f"the policy after {done} episodes")
        policies.append(learner.policy)
        curve.append(experience.rewards.mean())
        on_update(done, f"reward {curve[-1]:.2f}")

    spent = updates
    if has_trials:
        finalists = [policies[round(share * updates)] for share in _FINALISTS]
        chosen, tried = safest(episodes.simulation, finalists, rng)
        policies[-1] = finalists[chosen]
        spent += tried
        on_update(settings.episodes, f"reward {curve[-1]:.2f}")

    shares = np.linspace(0, 1, SNAPSHOTS) ** 2  # closer together early on, when the policy changes most
    kept = np.unique(np.round(updates * shares).astype(int))
    return policies[-1], {
        "curve.episodes": size * np.arange(1, updates + 1),
        "curve.reward": np.array(curve),
        "snapshots.episodes": size * np.append(kept[:-1], spent),
        "snapshots.weights": np.array([policies[index].weights for index in kept]),
        "learner.gram": learner.gram,
        "learner.moment": learner.moment,
    }


def _updated(
    learner: enac.EnacState, experience: Experience, progress: float, settings: EnacSettings
) -> enac.EnacState:
    """The learner after one update, in NumPy. It runs in float64 on the CPU, so that a seed repeats exactly."""
    states = experience.observations[:-1].swapaxes(0, 1)
    actions = experience.actions.swapaxes(0, 1)
    with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
        return jax.device_get(enac.update(learner, states, actions, experience.rewards.T, progress, settings))
