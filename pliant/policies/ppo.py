"""Proximal policy optimisation (Schulman et al. 2017) with generalised advantage estimation (Schulman et al. 2016).

The learner knows no task. `update` takes a `Rollout` from any environment, and must run where the axis `DEVICES` is
bound, under `jax.shard_map` or `jax.vmap`: gradients and statistics are averaged over it.
"""

import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from pliant.arrays import Array
from pliant.policies.network import Actor, perceptron, standardise
from pliant.policies.ppo_settings import PpoSettings

DEVICES = "devices"


class Weights(NamedTuple):
    actor: list[tuple[Array, Array]]
    critic: list[tuple[Array, Array]]
    log_std: Array


class Learner(NamedTuple):
    weights: Weights
    optimiser: Any
    mean: Array
    variance: Array
    """Of every observation so far."""
    updates: Array

    @property
    def actor(self) -> Actor:
        seen = len(self.weights.actor[0][0])
        return Actor(self.weights.actor, self.mean[:seen], self.variance[:seen])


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


_OPTIMISER = optax.scale_by_adam(b2=0.99, eps=1e-8)


def init(key: Any, settings: PpoSettings, observation: Array, seen: int, actions: int) -> Learner:
    """The actor takes the first `seen` features of `observation` (sample, feature). Its mean starts near zero."""

    def layers(key: Any, inputs: int, outputs: int, last: float) -> list[tuple[Array, Array]]:
        shapes = list(itertools.pairwise([inputs, *settings.hidden, outputs]))
        gains = [1.0] * len(settings.hidden) + [last]
        return [
            (gain * jax.random.normal(key, shape) / shape[0] ** 0.5, jnp.zeros(shape[1]))
            for key, shape, gain in zip(jax.random.split(key, len(shapes)), shapes, gains, strict=True)
        ]  # type: ignore

    keys = jax.random.split(key)
    weights = Weights(
        layers(keys[0], seen, actions, 0.01),
        layers(keys[1], observation.shape[-1], 1, 1.0),
        jnp.zeros(actions) + jnp.log(settings.exploration),  # type: ignore
    )
    mean, variance = (jax.lax.pmean(x, DEVICES) for x in (observation.mean(0), observation.var(0) + 0.1))
    return Learner(weights, _OPTIMISER.init(weights), mean, variance, jnp.zeros((), jnp.int32))  # type: ignore


def log_density(action: Array, mean: Array, log_std: Array) -> Array:
    """Of a diagonal Gaussian, but for its constant."""
    return (-0.5 * ((action - mean) * jnp.exp(-log_std)) ** 2 - log_std).sum(-1)


def explore(key: Any, learner: Learner, observation: Array) -> tuple[Array, Array]:
    """Sampled actions, and their log densities."""
    actor, log_std = learner.actor, learner.weights.log_std
    mean = perceptron(actor.layers, standardise(observation[..., : len(actor.mean)], actor.mean, actor.variance))
    action = mean + jnp.exp(log_std) * jax.random.normal(key, mean.shape)
    return action, log_density(action, mean, log_std)


def advantages(rollout: Rollout, values: Array, discount: float, gae_lambda: float) -> Array:
    """A_t = δ_t + γλ A_t+1 with δ_t = r_t + γ V_t+1 - V_t, within each episode. `values` has T + 1 rows."""
    deltas = rollout.reward + discount * jnp.where(rollout.terminal, 0, values[1:]) - values[:-1]

    def back(later: Array, step: tuple[Array, Array]) -> tuple[Any, Any]:
        advantage = jnp.where(step[1], 0, step[0] + discount * gae_lambda * later)
        return advantage, advantage

    return jax.lax.scan(back, jnp.zeros_like(deltas[0]), (deltas, rollout.resets), reverse=True)[1]


def clipped_objective(ratio: Array, advantage: Array, clip: float) -> Array:
    """min(r A, clip(r, 1 - ε, 1 + ε) A), to be maximised."""
    return jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - clip, 1 + clip) * advantage)  # type: ignore


class Samples(NamedTuple):
    observation: Array
    action: Array
    log_density: Array
    advantage: Array
    target: Array
    counts: Array


class Lessons(NamedTuple):
    """(minibatch, lesson, ...): what the actor imitates beside its objective, over all epochs of an update."""

    observation: Array
    action: Array


