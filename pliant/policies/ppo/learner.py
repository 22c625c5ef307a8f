"""Proximal policy optimisation (Schulman et al. 2017) with generalised advantage estimation (Schulman et al. 2016).

The learner knows no task. An update is `prepare`, on a `Rollout` from any environment, and then `fit` for the actor and
for the critic, in any order or at once. Each must run where the axis `DEVICES` is bound, under `jax.shard_map`:
gradients and statistics are averaged over it. Checkpoints store `PpoState` by the names of its fields.
"""

import itertools
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import optax

from pliant.arrays import Array
from pliant.policies.ppo.network import Actor, perceptron, standardise
from pliant.policies.ppo.settings import PpoSettings
from pliant.toolkit.tracing import traced

DEVICES = "devices"
Layers = list[tuple[Array, Array]]
Metrics = dict[str, Array]
Tree = TypeVar("Tree")
Weights = TypeVar("Weights")

_OPTIMISER = optax.scale_by_adam(b2=0.99, eps=1e-8)
_FIRST_OUTPUT_GAIN = 0.01
"""Of the actor's last layer, so that its first actions are near zero."""
_FIRST_VARIANCE = 0.1
"""Added to that of the first observations, in which every arm is at rest and some features do not vary."""
_LOG_RATIO_BOUNDS = -20, 5
"""Keep the ratio of two densities, and its gradient, finite in float32."""
_SATURATION_PENALTY = 0.01
"""On the squared excess of a mean action over 1. Actions are clipped, so no other gradient acts out there."""
_LEAST_VARIANCE = 1e-12
"""Of the advantages, which are divided by its root."""


class GaussianPolicy(NamedTuple):
    layers: Layers
    log_std: Array


class Optimised(NamedTuple, Generic[Weights]):
    """A network's weights, and Adam's state for them."""

    weights: Weights
    optimiser: optax.OptState


class PpoState(NamedTuple):
    policy: Optimised[GaussianPolicy]
    critic: Optimised[Layers]
    mean: Array
    variance: Array
    """Of every observation so far."""
    updates: Array

    @property
    def actor(self) -> Actor:
        """The policy's mean, with the scaling of the features that it takes."""
        layers = self.policy.weights.layers
        seen = len(layers[0][0])
        return Actor(layers, self.mean[:seen], self.variance[:seen])


class Rollout(NamedTuple):
    """(time, environment, ...). An episode's last observation takes a step of its own, which only resets."""

    observation: Array
    """One row more than the others. Features beyond those that the actor takes are for the critic alone."""
    action: Array
    log_density: Array
    reward: Array
    resets: Array
    """The observation is the last of its episode, so the action and the reward count for nothing."""
    terminal: Array
    """The step ended the task for good. After a mere time-out the future still has its value."""


class Transitions(NamedTuple):
    """(sample, ...): the steps of a rollout, with standardised observations and advantages."""

    observation: Array
    action: Array
    log_density: Array
    advantage: Array
    value_target: Array
    counts: Array
    """False for a step that only resets."""


class Demonstrations(NamedTuple):
    """(minibatch, demonstration, ...): what the actor imitates beside its objective, over all epochs of an update."""

    observation: Array
    action: Array


class UpdateData(NamedTuple):
    transitions: Transitions
    minibatches: Array
    """(minibatch, sample): the rows of `transitions`, over all epochs."""
    demonstrations: Demonstrations


Loss = Callable[[Weights, Transitions, Demonstrations, PpoSettings], tuple[Array, Metrics]]


def init(key: jax.Array, settings: PpoSettings, observation: Array, seen: int, actions: int) -> PpoState:
    """An untrained state. The actor takes the first `seen` features of `observation` (sample, feature)."""
    policy_key, critic_key = jax.random.split(key)
    layers = _random_layers(policy_key, [seen, *settings.hidden, actions], _FIRST_OUTPUT_GAIN)
    policy = GaussianPolicy(layers, traced(jnp.zeros(actions) + jnp.log(settings.exploration)))
    critic = _random_layers(critic_key, [observation.shape[-1], *settings.hidden, 1], 1.0)
    mean, variance = average((observation.mean(0), observation.var(0) + _FIRST_VARIANCE))
    return PpoState(
        Optimised(policy, _OPTIMISER.init(policy)),
        Optimised(critic, _OPTIMISER.init(critic)),
        mean,
        variance,
        updates=traced(jnp.zeros((), jnp.int32)),
    )


