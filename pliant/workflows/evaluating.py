"""`pliant eval`."""

from pathlib import Path
from typing import Any

import numpy as np

from pliant import storage
from pliant.arrays import Array
from pliant.errors import InputError, unknown
from pliant.outputs import files_among, require_new_file
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.toolkit.tasks.contact.simulation import Simulation
from pliant.toolkit.tasks.contact.task import ContactTask, Trace
from pliant.toolkit.tasks.reaching.settings import is_reaching
from pliant.transfer.playback.robustness import MODES, Mode
from pliant.workflows.options import Settings, Target, gather, require_seed
from pliant.workflows.reaching import evaluate_reach
from pliant.workflows.results import Evaluation, ReachEvaluation
from pliant.workflows.skills import RunLike, Setup, open_run, run_inputs

MAX_SCENES = 100_000
_AT_ONCE = 128


def evaluate(
    run: RunLike,
    *,
    robot: str | Path | None = None,
    mode: Mode = "policy",
    scenes: int | None = None,
    seed: int = 0,
    trace: str | Path | None = None,
    task: TaskLike | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    base: PoseLike | None = None,
    task_frame: PoseLike | None = None,
    scene: str | Path | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
) -> Evaluation | ReachEvaluation:
    """Score a run in its nominal scene plus what is set, or in `scenes` unseen ones with noise.

    The robot is placed, and the schedule and trajectory are recorded, in the scene of the run's own settings: the
    robot is not told what has been set. `trace` names a CSV file for the episode, or for the worst of many.
    A reaching policy is scored on `scenes` unseen starts and goals, 1000 by default.
    `task` names the run's task file, if this user did not train it.
    """
    require_seed(seed)
    if mode not in MODES:
        raise unknown("mode", mode, MODES)
    if scenes is not None and not 1 <= scenes <= MAX_SCENES:
        raise InputError(f"--scenes is {scenes}. Choose from 1 to {MAX_SCENES:,}.")
    run, given, target = open_run(run), gather(settings, config), Target(robot, site, tool, scene, base, task_frame)
    if trace is not None:
        require_new_file(trace, overwrite, [*run_inputs(run, task), *files_among(robot, tool, scene, config)])
    run = run.with_task(task)
    if is_reaching(run.task):
        if mode != "policy":
            raise InputError(f"--mode {mode} is for contact skills. Leave it out for {run.task}.")
        return evaluate_reach(run, target, given, scenes, seed, trace)
    return _evaluate_skill(run, target, given, mode, scenes, seed, trace)


def _evaluate_skill(
    run: Run,
    target: Target,
    given: dict[str, Any],
    mode: Mode,
    scenes: int | None,
    seed: int,
    trace: str | Path | None,
) -> Evaluation:
    actual = Setup.of(run, given)
    unplanned = {*actual.task.values(), *AdmittanceSettings().values()}
    planned = Setup.of(run, {key: value for key, value in given.items() if key not in unplanned})
    world, posture = planned.staged(target)
    task, yields = actual.task, mode != "trajectory"
    rig, stability = (actual if yields else planned).rig(world, posture, scenes is not None)

    rng = np.random.default_rng([seed, 1])  # training draws from [seed, 0]
    drawn = [task] if scenes is None else [task.randomized(rng) for _ in range(scenes)]
    scored, baselines, worst = [], [], []
    for start in range(0, len(drawn), _AT_ONCE):
        batch = drawn[start : start + _AT_ONCE]
        simulation = Simulation(task, rig, len(batch))
        noise = None if scenes is None else simulation.noise(rng, len(batch))
        if mode == "policy":  # which needs no recorded episode
            simulation.reset(batch, noise)
            episodes = simulation.run(actual.policy)
        else:
            episodes = planned.skill.perform(mode, simulation, batch, noise=noise)
        scored.append(task.scores(episodes))
        index = scored[-1][task.error].argmax()
        worst = max(
            worst,
            [scored[-1][task.error][index], start, episodes.episode(index), batch[index]],
            key=lambda kept: kept[:2],
        )
        simulation.reset(batch, noise)
        baselines.append(task.scores(simulation.run()))
    if trace is not None:
        write_trace(trace, task, worst[2])
    scores, baseline = (_summary(batches, scenes is not None) for batches in (scored, baselines))
    return Evaluation(world.robot, mode, scores, baseline, stability if yields else None, worst[2], worst[3], world)


def write_trace(path: str | Path, task: ContactTask | None, trace: Trace) -> None:
    columns = {"t": trace.t, **dict(zip("xyz", trace.position.T, strict=True)), **(task.signals(trace) if task else {})}
    with storage.new_file(path) as file:
        storage.write_csv(file, columns)


def _summary(batches: list[dict[str, Array]], many: bool) -> dict[str, Any]:
    scores = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    storage.require_finite(scores, "the task's scores")
    if not many:
        return {name: float(values[0]) for name, values in scores.items()}
    return {
        name: {
            "median": float(np.median(values)),
            "worst": float(values.max() if name.endswith("_n") else values.min()),
        }
        for name, values in scores.items()
    }
