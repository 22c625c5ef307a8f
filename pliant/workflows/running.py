"""`pliant run`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pliant import storage
from pliant.poses import PoseLike
from pliant.toolkit.catalogue import TaskLike
from pliant.toolkit.reaching.settings import is_reaching
from pliant.transfer.robustness import study
from pliant.workflows.options import DEFAULT_ROBOT, Settings, Target, gather, require_seed
from pliant.workflows.reaching import Errand, complete_errand, require_no_errand, transfer_reach
from pliant.workflows.rehearsing import on_emulator, on_servo
from pliant.workflows.reporting import page_of
from pliant.workflows.results import Job
from pliant.workflows.skills import Setup
from pliant.workflows.training import train, untrained
from pliant.workflows.transferring import SlowDown, first_factor, transfer_skill, write_plan

_REPORT = Path("report.html")


def run(
    task: TaskLike,
    out: str | Path,
    *,
    algo: str | None = None,
    robot: str | Path | None = None,
    seed: int = 0,
    episodes: int | None = None,
    steps: int | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    base: PoseLike | None = None,
    task_frame: PoseLike | None = None,
    scene: str | Path | None = None,
    slow_down: SlowDown = None,
    start: Errand = None,
    goal: Errand = None,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Job:
    """Train on the task's own robot, transfer to `robot`, rehearse, and write `run/`, `plan/` and `report.html`.

    A reaching task is trained on `robot` itself, and moves from `start` to `goal`, which is drawn if it is not given.
    If no plan exists, the run and the report are written all the same.
    """
    out, target, given = Path(out), Target(robot, site, tool, scene, base, task_frame), gather(settings, config)
    storage.require_free(out, overwrite)
    require_no_errand(task, start, goal)
    learning = {"algo": algo, "seed": seed, "episodes": episodes, "steps": steps, "progress": progress}
    if is_reaching(task):
        job = _reaching(str(task), target, given, learning, start, goal, slow_down)
    else:
        job = _contact(task, target, given, learning, slow_down)
    report = page_of(job).html()
    with storage.new_folder(out, overwrite) as folder:
        (folder / "run").mkdir()
        job.training.run.write(folder / "run")
        if job.transfer.plan:
            (folder / "plan").mkdir()
            write_plan(job.transfer, folder / "plan")
        (folder / job.report).write_text(report, "utf-8")
    training, moved = (
        replace(job.training, path=out / "run"),
        replace(job.transfer, path=job.transfer.plan and out / "plan"),
    )
    return replace(job, training=training, transfer=moved, report=out / job.report)


def _contact(
    task: TaskLike, target: Target, given: dict[str, Any], learning: dict[str, Any], slow_down: SlowDown
) -> Job:
    setup = untrained(task, given)[0]
    stability = setup.rig(setup.world(target))[1]  # a bad model or an unstable set-up is refused before training

    training = train(task, settings=given, **learning)
    setup = Setup.of(training.run, {})
    moved = transfer_skill(training.run, setup, target, slow_down)
    rehearsal = robustness = None
    if plan := moved.plan:
        rehearsal = on_servo(plan, {})
        if moved.slow_down == 1:  # the policy and the schedule run at the task's own pace
            posture = plan.motion.joints[plan.task[0] : plan.task[1] + 1]
            robustness = study(setup.task, setup.skill, setup.rig(plan.world, posture)[0], learning["seed"])
    return Job(training, moved, rehearsal, robustness, stability, _REPORT, plan and on_emulator(plan))


def _reaching(
    task: str,
    target: Target,
    given: dict[str, Any],
    learning: dict[str, Any],
    start: Errand,
    goal: Errand,
    slow_down: SlowDown,
) -> Job:
    require_seed(learning["seed"])
    target, factor = replace(target, robot=target.robot or DEFAULT_ROBOT), first_factor(slow_down)
    start, goal = complete_errand(task, target, given, start, goal, learning["seed"])  # refused before training, if bad
    training = train(task, robot=target.robot, site=target.site, tool=target.tool, settings=given, **learning)
    moved = transfer_reach(training.run, target, {}, start, goal, factor)
    plan = moved.plan
    return Job(training, moved, plan and on_servo(plan, {}), None, None, _REPORT, plan and on_emulator(plan))
