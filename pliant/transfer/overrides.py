"""A plan under the settings that a user gives after it was made.

Its limits, its clearance and its waived checks can be set anew, since the samples are then judged against them. What
is built into its model or its samples cannot: a new value for that is refused, because it would have no effect.
"""

from dataclasses import replace

from pliant.errors import InputError
from pliant.models.limits import LimitSettings
from pliant.models.robot import RobotSettings
from pliant.models.tool import ToolSettings
from pliant.settings import Values
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.plan import Plan


def overridden(plan: Plan, given: Values) -> Plan:
    """The plan with the `limits.*` and `check.*` of `given`. Raises if `given` describes another robot or tool."""
    require_same_model(plan, given)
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
