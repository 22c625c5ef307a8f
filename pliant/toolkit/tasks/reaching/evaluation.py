"""Running a reaching policy on given starts and goals, and scoring it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

import jax
import numpy as np

from pliant import storage
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.toolkit.tasks.reaching.arm import Goals, ReachingArm
from pliant.toolkit.tasks.reaching.batch import GoalPool, ReachBatch, ReachState

_EPISODES_AT_ONCE, _USUAL_PHYSICS_STEPS = 1000, 2000
"""Longer episodes are run fewer at once, so that their paths take no more memory than this."""
_COLLISION_STRIDE = 3
"""Every this many physics steps are searched for collisions."""
_EVALUATION_STREAM = 1
"""Of random numbers, beside the seed. Training draws its goals from stream 0."""
_ROUNDING = 1e-9
"""Of a physics step, so that a hold of a whole number of them is not rounded up."""


def spread(values: Array) -> dict[str, float]:
    """The median, the 95th percentile and the largest."""
    return {"median": float(np.median(values)), "p95": float(np.quantile(values, 0.95)), "max": float(values.max())}


class ReachSummary(TypedDict):
    episodes: int
    success: float
    position_mm: dict[str, float]
    angle_deg: dict[str, float]
    shake_mm: dict[str, float] | None
    """Of the episodes that succeed, if any does."""
    collided: float
    speed_share: float


@dataclass(frozen=True, eq=False)
class ReachScores:
    """Each (episode, ...). Errors are the largest at any physics step of the hold at the episode's end."""

    goals: Array
    """(episode, 3) where the tool should be."""
    position: Array
    angle: Array
    succeeded: Array
    shake: Array
    """How far the tool strays from its mean position during the hold."""
    collided: Array
    """The arm touched itself or its surroundings at some time."""
    speed: Array
    """The highest share of a joint's speed limit, or 0 where there is none."""
    worst: Array
    """(time, joint) of the episode that ends furthest from its goal."""

    def summary(self) -> ReachSummary:
        shake = self.shake[self.succeeded]
        return {
            "episodes": len(self.goals),
            "success": float(self.succeeded.mean()),
            "position_mm": spread(1000 * self.position),
            "angle_deg": spread(np.degrees(self.angle)),
            "shake_mm": spread(1000 * shake) if len(shake) else None,
            "collided": float(self.collided.mean()),
            "speed_share": float(self.speed.max()),
        }


class ReachEvaluator:
    """Runs a policy on physics that is four times as fine as training's.

    `policy` is any function from observations (episode, feature) to actions (episode, joint). It is called with NumPy
    arrays once a period, unless it says `runs_on_jax = True`: then it is compiled with the task.
    """

    def __init__(self, arm: ReachingArm, policy: Callable[[Array], Array], randomize: bool) -> None:
        self.arm = arm
        self.task = ReachBatch(arm, randomize, fine=True)
        self.timestep = arm.period / self.task.substeps
        self._policy = policy
        self._begin = jax.jit(self.task.begin)
        self._step = jax.jit(self.task.step)
        self._compiled_episodes = jax.jit(self._episodes_on_jax)

    def paths(self, start: Array, goals: Goals, seed: int) -> Array:
        """(episode, time, joint) at the start and after every physics step."""
        keys = jax.random.split(jax.random.key(seed), self.arm.periods + 1)
        episodes = self._compiled_episodes if getattr(self._policy, "runs_on_jax", False) else self._episodes_on_host
        by_period = np.asarray(episodes(keys, start, goals), float)
        after_start = by_period.swapaxes(0, 1).reshape(len(start), -1, start.shape[1])
        paths = np.concatenate([start[:, None], after_start], 1)
        storage.require_finite({"A joint position": paths}, "the policy's episodes")
        return paths

    def _episodes_on_jax(self, keys: jax.Array, start: Array, goals: Goals) -> Array:
        """The joints (period, episode, physics step, joint)."""

        def step(state: ReachState, key: jax.Array) -> tuple[ReachState, Array]:
            state, _, response = self.task.step(key, state, self._policy(state.percept.observation))
            return state, response.path

        return jax.lax.scan(step, self.task.begin(keys[0], start, goals), keys[1:])[1]

    def _episodes_on_host(self, keys: jax.Array, start: Array, goals: Goals) -> Array:
        """As `_episodes_on_jax`."""
        state = self._begin(keys[0], start, goals)
        by_period = []
        for key in keys[1:]:
            action = np.asarray(self._policy(np.asarray(state.percept.observation)), float)
            if action.shape != start.shape or not np.isfinite(action).all():
                raise InputError(
                    f"The policy gave actions of shape {action.shape}. Have it return finite numbers of shape "
                    f"{start.shape}: a row for each observation, and a column for each joint."
                )
            state, _, response = self._step(key, state, action)
            by_period.append(response.path)
        return np.stack(by_period)

    def score(self, paths: Array, goals: Goals) -> ReachScores:
        """The scores of `paths` (episode, time, joint)."""
        arm = self.arm
        hold_steps = int(np.ceil(arm.settings.hold / self.timestep - _ROUNDING))
        hold = paths[:, -1 - hold_steps :].swapaxes(0, 1)
        errors = np.max([arm.errors(q, goals.goal) for q in hold], 0)
        tool = np.stack([arm.chain.forward(q)[:, :3, 3] for q in hold])
        top_speed = np.abs(np.diff(paths, axis=1)).max(1) / self.timestep
        return ReachScores(
            goals=arm.pose_of(goals.goal)[:, :3, 3],
            position=errors[:, 0],
            angle=errors[:, 1],
            succeeded=np.all(errors <= arm.tolerance, axis=-1),
            shake=norm(tool - tool.mean(0)).max(0),
            collided=~np.all(arm.collisions.free(paths[:, ::_COLLISION_STRIDE]), axis=-1),
            speed=np.nan_to_num(top_speed / arm.world.limits.velocity).max(-1),
            worst=paths[errors[:, 0].argmax()].copy(),
        )

    def evaluate(self, episodes: int, seed: int) -> ReachScores:
        """The scores on starts and goals from a stream of random numbers that training never uses."""
        rng = np.random.default_rng([seed, _EVALUATION_STREAM])
        physics_steps = max(_USUAL_PHYSICS_STEPS, self.arm.periods * self.task.substeps)
        at_once = max(1, _EPISODES_AT_ONCE * _USUAL_PHYSICS_STEPS // physics_steps)
        parts = []
        for done in range(0, episodes, at_once):
            starts, goals = GoalPool.draw(self.arm, rng, min(at_once, episodes - done))
            paths = self.paths(starts, goals, int(rng.integers(2**31)))
            parts.append(self.score(paths, goals))
        return _joined(parts)


def _joined(parts: list[ReachScores]) -> ReachScores:
    by_episode = [name for name in vars(parts[0]) if name != "worst"]
    columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in by_episode}
    return ReachScores(**columns, worst=max(parts, key=lambda part: part.position.max()).worst)
