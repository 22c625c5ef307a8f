"""The paper's second task: swing a door open without straining it, along an arc that is not quite the door's."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.scene import Scene
from pliant.settings import setting
from pliant.toolkit.fitting import parameter_errors
from pliant.toolkit.profiles import minimum_jerk
from pliant.toolkit.tasks.bounds import ScoreBound
from pliant.toolkit.tasks.contact.task import ContactTask, Trace, force_reward
from pliant.toolkit.tasks.estimates import Estimate, SceneMeasurement

_SCENE = mjcf.ASSETS / "door.xml"
_SPEC = mjcf.read(_SCENE, "scene")
_HINGE = np.array(_SPEC.body("door").pos)
_HANDLE = _HINGE + _SPEC.body("handle").pos
_SHORTEST = 0.05
"""Metres from hinge to handle."""
_LIGHT_PULL = 18.0
"""N. Above this pull, the force across is seen as an angle. A change of K acts in proportion to the pull, so feedback
on newtons that suits a light door makes a heavy one ring."""
_SWING_SECONDS = 2.5
"""In which the reference makes its quarter circle."""
_OPENING_REWARD = 10
"""For each radian of opening, in Eq. 22."""
_HEAD_START = 0.002
"""Metres that are added to the chord of the tool's travel, so that it has a direction from the first moment."""
_TOLERANCE_N = 6.0
_OPEN_ENOUGH = 0.8
"""The share of its reference's swing, or of a right angle if that is less, through which a door must open."""
_LEAST_READINGS, _LEAST_TRAVEL = 50, 0.01
"""Calibration fits no circle to so few readings, or to a travel of so few metres."""
_SMOOTHING = 4
"""Samples: the width of the Gaussian that smooths the angle before it is differentiated twice."""
_EDGE = 4 * _SMOOTHING
"""Samples at each end that the smoothing distorts."""


