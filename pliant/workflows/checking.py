"""`pliant check`."""

from pathlib import Path

from pliant.poses import PoseLike
from pliant.toolkit.collision.model import CollisionModel
from pliant.transfer.checks import checker
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.plan import Plan
from pliant.workflows.options import Options, Settings, Target, gather
from pliant.workflows.plans import open_plan, overridden
from pliant.workflows.plans import plan_inputs as plan_inputs  # MOVED
from pliant.workflows.plans import task_options as task_options  # MOVED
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
    target, given = Target(robot, site, tool, scene, base), gather(settings, config, "check")
    if not isinstance(source, Plan) and not Path(source).is_dir():
        options = Options(given)
        world, motion = target.joint_file(source, options)
        return Check(**vars(checker.check(world, motion, CollisionModel(world, options[CheckSettings].clearance))))
    plan = open_plan(source)
    target.require_unused("a plan holds its own world, unlike its joints.csv on its own")
    return Check(**vars(overridden(plan, given).check()))
