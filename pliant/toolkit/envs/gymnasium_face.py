"""Any task as a Gymnasium environment, single or vector."""

import copy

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
"""Of an observation, which has none of its own. Gymnasium's checker warns of an infinite one."""

Info = dict[str, object]


class _Face:
    """What the single and the vector environment share. Episodes only ever time out; the last `info` has the scores."""

    def __init__(self, episodes: Episodes, render_mode: str | None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise unknown("render_mode", str(render_mode), ["rgb_array"])
        self.episodes = episodes
        self.render_mode = render_mode
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / episodes.period)}
        features = episodes.reset(np.random.default_rng(0)).shape[1]
        self.single_observation_space = Box(-_BOUND, _BOUND, (features,), np.float32)
        self.single_action_space = Box(-1, 1, (episodes.actions,), np.float32)
        self._steps_left: int | None = None  # None until the first reset
        self._renderer: mujoco.Renderer | None = None

    def _begin(self, rng: np.random.Generator) -> Array:
        """The first observations of new episodes."""
        self._steps_left = self.episodes.steps
        return self.episodes.reset(rng).astype(np.float32)

    def _advance(self, action: Array, shape: tuple[int, ...]) -> tuple[Array, Array, dict[str, Array]]:
        """Observations, rewards and, after the last step, scores. `action` must have the given shape."""
        if not self._steps_left:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset() first.")
        observation, reward = self.episodes.step(checked_action(self.episodes, action, shape))
        if not np.isfinite(observation).all():
            raise DivergenceError(f"Environment {np.argwhere(~np.isfinite(observation))[0, 0]} diverged.")
        self._steps_left -= 1
        scores = self.episodes.scores() if self._timed_out else {}
        return observation.astype(np.float32), reward, scores

    @property
    def _timed_out(self) -> bool:
        return self._steps_left == 0

    def _picture(self) -> Array:
        """(height, width, 3): the first episode as it stands."""
        renderer = self._renderer or self._open_renderer()
        self.episodes.show(self._model, self._data)
        mujoco.mj_forward(self._model, self._data)
        renderer.update_scene(self._data)
        return renderer.render()

    def _open_renderer(self) -> "mujoco.Renderer":
        """A renderer with a model and data of its own, all three kept until `close`."""
        self._model = copy.copy(self.episodes.model)
        self._data = mujoco.MjData(self._model)
        try:
            self._renderer = mujoco.Renderer(self._model)
        except mujoco.FatalError as error:
            remedy = "Without a display, install OSMesa (`apt install libosmesa6`) and set MUJOCO_GL=osmesa."
            raise InputError(f"OpenGL did not start. {remedy}") from error
        return self._renderer

    def close(self, **options: object) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None


class GymEnv(_Face, gymnasium.Env):
    """A batch of one episode."""

    def __init__(self, episodes: Episodes, render_mode: str | None = None) -> None:
        super().__init__(episodes, render_mode)
        self.observation_space = self.single_observation_space
        self.action_space = self.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        gymnasium.Env.reset(self, seed=seed)
        return self._begin(self.np_random)[0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        observation, reward, scores = self._advance(action, (self.episodes.actions,))
        info: Info = {name: values[0].item() for name, values in scores.items()}
        return observation[0], float(reward[0]), False, self._timed_out, info

    def render(self) -> Array | None:
        return self._picture() if self.render_mode else None


class GymVectorEnv(_Face, VectorEnv):
    """One batch of simulations. All time out together, and the step after that resets them, as is Gymnasium's way."""

    def __init__(self, episodes: Episodes, render_mode: str | None = None) -> None:
        super().__init__(episodes, render_mode)
        self.num_envs = episodes.count
        self.metadata["autoreset_mode"] = AutoresetMode.NEXT_STEP
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        if options and not np.asarray(options.get("reset_mask", True)).all():
            raise InputError("These environments start and end together. Reset all of them.")
        VectorEnv.reset(self, seed=seed)
        return self._begin(self.np_random), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        count = self.num_envs
        if self._timed_out:
            observation, reward, scores = self._begin(self.np_random), np.zeros(count), {}
        else:
            observation, reward, scores = self._advance(actions, (count, self.episodes.actions))
        masks = {f"_{name}": np.ones(count, bool) for name in scores}  # which environments have each key
        terminated, truncated = np.zeros(count, bool), np.full(count, self._timed_out)
        return observation, reward, terminated, truncated, {**scores, **masks}

    def render(self) -> tuple[Array] | None:
        """The first environment alone."""
        return (self._picture(),) if self.render_mode else None
