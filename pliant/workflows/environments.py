"""Every task as an environment for other libraries, and a run's policy to act in it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.toolkit.tasks.catalogue import BUILT_IN, TaskLike
from pliant.toolkit.tasks.episodes import MAX_EPISODES, ContactEpisodes, Episodes, action_scale
from pliant.toolkit.tasks.reaching.settings import KINDS, is_reaching
from pliant.workflows.options import General, Options, Settings, Target, gather
from pliant.workflows.reaching import arm_for
from pliant.workflows.skills import RunLike, Setup, open_run, policy_of
from pliant.workflows.training import untrained

if TYPE_CHECKING:
    from pliant.toolkit.envs.gymnasium_face import GymEnv, GymVectorEnv


def _episodes(
    task: TaskLike | RunLike,
    count: int,
    robot: str | Path | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
) -> Episodes:
    if not 1 <= count <= MAX_EPISODES:
        raise InputError(f"{count} environments were asked for. Choose from 1 to {MAX_EPISODES:,}.")
    stored = isinstance(task, str | Path) and str(task) not in {*KINDS, *BUILT_IN} and Path(task).is_dir()
    run = open_run(task) if stored or isinstance(task, Run) else None  # type: ignore
    target, given, source = Target(robot, site, tool), gather(settings, config), run.task if run else task
    if is_reaching(source):
        from pliant.toolkit.tasks.reaching.episodes import ReachEpisodes  # loads JAX

        options = Options(given, None, run and run.settings)
        return ReachEpisodes(arm_for(str(source), options, target, run), count, options[General].randomize)
    setup = Setup.of(run, given) if run else untrained(source, given)[0]  # type: ignore
    randomize = setup.options[General].randomize
    return ContactEpisodes(setup.task, setup.rig(*setup.staged(target), randomize)[0], count, randomize)


def gym_env(task: TaskLike | RunLike, *, render_mode: str | None = None, **options: Any) -> "GymEnv":
    """A task, or a run's task as it was trained. `options` are `robot`, `site`, `tool`, `settings` and `config`."""
    from pliant.toolkit.envs.gymnasium_face import GymEnv

    return GymEnv(_episodes(task, 1, **options), render_mode)


def gym_vector_env(
    task: TaskLike | RunLike, num_envs: int, *, render_mode: str | None = None, **options: Any
) -> "GymVectorEnv":
    """As `gym_env`, with `num_envs` episodes in one batch of physics."""
    from pliant.toolkit.envs.gymnasium_face import GymVectorEnv

    return GymVectorEnv(_episodes(task, num_envs, **options), render_mode)


def dm_control_env(task: TaskLike | RunLike, *, seed: int | None = None, **options: Any) -> Any:
    """As `gym_env`, but a `dm_control.rl.control.Environment`."""
    from pliant.toolkit.envs.dm_control_face import environment

    return environment(_episodes(task, 1, **options), seed)


def register_gym_envs() -> None:
    """Make `gymnasium.make("pliant/TASK-v0")` and `gymnasium.make_vec` work."""
    import gymnasium

    for task in (*BUILT_IN, *KINDS):
        if (name := f"pliant/{task}-v0") not in gymnasium.registry:
            gymnasium.register(
                name, f"{__name__}:gym_env", vector_entry_point=f"{__name__}:gym_vector_env", kwargs={"task": task}
            )


def policy(run: RunLike) -> Callable[[Any], Array]:
    """A run's policy for its environments: from observations, or from dm_control's time step, to actions."""
    run = open_run(run)
    act = policy_of(run.algo, run.weights)
    scale = 1.0 if is_reaching(run.task) else action_scale(run.contact_task())
    return lambda seen: np.clip(
        act(seen.observation["observations"] if hasattr(seen, "observation") else seen) / scale, -1, 1
    )
