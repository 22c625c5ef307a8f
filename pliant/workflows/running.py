"""`pliant run`."""

from dataclasses import replace
from pathlib import Path

from pliant import storage
from pliant.poses import PoseLike
from pliant.toolkit.catalogue import TaskLike
from pliant.transfer.robustness import study
from pliant.workflows.options import Settings, Target, gather
from pliant.workflows.rehearsing import rehearse
from pliant.workflows.reporting import contact_report
from pliant.workflows.results import Job
from pliant.workflows.skills import Setup
from pliant.workflows.training import train, untrained
from pliant.workflows.transferring import SlowDown, transfer_skill, write_plan


def run(
    task: TaskLike,
    out: str | Path,
    *,
    algo: str | None = None,
    robot: str | Path | None = None,
    seed: int = 0,
    episodes: int | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    base: PoseLike | None = None,
    task_frame: PoseLike | None = None,
    scene: str | Path | None = None,
    slow_down: SlowDown = None,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Job:
    """Train on the task's own robot, transfer to `robot`, rehearse, and write `run/`, `plan/` and `report.html`.

    If no plan exists, the run and the report are written all the same.
    """
    out, target, given = Path(out), Target(robot, site, tool, scene, base, task_frame), gather(settings, config)
    storage.require_free(out, overwrite)
    setup = untrained(task, given)[0]
    stability = setup.rig(setup.world(target))[1]  # a bad model or an unstable set-up is refused before training

    training = train(task, algo=algo, seed=seed, episodes=episodes, settings=given, progress=progress)
    setup = Setup.of(training.run, {})
    moved = transfer_skill(training.run, setup, target, slow_down)
    rehearsal = robustness = None
    if plan := moved.plan:
        rehearsal = rehearse(plan)
        if moved.slow_down == 1:  # the policy and the schedule run at the task's own pace
            posture = plan.motion.joints[plan.task[0] : plan.task[1] + 1]
            robustness = study(setup.task, setup.skill, setup.rig(plan.world, posture)[0], seed)
        moved = replace(moved, path=out / "plan")
    job = Job(replace(training, path=out / "run"), moved, rehearsal, robustness, stability, out / "report.html")
    with storage.new_folder(out, overwrite) as folder:
        (folder / "run").mkdir()
        training.run.write(folder / "run")
        if plan:
            (folder / "plan").mkdir()
            write_plan(moved, folder / "plan")
        (folder / "report.html").write_text(contact_report(job, setup), "utf-8")
    return job
