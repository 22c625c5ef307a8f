"""Proximal policy optimisation (Schulman et al. 2017) with generalised advantage estimation (Schulman et al. 2016).

The learner knows no task. An update is `prepare`, on a `Rollout` from any environment, and then `fit` for the actor and
for the critic, in any order or at once. Each must run where the axis `DEVICES` is bound, under `jax.shard_map`:
gradients and statistics are averaged over it.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from pliant.arrays import Array
from pliant.policies.ppo.network import Actor, perceptron, standardise
from pliant.policies.ppo.settings import PpoSettings

DEVICES = "devices"
Layers = list[tuple[Array, Array]]


class Gaussian(NamedTuple):
    layers: Layers
    log_std: Array


class Trainee(NamedTuple):
    weights: Any
    optimiser: Any


class Learner(NamedTuple):
    policy: Trainee
    """Of a `Gaussian`."""
    critic: Trainee
    """Of `Layers`."""
    mean: Array
    variance: Array
    """Of every observation so far."""
    updates: Array

    @property
    def actor(self) -> Actor:
        layers = self.policy.weights.layers
        return Actor(layers, self.mean[: len(layers[0][0])], self.variance[: len(layers[0][0])])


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

    def layers(key: Any, inputs: int, outputs: int, last: float) -> Layers:
        shapes = list(itertools.pairwise([inputs, *settings.hidden, outputs]))
        gains = [1.0] * len(settings.hidden) + [last]
        return [
            (gain * jax.random.normal(key, shape) / shape[0] ** 0.5, jnp.zeros(shape[1]))
            for key, shape, gain in zip(jax.random.split(key, len(shapes)), shapes, gains, strict=True)
        ]  # type: ignore

    keys = jax.random.split(key)
    policy = Gaussian(layers(keys[0], seen, actions, 0.01), jnp.zeros(actions) + jnp.log(settings.exploration))  # type: ignore
    trainees = (Trainee(each, _OPTIMISER.init(each)) for each in (policy, layers(keys[1], observation.shape[-1], 1, 1)))
    mean, variance = average((observation.mean(0), observation.var(0) + 0.1))
    return Learner(*trainees, mean, variance, jnp.zeros((), jnp.int32))  # type: ignore


def average(tree: Any) -> Any:
    """Over the devices. On a single one, `pmean` would still copy every array."""
    return tree if jax.lax.axis_size(DEVICES) == 1 else jax.lax.pmean(tree, DEVICES)


def log_density(action: Array, mean: Array, log_std: Array) -> Array:
    """Of a diagonal Gaussian, but for its constant."""
    return (-0.5 * ((action - mean) * jnp.exp(-log_std)) ** 2 - log_std).sum(-1)


def explore(key: Any, learner: Learner, observation: Array) -> tuple[Array, Array]:
    """Sampled actions, and their log densities."""
    actor, log_std = learner.actor, learner.policy.weights.log_std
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


class Study(NamedTuple):
    samples: Samples
    minibatches: Array
    """(minibatch, sample): the rows of `samples`, over all epochs."""
    lessons: Lessons


Report = dict[str, Array]
Loss = Callable[[Any, Samples, Lessons, PpoSettings], tuple[Array, Report]]


def actor_loss(policy: Gaussian, samples: Samples, lessons: Lessons, settings: PpoSettings) -> tuple[Array, Report]:
    seen = samples.observation[:, : len(policy.layers[0][0])]
    means = perceptron(policy.layers, jnp.concatenate([seen, lessons.observation]))  # type: ignore
    mean, answers = means[: len(seen)], means[len(seen) :]
    log_ratio = (log_density(samples.action, mean, policy.log_std) - samples.log_density).clip(-20, 5)
    objective = clipped_objective(jnp.exp(log_ratio), samples.advantage, settings.clip)  # type: ignore
    beyond = ((abs(mean) - 1).clip(0) ** 2).sum(-1)  # actions are clipped, so no other gradient acts out there
    total = (samples.counts * (0.01 * beyond - objective)).mean() - settings.entropy * policy.log_std.sum()
    report: Any = {"kl": (jnp.expm1(log_ratio) - log_ratio).mean(), "exploration": jnp.exp(policy.log_std).mean()}
    if len(answers):
        report["lesson_loss"] = ((answers - lessons.action) ** 2).sum(-1).mean()
        total += settings.lesson_weight * report["lesson_loss"]
    return total, report


def critic_loss(layers: Layers, samples: Samples, lessons: Lessons, settings: PpoSettings) -> tuple[Array, Report]:
    error = (samples.counts * (perceptron(layers, samples.observation)[:, 0] - samples.target) ** 2).mean()
    return 0.5 * error, {"value_loss": error}


def prepare(
    key: Any, learner: Learner, rollout: Rollout, settings: PpoSettings, lessons: Lessons | None = None
) -> tuple[Learner, Study]:
    """What the networks are to learn from one rollout; and the learner with its observations counted in."""
    observation = standardise(rollout.observation, learner.mean, learner.variance)
    values = perceptron(learner.critic.weights, observation.reshape(-1, observation.shape[-1]))
    values = values.reshape(observation.shape[:-1])
    advantage = advantages(rollout, values, settings.discount, settings.gae_lambda)
    centred = advantage - average(advantage.mean())
    scaled = centred / jnp.sqrt(average((centred**2).mean()) + 1e-12)
    samples = Samples(
        observation[:-1], rollout.action, rollout.log_density, scaled, advantage + values[:-1], ~rollout.resets
    )
    samples = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), samples)

    count, size, actor = advantage.size, advantage.size // settings.minibatches, learner.actor
    orders = [jax.random.permutation(key, count) for key in jax.random.split(key, settings.epochs)]
    chosen: Any = jnp.stack(orders)[:, : size * settings.minibatches].reshape(-1, size)
    lessons = lessons or Lessons(*(np.zeros((len(chosen), 0, n)) for n in (len(actor.mean), rollout.action.shape[-1])))
    lessons = lessons._replace(observation=standardise(lessons.observation, actor.mean, actor.variance))

    share, shift = 1 / (learner.updates + 2), rollout.observation - learner.mean
    moved, squared = average((shift.mean((0, 1)), (shift**2).mean((0, 1))))
    variance = (1 - share) * learner.variance + share * squared - (share * moved) ** 2
    counted = learner._replace(mean=learner.mean + share * moved, variance=variance, updates=learner.updates + 1)
    return counted, Study(samples, chosen, lessons)


def fit(loss: Loss, settings: PpoSettings, trainee: Trainee, study: Study, rate: Any) -> tuple[Trainee, Report]:
    """One step of Adam for each minibatch."""

    def descend(trainee: Trainee, minibatch: tuple[Any, Lessons]) -> tuple[Trainee, Report]:
        samples = jax.tree.map(lambda x: x[minibatch[0]], study.samples)
        gradient, report = jax.grad(loss, has_aux=True)(trainee.weights, samples, minibatch[1], settings)
        steps, optimiser = _OPTIMISER.update(average(gradient), trainee.optimiser)
        return Trainee(jax.tree.map(lambda x, step: x - rate * step, trainee.weights, steps), optimiser), report

    trainee, reports = jax.lax.scan(descend, trainee, (study.minibatches, study.lessons))
    return trainee, average({name: values.mean() for name, values in reports.items()})