def loss(weights: Weights, samples: Samples, lessons: Lessons, settings: PpoSettings) -> tuple[Array, dict[str, Array]]:
    """Actor and critic share no weights, so the sum of their losses needs no balance."""
    seen = samples.observation[:, : len(weights.actor[0][0])]
    means = perceptron(weights.actor, jnp.concatenate([seen, lessons.observation]))  # type: ignore
    mean, answers = means[: len(seen)], means[len(seen) :]
    log_ratio = (log_density(samples.action, mean, weights.log_std) - samples.log_density).clip(-20, 5)
    objective = clipped_objective(jnp.exp(log_ratio), samples.advantage, settings.clip)  # type: ignore
    beyond = ((abs(mean) - 1).clip(0) ** 2).sum(-1)  # actions are clipped, so no other gradient acts out there
    value_error = (perceptron(weights.critic, samples.observation)[:, 0] - samples.target) ** 2
    total = (samples.counts * (0.5 * value_error - objective + 0.01 * beyond)).mean()
    report = {"value_loss": (samples.counts * value_error).mean(), "kl": (jnp.expm1(log_ratio) - log_ratio).mean()}
    if len(answers):
        report["lesson_loss"] = ((answers - lessons.action) ** 2).sum(-1).mean()
        total += settings.lesson_weight * report["lesson_loss"]
    return total - settings.entropy * weights.log_std.sum(), report


def update(
    key: Any, learner: Learner, rollout: Rollout, settings: PpoSettings, progress: Any, lessons: Lessons | None = None
) -> tuple[Learner, dict[str, Array]]:
    """Some epochs of Adam on one rollout. `progress` is the share of the budget that has been spent."""

    def average(x: Any) -> Any:
        return jax.lax.pmean(x, DEVICES)

    observation = standardise(rollout.observation, learner.mean, learner.variance)
    values = perceptron(learner.weights.critic, observation.reshape(-1, observation.shape[-1]))
    values = values.reshape(observation.shape[:-1])
    advantage = advantages(rollout, values, settings.discount, settings.gae_lambda)
    centred = advantage - average(advantage.mean())
    scaled = centred / jnp.sqrt(average((centred**2).mean()) + 1e-12)
    samples = Samples(
        observation[:-1], rollout.action, rollout.log_density, scaled, advantage + values[:-1], ~rollout.resets
    )
    samples = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), samples)
    rate = settings.learning_rate * jnp.minimum(1 - progress, (learner.updates + 1) / 4)

    def descend(carry: tuple[Weights, Any], minibatch: tuple[Any, Lessons]) -> tuple[Any, Any]:
        (weights, optimiser), (chosen, lessons) = carry, minibatch
        gradient, report = jax.grad(loss, has_aux=True)(
            weights, jax.tree.map(lambda x: x[chosen], samples), lessons, settings
        )
        steps, optimiser = _OPTIMISER.update(average(gradient), optimiser)
        return (jax.tree.map(lambda weight, step: weight - rate * step, weights, steps), optimiser), report

    count, size, actor = advantage.size, advantage.size // settings.minibatches, learner.actor
    orders = [jax.random.permutation(key, count) for key in jax.random.split(key, settings.epochs)]
    chosen = jnp.stack(orders)[:, : size * settings.minibatches].reshape(-1, size)
    lessons = lessons or Lessons(*(np.zeros((len(chosen), 0, len(x))) for x in (actor.mean, learner.weights.log_std)))
    lessons = lessons._replace(observation=standardise(lessons.observation, actor.mean, actor.variance))
    (weights, optimiser), reports = jax.lax.scan(descend, (learner.weights, learner.optimiser), (chosen, lessons))

    share, shift = 1 / (learner.updates + 2), rollout.observation - learner.mean
    moved, squared = average(shift.mean((0, 1))), average((shift**2).mean((0, 1)))
    variance = (1 - share) * learner.variance + share * squared - (share * moved) ** 2
    report = {name: average(values.mean()) for name, values in reports.items()}
    report |= {"reward": average(rollout.reward.mean()), "exploration": jnp.exp(weights.log_std).mean()}
    return Learner(weights, optimiser, learner.mean + share * moved, variance, learner.updates + 1), report
