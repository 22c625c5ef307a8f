"""PPO's settings and their defaults for each task, apart from the learner so that reading them does not load JAX."""

import re
from dataclasses import dataclass, replace

from pliant.errors import InputError
from pliant.settings import Section, setting

MAX_STEPS, MAX_ROLLOUT = 10**11, 2**21


@dataclass(frozen=True)
class PpoSettings(Section):
    section = "ppo"
    steps: int = setting(1_000_000, 0, MAX_STEPS)
    """The budget, of all environments together. It is rounded down to whole updates."""
    environments: int = setting(1024, 1, 65536)
    """On all devices together."""
    horizon: int = setting(8, 1, 4096)
    """Steps of each environment between two updates. A contact task takes a whole episode instead."""
    epochs: int = setting(2, 1, 100)
    minibatches: int = setting(16, 1, 4096)
    hidden: tuple[int, ...] = setting((256, 256, 256), 1, 4096)
    learning_rate: float = setting(1e-3, 1e-8, 1)
    """At the start. It falls in a straight line to zero at the end of the budget."""
    discount: float = setting(0.95, 0, 1)
    gae_lambda: float = setting(0.8, 0, 1)
    clip: float = setting(0.2, 1e-3, 10)
    entropy: float = setting(0.0, 0, 10)
    exploration: float = setting(0.4, 1e-3, 10)
    """The standard deviation of the actions at the start."""
    goals: int = setting(2**16, 1, 2**20)
    """Reaching: how many starts and how many goals are drawn ahead, for each reset to pair up anew."""
    test_episodes: int = setting(1000, 1, 100_000)
    """Reaching: on unseen goals, for the finished run's scores and its map of errors."""
    solutions: int = setting(0, 0, 64)
    """Reaching: tries at more joint poses for each training goal, for the reward, the critic and the lessons."""
    lessons: float = setting(0.0, 0, 4)
    """Reaching: how many lessons, or demonstrations, join each sample of a minibatch. At zero it is plain PPO."""
    lesson_weight: float = setting(0.5, 0, 100)
    checkpoint_steps: int = setting(200_000, 1, MAX_STEPS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.environments * self.horizon > MAX_ROLLOUT:
            raise InputError(f"ppo.environments x ppo.horizon may be {MAX_ROLLOUT} at most. Lower one of them.")

    def require_split(self, devices: int, horizon: int) -> None:
        """Raises unless the environments can be shared among `devices`, and each one's rollout among minibatches."""
        if self.environments % devices:
            raise InputError(f"ppo.environments = {self.environments} must be a multiple of the {devices} devices.")
        if self.environments // devices * horizon < self.minibatches:
            raise InputError(f"A rollout has fewer steps than ppo.minibatches = {self.minibatches}. Lower that.")


@dataclass(frozen=True)
class ClusterSettings(Section):
    """For one training on several hosts: run the same command on each, with its own `cluster.process`."""

    section = "cluster"
    coordinator: str | None = None
    """HOST:PORT of process 0, which listens there and writes the run."""
    processes: int = setting(1, 1, 4096)
    process: int = setting(0, 0, 4095)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.process >= self.processes:
            raise InputError(
                f"cluster.process counts from 0, so it must be below cluster.processes = {self.processes}."
            )
        if self.processes > 1 and not re.fullmatch(r".+:\d{1,5}", str(self.coordinator)):
            raise InputError(
                "Several processes need a place to meet. Set cluster.coordinator to HOST:PORT of process 0."
            )


_POINT = PpoSettings(steps=2_500_000, minibatches=64, learning_rate=4e-4, solutions=8, lessons=0.25)
_FOR_REACHING = {
    "reach-fixed": PpoSettings(steps=400_000),
    "reach-joints": PpoSettings(steps=600_000),
    "reach-point": _POINT,
    "reach-object": _POINT,
    "reach-pose": PpoSettings(steps=6_000_000, solutions=12, lessons=1.0),
    "reach-align": PpoSettings(steps=1_200_000, solutions=12, lessons=1.0),
}
_FOR_CONTACT = PpoSettings(steps=400_000, environments=64, epochs=4, learning_rate=3e-4, discount=0.9, exploration=0.2)


def ppo_defaults(task: str, accelerated: bool = False) -> PpoSettings:
    """The settings that were tuned for a task.

    On an accelerator, reaching takes four times the environments and twice the horizon, for as many updates.
    """
    if task not in _FOR_REACHING:
        return _FOR_CONTACT
    settings = _FOR_REACHING[task]
    if accelerated:
        return replace(settings, environments=4096, horizon=16, steps=8 * settings.steps)
    return settings
