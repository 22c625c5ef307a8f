"""What a playback's log says of the servo's lag, the force reading and the scene, and how surely."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

from pliant import poses
from pliant.arrays import Array, norm
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.door import Door
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.contact.wall import Wall
from pliant.transfer.drivers.sunrise.lag_fit import fit_lag
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact, Spring, delayed, fit_spring, in_task_frame, standard_error
from pliant.transfer.playback.log import Log
from pliant.transfer.playback.sensing import Flange
from pliant.transfer.playback.settings import SensorSettings

_SLOW = 0.02
"""m/s into a surface, above which its damping and the reading's delay would pass for stiffness."""
_PLACE, _SHARE = 0.001, 0.1
"""A length is determined if it is known to this many metres, and any other quantity to this share of itself."""


@dataclass(frozen=True)
class Estimate:
    value: float | tuple[float, float] | None
    """None if the log says nothing about it."""
    error: float | None
    """Two standard errors, from the scatter about the fit. It cannot show a bias of the robot's sensors."""
    unit: str
    planned: float | tuple[float, float]

    @property
    def determined(self) -> bool:
        if self.value is None or self.error is None:
            return False
        return bool(self.error <= (_PLACE if self.unit == "m" else _SHARE * np.abs(self.value).max()))

    def __str__(self) -> str:
        def shown(value: float | tuple[float, float]) -> str:
            return ", ".join(f"{number:.5g}" for number in np.ravel(value))

        found = "not seen in this log" if self.value is None else f"{shown(self.value)} ± {self.error:.2g} {self.unit}"
        doubt = "; too uncertain to use" * (self.value is not None and not self.determined)
        return f"{found} (planned: {shown(self.planned)}){doubt}"


@dataclass(frozen=True, eq=False)
class Findings:
    estimates: dict[str, Estimate]
    """By the key of the setting; `contact.*` are of a scene that has no such settings."""
    sensor: SensorSettings | None
    """The meaning of the reading under which the force grew along the probe, if there is one."""
    pressed: tuple[Array, Array, Spring] | None
    """Depth and force along the push, and the line through them."""


def calibrate(
    plan: Plan, task: ContactTask | None, log: Log, air: bool, servo: ServoSettings, assumed_lag: float
) -> Findings:
    """`task` is as it was planned."""
    lag = fit_lag(log, plan.world.limits, servo)
    doubt = lag and max(2 * lag.error, 0 if lag.trustworthy else lag.misfit * lag.time_constant)
    found = (lag and lag.time_constant, doubt)
    estimates = {"lag.time_constant": Estimate(*found, "s", assumed_lag)}
    if (contact := Contact.of(plan)) is None:
        return Findings(estimates, None, None)

    log = log[log.fresh & (not air)]
    sensor, points, forces = _best_reading(plan, contact, log, servo.delay)
    depth, rows = (points - contact.point) @ contact.push, _probing(log, contact)
    if isinstance(task, Wall) and len(log) > 1:  # flat and even, so the whole playback tells of it
        rows = (log.phase != "zero") & (np.abs(np.gradient(depth, log.t)) < _SLOW) & (np.cumsum(rows) > 0)
    spring = fit_spring(contact, points[rows], forces[rows]) if sensor else None
    stiffness = (spring.stiffness, 2 * spring.stiffness_error) if spring else (None, None)
    offset = Estimate(*((spring.offset, 2 * spring.offset_error) if spring else (None, None)), "m", 0.0)
    known = isinstance(task, Wall | Door)
    estimates[f"{task.section if task and known else 'contact'}.stiffness"] = Estimate(
        *stiffness, "N/m", contact.stiffness
    )
    if isinstance(task, Wall):
        estimates["wall.position"] = replace(
            offset, value=spring and task.position + spring.offset, planned=task.position
        )
    else:
        estimates["contact.offset"] = offset
    if isinstance(task, Door):
        held = (log.phase == "task") & (spring is not None)
        hinge = poses.apply(poses.inverse(plan.world.frame), plan.world.posed().joint("scene/hinge").xanchor)
        estimates |= _door(
            task,
            (float(hinge[0]), float(hinge[1])),
            log.t[held],
            *in_task_frame(plan.world, points[held], forces[held]),
            spring,
        )
    return Findings(estimates, sensor, spring and (depth[rows], forces[rows] @ contact.push, spring))


