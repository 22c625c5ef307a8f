"""The paper's first task: hold 50 N while rising along a wall of unknown stiffness."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pliant.arrays import Array
from pliant.models import mjcf
from pliant.models.world import Scene
from pliant.settings import setting
from pliant.toolkit.profiles import cruise, minimum_jerk
from pliant.toolkit.tasks.contact.task import ContactTask

_SCENE = mjcf.ASSETS / "wall.xml"
_SPEC = mjcf.read(_SCENE, "scene")


@dataclass(frozen=True)
class Wall(ContactTask):
    stiffness: float = setting(_SPEC.numeric("contact/wall").data[0], 10, 1e6, "N/m")
    damping: float = setting(_SPEC.numeric("contact/wall").data[1], 0, 500, "N·s/m")
    position: float = setting(float(_SPEC.body("wall").pos[0]), 0.555, 0.695, "m")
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

    @property
    def target_force(self) -> float:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.force

    def reference(self, t: Array) -> Array:
        return np.stack([0.55 + 0.15 * minimum_jerk(t, 1.0), 0 * t, 0.2 + 0.4 * cruise(t, self.duration, 0.25)], -1)

    def configure(self, scene: Scene) -> None:
        scene.body("wall").pos[0] = self.position
        scene.numeric("contact/wall").data = [self.stiffness, self.damping]

    def randomized(self, rng: np.random.Generator) -> Self:
        span = np.log([*self.stiffness_range, self.stiffness])
        position = np.clip(self.position + self.position_spread * rng.uniform(-1, 1), 0.555, 0.695)
        return self.replace(stiffness=float(np.exp(rng.uniform(span.min(), span.max()))), position=float(position))
