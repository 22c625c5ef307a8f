"""The admittance loop, for one robot or a batch: the same object runs in training, rehearsal and playback.

Each period, the force along the compliant axes drives M e'' + B e' + K e = F one step on, and the command is the
reference less the deflection e. Once an action period, K is chosen anew: by a policy, from a schedule, or not at all.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.control.admittance import Admittance, advance
from pliant.toolkit.control.controller import Command, Controller, Policy, RobotState

SAME_TIME = 1e-9
"""Seconds. Two times that are nearer than this differ only by rounding."""


class StiffnessSource(Protocol):
    """Chooses K during one episode."""

    def stiffness(self, step: int, state: RobotState) -> Array:
        """K (..., axis, axis) for action period number `step`, which begins in `state`."""
        ...


class HeldStiffness:
    """K stays as it starts, but for the actions that are added from outside, as a learner's are."""

    def __init__(self, admittance: Admittance) -> None:
        self._admittance = admittance
        self._action_sum = np.zeros(admittance.actions)

    def add(self, action: Array) -> None:
        """Change K by `action` (..., action), from the next action period on."""
        self._action_sum = self._action_sum + action

    def stiffness(self, step: int, state: RobotState) -> Array:
        return self._admittance.stiffness(self._action_sum)


class PolicyStiffness(HeldStiffness):
    """A policy adds the actions, from what `observe` makes of the robot's state."""

    def __init__(self, admittance: Admittance, policy: Policy, observe: Callable[[RobotState], Array]) -> None:
        super().__init__(admittance)
        self._policy = policy
        self._observe = observe

    def stiffness(self, step: int, state: RobotState) -> Array:
        observation = self._observe(state)
        actions = self._policy(np.atleast_2d(observation))
        self.add(actions if observation.ndim > 1 else actions[0])
        return super().stiffness(step, state)


class ScheduledStiffness:
    """K comes from `schedule` (action period, axis, axis), whose last entry is held."""

    def __init__(self, schedule: Array) -> None:
        self._schedule = schedule

    def stiffness(self, step: int, state: RobotState) -> Array:
        return self._schedule[min(step, len(self._schedule) - 1)]


class AdmittanceController:
    """Yields along `axes` (axis, 3) from the tool point and velocity that `reference` commands.

    It is stepped every `period` seconds, from a time of 0.
    """

    def __init__(
        self,
        admittance: Admittance,
        axes: Array,
        reference: Controller,
        source: StiffnessSource,
        period: float,
        action_period: float,
    ) -> None:
        self._admittance = admittance
        self._axes = axes
        self._reference = reference
        self._source = source
        self._period = period
        self._action_period = action_period
        self._to_world = np.kron(np.eye(2), axes)  # from [e, e'] to a point and a velocity
        self._steps = 0  # the action periods that have begun
        self._deflection = self._stiffness = self._transition = np.empty(0)  # the first step sets these

    def step(self, state: RobotState) -> Command:
        force = state.wrench[..., :3] @ self._axes.T
        if self._steps == 0:
            self._deflection = np.zeros((*force.shape[:-1], len(self._to_world)))
        if state.time >= self._steps * self._action_period - SAME_TIME:
            self._stiffness = self._source.stiffness(self._steps, state)
            self._transition = self._admittance.transition(self._stiffness, self._period)
            self._steps += 1

        self._deflection = advance(self._transition, self._deflection, force)
        yielded = self._deflection @ self._to_world
        reference = self._reference.step(state)
        assert reference.tool_point is not None and reference.tool_velocity is not None
        return Command(
            tool_point=reference.tool_point - yielded[..., :3],
            tool_velocity=reference.tool_velocity - yielded[..., 3:],
            stiffness=self._stiffness,
        )
