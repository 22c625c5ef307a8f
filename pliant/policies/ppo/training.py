"""The loop that trains with PPO: update, stop at a number that is not finite, and hand out checkpoints."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Generic, NamedTuple, Protocol, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from pliant.arrays import Array
from pliant.errors import DivergenceError, InputError
from pliant.policies.ppo import checkpoints
from pliant.policies.ppo import learner as ppo
from pliant.policies.ppo.network import Actor
from pliant.policies.ppo.run_folder import Checkpoint, curve_of
from pliant.policies.ppo.settings import PpoSettings

QUANTITIES = ("action", "joint state", "observation", "reward")
"""In the order in which each step computes them, so that a cause is named before its effects."""
SHARED, SPLIT = jax.P(), jax.P(ppo.DEVICES)
"""An array is the same on every device, or each device has its own rows."""
_WARM_UP_UPDATES = 4
"""The learning rate rises over these, while the observation's scaling settles."""

Row = dict[str, float]
"""Of the learning curve."""
Environments = TypeVar("Environments")
"""A tree of arrays: all that changes in the environments of a `RolloutSource`."""
Result = TypeVar("Result")


def sharded(
    mesh: jax.sharding.Mesh, function: Callable[..., Result], inputs: object = SHARED, outputs: object = SHARED
) -> Callable[..., Result]:
    """`function`, compiled to run on each device. `inputs` and `outputs` are trees of `SHARED` and `SPLIT`."""
    return jax.jit(jax.shard_map(function, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False))


def one_device() -> jax.sharding.Mesh:
    return jax.sharding.Mesh(np.array(jax.local_devices()[:1]), (ppo.DEVICES,))


class PreparedRollout(NamedTuple, Generic[Environments]):
    learner: ppo.PpoState
    state: Environments
    data: ppo.UpdateData
    report: ppo.Metrics
    faults: dict[str, Array]
    """(time, environment) for each of `QUANTITIES`: where it was not finite."""
    all_finite: Array
    """There are no faults on any device."""


def prepare_rollout(
    key: jax.Array,
    learner: ppo.PpoState,
    rollout: ppo.Rollout,
    settings: PpoSettings,
    shown: ppo.Demonstrations | None = None,
    joints: Array | None = None,
) -> PreparedRollout:
    """`ppo.prepare`, with a search for numbers that are not finite, in `joints` (time, environment, ...) too."""
    learner, data = ppo.prepare(key, learner, rollout, settings, shown)
    faults = {}
    for name, values in zip(QUANTITIES, (rollout.action, joints, rollout.observation[1:], rollout.reward), strict=True):
        if values is not None:
            faults[name] = ~jnp.isfinite(values).reshape(*rollout.reward.shape, -1).all(-1)
    count = jax.lax.psum(sum(fault.sum() for fault in faults.values()), ppo.DEVICES)
    return PreparedRollout(learner, (), data, {"reward": ppo.average(rollout.reward.mean())}, faults, count == 0)


class RolloutSource(Protocol[Environments]):
    """Where a learner's experience comes from: one kind of task, which the code calls a course."""

    steps: int
    """Environment steps in each update."""
    mesh: jax.sharding.Mesh

    def start(self, key: jax.Array) -> tuple[ppo.PpoState, Environments]:
        """An untrained learner, and environments that have just been reset."""
        ...

    def iterate(self, key: jax.Array, learner: ppo.PpoState, state: Environments) -> PreparedRollout[Environments]:
        """The next rollout of the learner's policy."""
        ...

    def place(self, learner: ppo.PpoState, state: Environments) -> tuple[ppo.PpoState, Environments]:
        """The same NumPy arrays, on the devices."""
        ...


class _Fitted(NamedTuple):
    network: ppo.Optimised
    metrics: ppo.Metrics
    not_finite: jax.Array | int
    """How many of the network's numbers are not."""


