"""`pliant eval`."""

from pathlib import Path

from pliant import storage
from pliant.errors import InputError, unknown
from pliant.outputs import files_among, require_new_file
from pliant.policies.reuse import trained_policy
from pliant.poses import PoseLike
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.toolkit.tasks.contact.admittance_task import ContactAssessment
from pliant.toolkit.tasks.contact.skill import MODES, Mode
from pliant.toolkit.tasks.reaching.task import ReachAssessment
from pliant.toolkit.tasks.task import Assessment, EvaluationRequest
from pliant.workflows.options import Settings, Target, gather, require_seed
from pliant.workflows.results import Evaluation, ReachEvaluation
from pliant.workflows.skills import ChosenRobot, RunLike, configure_run, open_run, run_inputs

MAX_SCENES = 100_000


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
    run, given = open_run(run), gather(settings, config, "eval")
    if trace is not None:
        require_new_file(trace, overwrite, [*run_inputs(run, task), *files_among(robot, tool, scene, config)])
    run = run.with_task(task)
    configured, options = configure_run(run, given)
    choice = ChosenRobot(Target(robot, site, tool, scene, base, task_frame), options)
    request = EvaluationRequest(mode, scenes, seed, as_trained=configure_run(run, {})[0])
    found = configured.evaluate(choice, trained_policy(run), request)
    if trace is not None:
        with storage.new_file(trace) as file:
            storage.write_csv(file, found.trace)
    return _result(found, mode)


def _result(found: Assessment, mode: Mode) -> Evaluation | ReachEvaluation:
    """The result that can show this kind of episodes."""
    robot = found.world.robot
    if isinstance(found, ContactAssessment):
        return Evaluation(
            robot, mode, found.scores, found.baseline, found.stability, found.episode, found.scene, found.world
        )
    episodes = found.episodes if isinstance(found, ReachAssessment) else None
    return ReachEvaluation(robot, found.scores, episodes)