def _random_layers(key: jax.Array, sizes: list[int], output_gain: float) -> Layers:
    """Layers between these numbers of units, with weights of variance 1 / inputs and no bias."""
    shapes = list(itertools.pairwise(sizes))
    gains = [1.0] * (len(shapes) - 1) + [output_gain]
    layers = []
    for layer_key, (inputs, outputs), gain in zip(jax.random.split(key, len(shapes)), shapes, gains, strict=True):
        weight = gain * jax.random.normal(layer_key, (inputs, outputs)) / inputs**0.5
        layers.append((weight, jnp.zeros(outputs)))
    return layers


def average(tree: Tree) -> Tree:
    """The mean over the devices. On a single one, `pmean` would still copy every array."""
    return tree if jax.lax.axis_size(DEVICES) == 1 else jax.lax.pmean(tree, DEVICES)


def log_density(action: Array, mean: Array, log_std: Array) -> Array:
    """Of a diagonal Gaussian, but for its constant."""
    deviations = (action - mean) * jnp.exp(-log_std)
    return (-0.5 * deviations**2 - log_std).sum(-1)


def explore(key: jax.Array, learner: PpoState, observation: Array) -> tuple[Array, Array]:
    """Sampled actions, and their log densities."""
    actor, log_std = learner.actor, learner.policy.weights.log_std
    seen = standardise(observation[..., : len(actor.mean)], actor.mean, actor.variance)
    mean = perceptron(actor.layers, seen)
    action = mean + jnp.exp(log_std) * jax.random.normal(key, mean.shape)
    return action, log_density(action, mean, log_std)


def advantages(rollout: Rollout, values: Array, discount: float, gae_lambda: float) -> Array:
    """A_t = δ_t + γλ A_t+1 with δ_t = r_t + γ V_t+1 - V_t, within each episode. `values` has T + 1 rows."""
    deltas = rollout.reward + discount * jnp.where(rollout.terminal, 0, values[1:]) - values[:-1]

    def step_back(later: jax.Array, step: tuple[Array, Array]) -> tuple[jax.Array, Array]:
        delta, resets = step
        advantage = jnp.where(resets, 0, delta + discount * gae_lambda * later)
        return advantage, traced(advantage)

    return jax.lax.scan(step_back, jnp.zeros_like(deltas[0]), (deltas, rollout.resets), reverse=True)[1]


def clipped_objective(ratio: Array, advantage: Array, clip: float) -> Array:
    """min(r A, clip(r, 1 - ε, 1 + ε) A), to be maximised."""
    return traced(jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - clip, 1 + clip) * advantage))


def actor_loss(
    policy: GaussianPolicy, batch: Transitions, shown: Demonstrations, settings: PpoSettings
) -> tuple[Array, Metrics]:
    """The negative of the clipped objective and the entropy, plus the squared error on the demonstrations."""
    seen = batch.observation[:, : len(policy.layers[0][0])]
    outputs = perceptron(policy.layers, traced(jnp.concatenate([seen, shown.observation])))  # one pass is quicker
    mean, imitation = outputs[: len(seen)], outputs[len(seen) :]
    log_ratio = (log_density(batch.action, mean, policy.log_std) - batch.log_density).clip(*_LOG_RATIO_BOUNDS)
    objective = clipped_objective(traced(jnp.exp(log_ratio)), batch.advantage, settings.clip)
    saturation = ((abs(mean) - 1).clip(0) ** 2).sum(-1)
    loss = (batch.counts * (_SATURATION_PENALTY * saturation - objective)).mean()
    loss -= settings.entropy * policy.log_std.sum()
    metrics = {
        "kl": traced((jnp.expm1(log_ratio) - log_ratio).mean()),
        "exploration": traced(jnp.exp(policy.log_std).mean()),
    }
    if len(imitation):
        metrics["lesson_loss"] = ((imitation - shown.action) ** 2).sum(-1).mean()
        loss += settings.lesson_weight * metrics["lesson_loss"]
    return loss, metrics