@dataclass(frozen=True)
class Door(ContactTask):
    damping: float = setting(float(np.ravel(_SPEC.joint("hinge").damping)[0]), 0, 100, "N·m·s/rad")
    stiffness: float = setting(float(np.ravel(_SPEC.joint("stretch").stiffness)[0]), 100, 5e4, "N/m")
    """Of the panel, from hinge to handle."""
    hinge: tuple[float, float] = setting((float(_HINGE[0]), float(_HINGE[1])), -2, 3, "m")
    """Its x and y. The handle starts where it always does, so this sets the door's length and heading."""
    reference_radius: float = setting(0.45, 0.1, 1, "m")
    damping_range: tuple[float, float] = setting((5.0, 20.0), 0, 100, "N·m·s/rad")
    radius_range: tuple[float, float] = setting((0.35, 0.45), 0.1, 1, "m")
    """Of random doors, uniform. Both ranges widen to hold the nominal door."""
    force_axes: Literal["travel", "task"] = "travel"
    """The policy sees the force along and across the arc of the tool's travel or, as in the paper, in x and y."""

    section = "door"
    scene = _SCENE
    duration = 3.0
    axes = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    tool_axis = (0.0, 0.0, -1.0)
    start_stiffness = 400.0
    robot = "two-link"
    mount = poses.turn([1, 0, 0], -np.pi / 2, [0, 0, _HANDLE[2]])
    error = "radial_peak_n"
    state_scale = (0.045, 0.45, 0.045, 0.45, 45.0, 3.2, 1.8)
    action_scale = (0.24, 0.24, 0.16)
    learning: ClassVar[dict[str, object]] = {
        "enac.episodes": 2048,
        "enac.exploration": 0.062,
        "enac.trace": 0.1,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if norm(_HANDLE[:2] - self.hinge) < _SHORTEST:
            raise InputError(f"door.hinge = {self.hinge} is at the handle, {_HANDLE[:2].tolist()}. Move it away.")

    @property
    def tolerance_n(self) -> float:
        return _TOLERANCE_N

    @property
    def _heading(self) -> float:
        """By how much the closed door is turned about z from the paper's."""
        return float(np.arctan2(_HANDLE[0] - self.hinge[0], self.hinge[1] - _HANDLE[1]))

    def reference(self, t: Array) -> Array:
        angle = np.pi / 2 * minimum_jerk(t, _SWING_SECONDS)
        arc = self.reference_radius * np.stack([-np.sin(angle), 1 - np.cos(angle), 0 * t], -1)
        return poses.apply(poses.turn([0, 0, 1], self._heading, _HANDLE), arc)

    def configure(self, scene: Scene) -> None:
        mjcf.set_pose(scene.body("door"), poses.turn([0, 0, 1], self._heading, [*self.hinge, _HINGE[2]]))
        length = norm(_HANDLE[:2] - self.hinge)
        scene.body("handle").pos[1] = -length
        panel = scene.geom("panel")
        panel.pos[1], panel.size[1] = -length / 2, length / 2
        scene.joint("hinge").damping[0] = self.damping
        scene.joint("stretch").stiffness[0] = self.stiffness

    def randomized(self, rng: np.random.Generator) -> Self:
        radii, dampings = (*self.radius_range, self.reference_radius), (*self.damping_range, self.damping)
        return self.replace(
            reference_radius=rng.uniform(min(radii), max(radii)), damping=rng.uniform(min(dampings), max(dampings))
        )

    def signals(self, trace: Trace) -> dict[str, Array]:
        """The radial force is positive where the tool pulls the handle away from the hinge."""
        angle = trace.scene["hinge"]
        bearing = angle - self._heading
        radial = -trace.force[..., 0] * np.sin(bearing) - trace.force[..., 1] * np.cos(bearing)
        return {"radial_force": radial, "opening_deg": np.degrees(angle)}

    def reward(self, trace: Trace) -> Array:
        """Eq. 22, with the opening counted up from closed."""
        return force_reward(self.signals(trace)["radial_force"]) + _OPENING_REWARD * trace.scene["hinge"]

    def scores(self, trace: Trace) -> dict[str, Array]:
        radial, opening = self.signals(trace).values()
        return {"radial_peak_n": np.abs(radial).max(-1), "opening_deg": opening[..., -1]}

    def acceptance_bounds(self) -> tuple[ScoreBound, ...]:
        """A door that stays shut is not strained, so its force alone would pass it."""
        ends = self.reference(np.array([0, self.duration]))
        start, end = _complex(ends[:, :2] - self.hinge)
        swing_deg = float(abs(np.angle(end / start, deg=True)))
        least_deg = _OPEN_ENOUGH * min(swing_deg, 90)
        failure = "opening_deg is too small: the door has not opened."
        return *super().acceptance_bounds(), ScoreBound("opening_deg", least_deg, "deg", failure, at_least=True)

    def sensed(self, position: Array, velocity: Array, force: Array) -> Array:
        if self.force_axes == "travel":
            force = self._along_and_across(position, force)
        return super().sensed(position, velocity, force)

    def _along_and_across(self, position: Array, force: Array) -> Array:
        """The force (..., 2) along and across the arc that has brought the tool from the handle to `position`."""
        start = _complex((_HANDLE - self.centre)[:2])
        first_tangent = -np.exp(1j * self._heading)
        chord = _complex(position) - start + _HEAD_START * first_tangent
        tangent = (chord / np.abs(chord)) ** 2 / first_tangent  # on any arc, it turns twice as far as the chord
        along = force[..., 0] * tangent.real + force[..., 1] * tangent.imag
        across = force[..., 1] * tangent.real - force[..., 0] * tangent.imag
        return np.stack([along, across * 2 * _LIGHT_PULL / np.hypot(norm(force), _LIGHT_PULL)], -1)

    def calibration_estimates(self, measured: SceneMeasurement) -> dict[str, Estimate]:
        """The handle keeps to a circle, but for the panel's stretch. The torque about its centre gives the damping."""
        world = measured.world
        x, y, _ = poses.apply(poses.inverse(world.frame), world.posed().joint("scene/hinge").xanchor).tolist()
        hinge = Estimate(None, None, "m", (x, y))
        damping = Estimate(None, None, "N·m·s/rad", self.damping)
        handle, force = measured.position[:, :2], measured.force[:, :2]
        has_swung = len(handle) > _LEAST_READINGS and np.ptp(handle, axis=0).max() > _LEAST_TRAVEL
        if measured.stiffness is not None and has_swung:
            centre, error = _fit_hinge(handle, force, measured.stiffness, (x, y))
            hinge = Estimate(centre, error, hinge.unit, hinge.planned)
            value, error = _fit_damping(measured.t, handle - centre, force)
            damping = Estimate(value, error, damping.unit, damping.planned)
        return {
            self.key("stiffness"): measured.stiffness_estimate(),
            "contact.offset": measured.position_estimate(0.0),
            self.key("hinge"): hinge,
            self.key("damping"): damping,
        }


def _complex(points: Array) -> Array:
    """Points (..., 2) as x + iy, which a product turns."""
    return points @ [1, 1j]


def _fit_hinge(
    handle: Array, force: Array, stiffness: float, guess: tuple[float, float]
) -> tuple[tuple[float, float], float]:
    """The x and y of the hinge, and two standard errors, from the handle's position and its load, both (time, 2)."""
    from scipy.optimize import least_squares  # not at the top: `check` loads this module, and no SciPy

    def off_circle(circle: Array) -> Array:
        centre, length = circle[:2], circle[2]
        lever = handle - centre
        radius = norm(lever)
        pull = (lever * force).sum(1) / radius
        return radius - length - pull / stiffness

    fit = least_squares(off_circle, [*guess, norm(handle[0] - guess)], x_scale="jac", gtol=1e-14)
    error = parameter_errors(fit.jac, fit.fun)[:2].max()
    return (float(fit.x[0]), float(fit.x[1])), float(error)


def _fit_damping(t: Array, lever: Array, force: Array) -> tuple[float, float]:
    """The hinge's damping, and two standard errors. `lever` (time, 2) goes from the hinge to the handle.

    The torque is fitted as the sum of a damper's, an inertia's and a spring's.
    """
    from scipy.ndimage import gaussian_filter1d

    angle = np.unwrap(np.arctan2(lever[:, 1], lever[:, 0]))
    angle = gaussian_filter1d(angle - angle[0], _SMOOTHING, mode="nearest")
    torque = lever[:, 0] * force[:, 1] - lever[:, 1] * force[:, 0]
    torque = gaussian_filter1d(torque, _SMOOTHING, mode="nearest")[_EDGE:-_EDGE]
    speed = np.gradient(angle, t)
    terms = np.column_stack([speed, np.gradient(speed, t), angle])[_EDGE:-_EDGE]
    coefficients = np.linalg.lstsq(terms, torque)[0]
    errors = parameter_errors(terms, torque - terms @ coefficients)
    return float(coefficients[0]), float(errors[0])
