"""The Task type: all that the commands and the learners know of a task.

A task is immutable. The catalogue holds it at its default settings, and `configured` gives it a command's. `set_up`
then puts a robot at it, and the other methods take that robot. The two families are `contact.AdmittanceTask`, which
makes a Task of any `ContactTask`, and `reaching.ReachingTask`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol, Self

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.world import World
from pliant.poses import PoseLike
from pliant.settings import S, Section, Values
from pliant.toolkit.control.controller import Policy
from pliant.toolkit.tasks.bounds import ScoreBound
from pliant.toolkit.tasks.contact.skill import Mode
from pliant.toolkit.tasks.episodes import Episodes
from pliant.toolkit.tasks.motion import TaskMotion, ToolMotion
from pliant.toolkit.trajectory import Trajectory

if TYPE_CHECKING:
    from pliant.toolkit.tasks.contact.task import ContactTask, Trace
    from pliant.toolkit.tasks.reaching.batch import ReachBatch


@dataclass(frozen=True, eq=False)
class PlacedRobot:
    """A robot at a task, ready to be simulated."""

    world: World
    posture: Array | None = None
    """Joints (time, joint) along the task, if the planner placed the robot. It keeps their tool axis and elbow."""
    is_part_of_task: bool = False
    """Whether the task can build this robot again, so that a run need not store it."""


@dataclass(frozen=True, eq=False)
class TrainedPolicy:
    act: Policy
    robot: PlacedRobot | None = None
    """The one that it was trained on. None stands for the task's own."""


class RobotChoice(Protocol):
    """The robot, tool, cell and poses that the user has asked for. What is None is left to the task."""

    @property
    def robot(self) -> str | Path | None: ...

    @property
    def base(self) -> PoseLike | None: ...

    @property
    def task_frame(self) -> PoseLike | None: ...

    @property
    def given(self) -> set[str]:
        """Which of `robot`, `site`, `tool`, `scene`, `base` and `task_frame` the user has given."""
        ...

    @property
    def alters_model(self) -> bool:
        """Whether the user has set something that changes the model of the robot or the tool."""
        ...

    def require_unused(self, reason: str, *allowed: str) -> None:
        """Refuse any option that was given and is not `allowed`."""
        ...

    def without(self, *options: str) -> Self: ...

    def build(self, default_robot: str | None, default_tool: Path | None, task_scene: str | Path | None) -> World:
        """The world that the options describe. The robot and the task are at the origin unless they were placed."""
        ...

    def narrowed(self, world: World) -> World:
        """A stored world, with the limits and the waivers that are in force."""
        ...

    def placed_for(self, motion: ToolMotion) -> PlacedRobot:
        """The motion's robot where it can follow the motion. Raises if there is no such place."""
        ...


class StartAndGoal(NamedTuple):
    """As the user gives them: a pose or joint positions, as text or as numbers. None if left out."""

    start: PoseLike | None = None
    goal: PoseLike | None = None


@dataclass(frozen=True, eq=False)
class EvaluationRequest:
    mode: Mode
    scenes: int | None
    """How many unseen scenes or goals to draw. None leaves that to the task."""
    seed: int
    as_trained: "Task"
    """The task under the run's own settings, without what the user has set since."""


@dataclass(frozen=True, eq=False)
class Assessment:
    """What an evaluation found. A subclass adds the episodes, for a result to draw."""

    world: World
    scores: dict[str, object]
    """As `eval --json` prints them."""
    trace: dict[str, Array]
    """The columns (time,) of `--trace`, of the worst episode."""


class TrainingScores(NamedTuple):
    """What a finished run adds to its summary and to its record."""

    summary: dict[str, object]
    record: dict[str, Array]


class Preview(NamedTuple):
    """A motion that shows what a policy does."""

    world: World
    trajectory: Trajectory
    frames: Array | None = None
    """The task frame (time, 4, 4), if it moves."""


class Deployment(NamedTuple):
    """What an exported file holds beside the policy."""

    usage: str
    """How to call what `load()` returns. `{call}` stands for the method of the policy, if it has to be named."""
    constants: dict[str, object]
    controller: object | None = None
    """What `load()` returns, if that is more than the policy: dataclasses and named tuples of numbers."""
    modules: tuple[ModuleType, ...] = ()
    """Those that define the controller, each after those that it imports. They need NumPy alone."""


