"""The episodic natural actor-critic. Equation numbers are the paper's; docs/tasks.md lists our departures."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from pliant.arrays import Array
from pliant.policies.enac.neuron import Neuron
from pliant.policies.enac.settings import EnacSettings

_PAIR_WEIGHT = 0.1
"""Of what a mirrored pair has in common, against its difference: mostly the scene's luck, but all that informs η."""


class Learner(NamedTuple):
    policy: Neuron
    gram: Array
    moment: Array
    """The normal equations of Eq. 14, with what is remembered of earlier updates."""


def init(policy: Neuron) -> Learner:
    count = policy.weights.size + policy.spread.size
    return Learner(policy, np.zeros((count, count)), np.zeros(count))


def moved(policy: Neuron, change: jax.Array) -> Neuron:
    """The policy with `change` (parameter,) added to [ψ, η]."""
    weights, spread = change[: policy.weights.size].reshape(policy.weights.shape), change[policy.weights.size :]
    return policy._replace(weights=policy.weights + weights, spread=policy.spread + spread)  # pyright: ignore


def score(policy: Neuron, state: jax.Array, action: jax.Array) -> jax.Array:
    """∇ log π(action | state) over [ψ, η], which is Eq. 16."""

    def log_density(change: jax.Array) -> jax.Array:
        nearby = moved(policy, change)
        return jax.scipy.stats.norm.logpdf(action, nearby.mean(state), nearby.deviation()).sum()  # pyright: ignore

    return jax.grad(log_density)(jnp.zeros(policy.weights.size + policy.spread.size))


def divergence(old: Neuron, new: Neuron, states: Array) -> jax.Array:
    """KL(old ‖ new), averaged over states (..., state)."""
    ratio, shift = old.deviation() / new.deviation(), (old.mean(states) - new.mean(states)) / new.deviation()
    return jnp.mean(jnp.sum((ratio**2 + shift**2 - 1) / 2 - jnp.log(ratio), axis=-1))


def normal_equations(scores: jax.Array, rewards: jax.Array, settings: EnacSettings) -> tuple[jax.Array, jax.Array]:
    """Eq. 14 as (ΦᵀΦ, Φᵀr), from scores (episode, time, parameter) and rewards (episode, time).

    The plain form has a row per episode. Otherwise the rest of an episode from each time on is a row too. Taking the
    mean over episodes out of the rows eliminates the baseline v, separately for each time.
    """
    ahead = np.arange(rewards.shape[1]) - np.arange(1 if settings.plain else rewards.shape[1])[:, None]

    def discounted(values: jax.Array, factor: float) -> jax.Array:
        return jnp.matmul(np.where(ahead >= 0, factor ** np.abs(ahead), 0), values)

    features = discounted(scores, settings.discount * (1 if settings.plain else settings.trace))
    rows = jnp.concatenate([features, discounted(rewards[..., None], settings.discount)], axis=-1)
    rows -= rows.mean(axis=0)
    if settings.mirrored and not settings.plain:
        rows = rows.reshape(-1, 2, *rows.shape[1:])
        rows -= (1 - _PAIR_WEIGHT) * rows.mean(axis=1, keepdims=True)
    rows = rows.reshape(-1, rows.shape[-1])
    return rows[:, :-1].T @ rows[:, :-1], rows[:, :-1].T @ rows[:, -1]


def natural_gradient(gram: jax.Array, moment: jax.Array, ridge: float) -> jax.Array:
    """w of Eq. 9."""
    return jnp.linalg.lstsq(gram + ridge * jnp.trace(gram) / len(gram) * jnp.eye(len(gram)), moment)[0]


@partial(jax.jit, static_argnames="settings")
def update(
    learner: Learner, states: Array, actions: Array, rewards: Array, progress: float, settings: EnacSettings
) -> Learner:
    """Eq. 10, on arrays (episode, time, ...). `progress` runs from 0 to 1 over the training."""
    policy = learner.policy
    scores = jax.vmap(jax.vmap(partial(score, policy)))(states, actions)  # pyright: ignore
    gram, moment = normal_equations(scores, jnp.asarray(rewards), settings)
    if settings.plain:
        step = settings.learning_rate * natural_gradient(gram, moment, 0)
    else:
        gram, moment = gram + settings.memory * learner.gram, moment + settings.memory * learner.moment
        step = natural_gradient(gram, moment, settings.ridge)
        wanted = optax.exponential_decay(settings.kl, 1, settings.final_kl / settings.kl)(progress)
        step *= 1e-4 / (jnp.linalg.norm(step) + 1e-100)  # so short that KL is quadratic in it
        step *= jnp.sqrt(wanted / (divergence(policy, moved(policy, step), states) + 1e-30))
        policy = policy._replace(weights=policy.weights * (1 - settings.decay * jnp.sqrt(wanted / settings.kl)))
    return Learner(moved(policy, step), gram, moment)  # pyright: ignore