class Updater(Generic[Environments]):
    """Gathers a rollout, and fits both networks to it.

    On one device they are fitted at once, from two threads: their matrices are too small to keep two cores busy each.
    Several devices must meet in the same order everywhere, so there the networks take turns.
    """

    def __init__(self, course: RolloutSource[Environments], settings: PpoSettings) -> None:
        def fit(loss: ppo.Loss, network: ppo.Optimised, data: ppo.UpdateData, updates: Array, spent: float) -> _Fitted:
            rate = settings.learning_rate * jnp.minimum(1 - spent, updates / _WARM_UP_UPDATES)
            network, metrics = ppo.fit(loss, settings, network, data, rate)
            return _Fitted(network, metrics, sum((~jnp.isfinite(leaf)).sum() for leaf in jax.tree.leaves(network)))

        self._course = course
        self._threads = ThreadPoolExecutor(2 if course.mesh.size == 1 else 1)
        inputs = (SHARED, SPLIT, SHARED, SHARED)
        self._fits = [sharded(course.mesh, partial(fit, loss), inputs) for loss in (ppo.actor_loss, ppo.critic_loss)]

    def __call__(
        self, key: jax.Array, learner: ppo.PpoState, state: Environments, spent: float
    ) -> tuple[ppo.PpoState, Environments, Row]:
        """The learner and the environments after one update, and its row. `spent` is a share of the budget."""
        rollout = self._course.iterate(key, learner, state)
        _require_finite(rollout)

        def finished(fit: Callable[..., _Fitted], network: ppo.Optimised) -> _Fitted:
            return jax.block_until_ready(fit(network, rollout.data, rollout.learner.updates, spent))

        policy, critic = self._threads.map(finished, self._fits, (learner.policy, learner.critic))
        if policy.not_finite or critic.not_finite:
            raise DivergenceError("The networks' weights were not finite after the next update.")
        metrics = jax.device_get(rollout.report | policy.metrics | critic.metrics)
        row = {name: float(value) for name, value in metrics.items()}
        return rollout.learner._replace(policy=policy.network, critic=critic.network), rollout.state, row


def train(
    course: RolloutSource,
    settings: PpoSettings,
    seed: int,
    earlier: Checkpoint | None = None,
    keep: Callable[[Actor, Checkpoint], object] = lambda actor, checkpoint: None,
    on_update: Callable[[int, str], None] = lambda done, note: None,
) -> tuple[Actor, Checkpoint]:
    """The actor and the checkpoint after `settings.steps`, going on from `earlier`, which may hold the learner alone.

    `keep` is called at the start, every `settings.checkpoint_steps`, and before a divergence is raised. The random
    numbers of an update depend on the seed and the update's number alone, so a break changes nothing.
    """
    if 0 < settings.steps < course.steps:
        raise InputError(f"One update takes {course.steps} steps. Ask for at least that many, or for 0.")
    earlier = earlier or {}
    key = jax.random.key(seed)
    learner, state = course.start(jax.random.fold_in(key, 0))
    learner = checkpoints.restored("learner", learner, earlier)
    state = checkpoints.restored("state", state, earlier)
    learner, state = course.place(learner, state)
    curve: dict[str, list[float]] = {"steps": [], "seconds": []}
    curve |= {name: column.tolist() for name, column in curve_of(earlier).items()}

    updates = settings.steps // course.steps
    between_checkpoints = max(1, settings.checkpoint_steps // course.steps)
    updater = Updater(course, settings)
    began = time.perf_counter() - max(curve["seconds"], default=0)
    for update in range(len(curve["steps"]), updates):
        if update % between_checkpoints == 0:
            keep(*_checkpoint(learner, state, curve))
        try:
            learner, state, row = updater(jax.random.fold_in(key, update + 1), learner, state, update / updates)
        except DivergenceError as error:
            keep(*_checkpoint(learner, state, curve))
            raise DivergenceError(
                f"Training stopped after {update * course.steps} steps. {error} The last good checkpoint is kept. "
                "Lower ppo.learning_rate, or check the robot's masses and gains."
            ) from None
        steps = (update + 1) * course.steps
        row |= {"steps": steps, "seconds": time.perf_counter() - began}
        for name, value in row.items():
            curve.setdefault(name, []).append(value)
        shown = "success" if "success" in row else "reward"
        on_update(steps, f"{shown} {row[shown]:.3f}")
    return _checkpoint(learner, state, curve)


def _checkpoint(learner: ppo.PpoState, state: object, curve: dict[str, list[float]]) -> tuple[Actor, Checkpoint]:
    learner, state = checkpoints.gathered((learner, state))
    columns = {name: np.array(values, float) for name, values in curve.items()}
    record = checkpoints.named("curve", columns) | checkpoints.named("learner", learner)
    return learner.actor, record | checkpoints.named("state", state)


def _require_finite(rollout: PreparedRollout) -> None:
    """Raises, naming the first quantity that was not finite."""
    if rollout.all_finite:
        return
    faults = checkpoints.gathered(rollout.faults)
    names = [name for name in QUANTITIES if name in faults]
    _, quantity, environment = np.argwhere(np.stack([faults[name] for name in names], 1))[0]
    raise DivergenceError(f"The {names[quantity]} of environment {environment} was not finite.")
