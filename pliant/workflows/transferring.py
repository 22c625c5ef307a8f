"""`pliant transfer`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal, cast

from pliant import storage
from pliant.errors import InputError
from pliant.outputs import files_among, require_free
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.toolkit.tasks.catalogue import TaskLike, file_named
from pliant.toolkit.tasks.reaching.settings import is_reaching
from pliant.toolkit.trajectory import around_task
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.files import Waypoints, read_poses
from pliant.transfer.files.settings import ColumnSettings, UnitSettings
from pliant.transfer.plan import Plan, PlannedSkill
from pliant.transfer.planning import planner
from pliant.transfer.planning.solution import Solution
from pliant.transfer.playback.settings import SceneSettings
from pliant.workflows.options import Options, Settings, Target, gather
from pliant.workflows.reaching import Errand, require_no_errand, transfer_reach
from pliant.workflows.results import Transfer
from pliant.workflows.skills import RunLike, Setup, open_run, request

SlowDown = float | Literal["auto"] | None
Solved = tuple[Solution, tuple[int, int]]
"""A solution, and the first and last sample of its task."""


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
    start: Errand = None,
    goal: Errand = None,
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
        require_free(out, overwrite, [origin, file_named(task), *files_among(robot, tool, scene, config)])
    target, given = Target(robot, site, tool, scene, base, task_frame), gather(settings, config)
    if place_task and (base is None or task_frame is not None):
        raise InputError("--place-task searches for the task's frame. Give --base with it, and leave out --task-frame.")
    stored = isinstance(source, Run) or (not isinstance(source, Waypoints) and Path(source).is_dir())
    run = open_run(cast(RunLike, source)).with_task(task) if stored else None
    if run is None and task is not None:
        raise InputError("--task names the task file of a run, and this is a path of poses. Leave it out.")
    require_no_errand(run and run.task, start, goal)
    if run and is_reaching(run.task):
        result = transfer_reach(run, target, given, start, goal, first_factor(slow_down), slow_down == "auto")
    elif run:
        result = transfer_skill(run, Setup.of(run, given), target, slow_down)
    else:
        assert not isinstance(source, Run)
        options = Options(given)
        world = target.world(options)
        waypoints = (
            source
            if isinstance(source, Waypoints)
            else read_poses(source, options[UnitSettings], options[ColumnSettings], world.fingers)
        )
        moves = "base" if base is None else "task" if place_task else None

        def solve(factor: float) -> Solved:
            solution = planner.solve(world, waypoints, request(options, moves, factor))
            return solution, (solution.lead, solution.lead + len(solution.u) - 1)

        result = _transfer(solve, slow_down, options)
    if out is None or result.plan is None:
        return result
    with storage.new_folder(out, overwrite) as folder:
        write_plan(result, folder)
    return stored_in(result, Path(out))


def stored_in(result: Transfer, folder: Path) -> Transfer:
    assert result.plan is not None
    return replace(result, path=folder, plan=replace(result.plan, folder=folder.absolute()))


def transfer_skill(run: Run, setup: Setup, target: Target, slow_down: SlowDown) -> Transfer:
    if target.base is None and target.task_frame is None:  # a calibrated scene was measured from a bolted-down robot
        target = replace(
            target, base=setup.options[SceneSettings].base, task_frame=setup.options[SceneSettings].task_frame
        )
    stability = setup.rig(setup.world(target))[1]
    result = _transfer(lambda factor: setup.solve(target, factor), slow_down, setup.options)
    if result.plan is None:
        return result
    skill = PlannedSkill(run.task, run.algo, stability, setup.skill.schedule)
    return replace(result, plan=replace(result.plan, skill=skill, weights=run.weights, task_copy=run.task_copy))


def write_plan(result: Transfer, folder: Path) -> None:
    assert result.plan is not None
    result.plan.write(folder)
    if result.floor_map:
        (folder / "floor_map.svg").write_text(draw_floor_map(result), "utf-8")


def draw_floor_map(result: Transfer) -> str:
    from pliant.report.floor_map import floor_map

    assert result.floor_map is not None and result.plan is not None
    grid, tool = result.floor_map, result.plan.poses[:, :3, 3]
    return floor_map(grid.x, grid.y, grid.margin, grid.moves, result.base, tool)


def first_factor(slow_down: SlowDown) -> float:
    if slow_down in (None, "auto"):
        return 1.0
    if isinstance(slow_down, str) or not 1 <= slow_down <= 1000:
        raise InputError(f"--slow-down is {slow_down}. Give a factor from 1 to 1000, or auto.")
    return float(slow_down)


def _transfer(solve: Callable[[float], Solved], slow_down: SlowDown, options: Options) -> Transfer:
    solution, task = solve(first_factor(slow_down))
    if slow_down == "auto" and solution.slow_down_needed:
        solution, task = solve(solution.slow_down_needed)
    verdict, world = solution.verdict, solution.world
    passed = not verdict.violations
    result = Transfer(
        verdict,
        None,
        None,
        world.robot,
        world.base,
        world.frame,
        solution.margin if passed else None,
        1000 * solution.error,
        solution.slow_down if passed and solution.curve.path.timed else solution.slow_down_needed,
        solution.floor_map,
        solution.tolerance,
    )
    if not passed:
        return result
    plan = Plan(
        world,
        replace(solution.trajectory, phases=around_task(*task, len(solution.poses))),
        solution.poses,
        request(options, None).rate_hz,
        options[CheckSettings].clearance,
        options.values(),
        result.slow_down,
        findings={"check": verdict.to_json(), "placement": result.placement()},
    )
    return replace(result, plan=plan)
