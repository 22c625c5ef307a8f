"""Running a reaching policy on given starts and goals, and scoring it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from pliant import storage
from pliant.arrays import Array, norm
from pliant.toolkit.tasks.reaching.arm import Goals, ReachingArm
from pliant.toolkit.tasks.reaching.batch import Pool, Reach, State

_CHUNK = 1000
_STRIDE = 3
"""Every this many physics steps are searched for collisions."""


def spread(values: Array) -> dict[str, float]:
    return {"median": float(np.median(values)), "p95": float(np.quantile(values, 0.95)), "max": float(values.max())}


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
    """The arm touched itself or the floor at some time."""
    speed: Array
    """The highest share of a joint's speed limit, or 0 where there is none."""
    worst: Array
    """(time, joint) of the episode that ends furthest from its goal."""

    def summary(self) -> dict[str, Any]:
        held = self.shake[self.succeeded]
        return {
            "episodes": len(self.goals),
            "success": float(self.succeeded.mean()),
            "position_mm": spread(1000 * self.position),
            "angle_deg": spread(np.degrees(self.angle)),
            "shake_mm": spread(1000 * held) if len(held) else None,
            "collided": float(self.collided.mean()),
            "speed_share": float(self.speed.max()),
        }


class ReachEvaluator:
    """Runs a policy on physics that is four times as fine as training's.

    `policy` is any function from observations (episode, feature) to actions (episode, joint). It is called with NumPy
    arrays once a period, unless it says `runs_on_jax = True`: then it is compiled with the task.
    """

    def __init__(self, arm: ReachingArm, policy: Callable[[Array], Array], randomize: bool) -> None:
        def actor(observation: Array) -> Array:
            if getattr(policy, "runs_on_jax", False):
                return policy(observation)
            shape = jax.ShapeDtypeStruct((len(observation), arm.world.size), observation.dtype)
            return jax.pure_callback(lambda seen: np.asarray(policy(np.asarray(seen)), shape.dtype), shape, observation)

        self.arm, self.task = arm, Reach(arm, randomize, fine=True)
        self.timestep = arm.period / self.task.substeps

        def run(key: Any, start: Array, goals: Goals) -> Array:
            def step(state: State, key: Any) -> tuple[State, Array]:
                state, _, motion = self.task.step(key, state, actor(state.percept.observation))
                return state, motion.path

            keys = jax.random.split(key, arm.periods + 1)
            return jax.lax.scan(step, self.task.begin(keys[0], start, goals), keys[1:])[1]  # type: ignore

        self._run = jax.jit(run)

    def paths(self, start: Array, goals: Goals, seed: int) -> Array:
        """(episode, time, joint) at the start and after every physics step."""
        path = np.asarray(self._run(jax.random.key(seed), start, goals), float).swapaxes(0, 1)
        path = np.concatenate([start[:, None], path.reshape(len(start), -1, start.shape[1])], 1)
        storage.require_finite({"A joint position": path}, "the policy's episodes")
        return path

    def score(self, paths: Array, goals: Goals) -> ReachScores:
        arm = self.arm
        hold = paths[:, -1 - int(np.ceil(arm.settings.hold / self.timestep - 1e-9)) :].swapaxes(0, 1)
        errors = np.max([arm.errors(q, goals.goal) for q in hold], 0)
        tool = np.stack([arm.controller.chain.forward(q)[:, :3, 3] for q in hold])
        speed = np.abs(np.diff(paths, axis=1)).max(1) / self.timestep / arm.world.limits.velocity
        return ReachScores(
            arm.pose_of(goals.goal)[:, :3, 3],
            *errors.T,
            succeeded=(errors <= arm.tolerance).all(-1),
            shake=norm(tool - tool.mean(0)).max(0),
            collided=~np.all(arm.collisions.free(paths[:, ::_STRIDE]), axis=-1),
            speed=np.nan_to_num(speed).max(-1),
            worst=paths[errors[:, 0].argmax()].copy(),
        )

    def evaluate(self, episodes: int, seed: int) -> ReachScores:
        """On starts and goals from a stream of random numbers that training never uses."""
        rng, parts = np.random.default_rng([seed, 1]), []
        chunk = max(1, _CHUNK * 2000 // max(2000, self.arm.periods * self.task.substeps))
        for done in range(0, episodes, chunk):
            starts, goals = Pool.draw(self.arm, rng, min(chunk, episodes - done))
            parts.append(vars(self.score(self.paths(starts, goals, int(rng.integers(2**31))), goals)))
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name != "worst"}
        return ReachScores(**joined, worst=max(parts, key=lambda part: part["position"].max())["worst"])
