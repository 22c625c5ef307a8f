"""From a path of the tool, be it a user's poses or a task's motion, to a checked plan."""

from dataclasses import replace
from typing import Literal

from pliant.errors import PliantError
from pliant.models.world import World
from pliant.settings import Values
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.motion import ToolMotion
from pliant.toolkit.tasks.task import PlacedRobot
from pliant.toolkit.trajectory import TASK
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.files import Waypoints
from pliant.transfer.outcome import SlowDown, TransferOutcome, first_factor, placement_json
from pliant.transfer.plan import Plan
from pliant.transfer.planning import planner
from pliant.transfer.planning.settings import PathSettings, PlacementSettings, TimingSettings
from pliant.transfer.planning.skill_path import contact_waypoints
from pliant.transfer.planning.solution import Request, Solution

Searched = Literal["base", "task"] | None
"""What the planner searches a place for, if anything."""


def plan_poses(
    world: World, waypoints: Waypoints, searched: Searched, slow_down: SlowDown, values: Values
) -> TransferOutcome:
    """The plan that takes the tool through `waypoints`, under the settings `values`, or why there is none."""
    return _plan(world, waypoints, None, _request(values, searched), slow_down, values)


def plan_tool_motion(motion: ToolMotion, searched: Searched, slow_down: SlowDown, values: Values) -> TransferOutcome:
    """The plan of a task's motion, with an approach and a retreat, or why there is none."""
    waypoints, task_times, request = _path_of(motion, _request(values, searched))
    return _plan(motion.world, waypoints, task_times, request, slow_down, values)


def place_for(motion: ToolMotion, searched: Searched, values: Values) -> PlacedRobot:
    """The motion's robot where it can follow the motion, with its joints along the task. Raises if it cannot."""
    waypoints, task_times, request = _path_of(motion, _request(values, searched))
    solution = planner.solve(motion.world, waypoints, request, task_times)
    if solution.verdict.violations:
        raise PliantError(f"{solution.world.robot} cannot follow this skill: {solution.verdict.violations[0]}")
    first, last = solution.trajectory.span(TASK)
    return PlacedRobot(solution.world, solution.trajectory.joints[first : last + 1])


def _request(values: Values, searched: Searched) -> Request:
    return Request(
        searched,
        rate_hz=ServoSettings().changed(values).rate_hz,
        path=PathSettings().changed(values),
        placement=PlacementSettings().changed(values),
        timing=TimingSettings().changed(values),
        check=CheckSettings().changed(values),
    )


def _path_of(motion: ToolMotion, request: Request) -> tuple[Waypoints, tuple[float, float], Request]:
    """The motion's waypoints, the times at which its task begins and ends, and the request with the spin left free."""
    waypoints, task_times = contact_waypoints(
        motion.episode, motion.tool_axis, motion.surface_stiffness, request.rate_hz, motion.oriented
    )
    return waypoints, task_times, replace(request, path=replace(request.path, free_spin=True))


def _plan(
    world: World,
    waypoints: Waypoints,
    task_times: tuple[float, float] | None,
    request: Request,
    slow_down: SlowDown,
    values: Values,
) -> TransferOutcome:
    def solve(factor: float) -> Solution:
        return planner.solve(world, waypoints, replace(request, slow_down=factor), task_times)

    solution = solve(first_factor(slow_down))
    if slow_down == "auto" and solution.slow_down_needed:
        solution = solve(solution.slow_down_needed)
    outcome = TransferOutcome(
        solution.verdict,
        plan=None,
        world=solution.world,
        margin=None,
        error=solution.error,
        slow_down=solution.slow_down_needed,
        floor_map=solution.floor_map,
        tolerance=solution.tolerance,
    )
    if solution.verdict.violations:
        return outcome
    factor = solution.slow_down if solution.curve.path.timed else solution.slow_down_needed
    plan = Plan(
        solution.world,
        solution.trajectory,
        solution.poses,
        request.rate_hz,
        request.check.clearance,
        dict(values),
        factor,
        findings={
            "check": solution.verdict.to_json(),
            "placement": placement_json(solution.margin, solution.tolerance),
        },
    )
    return replace(outcome, plan=plan, margin=solution.margin, slow_down=factor)
