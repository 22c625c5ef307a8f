"""A contact skill, and the three modes in which another robot can reuse it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.control.admittance_controller import ScheduledStiffness
from pliant.toolkit.control.controller import Controller, Policy
from pliant.toolkit.tasks.contact.simulation import Simulation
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

    def controller(self, mode: Mode, simulation: Simulation) -> Controller:
        """What plays this skill in `mode`, in a simulation that has just been reset."""
        match mode:
            case "trajectory":
                columns = [np.interp(simulation.t, self.episode.t, column) for column in self.episode.position.T]
                return simulation.trajectory_controller(np.column_stack(columns))
            case "schedule":
                return simulation.admittance_controller(ScheduledStiffness(self.schedule))
            case "policy":
                return simulation.policy_controller(self.policy)

    def perform(
        self, mode: Mode, simulation: Simulation, scenes: Sequence[ContactTask], noise: Array | None = None
    ) -> Trace:
        """One episode in each scene, with `noise` (episode, time, axis) on the force reading."""
        simulation.reset(scenes, noise)
        return simulation.perform(self.controller(mode, simulation))
