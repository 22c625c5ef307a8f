"""What a plan must meet before it is streamed to a robot or exported for one.

`prepared.prepare` and `exports.export_plan` apply these themselves, so that no caller can skip them.
"""

from pliant.errors import InputError, PliantError
from pliant.settings import Values
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.drivers.registry import find_driver
from pliant.transfer.overrides import overridden
from pliant.transfer.plan import Plan
from pliant.transfer.playback.log import OWN_PHASES, PHASE_NAME

_GOVERNED = ("position", "velocity", "acceleration")
"""The limits within which the governor keeps every target, and by which the arm is braked."""


class FailedCheckError(PliantError):
    """The plan, with the limits in force, was edited or does not pass its whole check."""

    def __init__(self, plan: Plan, verdict: Verdict) -> None:
        cause = "does not pass its check" if plan.intact else "was edited"
        super().__init__(f"The plan {cause}, so the arm was not moved.")
        self.plan = plan
        self.verdict = verdict


def tightened(plan: Plan, given: Values) -> Plan:
    """The plan with the limits and clearance that are `given`. Raises if one is looser than the plan's own."""
    changed = overridden(plan, given)
    _require_no_looser(plan, changed)
    return changed


def _require_no_looser(planned: Plan, changed: Plan) -> None:
    """On the way to a robot, a limit may be narrowed and the clearance raised, but not the other way."""
    old, new = planned.world.limits, changed.world.limits
    wider = {
        "lower": new.lower < old.lower,
        "upper": new.upper > old.upper,
        "velocity": new.velocity > old.velocity,
        "acceleration": new.acceleration > old.acceleration,
        "torque": new.torque > old.torque,
    }
    for name, joints in wider.items():
        if joints.any():
            raise InputError(f"limits.{name} is wider than the plan's own. Leave it out, or transfer again with it.")
    if changed.clearance < planned.clearance:
        raise InputError(
            f"check.clearance is less than the plan's own {planned.clearance:g} m. Leave it out, or transfer again "
            "with it."
        )


def passed_check(plan: Plan) -> Verdict:
    """The verdict on the plan's hash and samples. Raises `FailedCheckError` unless it is a pass."""
    verdict = plan.check()
    if not verdict.ok:
        raise FailedCheckError(plan, verdict)
    return verdict


def why_not_streamed(plan: Plan, verdict: Verdict) -> str | None:
    """Why `play` is not for this plan, even if its check, `verdict`, has passed; None if it is."""
    driver = find_driver(plan.world)
    if driver is None:
        return f"pliant has no driver for {plan.world.robot}."
    lowest, highest = driver.rate_range_hz
    if not lowest <= plan.rate_hz <= highest:
        return (
            f"The plan's {plan.rate_hz:g} Hz cannot be streamed. Transfer again with servo.rate_hz={driver.rate_hz:g}."
        )
    for kind in plan.world.limits.unknown:
        if kind in _GOVERNED:
            setting = "limits.lower and limits.upper" if kind == "position" else f"limits.{kind}"
            return (
                f"The {kind} limit is unknown. Its check can be waived, but playback needs it to bound every target "
                f"and to brake. Set {setting}."
            )
    for violation in verdict.waived_violations:
        if violation.kind in _GOVERNED:
            return f"Playback keeps every target within the {violation.kind} limit, waived or not: {violation}"
    for phase in plan.trajectory.phases:
        if phase.name in OWN_PHASES or not PHASE_NAME.fullmatch(phase.name):
            return (
                f"A log cannot hold a phase named {phase.name!r}. Name it with a lower-case letter and then such "
                f"letters, digits, spaces, _ or -, and none of: {', '.join(OWN_PHASES)}."
            )
    return None
