"""`pliant train`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pliant import storage
from pliant.errors import InputError, unknown
from pliant.policies.enac_settings import EnacSettings
from pliant.policies.neuron import Neuron
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.progress import progress_bar
from pliant.toolkit.catalogue import TaskLike, find_task, reference
from pliant.toolkit.simulation import Simulation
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

    `start_from` goes on from an earlier run of the task, with its settings and, by default, on its robot.
    """
    started = time.perf_counter()
    require_seed(seed)
    if out is not None:
        storage.require_free(out, overwrite)
    if algo not in (None, "enac"):
        raise unknown("algorithm", str(algo), ["enac"])
    given = gather(settings, config) | ({} if episodes is None else {"enac.episodes": episodes})
    earlier = None if start_from is None else open_run(start_from)
    run = learn(task, Target(robot, site, tool, scene, base, task_frame), given, seed, earlier, progress)
    if out is not None:
        with storage.new_folder(out, overwrite) as folder:
            run.write(folder)
    return Training(run, None if out is None else Path(out), time.perf_counter() - started)


def untrained(source: TaskLike, given: dict[str, Any]) -> tuple[Setup, Neuron]:
    task = find_task(source)
    options = Options(given, task)
    policy = Neuron.untrained(len(task.state_scale), task.action_scale, options[EnacSettings].exploration)
    return Setup(options, policy.mean), policy


def learn(
    source: TaskLike, target: Target, given: dict[str, Any], seed: int, earlier: Run | None, progress: bool
) -> Run:
    """A contact skill, by eNAC."""
    from pliant.policies import training  # loads JAX

    setup, policy = untrained(source, given)
    name = reference(setup.task)
    if earlier is not None:
        if (earlier.task, earlier.algo) != (name, "enac"):
            raise InputError(f"--from names a run of {earlier.task} by {earlier.algo}. Name one of {name} by enac.")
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
    return Run(name, "enac", world.robot, seed, setup.options.values(), summary, policy._asdict(), record, placed)
