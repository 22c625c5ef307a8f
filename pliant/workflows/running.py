"""`pliant run`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pliant import storage
from pliant.outputs import files_among, require_free
from pliant.poses import PoseLike
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.tasks.catalogue import TaskLike, file_named, find_task
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.reaching.settings import is_reaching
from pliant.toolkit.tasks.user.source import stop_if_loading
from pliant.transfer.checks.verdict import Violation
from pliant.transfer.drivers.sunrise.lag import LimitedLoop
from pliant.transfer.playback.acceptance import judge_scores
from pliant.transfer.playback.robustness import Study, study
from pliant.transfer.playback.settings import LagSettings
from pliant.transfer.playback.tuning import admittance_for_play
from pliant.workflows.options import DEFAULT_ROBOT, Settings, Target, gather, require_seed
from pliant.workflows.reaching import Errand, complete_errand, require_no_errand, transfer_reach
from pliant.workflows.rehearsing import on_emulator, on_servo
from pliant.workflows.reporting import page_of
from pliant.workflows.results import Job
from pliant.workflows.skills import Setup
from pliant.workflows.training import train, untrained
from pliant.workflows.transferring import SlowDown, first_factor, stored_in, transfer_skill, write_plan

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
    Unless `slow_down` is a factor, that motion is slowed as far as the check and `play` need.
    If no plan exists, the run and the report are written all the same. The job is `ok` only if the skill, the
    transfer, the rehearsal and the playback on the emulator all are.
    """
    stop_if_loading()
    out, target, given = Path(out), Target(robot, site, tool, scene, base, task_frame), gather(settings, config)
    require_free(out, overwrite, [file_named(task), *files_among(robot, tool, scene, config)])
    first_factor(slow_down)  # refused before training, if bad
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
    stored = replace(job.training.run, folder=(out / "run").absolute())
    training = replace(job.training, run=stored, path=out / "run")
    moved = stored_in(job.transfer, out / "plan") if job.transfer.plan else job.transfer
    return replace(job, training=training, transfer=moved, report=out / job.report)


def _contact(
    task: TaskLike, target: Target, given: dict[str, Any], learning: dict[str, Any], slow_down: SlowDown
) -> Job:
    task = find_task(task)  # a file is executed once
    setup = untrained(task, given)[0]
    simulated = setup.rig(setup.world(target))[1]  # a bad model or an unstable set-up is refused before training

    training = train(task, settings=given, **learning)
    setup = Setup.of(training.run, {})
    moved = transfer_skill(training.run, setup, target, slow_down)
    rehearsal = robustness = None
    if plan := moved.plan:
        rehearsal = on_servo(plan, {})
        if moved.slow_down == 1:  # the policy and the schedule run at the task's own pace
            posture = plan.trajectory.joints[plan.task_span[0] : plan.task_span[1] + 1]
            robustness = study(setup.task, setup.skill, setup.rig(plan.world, posture)[0], learning["seed"])
    loop = LimitedLoop.of(setup.options[LagSettings], setup.options[ServoSettings])
    admittance = admittance_for_play(setup.task, simulated, setup.options[AdmittanceSettings], loop)
    stability = Stability.of(loop, admittance, simulated.contact_n_per_m)
    skill = _judge_skill(setup.task, training.run.summary["trained"], robustness)
    emulated = plan and on_emulator(plan, moved.verdict)
    return Job(training, moved, rehearsal, robustness, stability, _REPORT, emulated, skill)


def _judge_skill(task: ContactTask, trained: dict[str, float], robustness: Study | None) -> list[Violation]:
    """The skill must work in its nominal scene: on the robot that learned it, and in some mode on the target."""
    scores = dict(trained)
    if robustness:
        scores[task.error] = max(scores[task.error], robustness.error_as_planned)
    remedy = "Train for longer, or check that the task can be done with these settings."
    return judge_scores(task, scores, remedy, task.duration)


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
    target = replace(target, robot=target.robot or DEFAULT_ROBOT)
    start, goal = complete_errand(task, target, given, start, goal, learning["seed"])  # refused before training, if bad
    training = train(task, robot=target.robot, site=target.site, tool=target.tool, settings=given, **learning)
    moved = transfer_reach(training.run, target, {}, start, goal, first_factor(slow_down), slow_down in (None, "auto"))
    plan = moved.plan
    return Job(
        training, moved, plan and on_servo(plan, {}), None, None, _REPORT, plan and on_emulator(plan, moved.verdict)
    )
