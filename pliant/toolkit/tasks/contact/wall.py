"""The paper's first task: hold 50 N while rising along a wall of unknown stiffness."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pliant.arrays import Array
from pliant.models import mjcf
from pliant.models.scene import Scene
from pliant.settings import setting
from pliant.toolkit.profiles import cruise, minimum_jerk
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.estimates import Estimate, SceneMeasurement

_SCENE = mjcf.ASSETS / "wall.xml"
_SPEC = mjcf.read(_SCENE, "scene")
_START_X, _PRESS, _PRESS_SECONDS = 0.55, 0.15, 1.0
"""The reference starts at this x, and goes so many metres towards the wall in so many seconds, as in the paper."""
_START_Z, _RISE, _RAMP_SECONDS = 0.2, 0.4, 0.25
"""It starts at this z, and rises so many metres over the episode, with a ramp of its speed at each end."""
_NEAREST, _FURTHEST = 0.555, 0.695
"""Metres. The wall's face stays 5 mm inside the reference's travel in x."""


@dataclass(frozen=True)
class Wall(ContactTask):
    stiffness: float = setting(_SPEC.numeric("contact/wall").data[0], 10, 1e6, "N/m")
    damping: float = setting(_SPEC.numeric("contact/wall").data[1], 0, 500, "N·s/m")
    position: float = setting(float(_SPEC.body("wall").pos[0]), _NEAREST, _FURTHEST, "m")
    """Of the face. The reference crosses it on the way from x = 0.55 to 0.70."""
    force: float = setting(50.0, 1, 500, "N")
    stiffness_range: tuple[float, float] = setting((800.0, 5000.0), 10, 1e6, "N/m")
    """Of random walls, log-uniform. It widens to hold `stiffness`."""
    position_spread: float = setting(0.01, 0, 0.04, "m")
    """Random walls stand up to this far from `position`."""

    section = "wall"
    scene = _SCENE
    duration = 4.0
    axes = ((1.0, 0.0, 0.0),)
    tool_axis = (1.0, 0.0, 0.0)
    robot = "two-link"
    has_uniform_surface = True

    @property
    def target_force(self) -> float:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.force

    def reference(self, t: Array) -> Array:
        x = _START_X + _PRESS * minimum_jerk(t, _PRESS_SECONDS)
        z = _START_Z + _RISE * cruise(t, self.duration, _RAMP_SECONDS)
        return np.stack([x, np.zeros_like(x), z], -1)

    def configure(self, scene: Scene) -> None:
        scene.body("wall").pos[0] = self.position
        scene.numeric("contact/wall").data = [self.stiffness, self.damping]

    def randomized(self, rng: np.random.Generator) -> Self:
        position = np.clip(self.position + self.position_spread * rng.uniform(-1, 1), _NEAREST, _FURTHEST)
        log_stiffnesses = np.log([*self.stiffness_range, self.stiffness])
        stiffness = np.exp(rng.uniform(log_stiffnesses.min(), log_stiffnesses.max()))
        return self.replace(stiffness=float(stiffness), position=float(position))

    def calibration_estimates(self, measured: SceneMeasurement) -> dict[str, Estimate]:
        return {
            self.key("stiffness"): measured.stiffness_estimate(),
            self.key("position"): measured.position_estimate(self.position),
        }
