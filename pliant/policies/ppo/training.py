"""The loop that trains with PPO: update, stop at a number that is not finite, and hand out checkpoints."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils

from pliant.arrays import Array
from pliant.errors import DivergenceError, InputError
from pliant.policies.ppo import learner as ppo
from pliant.policies.ppo.network import Actor
from pliant.policies.ppo.run_folder import Checkpoint, curve_of
from pliant.policies.ppo.settings import PpoSettings

QUANTITIES = ("action", "joint state", "observation", "reward")
"""In the order in which each step computes them, so that a cause is named before its effects."""
SHARED, SPLIT = jax.P(), jax.P(ppo.DEVICES)
Row = dict[str, float]
"""Of the learning curve."""


def sharded(mesh: Any, function: Any, inputs: Any = SHARED, outputs: Any = SHARED) -> Any:
    return jax.jit(jax.shard_map(function, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False))


def one_device() -> Any:
    return jax.sharding.Mesh(np.array(jax.local_devices()[:1]), (ppo.DEVICES,))


class Outcome(NamedTuple):
    """Of one rollout."""

    learner: ppo.Learner
    state: Any
    study: ppo.Study
    report: ppo.Report
    faults: dict[str, Array]
    """(time, environment) for each of `QUANTITIES`: where it was not finite."""
    sound: Array
    """There are no faults on any device."""


def digest(key: Any, learner: ppo.Learner, rollout: ppo.Rollout, *how: Any, joints: Array | None = None) -> Outcome:
    """`ppo.prepare`, with a search for numbers that are not finite, in `joints` (time, environment, ...) too."""
    learner, study = ppo.prepare(key, learner, rollout, *how)
    values = rollout.action, joints, rollout.observation[1:], rollout.reward
    faults: dict[str, Any] = {
        name: ~jnp.isfinite(x).reshape(*rollout.reward.shape, -1).all(-1)
        for name, x in zip(QUANTITIES, values, strict=True)
        if x is not None
    }
    sound = jax.lax.psum(sum(fault.sum() for fault in faults.values()), ppo.DEVICES) == 0
    return Outcome(learner, (), study, {"reward": ppo.average(rollout.reward.mean())}, faults, sound)


class Course(Protocol):
    """Where a learner's experience comes from. All that changes in its environments is in `state`."""

    steps: int
    """Environment steps in each update."""
    mesh: Any

    def start(self, key: Any) -> tuple[ppo.Learner, Any]: ...

    def iterate(self, key: Any, learner: ppo.Learner, state: Any) -> Outcome: ...

    def place(self, learner: ppo.Learner, state: Any) -> tuple[ppo.Learner, Any]:
        """Put NumPy arrays on the devices."""
        ...


class Updater:
    """Gathers a rollout, and fits both networks to it.

    On one device they are fitted at once, from two threads: their matrices are too small to keep two cores busy each.
    Several devices must meet in the same order everywhere, so there the networks take turns.
    """

    def __init__(self, course: Course, settings: PpoSettings) -> None:
        def fit(loss: ppo.Loss, trainee: ppo.Trainee, study: ppo.Study, updates: Any, progress: Any) -> Any:
            rate = settings.learning_rate * jnp.minimum(1 - progress, updates / 4)
            trainee, report = ppo.fit(loss, settings, trainee, study, rate)
            return trainee, report, sum((~jnp.isfinite(x)).sum() for x in jax.tree.leaves(trainee))

        self._course, self._threads = course, ThreadPoolExecutor(2 if course.mesh.size == 1 else 1)
        inputs = (SHARED, SPLIT, SHARED, SHARED)
        self._fits = [sharded(course.mesh, partial(fit, loss), inputs) for loss in (ppo.actor_loss, ppo.critic_loss)]

    def __call__(self, key: Any, learner: ppo.Learner, state: Any, progress: float) -> tuple[ppo.Learner, Any, Row]:
        """`progress` is the share of the budget that has been spent."""
        outcome = self._course.iterate(key, learner, state)
        _require_sound(outcome)

        def finished(fit: Any, trainee: ppo.Trainee) -> Any:
            return jax.block_until_ready(fit(trainee, outcome.study, outcome.learner.updates, progress))

        policy, critic = self._threads.map(finished, self._fits, (learner.policy, learner.critic))
        if policy[2] or critic[2]:
            raise DivergenceError("The networks' weights were not finite after the next update.")
        row = {name: float(value) for name, value in jax.device_get(outcome.report | policy[1] | critic[1]).items()}
        return outcome.learner._replace(policy=policy[0], critic=critic[0]), outcome.state, row


