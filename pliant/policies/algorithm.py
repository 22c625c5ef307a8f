"""The Algorithm type: a way to learn a task, as `--algo` names it.

Each is the `ALGORITHM` of `policies/NAME/algorithm.py`. That may load JAX, so it is imported when it is asked for.
"""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from pliant.arrays import Array
from pliant.errors import InputError, unknown
from pliant.policies.policy import LEARNERS
from pliant.policies.run import Run
from pliant.settings import Values
from pliant.toolkit.tasks.task import PlacedRobot, Task
from pliant.toolkit.tasks.user.stored_copy import TaskCopy


@dataclass(frozen=True, eq=False)
class TrainingRequest:
    task: Task
    """With all the settings in force, the algorithm's own among them."""
    robot: PlacedRobot
    seed: int
    task_copy: TaskCopy | None
    earlier: Run | None
    """The run whose policy this training starts from."""
    resumed: bool
    """Whether `earlier` is this very training, which stopped in `out`."""
    out: Path | None
    overwrite: bool
    progress: bool
    draw_curves: Callable[[Run, Path], None]
    """Adds figures to the folder of a finished run whose record has a curve over `steps`."""

    def run(self, algo: str, summary: dict[str, object], weights: dict[str, Array], record: dict[str, Array]) -> Run:
        """The run of this training, with what the algorithm `algo` has made of it so far."""
        robot = self.robot
        if robot.posture is not None:
            record = record | {"posture": robot.posture}
        world = None if robot.is_part_of_task else robot.world
        name, settings = self.task.name, dict(self.task.values)
        return Run(name, algo, robot.world.robot, self.seed, settings, summary, weights, record, world, self.task_copy)


class Algorithm(ABC):
    name: ClassVar[str]
    """That of its folder, and of its section of settings."""
    title: ClassVar[str]
    """Its name for people."""
    budget: ClassVar[str]
    """`episodes` or `steps`: the option, and the setting of its section, that says how long it trains."""
    suits_every_task: ClassVar[bool] = False
    """Whether it needs only a task's `episodes`. If not, it suits the tasks that list it among their `learners`."""
    resumes: ClassVar[bool] = False
    """Whether it keeps its folder up to date, so that it can go on after a kill."""
    free_on_resume: ClassVar[tuple[str, ...]] = ()
    """The beginnings of the keys that may change when it does."""

    def suits(self, task: Task) -> bool:
        return self.suits_every_task or self.name in task.learners

    def prepare(self, task: Task) -> None:  # noqa: B027 (most have nothing to prepare)
        """Do what must come before JAX is first used. `task` has only the settings that the user has given."""

    @abstractmethod
    def starting_values(self, task: Task, earlier: Run | None) -> Values:
        """The settings that hold unless the user gives others."""

    @abstractmethod
    def train(self, request: TrainingRequest) -> Run:
        """The finished run, which has been written to `request.out` if that is a folder.

        Its summary holds the `budget` that was spent, and that of `Task.training_scores`.
        """


def choose_algorithm(task: Task, name: str | None, budgets: Values, resume: bool) -> Algorithm:
    """The algorithm of this name, or the task's default. `budgets` holds the budget options that the user gave."""
    algorithm = _load(name or task.learners[0])
    if not algorithm.suits(task):
        raise InputError(f"{algorithm.title} cannot learn {task.title}. Give --algo {task.learners[0]}.")
    refusal = _refusal(algorithm, budgets, resume)
    if refusal is None:
        return algorithm
    for other in task.learners:
        if _refusal(_load(other), budgets, resume) is None:
            raise InputError(f"{refusal} Or give --algo {other}.")
    raise InputError(refusal)


def _load(name: str) -> Algorithm:
    if name not in LEARNERS:
        raise unknown("algorithm", name, LEARNERS)
    return importlib.import_module(f"pliant.policies.{name}.algorithm").ALGORITHM


def _refusal(algorithm: Algorithm, budgets: Values, resume: bool) -> str | None:
    """Why the algorithm does not take these options, and the remedy. None if it takes them."""
    if resume and not algorithm.resumes:
        return f"{algorithm.title} keeps no checkpoint to go on from. Leave out --resume."
    for option in budgets:
        if option != algorithm.budget:
            unit = algorithm.budget
            return f"{algorithm.title} counts its budget in {unit}. Give --{unit} in place of --{option}."
    return None
