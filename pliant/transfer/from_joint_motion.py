"""From the joints that a policy took an arm through to a checked plan."""

from dataclasses import replace

from pliant.settings import Values
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.tasks.motion import JointMotion
from pliant.toolkit.trajectory import around_task
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.checks.verdict import Violation
from pliant.transfer.drivers.settings import LagSettings
from pliant.transfer.outcome import SlowDown, TransferOutcome, first_factor
from pliant.transfer.plan import Plan
from pliant.transfer.planning.joint_controls import Controls

_MARGIN_KINDS = ("position", "velocity", "torque")
"""The limits of which a transfer's `margin` is the worst."""


def plan_joint_motion(motion: JointMotion, slow_down: SlowDown, values: Values) -> TransferOutcome:
    """The motion smoothed to the servo's rate and checked, under the settings `values`, or why there is no plan.

    With "auto" it is slowed as far as the check and `play` need. Otherwise a motion that is too fast is refused, with
    a factor that passes.
    """
    world = motion.world
    servo = ServoSettings().changed(values)
    clearance = CheckSettings().changed(values).clearance
    controls = Controls(world, motion.joints, motion.period, servo, LagSettings().changed(values), clearance)
    timed = controls.timed(first_factor(slow_down))
    misses = _misses(motion, float(timed.trajectory.t[-1]))

    slower = None
    if not misses and (slow_down == "auto" or timed.verdict.violations):
        slower = controls.slowed(timed)
    if slower is not None and slow_down == "auto":
        timed = slower
    violations = timed.verdict.violations
    if slower is not None:
        remedy = f"The motion is too fast. It passes with --slow-down {slower.slow_down:g}."
        violations = [replace(violation, remedy=remedy) for violation in violations]
    verdict = replace(timed.verdict, violations=violations + misses)
    if verdict.violations:
        factor_that_passes = None if slower is None else slower.slow_down
        return TransferOutcome(verdict, None, world, None, motion.distance, factor_that_passes)

    samples = len(timed.trajectory.t)
    plan = Plan(
        world,
        replace(timed.trajectory, phases=around_task(0, samples - 1, samples)),
        Chain.of(world).on(world.base).forward(timed.trajectory.joints),
        servo.rate_hz,
        clearance,
        dict(values),
        timed.slow_down,
        goal_room={each.name: each.tolerance - each.error for each in motion.goal_errors},
        findings={"check": verdict.to_json()},
    )
    margin = min(verdict.worst_margin(kind) for kind in _MARGIN_KINDS)
    return TransferOutcome(verdict, plan, world, margin, motion.distance, timed.slow_down)


def _misses(motion: JointMotion, time: float) -> list[Violation]:
    """One for each respect in which the motion, which ends at `time`, is short of its goal."""
    remedy = "The policy does not get to this goal from here. Check that it is in reach, or try another --start."
    return [
        Violation("reach", None, time, each.error, each.tolerance, each.unit, remedy)
        for each in motion.goal_errors
        if each.error > each.tolerance
    ]
