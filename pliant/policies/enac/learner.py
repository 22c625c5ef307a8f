"""The episodic natural actor-critic. Equation numbers are the paper's; docs/tasks.md lists our departures.

The critic explains each episode's return as w · (the sum of the scores of its actions), plus a baseline, by least
squares. For that choice of features, w is the natural gradient of the expected return, and the actor steps along it.
"""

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
_TRIAL_LENGTH = 1e-4
"""Of a step so short that the KL divergence is quadratic in it, from which the real step is scaled."""
_TINY_LENGTH, _TINY_DIVERGENCE = 1e-100, 1e-30
"""These keep a gradient of zero from dividing by zero."""


class EnacState(NamedTuple):
    """What passes from one update to the next."""

    policy: Neuron
    gram: Array
    moment: Array
    """The normal equations of Eq. 14, with what is remembered of earlier updates."""


def init(policy: Neuron) -> EnacState:
    """The state before the first update."""
    count = policy.parameters
    return EnacState(policy, np.zeros((count, count)), np.zeros(count))


def moved(policy: Neuron, change: jax.Array) -> Neuron:
    """The policy with `change` (parameter,) added to [ψ, η]."""
    of_weights = change[: policy.weights.size].reshape(policy.weights.shape)
    of_spread = change[policy.weights.size :]
    return policy._replace(weights=policy.weights + of_weights, spread=policy.spread + of_spread)


def score(policy: Neuron, state: Array, action: Array) -> jax.Array:
    """∇ log π(action | state) over [ψ, η], which is Eq. 16."""

    def log_density(change: jax.Array) -> jax.Array:
        nearby = moved(policy, change)
        return jax.scipy.stats.norm.logpdf(action, nearby.mean(state), nearby.deviation()).sum()

    return jax.grad(log_density)(jnp.zeros(policy.parameters))


def divergence(old: Neuron, new: Neuron, states: Array) -> jax.Array:
    """KL(old ‖ new), averaged over states (..., state)."""
    ratio = old.deviation() / new.deviation()
    shift = (old.mean(states) - new.mean(states)) / new.deviation()
    return jnp.mean(jnp.sum((ratio**2 + shift**2 - 1) / 2 - jnp.log(ratio), axis=-1))


def normal_equations(scores: jax.Array, rewards: jax.Array, settings: EnacSettings) -> tuple[jax.Array, jax.Array]:
    """Eq. 14 as (ΦᵀΦ, Φᵀr), from scores (episode, time, parameter) and rewards (episode, time).

    The plain form has a row per episode. Otherwise the rest of an episode from each time on is a row too. Taking the
    mean over episodes out of the rows eliminates the baseline v, separately for each time.
    """
    times = np.arange(rewards.shape[1])
    starts = times[:1] if settings.plain else times
    trace = 1 if settings.plain else settings.trace
    ahead = times - starts[:, None]

    def discounted(values: jax.Array, factor: float) -> jax.Array:
        """(episode, start, column): the sum of `values` from each start on."""
        return jnp.matmul(np.where(ahead >= 0, factor ** np.abs(ahead), 0), values)

    features = discounted(scores, settings.discount * trace)
    returns = discounted(rewards[..., None], settings.discount)
    rows = jnp.concatenate([features, returns], axis=-1)
    rows -= rows.mean(axis=0)
    if settings.paired:
        rows = rows.reshape(-1, 2, *rows.shape[1:])
        rows -= (1 - _PAIR_WEIGHT) * rows.mean(axis=1, keepdims=True)
    rows = rows.reshape(-1, rows.shape[-1])
    features, returns = rows[:, :-1], rows[:, -1]
    return features.T @ features, features.T @ returns


def natural_gradient(gram: jax.Array, moment: jax.Array, ridge: float) -> jax.Array:
    """w of Eq. 9. `ridge` is relative to the mean eigenvalue of `gram`."""
    penalty = ridge * jnp.trace(gram) / len(gram)
    return jnp.linalg.lstsq(gram + penalty * jnp.eye(len(gram)), moment)[0]


@partial(jax.jit, static_argnames="settings")
def update(
    learner: EnacState, states: Array, actions: Array, rewards: Array, progress: float, settings: EnacSettings
) -> EnacState:
    """The state after Eq. 10, on arrays (episode, time, ...). `progress` runs from 0 to 1 over the training."""
    policy = learner.policy
    scores = jax.vmap(jax.vmap(partial(score, policy)))(states, actions)
    gram, moment = normal_equations(scores, jnp.asarray(rewards), settings)
    if settings.plain:
        step = settings.learning_rate * natural_gradient(gram, moment, 0)
    else:
        gram += settings.memory * learner.gram
        moment += settings.memory * learner.moment
        wanted_kl = optax.exponential_decay(settings.kl, 1, settings.final_kl / settings.kl)(progress)
        step = natural_gradient(gram, moment, settings.ridge)
        step *= _TRIAL_LENGTH / (jnp.linalg.norm(step) + _TINY_LENGTH)
        trial_kl = divergence(policy, moved(policy, step), states)
        step *= jnp.sqrt(wanted_kl / (trial_kl + _TINY_DIVERGENCE))
        forgotten = settings.decay * jnp.sqrt(wanted_kl / settings.kl)
        policy = policy._replace(weights=policy.weights * (1 - forgotten))
    return learner._replace(policy=moved(policy, step), gram=gram, moment=moment)
