"""Any task as a Gymnasium environment, single or vector."""

import copy
from typing import Any

import gymnasium
import mujoco
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pliant.arrays import Array
from pliant.errors import DivergenceError, InputError, unknown
from pliant.toolkit.tasks.episodes import Episodes, checked_action

_BOUND = float(np.finfo(np.float32).max)


class _Face:
    """What the single and the vector environment share. Episodes only ever time out; the last `info` has the scores."""

    def __init__(self, episodes: Episodes, render_mode: str | None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise unknown("render_mode", str(render_mode), ["rgb_array"])
        self.episodes, self.render_mode = episodes, render_mode
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / episodes.period)}
        features = episodes.reset(np.random.default_rng(0)).shape[1]
        self.single_observation_space = Box(-_BOUND, _BOUND, (features,), np.float32)
        self.single_action_space = Box(-1, 1, (episodes.actions,), np.float32)
        self._left, self._renderer = None, None

    def _begin(self, rng: np.random.Generator) -> Array:
        self._left = self.episodes.steps
        return self.episodes.reset(rng).astype(np.float32)

    def _advance(self, action: Array, shape: tuple[int, ...]) -> tuple[Array, Array, dict[str, Array]]:
        if not self._left:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset() first.")
        observation, reward = self.episodes.step(checked_action(self.episodes, action, shape))
        if not np.isfinite(observation).all():
            raise DivergenceError(f"Environment {np.argwhere(~np.isfinite(observation))[0, 0]} diverged.")
        self._left -= 1
        return observation.astype(np.float32), reward, {} if self._left else self.episodes.scores()

    def _picture(self) -> Array:
        if self._renderer is None:
            self._model = copy.copy(self.episodes.model)
            try:
                self._data, self._renderer = mujoco.MjData(self._model), mujoco.Renderer(self._model)
            except mujoco.FatalError as error:
                remedy = "Without a display, install OSMesa (`apt install libosmesa6`) and set MUJOCO_GL=osmesa."
                raise InputError(f"OpenGL did not start. {remedy}") from error
        self.episodes.show(self._model, self._data)
        mujoco.mj_forward(self._model, self._data)
        self._renderer.update_scene(self._data)
        return self._renderer.render()

    def close(self, **options: Any) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None


class GymEnv(_Face, gymnasium.Env):
    def __init__(self, episodes: Episodes, render_mode: str | None = None) -> None:
        super().__init__(episodes, render_mode)
        self.observation_space, self.action_space = self.single_observation_space, self.single_action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        gymnasium.Env.reset(self, seed=seed)
        return self._begin(self.np_random)[0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation, reward, scores = self._advance(action, (self.episodes.actions,))
        return observation[0], float(reward[0]), False, not self._left, {k: v[0].item() for k, v in scores.items()}

    def render(self) -> Any:
        return self._picture() if self.render_mode else None


class GymVectorEnv(_Face, VectorEnv):
    """One batch of simulations. All time out together, and the step after that resets them, as is Gymnasium's way."""

    def __init__(self, episodes: Episodes, render_mode: str | None = None) -> None:
        super().__init__(episodes, render_mode)
        self.num_envs, self.metadata["autoreset_mode"] = episodes.count, AutoresetMode.NEXT_STEP
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        if not np.all((options or {}).get("reset_mask", True)):
            raise InputError("These environments start and end together. Reset all of them.")
        VectorEnv.reset(self, seed=seed)
        return self._begin(self.np_random), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        count = self.num_envs
        if self._left == 0:
            observation, reward, scores = self._begin(self.np_random), np.zeros(count), {}
        else:
            observation, reward, scores = self._advance(actions, (count, self.episodes.actions))
        info = scores | {f"_{name}": np.ones(count, bool) for name in scores}
        return observation, reward, np.zeros(count, bool), np.full(count, not self._left), info

    def render(self) -> Any:
        """The first environment alone."""
        return (self._picture(),) if self.render_mode else None
