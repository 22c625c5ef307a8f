"""A plan under the settings that a user gives after it was made.

Its limits, its clearance and its waived checks can be set anew, since the samples are then judged against them. What
is built into its model or its samples cannot: a new value for that is refused, because it would not take effect.
"""

from collections.abc import Collection
from dataclasses import replace

from pliant.errors import InputError
from pliant.models.limits import LimitSettings
from pliant.models.robot import RobotSettings
from pliant.models.tool import ToolSettings
from pliant.settings import Section, Values
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.toolkit.tasks.reaching.settings import ReachSettings
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.plan import Plan

_GOAL_TOLERANCES = ("reach.position_tolerance", "reach.angle_tolerance_deg", "reach.joint_tolerance_deg")
"""From which a plan's `goal_room` was worked out."""
_SKILL_PACE = ("simulation.action_period",)
"""At which a skill's schedule was recorded, and its policy acts."""


def overridden(plan: Plan, given: Values) -> Plan:
    """The plan with the `limits.*` and `check.*` of `given`. Raises for what cannot be set anew."""
    require_same_model(plan, given)
    require_same_task(plan, given)
    own_limits = plan.world.limits.within(plan.world.stated_limits)  # a plan of format 1 may have widened them
    limits = own_limits.changed(LimitSettings().changed(given))
    check = CheckSettings().changed(plan.settings).changed(given)
    world = replace(plan.world, limits=limits, waived=check.waive)
    return replace(plan, world=world, clearance=check.clearance)


def require_same_model(plan: Plan, given: Values) -> None:
    """Refuse a `robot.*` or `tool.*` setting that is not the one with which the plan's model was built."""
    for section in (RobotSettings(), ToolSettings()):
        if keys := section.changed(plan.settings).differences(given):
            raise InputError(
                f"The {section.section}.* settings differ from those that the plan holds, in {', '.join(keys)}. "
                "Transfer again."
            )


def require_same_task(plan: Plan, given: Values) -> None:
    """Refuse another pace for the plan's skill, and another tolerance for its goal."""
    if plan.skill:
        _require_same(plan, given, SimulationSettings(), _SKILL_PACE)
    if plan.goal_room:
        _require_same(plan, given, ReachSettings(), _GOAL_TOLERANCES)


def _require_same(plan: Plan, given: Values, section: Section, keys: Collection[str]) -> None:
    """Refuse another value for any of these `keys` of `section`."""
    planned = section.changed(plan.settings)
    for key in planned.differences(given):
        if key in keys:
            raise InputError(f"The plan was made for {key} = {planned.values()[key]}. For another, transfer again.")


def require_same_rate(plan: Plan, servo: ServoSettings) -> None:
    """A plan's samples are played one a period."""
    if servo.rate_hz != plan.rate_hz:
        raise InputError(f"The plan's samples are at {plan.rate_hz:g} Hz. For another servo.rate_hz, transfer again.")
