"""What a plan must meet, beyond its check, before it is streamed to a robot or exported for one."""

import dataclasses

import numpy as np

from pliant.errors import InputError, PliantError
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.drivers.sunrise import protocol
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact
from pliant.transfer.playback.settings import SceneSettings

_RATES_HZ = (100, 500)
"""At which the server can be sent targets."""
_GOVERNED = ("position", "velocity", "acceleration")
"""The limits within which the governor keeps every target, and by which the arm is braked."""
_SAME_PLACE, _SAME_SHARE = 0.0005, 0.05
"""A measured scene is the planned one within this many metres, and this share of anything else."""


def require_no_looser(planned: Plan, changed: Plan) -> None:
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


def why_not_streamed(plan: Plan, verdict: Verdict) -> str | None:
    """Why `play` is not for this plan, even if its check, `verdict`, has passed; None if it is."""
    if not protocol.speaks(plan.world):
        return f"The Sunrise Toolbox does not drive {plan.world.robot}."
    if not _RATES_HZ[0] <= plan.rate_hz <= _RATES_HZ[1]:
        return f"The plan's {plan.rate_hz:g} Hz cannot be streamed. Transfer again with servo.rate_hz=175."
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
    return None


def require_measured(plan: Plan, scene: SceneSettings, planned: ContactTask | None, actual: ContactTask | None) -> None:
    """An export cannot probe, so a plan that presses must have been made for the scene as it is."""
    if Contact.of(plan) is None:
        return
    if not scene.measured:
        raise PliantError(
            "This plan presses on a scene that has not been measured, and an export cannot probe. Play it, calibrate, "
            "and transfer again with --config; or, if you have measured the scene yourself, --set scene.measured=true."
        )
    if actual is None:
        return
    for field in dataclasses.fields(actual):
        value, was = getattr(actual, field.name), getattr(planned, field.name)
        if value != was and not _is_near(value, was, field.metadata.get("range", [""])[-1]):
            raise PliantError(
                f"The plan was made for {field.name} = {was}, not {value}. Transfer again with these settings."
            )


def _is_near(value: object, was: object, unit: str) -> bool:
    if not (isinstance(value, float | tuple) and isinstance(was, int | float | tuple)):
        return False
    if unit == "m":
        return np.allclose(value, was, rtol=0, atol=_SAME_PLACE)
    return np.allclose(value, was, rtol=_SAME_SHARE, atol=0)
