"""`pliant run`."""

from dataclasses import replace
from pathlib import Path

from pliant import storage
from pliant.outputs import files_among, require_free
from pliant.poses import PoseLike
from pliant.toolkit.tasks.catalogue import TaskLike, files_named, task_named
from pliant.toolkit.tasks.task import StartAndGoal
from pliant.toolkit.tasks.user.source import stop_if_loading
from pliant.transfer.outcome import SlowDown, first_factor
from pliant.transfer.playback.feedback_review import judge_skill, review_feedback
from pliant.workflows.options import DEFAULT_ROBOT, Settings, Target, gather, require_seed
from pliant.workflows.rehearsing import on_emulator, on_servo
from pliant.workflows.results import Job
from pliant.workflows.skills import ChosenRobot, configure
from pliant.workflows.training import train
from pliant.workflows.transferring import stored_in, transfer_run, write_plan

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
    start: PoseLike | None = None,
    goal: PoseLike | None = None,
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
    out, given = Path(out), gather(settings, config, "run")
    require_free(out, overwrite, [*files_named(task), *files_among(robot, tool, scene, config)])
    require_seed(seed)
    first_factor(slow_down)  # refused before training, if bad
    found = task_named(task)  # a file is executed only once
    configured, options = configure(found, given)
    target = Target(robot or DEFAULT_ROBOT, site, tool, scene, base, task_frame)
    ends = configured.prepare_motion(ChosenRobot(target, options), StartAndGoal(start, goal), seed)

    learns_on = Target() if found.changes_robots else target
    training = train(
        found,
        algo=algo,
        robot=learns_on.robot,
        site=learns_on.site,
        tool=learns_on.tool,
        seed=seed,
        episodes=episodes,
        steps=steps,
        settings=given,
        progress=progress,
    )
    moved, motion = transfer_run(training.run, target, {}, ends, slow_down, unattended=True)
    rehearsal = emulated = None
    if moved.plan is not None:
        rehearsal = on_servo(moved.plan, {})
        emulated = on_emulator(moved.plan, moved.verdict)
    review = review_feedback(motion, moved.plan, seed, configured.values)
    missed = judge_skill(configured, training.run.summary["trained"], review)
    job = Job(training, moved, rehearsal, review.study, review.stability, _REPORT, emulated, missed)
    return _write(job, out, overwrite)


def _write(job: Job, out: Path, overwrite: bool) -> Job:
    """Write the job's folder. Returns the job with the paths of its parts."""
    report = job.page().html()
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
