"""The paper's second task: swing a door open without straining it, along an arc that is not quite the door's."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.world import Scene
from pliant.settings import setting
from pliant.toolkit.profiles import minimum_jerk
from pliant.toolkit.tasks.contact.task import ContactTask, Trace

_SCENE = mjcf.ASSETS / "door.xml"
_SPEC = mjcf.read(_SCENE, "scene")
_HINGE = np.array(_SPEC.body("door").pos)
_HANDLE = _HINGE + _SPEC.body("handle").pos
_SHORTEST = 0.05
"""Metres from hinge to handle."""
_LIGHT = 18.0
"""N. Above this pull, the force across is seen as an angle. A change of K acts in proportion to the pull, so feedback
on newtons that suits a light door makes a heavy one ring."""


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
    learning: ClassVar[dict[str, Any]] = {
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
        return 6.0

    @property
    def _heading(self) -> float:
        """By how much the closed door is turned about z from the paper's."""
        return float(np.arctan2(_HANDLE[0] - self.hinge[0], self.hinge[1] - _HANDLE[1]))

    def reference(self, t: Array) -> Array:
        angle = np.pi / 2 * minimum_jerk(t, 2.5)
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
        return 1000 / (100 + self.signals(trace)["radial_force"] ** 2) + 10 * trace.scene["hinge"]

    def scores(self, trace: Trace) -> dict[str, Array]:
        radial, opening = self.signals(trace).values()
        return {"radial_peak_n": np.abs(radial).max(-1), "opening_deg": opening[..., -1]}

    def sensed(self, position: Array, velocity: Array, force: Array) -> Array:
        if self.force_axes == "travel":
            start, heading = (_HANDLE - self.centre) @ [1, 1j, 0], -np.exp(1j * self._heading)
            chord = position @ [1, 1j] - start + 0.002 * heading  # so that it has a direction from the first moment
            travel = (chord / np.abs(chord)) ** 2 / heading  # on any arc, the tangent turns twice as far as the chord
            x, y = travel.real, travel.imag
            along, across = force[..., 0] * x + force[..., 1] * y, force[..., 1] * x - force[..., 0] * y
            force = np.stack([along, across * 2 * _LIGHT / np.hypot(norm(force), _LIGHT)], -1)
        return super().sensed(position, velocity, force)
