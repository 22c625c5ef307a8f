"""`pliant train` by PPO."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from pliant import storage
from pliant.errors import InputError, PliantError
from pliant.models.world import World
from pliant.policies.ppo import training as ppo_training
from pliant.policies.ppo.contact_course import ContactCourse
from pliant.policies.ppo.network import Actor
from pliant.policies.ppo.reach_course import ReachCourse
from pliant.policies.ppo.run_folder import Checkpoint, as_stored, curve_of, refresh_run, write_run
from pliant.policies.ppo.settings import ClusterSettings, PpoSettings, ppo_defaults
from pliant.policies.reach_evaluation import Runner
from pliant.policies.run import Run
from pliant.progress import progress_bar
from pliant.toolkit.tasks.catalogue import TaskLike, find_task
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.episodes import ContactEpisodes
from pliant.toolkit.tasks.reaching.arm import ReachingArm
from pliant.toolkit.tasks.reaching.batch import Reach
from pliant.toolkit.tasks.reaching.settings import ReachSettings, is_reaching
from pliant.toolkit.tasks.user.stored_copy import TaskCopy
from pliant.workflows.options import General, Options, Target
from pliant.workflows.reaching import arm_for
from pliant.workflows.skills import Setup

_FREE_ON_RESUME = ("ppo.steps", "ppo.checkpoint_steps", "cluster.")
_Stored = Callable[[World], World]
"""Gives a world as the run's folder holds it, or will."""


@dataclass(frozen=True, eq=False)
class _Problem:
    """What differs between a reaching and a contact task."""

    course: ppo_training.Course
    robot: str
    world: World | None
    record: Checkpoint
    action_scale: Any
    assess: Callable[[Actor], tuple[dict[str, Any], Checkpoint]]
    """What a finished run adds to its summary and to its record."""


def train_ppo(
    source: TaskLike,
    target: Target,
    given: dict[str, Any],
    seed: int,
    earlier: Run | None,
    progress: bool,
    out: Path | None,
    overwrite: bool,
    resumed: bool,
) -> Run:
    """Train afresh, from the learner of `earlier`, or, if `resumed`, on from where `earlier` stopped in `out`."""
    task = None if is_reaching(source) else find_task(source)
    copy = task and TaskCopy.of(task)
    name = copy.name if copy else task.section if task else str(source)
    if earlier and resumed and task and earlier.task_copy:  # the very code that it was begun with, and the same scene
        earlier = earlier.with_task(task)
        task, name, copy = earlier.contact_task(), earlier.task, earlier.task_copy
    earlier = earlier and earlier.continued(name, "ppo", copy)
    join(Options(given, task)[ClusterSettings], task is None)
    defaults = ppo_defaults(name, jax.default_backend() != "cpu").values()
    options = Options(given, task, earlier.settings if earlier else defaults)
    if earlier and resumed:
        seed = _require_unchanged(earlier, task, options, target, seed)
        target, options = Target(), Options({}, task, options.values())
    stored = (lambda world: world) if resumed else as_stored
    problem = (
        _contact(options, target, earlier, stored) if task else _reaching(name, options, target, earlier, stored, seed)
    )
    settings = {key: value for key, value in options.values().items() if not key.startswith("cluster.")}
    start = earlier and {key: value for key, value in earlier.record.items() if resumed or key.startswith("learner.")}
    exists = resumed
    if copy:
        copy.record_training()

    def keep(actor: Actor, checkpoint: Checkpoint, finished: bool = False) -> Run:
        nonlocal exists
        actor = replace(actor, scale=problem.action_scale)
        scores, record = problem.assess(actor) if finished else ({}, {})
        summary = {"steps": int(checkpoint["curve.steps"].max(initial=0)), "finished": finished, **scores}
        record = checkpoint | problem.record | record
        run = Run(name, "ppo", problem.robot, seed, settings, summary, actor.arrays(), record, problem.world, copy)
        if out is not None and jax.process_index() == 0:
            if exists:
                refresh_run(run, out)
            else:
                with storage.new_folder(out, overwrite) as folder:
                    write_run(run, folder)
            exists = True
        return run

    budget = options[PpoSettings]
    with progress_bar(f"Learning {name}", budget.steps - budget.steps % problem.course.steps, progress) as update:
        trained = ppo_training.train(problem.course, budget, seed, start, keep, update)  # type: ignore
    run = keep(*trained, finished=True)
    if out is not None and jax.process_index() == 0:
        from pliant.report import ppo_figures

        for file, figure in ppo_figures.of_run(curve_of(run.record), run.record).items():
            with storage.new_file(out / f"{file}.png") as path:
                figure.savefig(path, dpi=120)
    return run


