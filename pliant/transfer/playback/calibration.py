"""What a playback's log says of the servo's lag, the force reading and the scene, and how surely.

The probe that begins a playback presses the scene gently, which gives its stiffness and its place, and shows what the
robot's force reading means. The task then makes estimates of its own settings from that, and from the task phase.
"""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.estimates import Estimate as Estimate
from pliant.toolkit.tasks.estimates import SceneMeasurement
from pliant.toolkit.trajectory import TASK
from pliant.transfer.drivers.registry import driver_for
from pliant.transfer.drivers.sensing import Flange
from pliant.transfer.drivers.settings import LagSettings, SensorSettings
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact, in_task_frame
from pliant.transfer.playback.log import Log
from pliant.transfer.playback.spring import Spring, delayed

_SLOW = 0.02
"""m/s into a surface, above which its damping and the reading's delay would pass for stiffness."""
_FLANGE_BONUS = 0.1
"""Added to the alignment of a reading in the flange's axes. Those are assumed by default, so they win a tie."""


@dataclass(frozen=True, eq=False)
class LogFindings:
    estimates: dict[str, Estimate]
    """By the key of the setting; `contact.*` are of a scene that has no such settings."""
    sensor: SensorSettings | None
    """The meaning of the reading under which the force grew along the probe, if there is one."""
    pressed: tuple[Array, Array, Spring] | None
    """Depth and force along the push, and the line through them."""


class _Sensed(NamedTuple):
    """A log's readings under one meaning of the raw force."""

    sensor: SensorSettings | None
    """None if no meaning fits the probe."""
    points: Array
    forces: Array
    """Both (time, 3) in the world, and of the same moments. The forces are zeroed."""


def calibrate(
    plan: Plan, task: ContactTask | None, log: Log, air: bool, servo: ServoSettings, assumed_lag: float
) -> LogFindings:
    """What the log of a playback of `plan` shows. `task` is as it was planned; in the `air` only the lag is seen."""
    estimates = {"lag.time_constant": _lag_estimate(plan, log, servo, assumed_lag)}
    contact = Contact.of(plan)
    if contact is None:
        return LogFindings(estimates, None, None)

    log = log[log.fresh & (not air)]
    sensed = _best_reading(plan, contact, log, servo.delay)
    depth = (sensed.points - contact.point) @ contact.push
    pressing = _probe_rows(log, contact)
    if task is not None and task.has_uniform_surface and len(log) > 1:
        since_probe = np.cumsum(pressing) > 0
        slow = np.abs(np.gradient(depth, log.t)) < _SLOW
        pressing = since_probe & slow & (log.phase != "zero")
    spring = None
    if sensed.sensor is not None:
        spring = contact.fit_spring(sensed.points[pressing], sensed.forces[pressing])

    measured = _measurement(plan, contact, log, sensed, spring)
    estimates |= measured.contact_estimates() if task is None else task.calibration_estimates(measured)
    if spring is None:
        return LogFindings(estimates, sensed.sensor, None)
    return LogFindings(estimates, sensed.sensor, (depth[pressing], sensed.forces[pressing] @ contact.push, spring))


def _lag_estimate(plan: Plan, log: Log, servo: ServoSettings, assumed: float) -> Estimate:
    """Where the model of the lag fits badly, the error is at least that misfit."""
    model = driver_for(plan.world).servo_model(LagSettings(), servo)
    lag = model.fit_lag(log, plan.world.limits)
    if lag is None:
        return Estimate(None, None, "s", assumed)
    error = 2 * lag.error
    if not lag.trustworthy:
        error = max(error, lag.misfit * lag.time_constant)
    return Estimate(lag.time_constant, error, "s", assumed)


def _measurement(plan: Plan, contact: Contact, log: Log, sensed: _Sensed, spring: Spring | None) -> SceneMeasurement:
    in_task = log.phase == TASK
    position, force = in_task_frame(plan.world, sensed.points[in_task], sensed.forces[in_task])
    return SceneMeasurement(
        plan.world,
        stiffness=None if spring is None else spring.stiffness,
        stiffness_error=None if spring is None else 2 * spring.stiffness_error,
        offset=None if spring is None else spring.offset,
        offset_error=None if spring is None else 2 * spring.offset_error,
        planned_stiffness=contact.stiffness,
        t=log.t[in_task],
        position=position,
        force=force,
    )


def _probe_rows(log: Log, contact: Contact) -> Array:
    """Which rows (time,) are of the probe, with the braking that turns it round, and tell of the spring."""
    last_unbraked = np.maximum.accumulate(np.where(log.phase != "brake", np.arange(len(log)), 0))
    probing = log.phase[last_unbraked] == "probe"
    return probing & contact.is_measuring(log.sample[last_unbraked])


def _best_reading(plan: Plan, contact: Contact, log: Log, delay: int) -> _Sensed:
    """Of the things that the raw force could mean, the one under which it grew most nearly along the probe."""
    best = _Sensed(None, np.zeros((len(log), 3)), np.zeros((len(log), 3)))
    probing = _probe_rows(log, contact)
    if not probing.any() or not (log.phase[: probing.argmax()] == "zero").any():
        return best
    flange, best_score = Flange.of(plan.world), 0.0
    for axes, acts_on in itertools.product(("flange", "base"), ("robot", "scene")):
        sensor = SensorSettings(acts_on, axes)
        points, unzeroed = flange.sense(log.measured, log.raw, sensor)
        sensed = _Sensed(sensor, delayed(points, delay), _zeroed(unzeroed, log))
        spring = contact.fit_spring(sensed.points[probing], sensed.forces[probing])
        if spring is None or not spring.aligned:
            continue
        score = spring.alignment
        if axes == "flange":
            score += _FLANGE_BONUS
        if score > best_score:
            best, best_score = sensed, score
    return best


def _zeroed(forces: Array, log: Log) -> Array:
    """`forces` (time, 3), each less the mean of the latest stretch in which the reading was zeroed."""
    zeroing = (log.phase == "zero").astype(int)
    stretches = np.flatnonzero(np.diff(zeroing, prepend=0, append=0)).reshape(-1, 2)
    zeroed = forces.copy()
    for first, end in stretches:
        zeroed[first:] = forces[first:] - forces[first:end].mean(0)
    return zeroed