def _probing(log: Log, contact: Contact) -> Array:
    """The rows of the probe, with the braking that turns it round; at a latch, only those in which that is held."""
    before = np.maximum.accumulate(np.where(log.phase != "brake", np.arange(len(log)), 0))
    return (log.phase[before] == "probe") & ((log.sample[before] >= 0) | (not contact.latched))


def _best_reading(plan: Plan, contact: Contact, log: Log, delay: int) -> tuple[SensorSettings | None, Array, Array]:
    """Of the things that the raw force could mean, the one that fits the probe; with the points and zeroed forces."""
    flange, probing = Flange.of(plan.world), _probing(log, contact)
    if not probing.any() or not (log.phase[: probing.argmax()] == "zero").any():
        return None, np.zeros((len(log), 3)), np.zeros((len(log), 3))
    starts = np.flatnonzero(np.diff((log.phase == "zero").astype(int), prepend=0, append=0)).reshape(-1, 2)
    candidates = []
    for axes, acts_on in itertools.product(("flange", "base"), ("robot", "scene")):
        sensor = SensorSettings(acts_on, axes)
        points, unzeroed = flange.sense(log.measured, log.raw, sensor)
        points, forces = delayed(points, delay), unzeroed.copy()
        for first, end in starts:
            forces[first:] = unzeroed[first:] - unzeroed[first:end].mean(0)
        spring = fit_spring(contact, points[probing], forces[probing])
        score = (
            (spring.alignment + 0.1 * (axes == "flange")) if spring and spring.aligned else -1
        )  # a tie goes to the source
        candidates.append((score, sensor if score > 0 else None, points, forces))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _door(
    task: Door, planned: tuple[float, float], t: Array, points: Array, forces: Array, spring: Spring | None
) -> dict[str, Estimate]:
    """The handle keeps to a circle, but for the panel's stretch; the torque about its centre gives the damping."""
    hinge, damping = Estimate(None, None, "m", planned), Estimate(None, None, "N·m·s/rad", task.damping)
    if spring and len(t) > 50 and np.ptp(points[:, :2], axis=0).max() > 0.01:
        p, F = points[:, :2], forces[:, :2]

        def stretch(circle: Array) -> Array:
            radius = norm(p - circle[:2])
            return radius - circle[2] - ((p - circle[:2]) * F).sum(1) / radius / spring.stiffness

        fit = least_squares(stretch, [*planned, norm(p[0] - planned)], x_scale="jac", gtol=1e-14)
        hinge = replace(
            hinge, value=(float(fit.x[0]), float(fit.x[1])), error=float(_errors(fit.jac, fit.fun)[:2].max())
        )

        arm = p - fit.x[:2]
        angle, torque = np.unwrap(np.arctan2(arm[:, 1], arm[:, 0])), arm[:, 0] * F[:, 1] - arm[:, 1] * F[:, 0]
        angle, torque = (gaussian_filter1d(values, 4, mode="nearest") for values in (angle - angle[0], torque))
        speed = np.gradient(angle, t)
        terms = np.column_stack([speed, np.gradient(speed, t), angle])[16:-16]
        weights = np.linalg.lstsq(terms, torque[16:-16])[0]
        error = _errors(terms, torque[16:-16] - terms @ weights)[0]
        damping = replace(damping, value=float(weights[0]), error=float(error))
    return {"door.hinge": hinge, "door.damping": damping}


def _errors(J: Array, residual: Array) -> Array:
    """Two standard errors of each parameter of a least-squares fit."""
    variance = np.diag(np.linalg.inv(J.T @ J + 1e-18 * np.eye(J.shape[1])))
    return 2 * standard_error(residual) * np.sqrt(len(residual) * np.abs(variance))