def _reaching(name: str, options: Options, target: Target, earlier: Run | None, stored: _Stored, seed: int) -> _Problem:
    world, randomize = arm_for(name, options, target, earlier).world, options[General].randomize
    arm = ReachingArm(name, stored(world), options[ReachSettings])

    def assess(actor: Actor) -> tuple[dict[str, Any], Checkpoint]:
        scores = Runner(arm, actor, randomize).evaluate(options[PpoSettings].test_episodes, seed)
        summary = scores.summary()
        medians = {key: summary[key]["median"] for key in ("position_mm", "angle_deg")}
        record = {"map.goals": scores.goals, "map.error": scores.position, "map.met": scores.succeeded}
        return {"trained": {"success": summary["success"], **medians}}, record

    return _Problem(ReachCourse(Reach(arm, randomize), options[PpoSettings], seed), world.robot, world, {}, 1.0, assess)


def _contact(options: Options, target: Target, earlier: Run | None, stored: _Stored) -> _Problem:
    def idle(states: Any) -> Any:
        return np.zeros((len(states), len(setup.task.action_scale)))

    setup = replace(Setup.of(earlier, {}), options=options) if earlier else Setup(options, idle)
    world, posture = setup.staged(target)
    used = world if posture is None else stored(world)
    settings, randomize = options[PpoSettings], options[General].randomize
    rig, stability = setup.rig(used, posture, randomize)
    episodes = ContactEpisodes(setup.task, rig, settings.environments, randomize, training=True)

    def assess(actor: Actor) -> tuple[dict[str, Any], Checkpoint]:
        placed = replace(setup, trained_on=None if posture is None else (used, posture))
        summary: dict[str, Any] = {"admittance": {"mass": stability.mass, "damping": stability.damping}}
        for stage, policy in (("untrained", idle), ("trained", actor)):
            summary[stage] = {key: float(value) for key, value in setup.task.scores(placed.episode(policy)).items()}
        return summary, {}

    kept = (None, {}) if posture is None else (world, {"posture": posture})
    return _Problem(ContactCourse(episodes, settings), world.robot, *kept, episodes.action_scale, assess)


def _require_unchanged(run: Run, task: ContactTask | None, options: Options, target: Target, seed: int) -> int:
    """The seed of the run that is resumed. What is given again must be as it was; only the budget may change."""
    stored = Options({}, task, run.settings).values()
    changed = [key for key, value in options.values().items() if value != stored[key]]
    changed = [f"{key} = {stored[key]}" for key in changed if not key.startswith(_FREE_ON_RESUME)]
    changed += [f"seed {run.seed}"] * (seed not in (0, run.seed))
    changed += [f"robot {run.robot}"] * (target.robot is not None and Path(target.robot).stem != run.robot)
    if changed:
        raise InputError(f"The run has {changed[0]}, which --resume cannot change. Leave it out, or use --from.")
    return run.seed


def join(cluster: ClusterSettings, reaching: bool) -> None:
    """Meet the other processes, if there are any. JAX allows this only before its first computation."""
    if cluster.processes == 1 or jax.distributed.is_initialized():
        return
    if not reaching:
        raise InputError("Only reaching tasks train on several hosts. Leave out the cluster settings.")
    try:
        jax.distributed.initialize(
            cluster.coordinator,
            cluster.processes,
            cluster.process,
            cluster_detection_method="deactivate",
            coordinator_bind_address=cluster.coordinator,
        )
    except RuntimeError as error:
        raise PliantError(f"Cannot join the cluster at {cluster.coordinator}: {error}") from None
    output = os.dup(1)
    os.dup2(2, 1)  # on CPUs the first exchange greets on standard output, from C++, and would spoil --json
    try:
        multihost_utils.sync_global_devices("pliant")
    finally:
        os.dup2(output, 1)
        os.close(output)
