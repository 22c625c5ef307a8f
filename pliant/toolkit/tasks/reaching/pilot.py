"""A policy and its controller together: from joint readings and a goal to PD targets. It needs NumPy alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.tasks.reaching.controller import JOINTS, Command, Controller


@dataclass(eq=False)
class Pilot:
    """`reset` with the arm at rest, then call once a period. Move the PD target in a straight line to each result."""

    controller: Controller
    actor: Callable[[Array], Array]
    command: Command | None = None
    goal: Array | None = None
    age: int = 0
    """Periods since the goal changed."""

    def reset(self, q: Array) -> None:
        q = self._checked(q, "q", self.controller.speed.shape)
        self.command, self.goal = Command(q, np.zeros_like(q)), None

    def __call__(self, q: Array, qd: Array, goal: Array) -> Array:
        """`goal` is a joint pose, or a 4 x 4 pose in the base's frame. Returns the target at the end of the period."""
        if self.command is None:
            raise ValueError("Call reset(q) first, with the arm at rest.")
        joints = self.controller.speed.shape
        goal = self._checked(goal, "goal", joints if self.controller.fixed == JOINTS else (4, 4))
        q, qd = self._checked(q, "q", joints), self._checked(qd, "qd", joints)
        self.goal, self.age = goal, self.age + 1 if self.goal is not None and (goal == self.goal).all() else 0
        percept = self.controller.sense(q, qd, goal, self.command, self.age)
        self.command = self.controller.act(percept, self.command, self.actor(percept.observation))
        return self.command.target[0].copy()

    @staticmethod
    def _checked(values: Array, name: str, shape: tuple[int, ...]) -> Array:
        values = np.array(values, float)
        if values.shape != shape or not np.isfinite(values).all():
            raise ValueError(f"{name} must be finite and of shape {shape}, not {values!r}.")
        return values[None]
