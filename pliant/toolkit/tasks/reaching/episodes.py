"""A reaching task as `Episodes`."""

from typing import Any

import jax
import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.toolkit.tasks.reaching.arm import ReachingArm
from pliant.toolkit.tasks.reaching.batch import Pool, Reach, State


class ReachEpisodes:
    def __init__(self, arm: ReachingArm, count: int, randomize: bool) -> None:
        self.arm, self._task = arm, Reach(arm, randomize)
        self.count, self.steps, self.period = count, arm.periods, arm.period
        self.actions, self.model = arm.world.size, self._task.servo.model
        self._begin = jax.jit(lambda seed, pool: self._task.begin(jax.random.key(seed), *pool))

        def step(seed: int, state: State, action: Array) -> tuple[State, Array]:
            key = jax.random.fold_in(jax.random.key(seed), state.episode.age[0] + 1)
            return self._task.step(key, state, action)[:2]

        self._step = jax.jit(step)

    def reset(self, rng: np.random.Generator) -> Array:
        self._seed = int(rng.integers(2**31))
        self.state: State = self._begin(self._seed, Pool.draw(self.arm, rng, self.count))
        return np.asarray(self.state.percept.observation)

    def step(self, action: Array) -> tuple[Array, Array]:
        self.state, reward = self._step(self._seed, self.state, action)
        return np.asarray(self.state.percept.observation), np.asarray(reward, float)

    def scores(self) -> dict[str, Array]:
        errors = np.asarray(self.state.errors, float)
        within: Any = (errors <= self.arm.tolerance).all(-1)
        return {"position_mm": 1000 * errors[:, 0], "angle_deg": np.degrees(errors[:, 1]), "is_success": within}

    def show(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        episode = jax.tree.map(lambda x: np.asarray(x, float)[0], self.state.episode)
        data.qpos, data.qvel, data.ctrl = episode.q, episode.qd, episode.command.target
        goal, frame = self.arm.pose_of(episode.goals.goal[None])[0], model.body("task").mocapid[0]
        data.mocap_pos[frame], data.mocap_quat[frame] = goal[:3, 3], poses.quaternion(goal)
        data.time = episode.age * self.period
