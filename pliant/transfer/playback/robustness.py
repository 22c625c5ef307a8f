"""How each mode of a contact skill fares when the scene is not as planned."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pliant.models.scene import Scene
from pliant.toolkit.tasks.contact.simulation import Rig, Simulation
from pliant.toolkit.tasks.contact.skill import MODES, Skill
from pliant.toolkit.tasks.contact.task import ContactTask


class Disturbance(NamedTuple):
    """One way in which the scene or the force reading differs from the plan."""

    label: str
    shift: float = 0.0
    """Metres along the first compliant axis: a surface moves away from the tool."""
    stiffening: float = 1.0
    """The factor on the scene's stiffness."""
    noise: float = 0.0
    """The standard deviation of the force reading, in newtons."""
    delay: int = 0
    """Samples by which that reading is older than usual."""

    def configure(self, task: ContactTask, scene: Scene) -> None:
        """Write the task's settings into its scene, and then disturb it."""
        task.configure(scene)
        scene.stiffen(self.stiffening)
        scene.shift(self.shift * np.array(task.axes[0]))


_NOISE_STREAM = 2
"""Keeps the study's random numbers apart from the others that are drawn from the same seed."""
_AS_PLANNED = "as planned"
DISTURBANCES = (
    Disturbance(_AS_PLANNED),
    *(Disturbance(f"shifted {mm:+d} mm", shift=mm / 1000) for mm in (-10, -5, -2, 2, 5, 10)),
    *(Disturbance(f"stiffness × {factor:g}", stiffening=factor) for factor in (0.8, 1.2, 2)),
    *(Disturbance(f"force noise {noise:g} N", noise=noise) for noise in (0.2, 1)),
    *(Disturbance(f"force delay +{delay}", delay=delay) for delay in (1, 3)),
)


@dataclass(frozen=True)
class Study:
    """`errors[mode][label]` is the task's force error, in newtons, under each disturbance."""

    score: str
    tolerance_n: float
    errors: dict[str, dict[str, float]]
    recommended: str
    """Of the modes that work as planned, if any does, the one that is within the tolerance most often. Of equals, it
    is the one that asks least of the robot."""

    @property
    def error_as_planned(self) -> float:
        """Of the recommended mode."""
        return self.errors[self.recommended][_AS_PLANNED]

    @property
    def ok(self) -> bool:
        return self.error_as_planned <= self.tolerance_n


def study(task: ContactTask, skill: Skill, rig: Rig, seed: int) -> Study:
    """Each mode's error under each disturbance. M and B stay as chosen for the planned scene, as on the robot."""
    simulation = Simulation(task, rig, len(DISTURBANCES))
    unit_noise = np.random.default_rng([seed, _NOISE_STREAM]).standard_normal((len(simulation.t), len(task.axes)))
    noise = np.array([disturbance.noise * unit_noise for disturbance in DISTURBANCES])
    delay = np.array([disturbance.delay for disturbance in DISTURBANCES])
    configure = [partial(disturbance.configure, task) for disturbance in DISTURBANCES]
    labels = [disturbance.label for disturbance in DISTURBANCES]

    errors: dict[str, dict[str, float]] = {}
    for mode in MODES:
        simulation.reset([task] * len(DISTURBANCES), noise, delay, configure)
        trace = simulation.perform(skill.controller(mode, simulation))
        errors[mode] = dict(zip(labels, task.scores(trace)[task.error].tolist(), strict=True))

    def merit(mode: str) -> tuple[bool, int]:
        """Whether the mode works as planned, and under how many disturbances it works."""
        works = {label: error <= task.tolerance_n for label, error in errors[mode].items()}
        return works[_AS_PLANNED], sum(works.values())

    return Study(task.error, task.tolerance_n, errors, recommended=max(MODES, key=merit))