def train(
    course: Course,
    settings: PpoSettings,
    seed: int,
    earlier: Checkpoint | None = None,
    keep: Callable[[Actor, Checkpoint], None] = lambda actor, checkpoint: None,
    on_update: Callable[[int, str], None] = lambda done, note: None,
) -> tuple[Actor, Checkpoint]:
    """Train until `settings.steps`, going on from `earlier`. It may hold the learner alone.

    `keep` is called at the start, every `settings.checkpoint_steps`, and before a divergence is raised. The random
    numbers of an update depend on the seed and the update's number alone, so a break changes nothing.
    """
    key, updates = jax.random.key(seed), settings.steps // course.steps
    if 0 < settings.steps < course.steps:
        raise InputError(f"One update takes {course.steps} steps. Ask for at least that many, or for 0.")
    learner, state = course.start(jax.random.fold_in(key, 0))
    learner, state = course.place(*_restored({"learner": learner, "state": state}, earlier or {}).values())
    curve = {"steps": [], "seconds": []} | {name: column.tolist() for name, column in curve_of(earlier or {}).items()}

    def checkpoint() -> tuple[Actor, Checkpoint]:
        columns = {name: np.array(values, float) for name, values in curve.items()}
        tree = _gathered({"learner": learner, "state": state, "curve": columns})
        return tree["learner"].actor, _named(tree)

    began = time.perf_counter() - (curve["seconds"] or [0])[-1]
    every, updater = max(1, settings.checkpoint_steps // course.steps), Updater(course, settings)
    for update in range(len(curve["steps"]), updates):
        if update % every == 0:
            keep(*checkpoint())
        try:
            learner, state, report = updater(jax.random.fold_in(key, update + 1), learner, state, update / updates)
        except DivergenceError as error:
            keep(*checkpoint())
            raise DivergenceError(
                f"Training stopped after {update * course.steps} steps. {error} The last good checkpoint is kept. "
                "Lower ppo.learning_rate, or check the robot's masses and gains."
            ) from None
        report |= {"steps": (update + 1) * course.steps, "seconds": time.perf_counter() - began}
        for name, value in report.items():
            curve.setdefault(name, []).append(value)
        shown = "success" if "success" in report else "reward"
        on_update(int(report["steps"]), f"{shown} {report[shown]:.3f}")
    return checkpoint()


def _gathered(tree: Any) -> Any:
    """In NumPy, with the parts that other hosts hold."""
    return jax.tree.map(
        lambda x: np.asarray(
            x if isinstance(x, np.ndarray) or x.is_fully_addressable else multihost_utils.process_allgather(x, True)
        ),
        tree,
    )


def _require_sound(outcome: Outcome) -> None:
    if not outcome.sound:
        faults = _gathered(outcome.faults)
        names = [name for name in QUANTITIES if name in faults]
        _, quantity, environment = np.argwhere(np.stack([faults[name] for name in names], 1))[0]
        raise DivergenceError(f"The {names[quantity]} of environment {environment} was not finite.")


def _named(tree: Any) -> dict[str, Any]:
    leaves, _ = jax.tree.flatten_with_path(tree)
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}


def _restored(fresh: dict[str, Any], earlier: Checkpoint) -> dict[str, Any]:
    """`fresh` in NumPy, with those of its parts replaced that `earlier` has."""
    restored = _gathered(fresh)
    for part, tree in restored.items():
        if any(name.startswith(f"{part}.") for name in earlier):
            wanted = _named({part: tree})
            if any(name not in earlier or earlier[name].shape != leaf.shape for name, leaf in wanted.items()):
                raise InputError(f"The stored {part} is for another arm or network. Keep both as they were trained.")
            restored[part] = jax.tree.unflatten(jax.tree.structure(tree), [earlier[name] for name in wanted])
    return restored
