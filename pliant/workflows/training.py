"""`pliant train`."""

import time
from dataclasses import replace
from pathlib import Path

from pliant import storage
from pliant.errors import InputError
from pliant.outputs import files_among, require_free
from pliant.policies.algorithm import TrainingRequest, choose_algorithm
from pliant.policies.ppo.run_folder import curve_of
from pliant.policies.reuse import require_resumable, task_of_run, trained_policy
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.toolkit.tasks.catalogue import TaskLike, files_named, task_named
from pliant.toolkit.tasks.task import Task
from pliant.toolkit.tasks.user.source import stop_if_loading
from pliant.toolkit.tasks.user.stored_copy import TaskCopy, copy_of
from pliant.workflows.options import Settings, Target, gather, require_seed
from pliant.workflows.results import Training
from pliant.workflows.skills import ChosenRobot, RunLike, configure, open_run

_FIGURE_DPI = 120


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
    resumed = resume and out is not None and (out / "run.json").exists()  # or else it was killed before that
    if out is not None and not resumed:
        origin = start_from.folder if isinstance(start_from, Run) else start_from
        require_free(out, overwrite, [origin, *files_named(task), *files_among(robot, tool, scene, config)])
    source = out if resumed else start_from
    earlier = None if source is None else open_run(source)

    found = task_named(task)
    budgets = {unit: count for unit, count in (("episodes", episodes), ("steps", steps)) if count is not None}
    algorithm = choose_algorithm(found, algo or (earlier and earlier.algo), budgets, resume)
    given = gather(settings, config, "train") | {f"{algorithm.name}.{unit}": count for unit, count in budgets.items()}
    task_copy = copy_of(found)
    if earlier is not None:
        earlier = _continued(earlier, found, task_copy, algorithm.name, resumed)
        found, task_copy = task_of_run(earlier), earlier.task_copy

    algorithm.prepare(configure(found, given)[0])
    configured, options = configure(found, given, algorithm.starting_values(found, earlier))
    target = Target(robot, site, tool, scene, base, task_frame)
    if resumed and earlier is not None:
        stored = configure(found, {}, earlier.settings)[0].values
        require_resumable(earlier, stored, configured.values, algorithm.free_on_resume, robot, seed)
        seed, target = earlier.seed, Target()
        configured, options = configure(found, {}, configured.values)
    placed = configured.set_up(ChosenRobot(target, options), earlier and trained_policy(earlier))

    if task_copy is not None:
        task_copy.record_training()
    request = TrainingRequest(
        configured, placed, seed, task_copy, earlier, resumed, out, overwrite, progress, draw_curves=_draw_curves
    )
    run = replace(algorithm.train(request), folder=out and out.absolute())
    return Training(run, out, time.perf_counter() - started)


def _continued(earlier: Run, task: Task, task_copy: TaskCopy | None, algo: str, resumed: bool) -> Run:
    """The earlier run with the task that training goes on with: as it is now or, if `resumed`, as it was begun."""
    if resumed and earlier.task_copy is not None and task_copy is not None:
        earlier = earlier.with_task(task)  # refuses other code, and takes the stored scene
        return earlier.continued(earlier.task, algo, earlier.task_copy)
    return earlier.continued(task.name, algo, task_copy)


def _draw_curves(run: Run, folder: Path) -> None:
    from pliant.report import ppo_figures  # loads Matplotlib

    for name, figure in ppo_figures.of_run(curve_of(run.record), run.record).items():
        with storage.new_file(folder / f"{name}.png") as path:
            figure.savefig(path, dpi=_FIGURE_DPI)
