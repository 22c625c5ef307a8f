"""A reaching task as `Episodes`."""

import jax
import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.toolkit.tasks.reaching.arm import ReachingArm
from pliant.toolkit.tasks.reaching.batch import GoalPool, ReachBatch, ReachState


class ReachEpisodes:
    def __init__(self, arm: ReachingArm, count: int, randomize: bool) -> None:
        batch = ReachBatch(arm, randomize)
        self.arm = arm
        self.count = count
        self.steps = arm.periods
        self.period = arm.period
        self.actions = arm.world.size
        self.model = batch.servo.model

        def begin(seed: int, pool: GoalPool) -> ReachState:
            return batch.begin(jax.random.key(seed), pool.starts, pool.goals)

        def step(seed: int, state: ReachState, action: Array) -> tuple[ReachState, Array]:
            key = jax.random.fold_in(jax.random.key(seed), state.episode.age[0] + 1)
            state, reward, _ = batch.step(key, state, action)
            return state, reward

        self._begin = jax.jit(begin)
        self._step = jax.jit(step)

    def reset(self, rng: np.random.Generator) -> Array:
        """The first observations (episode, feature) of new episodes."""
        self._seed = int(rng.integers(2**31))
        self.state: ReachState = self._begin(self._seed, GoalPool.draw(self.arm, rng, self.count))
        return np.asarray(self.state.percept.observation)

    def step(self, action: Array) -> tuple[Array, Array]:
        """The observations and rewards after one period."""
        self.state, reward = self._step(self._seed, self.state, action)
        return np.asarray(self.state.percept.observation), np.asarray(reward, float)

    def scores(self) -> dict[str, Array]:
        """Each (episode,), at this moment."""
        errors = np.asarray(self.state.errors, float)
        within = np.all(errors <= self.arm.tolerance, axis=-1)
        return {"position_mm": 1000 * errors[:, 0], "angle_deg": np.degrees(errors[:, 1]), "is_success": within}

    def show(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        """Put the first episode into `data`."""
        episode = jax.tree.map(lambda values: np.asarray(values, float)[0], self.state.episode)
        data.time = episode.age * self.period
        data.qpos = episode.q
        data.qvel = episode.qd
        data.ctrl = episode.command.target
        goal = self.arm.pose_of(episode.goals.goal[None])[0]
        task_frame = model.body("task").mocapid[0]
        data.mocap_pos[task_frame] = goal[:3, 3]
        data.mocap_quat[task_frame] = poses.quaternion(goal)
