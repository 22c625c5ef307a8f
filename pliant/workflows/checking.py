"""`pliant check`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pliant.errors import InputError
from pliant.models.limits import LimitSettings
from pliant.models.robot import RobotSettings
from pliant.models.tool import ToolSettings
from pliant.poses import PoseLike
from pliant.transfer import check as checker
from pliant.transfer.files import read_joints
from pliant.transfer.gauge import Gauge
from pliant.transfer.plan import Plan
from pliant.transfer.settings import CheckSettings, UnitSettings
from pliant.transfer.verdict import Verdict
from pliant.workflows.options import Options, Settings, Target, gather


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
) -> Verdict:
    """Judge a plan, or a CSV file of joint samples, against the robot's limits and the cell.

    A plan brings its own robot, tool, base and cell; `limits.*` and `check.clearance` may still be set.
    """
    target, given = Target(robot, site, tool, scene, base), gather(settings, config)
    if not isinstance(source, Plan) and not Path(source).is_dir():
        options = Options(given)
        world = target.world(options)
        motion = read_joints(source, world, options[UnitSettings])
        return checker.check(world, motion, Gauge(world, options[CheckSettings].clearance))
    plan = source if isinstance(source, Plan) else Plan.load(source)
    target.require_unused("a plan holds its own world, unlike its joints.csv on its own")
    return overridden(plan, given).check()


def overridden(plan: Plan, given: dict[str, Any]) -> Plan:
    """The plan with the limits and clearance that the user has set. Its robot and tool cannot be changed."""
    planned = plan.notes["settings"]
    common = Options({}).values()
    options = Options(
        {key: value for key, value in given.items() if key in common or key not in planned}, None, planned
    )
    for kind in (RobotSettings, ToolSettings):
        if options[kind] != kind().changed(planned):
            raise InputError(f"The {kind.section}.* settings differ from those that the plan holds. Transfer again.")
    world = replace(plan.world, limits=plan.world.limits.changed(options[LimitSettings]))
    return replace(plan, world=world, clearance=options[CheckSettings].clearance)
