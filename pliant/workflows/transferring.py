"""`pliant transfer`."""

from dataclasses import replace
from pathlib import Path

from pliant import storage
from pliant.errors import InputError
from pliant.outputs import files_among, require_free
from pliant.policies.reuse import trained_policy
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.settings import Values
from pliant.toolkit.tasks.catalogue import TaskLike, files_named
from pliant.toolkit.tasks.motion import TaskMotion
from pliant.toolkit.tasks.task import StartAndGoal, require_no_goal
from pliant.transfer.files import Waypoints, read_poses
from pliant.transfer.files.settings import ColumnSettings, UnitSettings
from pliant.transfer.from_task import plan_motion
from pliant.transfer.from_tool_path import plan_poses
from pliant.transfer.outcome import SlowDown, TransferOutcome, first_factor
from pliant.transfer.plan import PlannedSkill
from pliant.transfer.playback.settings import SceneSettings
from pliant.workflows.options import Options, Settings, Target, gather
from pliant.workflows.results import Transfer
from pliant.workflows.skills import ChosenRobot, configure_run


def transfer(
    source: str | Path | Run | Waypoints,
    out: str | Path | None = None,
    *,
    robot: str | Path | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    base: PoseLike | None = None,
    task_frame: PoseLike | None = None,
    place_task: bool = False,
    scene: str | Path | None = None,
    slow_down: SlowDown = None,
    start: PoseLike | None = None,
    goal: PoseLike | None = None,
    task: TaskLike | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
) -> Transfer:
    """Turn a run or a file of tool poses into a checked plan, and write it to `out` if that is given.

    Without `base`, the base is searched for. With it, a run's task is searched for unless `task_frame` is given; poses
    are searched for only with `place_task`. `slow_down` stretches a timed path by a factor, or "auto" by what it needs.
    A reaching policy moves from the joints `start` (home by default) to `goal`, and its base is never searched for.
    `task` names a run's task file, if this user did not train it. Nothing is written if there are violations.
    """
    if out is not None:
        origin = source.folder if isinstance(source, Run) else source
        require_free(out, overwrite, [origin, *files_named(task), *files_among(robot, tool, scene, config)])
    target, given = Target(robot, site, tool, scene, base, task_frame), gather(settings, config, "transfer")
    if place_task and (base is None or task_frame is not None):
        raise InputError("--place-task searches for the task's frame. Give --base with it, and leave out --task-frame.")
    first_factor(slow_down)  # refused before any work, if bad
    ends = StartAndGoal(start, goal)
    if isinstance(source, str | Path) and Path(source).is_dir():
        source = Run.load(source)
    if isinstance(source, Run):
        result, _ = transfer_run(source.with_task(task), target, given, ends, slow_down)
    elif task is not None:
        raise InputError("--task names the task file of a run, and this is a path of poses. Leave it out.")
    else:
        require_no_goal(ends)
        result = _transfer_poses(source, target, given, place_task, slow_down)
    if out is None or result.plan is None:
        return result
    with storage.new_folder(out, overwrite) as folder:
        write_plan(result, folder)
    return stored_in(result, Path(out))


def transfer_run(
    run: Run, target: Target, given: Values, ends: StartAndGoal, slow_down: SlowDown, unattended: bool = False
) -> tuple[Transfer, TaskMotion]:
    """The transfer of a run's policy, and the motion that its task gave for it. See `plan_motion` on `unattended`."""
    task, options = configure_run(run, given)
    if task.changes_robots and target.base is None and target.task_frame is None:
        calibrated = options[SceneSettings]  # a calibrated scene was measured from a robot that is bolted down
        target = replace(target, base=calibrated.base, task_frame=calibrated.task_frame)
    choice = ChosenRobot(target, options)
    motion = task.motion(choice, trained_policy(run), ends)
    outcome = plan_motion(motion, choice.searched, slow_down, task.values, unattended)
    if outcome.plan is None:
        return _result(outcome), motion
    plan = replace(outcome.plan, weights=run.weights)
    if feedback := motion.feedback:
        skill = PlannedSkill(run.task, run.algo, feedback.stability, feedback.skill.schedule)
        plan = replace(plan, skill=skill, task_copy=run.task_copy)
    return _result(replace(outcome, plan=plan)), motion


def _transfer_poses(
    source: str | Path | Waypoints, target: Target, given: Values, place_task: bool, slow_down: SlowDown
) -> Transfer:
    options = Options(given)
    world = target.world(options)
    if not isinstance(source, Waypoints):
        source = read_poses(source, options[UnitSettings], options[ColumnSettings], world.fingers)
    searched = None
    if target.base is None:
        searched = "base"
    elif place_task:
        searched = "task"
    return _result(plan_poses(world, source, searched, slow_down, options.values()))


def _result(outcome: TransferOutcome) -> Transfer:
    return Transfer(
        outcome.verdict,
        outcome.plan,
        path=None,
        robot=outcome.world.robot,
        base=outcome.world.base,
        task_frame=outcome.world.frame,
        margin=outcome.margin,
        error_mm=1000 * outcome.error,
        slow_down=outcome.slow_down,
        floor_map=outcome.floor_map,
        tolerance=outcome.tolerance,
    )


def stored_in(result: Transfer, folder: Path) -> Transfer:
    """The result, saying that its plan is now in `folder`."""
    assert result.plan is not None
    return replace(result, path=folder, plan=replace(result.plan, folder=folder.absolute()))


def write_plan(result: Transfer, folder: Path) -> None:
    """Fill a folder that `storage.new_folder` gave."""
    assert result.plan is not None
    result.plan.write(folder)
    if floor_map := result.floor_map_svg():
        (folder / "floor_map.svg").write_text(floor_map, "utf-8")
