"""A reaching policy as a `Controller`. Exported policies hold a copy of this module, so it may need only NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.control.controller import Command, RobotState
from pliant.toolkit.tasks.reaching.control_law import JOINTS, ReachingLaw, Setpoint


@dataclass(eq=False)
class ReachingController:
    """Takes one arm to a goal: `reset` with the arm at rest, `aim`, and then `step` once every `law.period`.

    Move the joints' target in a straight line to each command. `aim` may be called before any step.
    """

    law: ReachingLaw
    actor: Callable[[Array], Array]
    """Any policy, from observations (1, feature) to actions (1, joint)."""

    def __post_init__(self) -> None:
        self._setpoint: Setpoint | None = None
        self._goal: Array | None = None
        self._periods_on_goal = 0

    def reset(self, q: Array) -> None:
        """Begin at rest at the joints `q`, without a goal."""
        q = _one_sample(q, "q", self.law.speed.shape)
        self._setpoint = Setpoint(q, np.zeros_like(q))
        self._goal = None

    def aim(self, goal: Array) -> None:
        """Head for `goal` from now on: a joint pose, or a 4 x 4 pose in the base's frame."""
        goal = _one_sample(goal, "goal", self.law.speed.shape if self.law.fixed == JOINTS else (4, 4))
        if self._goal is None or (goal != self._goal).any():
            self._periods_on_goal = 0
        self._goal = goal

    def step(self, state: RobotState) -> Command:
        """The joints for one period from now. On stale readings the policy is not asked, and the arm slows down."""
        return Command(joints=self._advance(state.joints, state.speeds, state.status == "ok"))

    def __call__(self, q: Array, qd: Array, goal: Array) -> Array:
        """`aim` and `step` in one, from joint readings. Returns the target at the end of the period."""
        self.aim(goal)
        return self._advance(q, qd, fresh=True)

    def _advance(self, q: Array, qd: Array, fresh: bool) -> Array:
        if self._setpoint is None:
            raise ValueError("Call reset(q) first, with the arm at rest.")
        if self._goal is None:
            raise ValueError("Call aim(goal) first.")
        q = _one_sample(q, "q", self.law.speed.shape)
        qd = _one_sample(qd, "qd", self.law.speed.shape)
        percept = self.law.sense(q, qd, self._goal, self._setpoint, self._periods_on_goal)
        action = np.zeros_like(q)
        if fresh:
            action = _finite(self.actor(percept.observation), "The policy's action", q.shape)
        self._setpoint = self.law.act(percept, self._setpoint, action)
        self._periods_on_goal += 1
        return self._setpoint.target[0].copy()


def _finite(values: Array, name: str, shape: tuple[int, ...]) -> Array:
    """A copy of `values` in float64. Raises unless they are finite and of this shape."""
    values = np.array(values, float)
    if values.shape != shape or not np.isfinite(values).all():
        raise ValueError(f"{name} must be finite and of shape {shape}, not {values!r}.")
    return values


def _one_sample(values: Array, name: str, shape: tuple[int, ...]) -> Array:
    """`values` (1, *shape), as the law takes them."""
    return _finite(values, name, shape)[None]