@dataclass(frozen=True, eq=False)
class Task(ABC):
    name: str
    """What a run stores: the name in the catalogue, or `FILE.py:Class`."""
    own_settings: Section | None = None
    """The section of settings that only this task takes, as `wall.*`."""
    values: Values = field(default_factory=dict)
    """All the settings in force. What is missing has its default."""

    learners: ClassVar[tuple[str, ...]]
    """The learners that are made for it, the default first. One that needs only `episodes` suits every task."""
    changes_robots: ClassVar[bool] = False
    """Whether a policy can move to another robot. If not, it is trained on the robot that will play it."""
    runs_on_jax: ClassVar[bool] = False
    """Whether there is a `jax_batch`, which can be shared among devices and hosts."""

    def configured(self, values: Values, own_settings: Section | None) -> Self:
        """The task under these settings."""
        return replace(self, values=values, own_settings=own_settings)

    def section(self, kind: type[S]) -> S:
        """The settings in force of one section."""
        return kind().changed(self.values)

    @property
    def randomize(self) -> bool:
        """Whether training draws its scenes, with noise."""
        return bool(self.values.get("randomize", True))

    @property
    def title(self) -> str:
        """Its name for people."""
        return self.name

    @property
    def learning(self) -> Values:
        """Settings of the learners that suit this task better than their defaults."""
        return {}

    @property
    def action_scale(self) -> Array | float:
        """A policy's action for an action of 1 in `episodes`."""
        return 1.0

    @property
    def baseline(self) -> Policy | None:
        """What a learned policy is compared with, if anything."""
        return None

    @property
    def bounds(self) -> tuple[ScoreBound, ...]:
        """What the scores of a skill that works keep to."""
        return ()

    @abstractmethod
    def set_up(self, choice: RobotChoice, policy: TrainedPolicy | None) -> PlacedRobot:
        """The robot to simulate: the one that is chosen, or else the one that `policy` knows, or the task's own."""

    @abstractmethod
    def episodes(self, robot: PlacedRobot, count: int, training: bool = False) -> Episodes:
        """A batch of episodes with their rewards and scores. For `training` the physics may be coarser."""

    def jax_batch(self, robot: PlacedRobot) -> "ReachBatch":
        """The same episodes as pure functions of JAX, if the task `runs_on_jax`."""
        raise NotImplementedError(f"{self.name} has no JAX form.")

    @abstractmethod
    def training_scores(self, robot: PlacedRobot, policy: Policy, episodes: int, seed: int) -> TrainingScores:
        """The scores that end a training. A task that draws its test episodes takes so many."""

    @abstractmethod
    def evaluate(self, choice: RobotChoice, policy: TrainedPolicy, request: EvaluationRequest) -> Assessment:
        """The policy's scores on the chosen robot, in scenes that training has not seen."""

    @abstractmethod
    def preview(self, choice: RobotChoice, policy: TrainedPolicy, request: EvaluationRequest) -> Preview:
        """What `view` shows of the policy."""

    @abstractmethod
    def motion(self, choice: RobotChoice, policy: TrainedPolicy, ends: StartAndGoal) -> TaskMotion:
        """The motion that the policy gives for the chosen robot, of which transfer makes a plan."""

    def nominal_episode(self, policy: TrainedPolicy) -> "tuple[ContactTask, Trace] | None":
        """The scene and the policy's episode in it, if there is a force to draw."""
        return None

    def deployment(self, choice: RobotChoice, policy: TrainedPolicy) -> Deployment:
        """How the policy is used without pliant."""
        return Deployment("    action = policy{call}(observation)\n", {})

    def prepare_motion(self, choice: RobotChoice, ends: StartAndGoal, seed: int) -> StartAndGoal:
        """Refuse, before any training, what `motion` would refuse. Returns `ends` with what is missing drawn."""
        require_no_goal(ends)
        return ends


def require_no_goal(ends: StartAndGoal) -> None:
    """For a motion that has a start and an end of its own."""
    if ends.start is not None or ends.goal is not None:
        raise InputError("--start and --goal are for reaching tasks. Leave them out.")
