"""`pliant check`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pliant.errors import InputError
from pliant.models.limits import LimitSettings
from pliant.models.robot import RobotSettings
from pliant.models.tool import ToolSettings
from pliant.poses import PoseLike
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.catalogue import BUILT_IN, TaskLike, file_named
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.checks import checker
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.plan import Plan
from pliant.workflows.options import Options, Settings, Target, gather
from pliant.workflows.showing import Shown


class Check(Verdict, Shown):
    """The checker's verdict."""


def check(
    source: str | Path | Plan,
    *,
    robot: str | Path | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    base: PoseLike | None = None,
    scene: str | Path | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
) -> Check:
    """Judge a plan, or a CSV file of joint samples, against the robot's limits and the cell.

    A plan brings its own robot, tool, base and cell; `limits.*` and `check.clearance` may still be set.
    """
    target, given = Target(robot, site, tool, scene, base), gather(settings, config)
    if not isinstance(source, Plan) and not Path(source).is_dir():
        options = Options(given)
        world, motion = target.joint_file(source, options)
        return Check(**vars(checker.check(world, motion, CollisionModel(world, options[CheckSettings].clearance))))
    plan = open_plan(source)
    target.require_unused("a plan holds its own world, unlike its joints.csv on its own")
    return Check(**vars(overridden(plan, given).check()))


def open_plan(source: str | Path | Plan) -> Plan:
    return source if isinstance(source, Plan) else Plan.load(source)


def overridden(plan: Plan, given: dict[str, Any]) -> Plan:
    """The plan with the limits and clearance that the user has set. Its robot and tool cannot be changed."""
    planned, options = plan.settings, options_of(plan, given)
    for kind in (RobotSettings, ToolSettings):
        if options[kind] != kind().changed(planned):
            raise InputError(f"The {kind.section}.* settings differ from those that the plan holds. Transfer again.")
    own = plan.world.limits.within(plan.world.stated_limits)  # a plan of format 1 may have widened them
    limits = own.changed(LimitSettings().changed(given))
    world = replace(plan.world, limits=limits, waived=options[CheckSettings].waive)
    return replace(plan, world=world, clearance=options[CheckSettings].clearance)


def options_of(plan: Plan, given: dict[str, Any]) -> Options:
    """`given` over the plan's own settings. Those of a user's task are left out, so that its file is not needed."""
    planned, common = plan.settings, Options({}).values()
    own = BUILT_IN.get(plan.task_name)
    if own is None:
        given = {key: value for key, value in given.items() if key in common or key not in planned}
    return Options(given, own and own(), planned)


def task_options(plan: Plan, given: dict[str, Any]) -> tuple[Options, ContactTask | None]:
    """`given` over the plan's own settings, and its contact task under them, if it has one."""
    task = plan.contact_task()
    options = Options(given, task, plan.settings)
    if options[ServoSettings].rate_hz != plan.rate_hz:
        raise InputError(f"The plan's samples are at {plan.rate_hz:g} Hz. For another servo.rate_hz, transfer again.")
    return options, task and options[ContactTask]


def plan_inputs(plan: Plan, task: TaskLike | None) -> list[object]:
    """The plan's folder and its task's files, which no output may replace."""
    return [plan.folder, file_named(task), file_named(plan.task_name)]
