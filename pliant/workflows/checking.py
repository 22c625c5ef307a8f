"""`pliant check`."""

from pathlib import Path

from pliant.poses import PoseLike
from pliant.settings import Values
from pliant.toolkit.collision.model import CollisionModel
from pliant.transfer.checks import checker
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.overrides import overridden
from pliant.transfer.plan import Plan
from pliant.workflows.options import Options, Settings, Target, gather, is_common
from pliant.workflows.plans import open_plan, options_of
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
    target = Target(robot, site, tool, scene, base)
    given = gather(settings, config, "check")
    if isinstance(source, Plan) or Path(source).is_dir():
        verdict = _check_plan(open_plan(source), target, given)
    else:
        verdict = _check_joint_file(source, target, Options(given))
    return Check(**vars(verdict))


def _check_plan(plan: Plan, target: Target, given: Values) -> Verdict:
    """The plan's verdict, which names the task's settings among `given`: a calibration brings them along."""
    target.require_unused("a plan holds its own world, unlike its joints.csv on its own")
    options_of(plan, given)  # refuses a key that is not known
    verdict = overridden(plan, given).check()
    of_task = [key for key in given if not is_common(key)]
    if of_task:
        unchanged = (
            f"The scene is the one that the plan was made for, whatever is set for {', '.join(of_task)}. "
            "To try another, rehearse with these settings."
        )
        return verdict.assuming([unchanged])
    return verdict


def _check_joint_file(path: str | Path, target: Target, options: Options) -> Verdict:
    world, motion = target.joint_file(path, options)
    return checker.check(world, motion, CollisionModel(world, options[CheckSettings].clearance))
