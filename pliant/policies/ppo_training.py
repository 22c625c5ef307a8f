"""The loop that trains with PPO: update, stop at a number that is not finite, and hand out checkpoints."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils

from pliant.arrays import Array
from pliant.errors import DivergenceError, InputError
from pliant.policies import ppo
from pliant.policies.network import Actor
from pliant.policies.ppo_run import Checkpoint, curve_of
from pliant.policies.ppo_settings import PpoSettings

QUANTITIES = ("action", "joint state", "observation", "reward")
"""In the order in which each step computes them, so that a cause is named before its effects."""


class Outcome(NamedTuple):
    """Of one rollout and the update that follows it."""

    learner: ppo.Learner
    state: Any
    report: dict[str, Array]
    faults: dict[str, Array]
    """(time, environment) for each of `QUANTITIES`: where it was not finite."""
    sound: Array
    """There are no faults on any device, and the learner is finite."""


def learn(key: Any, learner: ppo.Learner, rollout: ppo.Rollout, *how: Any, joints: Array | None = None) -> Outcome:
    """`ppo.update`, with a search for numbers that are not finite, in `joints` (time, environment, ...) too."""
    new, report = ppo.update(key, learner, rollout, *how)
    values = rollout.action, joints, rollout.observation[1:], rollout.reward
    faults: dict[str, Any] = {
        name: ~jnp.isfinite(x).reshape(*rollout.reward.shape, -1).all(-1)
        for name, x in zip(QUANTITIES, values, strict=True)
        if x is not None
    }
    count = sum(fault.sum() for fault in faults.values()) + sum((~jnp.isfinite(x)).sum() for x in jax.tree.leaves(new))
    return Outcome(new, (), report, faults, jax.lax.psum(count, ppo.DEVICES) == 0)


class Course(Protocol):
    """Where a learner's experience comes from. All that changes in its environments is in `state`."""

    steps: int
    """Environment steps in each update."""

    def start(self, key: Any) -> tuple[ppo.Learner, Any]: ...

    def iterate(self, key: Any, learner: ppo.Learner, state: Any, progress: float) -> Outcome: ...

    def place(self, learner: ppo.Learner, state: Any) -> tuple[ppo.Learner, Any]:
        """Put NumPy arrays on the devices."""
        ...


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
    every = max(1, settings.checkpoint_steps // course.steps)
    for update in range(len(curve["steps"]), updates):
        if update % every == 0:
            keep(*checkpoint())
        try:
            outcome = course.iterate(jax.random.fold_in(key, update + 1), learner, state, update / updates)
            report = _sound_report(outcome)
        except DivergenceError as error:
            keep(*checkpoint())
            raise DivergenceError(
                f"Training stopped after {update * course.steps} steps. {error} The last good checkpoint is kept. "
                "Lower ppo.learning_rate, or check the robot's masses and gains."
            ) from None
        learner, state = outcome.learner, outcome.state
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


def _sound_report(outcome: Outcome) -> dict[str, float]:
    if not outcome.sound:
        faults = _gathered(outcome.faults)
        names = [name for name in QUANTITIES if name in faults]
        found = np.argwhere(np.stack([faults[name] for name in names], 1))
        if not len(found):
            raise DivergenceError("The networks' weights were not finite after the next update.")
        raise DivergenceError(f"The {names[found[0, 1]]} of environment {found[0, 2]} was not finite.")
    return {name: float(value) for name, value in jax.device_get(outcome.report).items()}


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