def critic_loss(
    layers: Layers, batch: Transitions, shown: Demonstrations, settings: PpoSettings
) -> tuple[Array, Metrics]:
    """Half the mean squared error of the values."""
    values = perceptron(layers, batch.observation)[:, 0]
    error = (batch.counts * (values - batch.value_target) ** 2).mean()
    return 0.5 * error, {"value_loss": error}


def prepare(
    key: jax.Array, learner: PpoState, rollout: Rollout, settings: PpoSettings, shown: Demonstrations | None = None
) -> tuple[PpoState, UpdateData]:
    """The learner with a rollout's observations counted in, and what its networks are to learn from that rollout."""
    transitions = _transitions(learner, rollout, settings)
    minibatches = _minibatches(key, rollout.reward.size, settings)
    actor = learner.actor
    if shown is None:
        none = len(minibatches), 0
        shown = Demonstrations(np.zeros((*none, len(actor.mean))), np.zeros((*none, rollout.action.shape[-1])))
    shown = shown._replace(observation=standardise(shown.observation, actor.mean, actor.variance))
    return _with_statistics_of(learner, rollout.observation), UpdateData(transitions, minibatches, shown)


def _transitions(learner: PpoState, rollout: Rollout, settings: PpoSettings) -> Transitions:
    observation = standardise(rollout.observation, learner.mean, learner.variance)
    values = perceptron(learner.critic.weights, observation.reshape(-1, observation.shape[-1]))
    values = values.reshape(observation.shape[:-1])
    advantage = advantages(rollout, values, settings.discount, settings.gae_lambda)
    centred = advantage - average(advantage.mean())
    scaled = centred / jnp.sqrt(average((centred**2).mean()) + _LEAST_VARIANCE)
    value_target = advantage + values[:-1]
    by_time = Transitions(observation[:-1], rollout.action, rollout.log_density, scaled, value_target, ~rollout.resets)
    return jax.tree.map(lambda field: field.reshape(-1, *field.shape[2:]), by_time)


def _minibatches(key: jax.Array, count: int, settings: PpoSettings) -> Array:
    """(minibatch, sample): each epoch's shuffle of `count` rows, without the few that fill no minibatch."""
    size = count // settings.minibatches
    orders = [jax.random.permutation(epoch_key, count) for epoch_key in jax.random.split(key, settings.epochs)]
    return traced(jnp.stack(orders)[:, : size * settings.minibatches].reshape(-1, size))


def _with_statistics_of(learner: PpoState, observation: Array) -> PpoState:
    """The learner after one more update, with `observation` (time, environment, feature) in its mean and variance."""
    share = 1 / (learner.updates + 2)  # `init` counts as one rollout
    shift = observation - learner.mean
    mean_shift, mean_square = average((shift.mean((0, 1)), (shift**2).mean((0, 1))))
    variance = (1 - share) * learner.variance + share * mean_square - (share * mean_shift) ** 2
    return learner._replace(mean=learner.mean + share * mean_shift, variance=variance, updates=learner.updates + 1)


def fit(
    loss: Loss[Weights], settings: PpoSettings, network: Optimised[Weights], data: UpdateData, rate: jax.Array
) -> tuple[Optimised[Weights], Metrics]:
    """The network after one step of Adam for each minibatch, and the means of the loss's metrics."""

    def descend(
        network: Optimised[Weights], minibatch: tuple[Array, Demonstrations]
    ) -> tuple[Optimised[Weights], Metrics]:
        rows, shown = minibatch
        batch = jax.tree.map(lambda field: field[rows], data.transitions)
        gradient, metrics = jax.grad(loss, has_aux=True)(network.weights, batch, shown, settings)
        steps, optimiser = _OPTIMISER.update(average(gradient), network.optimiser)
        weights = jax.tree.map(lambda weight, step: weight - rate * step, network.weights, steps)
        return Optimised(weights, optimiser), metrics

    network, metrics = jax.lax.scan(descend, network, (data.minibatches, data.demonstrations))
    return network, average({name: values.mean() for name, values in metrics.items()})
