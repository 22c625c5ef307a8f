"""Every task as an environment for other libraries, and a run's policy to act in it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.policies.reuse import task_of_run, trained_policy
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.toolkit.tasks.catalogue import TASKS, TaskLike, task_named
from pliant.toolkit.tasks.episodes import MAX_EPISODES, Episodes
from pliant.workflows.options import Settings, Target, gather
from pliant.workflows.skills import ChosenRobot, RunLike, configure, configure_run, open_run

if TYPE_CHECKING:
    from dm_control.rl.control import Environment
    from dm_env import TimeStep

    from pliant.toolkit.envs.gymnasium_face import GymEnv, GymVectorEnv


class EnvironmentOptions(TypedDict, total=False):
    robot: str | Path | None
    site: str | None
    tool: PoseLike | Path | None
    settings: Settings
    config: str | Path | None


def _episodes(
    source: TaskLike | RunLike,
    count: int,
    robot: str | Path | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
) -> Episodes:
    """A batch of episodes of a task, or of a run's task as it was trained."""
    if not 1 <= count <= MAX_EPISODES:
        raise InputError(f"{count} environments were asked for. Choose from 1 to {MAX_EPISODES:,}.")
    if isinstance(source, str | Path) and str(source) not in TASKS and Path(source).is_dir():
        source = Run.load(source)
    given = gather(settings, config, "env")
    if isinstance(source, Run):
        task, options = configure_run(source, given)
        trained = trained_policy(source)
    else:
        task, options = configure(task_named(source), given)
        trained = None
    placed = task.set_up(ChosenRobot(Target(robot, site, tool), options), trained)
    return task.episodes(placed, count)


def gym_env(
    task: TaskLike | RunLike, *, render_mode: str | None = None, **options: Unpack[EnvironmentOptions]
) -> "GymEnv":
    """A task, or a run's task as it was trained. `options` are `robot`, `site`, `tool`, `settings` and `config`."""
    from pliant.toolkit.envs.gymnasium_face import GymEnv

    return GymEnv(_episodes(task, 1, **options), render_mode)


def gym_vector_env(
    task: TaskLike | RunLike, num_envs: int, *, render_mode: str | None = None, **options: Unpack[EnvironmentOptions]
) -> "GymVectorEnv":
    """As `gym_env`, with `num_envs` episodes in one batch of physics."""
    from pliant.toolkit.envs.gymnasium_face import GymVectorEnv

    return GymVectorEnv(_episodes(task, num_envs, **options), render_mode)


def dm_control_env(
    task: TaskLike | RunLike, *, seed: int | None = None, **options: Unpack[EnvironmentOptions]
) -> "Environment":
    """As `gym_env`, but a `dm_control.rl.control.Environment`."""
    from pliant.toolkit.envs.dm_control_face import environment

    return environment(_episodes(task, 1, **options), seed)


def register_gym_envs() -> None:
    """Make `gymnasium.make("pliant/TASK-v0")` and `gymnasium.make_vec` work."""
    import gymnasium

    for task in TASKS:
        name = f"pliant/{task}-v0"
        if name not in gymnasium.registry:
            gymnasium.register(
                name, f"{__name__}:gym_env", vector_entry_point=f"{__name__}:gym_vector_env", kwargs={"task": task}
            )


def policy(run: RunLike) -> Callable[["Array | TimeStep"], Array]:
    """A run's policy for its environments: from observations, or from dm_control's time step, to actions."""
    run = open_run(run)
    act = trained_policy(run).act
    action_scale = task_of_run(run).action_scale

    def act_in_environment(seen: "Array | TimeStep") -> Array:
        by_name = getattr(seen, "observation", None)
        observations = seen if by_name is None else by_name["observations"]
        return np.clip(act(np.asarray(observations)) / action_scale, -1, 1)

    return act_in_environment
