"""The three ways to reuse a contact skill on another robot, and how each fares when the scene is not as planned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from pliant.arrays import Array
from pliant.models.world import Scene
from pliant.toolkit.tasks.contact.plant import Configure
from pliant.toolkit.tasks.contact.simulation import Policy, Rig, Simulation
from pliant.toolkit.tasks.contact.task import ContactTask, Trace

Mode = Literal["trajectory", "schedule", "policy"]
MODES: tuple[Mode, ...] = get_args(Mode)
"""From the one that asks least of the robot to the one that asks most."""


@dataclass(frozen=True, eq=False)
class Skill:
    """A policy, and the one episode of it from which the schedule and the trajectory are replayed."""

    policy: Policy
    episode: Trace
    action_period: float

    @property
    def schedule(self) -> Array:
        """K (step, axis, axis) in each action period."""
        middles = np.arange(self.action_period / 2, self.episode.t[-1], self.action_period)
        return self.episode.stiffness[np.searchsorted(self.episode.t, middles) - 1]

    def perform(self, mode: Mode, simulation: Simulation, scenes: Sequence[ContactTask], **conditions: Any) -> Trace:
        """One episode in each scene. `conditions` are those of `Simulation.reset`."""
        if mode != "trajectory":
            simulation.reset(scenes, **conditions)
            return simulation.run(self.policy) if mode == "policy" else simulation.run(schedule=self.schedule)
        path = np.column_stack([np.interp(simulation.t, self.episode.t, column) for column in self.episode.position.T])
        simulation.reset(scenes, path=path, **conditions)
        return simulation.run(schedule=0 * self.schedule)


class Disturbance(NamedTuple):
    label: str
    shift: float = 0.0
    """Metres along the first compliant axis: a surface moves away from the tool."""
    stiffening: float = 1.0
    noise: float = 0.0
    delay: int = 0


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
    """M and B stay as they were chosen for the planned scene, as they would on the robot."""

    def disturbed(disturbance: Disturbance) -> Configure:
        def configure(scene: Scene) -> None:
            task.configure(scene)
            scene.stiffen(disturbance.stiffening)
            scene.shift(disturbance.shift * np.array(task.axes[0]))

        return configure

    simulation = Simulation(task, rig, len(DISTURBANCES))
    noise = np.random.default_rng([seed, 2]).standard_normal((len(simulation.t), len(task.axes)))
    conditions = {
        "noise": np.array([disturbance.noise * noise for disturbance in DISTURBANCES]),
        "delay": np.array([disturbance.delay for disturbance in DISTURBANCES]),
        "configure": [disturbed(disturbance) for disturbance in DISTURBANCES],
    }
    errors = {}
    for mode in MODES:
        scores = task.scores(skill.perform(mode, simulation, [task] * len(DISTURBANCES), **conditions))[task.error]
        errors[mode] = {
            disturbance.label: score for disturbance, score in zip(DISTURBANCES, scores.tolist(), strict=True)
        }

    def merit(mode: str) -> tuple[bool, int]:
        within = {label: error <= task.tolerance_n for label, error in errors[mode].items()}
        return within[_AS_PLANNED], sum(within.values())

    return Study(task.error, task.tolerance_n, errors, max(MODES, key=merit))
