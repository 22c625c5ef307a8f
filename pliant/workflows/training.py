"""`pliant train`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pliant import storage
from pliant.errors import InputError, unknown
from pliant.outputs import files_among, require_free
from pliant.policies.enac.neuron import Neuron
from pliant.policies.enac.settings import EnacSettings
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.progress import progress_bar
from pliant.toolkit.tasks.catalogue import TaskLike, file_named, find_task
from pliant.toolkit.tasks.contact.simulation import Simulation
from pliant.toolkit.tasks.reaching.settings import is_reaching
from pliant.toolkit.tasks.user.source import stop_if_loading
from pliant.toolkit.tasks.user.stored_copy import TaskCopy
from pliant.workflows.options import General, Options, Settings, Target, gather, require_seed
from pliant.workflows.results import Training
from pliant.workflows.skills import RunLike, Setup, open_run


def train(
    task: TaskLike,
    out: str | Path | None = None,
    *,
    algo: str | None = None,
    robot: str | Path | None = None,
    seed: int = 0,
    episodes: int | None = None,
    steps: int | None = None,
    resume: bool = False,
    start_from: RunLike | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    base: PoseLike | None = None,
    task_frame: PoseLike | None = None,
    scene: str | Path | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Training:
    """Learn a task, on its own robot unless `robot` names another, and write the run to `out` if that is given.

    `start_from` goes on from an earlier run of the task, with its settings and, by default, on its robot. The budget
    is `episodes` for eNAC and `steps` for PPO. PPO keeps `out` up to date as it goes, and `resume` takes it up there.
    """
    stop_if_loading()
    started = time.perf_counter()
    require_seed(seed)
    out = None if out is None else Path(out)
    if resume and (out is None or overwrite):
        raise InputError("--resume goes on with the run that -o names. Give -o, and leave out --overwrite.")
    resumed = out if resume and out and (out / "run.json").exists() else None  # or else it was killed before that
    if out and not resumed:
        origin = start_from.folder if isinstance(start_from, Run) else start_from
        require_free(out, overwrite, [origin, file_named(task), *files_among(robot, tool, scene, config)])
    earlier = None if (resumed or start_from) is None else open_run(resumed or start_from or "")
    algo = _learner(task, algo or (earlier and earlier.algo), episodes, steps, resume)
    budget = {key: value for key, value in {"enac.episodes": episodes, "ppo.steps": steps}.items() if value is not None}
    target, given = Target(robot, site, tool, scene, base, task_frame), gather(settings, config) | budget
    if algo == "ppo":
        from pliant.workflows.ppo_training import train_ppo  # loads JAX

        run = train_ppo(task, target, given, seed, earlier, progress, out, overwrite, bool(resumed))
    else:
        run = learn(task, target, given, seed, earlier, progress)
        if out:
            with storage.new_folder(out, overwrite) as folder:
                run.write(folder)
    return Training(replace(run, folder=out and out.absolute()), out, time.perf_counter() - started)


def _learner(task: TaskLike, algo: str | None, episodes: int | None, steps: int | None, resume: bool) -> str:
    algo = algo or ("ppo" if is_reaching(task) else "enac")
    if algo not in ("enac", "ppo"):
        raise unknown("algorithm", algo, ["enac", "ppo"])
    if algo == "ppo" and episodes is not None:
        raise InputError("PPO counts its budget in steps. Give --steps in place of --episodes.")
    if algo == "enac" and (is_reaching(task) or steps is not None or resume):
        raise InputError("Reaching tasks, --steps and --resume belong to PPO, not to eNAC. Give --algo ppo.")
    return algo


def untrained(source: TaskLike, given: dict[str, Any]) -> tuple[Setup, Neuron]:
    task = find_task(source)
    options = Options(given, task)
    policy = Neuron.untrained(len(task.state_scale), task.action_scale, options[EnacSettings].exploration)
    return Setup(options, policy.mean), policy


def learn(
    source: TaskLike, target: Target, given: dict[str, Any], seed: int, earlier: Run | None, progress: bool
) -> Run:
    """A contact skill, by eNAC."""
    from pliant.policies.enac import training  # loads JAX

    named = find_task(source)
    setup, policy = untrained(named, given)
    copy = TaskCopy.of(named)
    name = copy.name if copy else named.section
    if earlier is not None:
        earlier = earlier.continued(name, "enac", copy)
        # A skill that works already is refined with the small steps that its training ended on.
        gentle = {
            "enac.kl": earlier.settings["enac.final_kl"],
            "enac.episodes": earlier.settings["enac.episodes"] or 320,
        }
        setup, policy = Setup.of(replace(earlier, settings=earlier.settings | gentle), given), Neuron(**earlier.weights)
    task, randomize, settings = setup.task, setup.options[General].randomize, setup.options[EnacSettings]
    world, posture = setup.staged(target)
    rig, stability = setup.rig(world, posture, randomize)
    with progress_bar(f"Learning {task.section}", settings.episodes, progress) as update:
        policy, record = training.train(task, rig, policy, settings, randomize, seed, update)

    kept = np.concatenate([0 * record["snapshots.weights"][:1], record["snapshots.weights"]])
    simulation = Simulation(task, rig, len(kept))
    simulation.reset([task] * len(kept))
    trace = simulation.run(
        lambda states: np.array([policy._replace(weights=w).mean(s) for w, s in zip(kept, states, strict=True)])
    )
    scores, every = task.scores(trace), max(1, round(0.005 / simulation.period))
    storage.require_finite(scores, "the trained policy's episode")
    record |= {
        "snapshots.t": trace.t[::every],
        "snapshots.force": next(iter(task.signals(trace).values()))[1:, ::every],
    }
    summary = {
        "episodes": int(record["snapshots.episodes"][-1]),
        "episodes_before": earlier.summary["episodes"] + earlier.summary["episodes_before"] if earlier else 0,
        "untrained": {key: float(values[0]) for key, values in scores.items()},
        "trained": {key: float(values[-1]) for key, values in scores.items()},
        "admittance": {"mass": stability.mass, "damping": stability.damping},
    }
    record |= {} if posture is None else {"posture": posture}
    placed = None if posture is None else world
    if copy:
        copy.record_training()
    return Run(name, "enac", world.robot, seed, setup.options.values(), summary, policy._asdict(), record, placed, copy)
