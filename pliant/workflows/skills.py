"""What the commands that take a task or a run share: the task under its settings, and the user's robot for it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pliant.models.limits import LimitSettings
from pliant.models.world import World
from pliant.policies.reuse import task_of_run
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.settings import Values
from pliant.toolkit.tasks.catalogue import TaskLike, files_named
from pliant.toolkit.tasks.motion import ToolMotion
from pliant.toolkit.tasks.task import PlacedRobot, Task
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.from_tool_path import Searched, place_for
from pliant.workflows.options import Options, Target

RunLike = str | Path | Run


def open_run(source: RunLike) -> Run:
    """The run itself, or the one in a folder. No code is executed: `Run.with_task` does that."""
    return source if isinstance(source, Run) else Run.load(source)


def run_inputs(run: Run, task: TaskLike | None) -> list[object]:
    """The run's folder and its task's files, which no output may replace."""
    return [run.folder, *files_named(task), *files_named(run.task)]


def configure(task: Task, given: Values, inherited: Values | None = None) -> tuple[Task, Options]:
    """The task under the settings in force, which are `given` over `inherited` over the defaults; and those."""
    options = Options(given, task.own_settings, inherited)
    own_settings = None if task.own_settings is None else options[type(task.own_settings)]
    return task.configured(options.values(), own_settings), options


def configure_run(run: Run, given: Values) -> tuple[Task, Options]:
    """As `configure`, for a run's task and over the run's settings."""
    return configure(task_of_run(run), given, run.settings)


@dataclass(frozen=True, eq=False)
class ChosenRobot:
    """A command's options as a task's `RobotChoice`, where each method is described."""

    target: Target
    options: Options

    @property
    def robot(self) -> str | Path | None:
        return self.target.robot

    @property
    def base(self) -> PoseLike | None:
        return self.target.base

    @property
    def task_frame(self) -> PoseLike | None:
        return self.target.task_frame

    @property
    def given(self) -> set[str]:
        return {option for option, value in vars(self.target).items() if value is not None}

    @property
    def alters_model(self) -> bool:
        return any(key.startswith(("tool.", "robot.")) for key in self.options.given)

    @property
    def searched(self) -> Searched:
        """What a place is to be found for: the base, or with a given base the task, unless both are given."""
        if self.base is None:
            return "base"
        return "task" if self.task_frame is None else None

    def require_unused(self, reason: str, *allowed: str) -> None:
        self.target.require_unused(reason, *allowed)

    def without(self, *options: str) -> Self:
        return replace(self, target=replace(self.target, **dict.fromkeys(options)))

    def build(self, default_robot: str | None, default_tool: Path | None, task_scene: str | Path | None) -> World:
        target = replace(self.target, robot=self.robot or default_robot)
        return target.world(self.options, default_tool, task_scene)

    def narrowed(self, world: World) -> World:
        limits = world.limits.changed(self.options[LimitSettings])
        return replace(world, limits=limits, waived=self.options[CheckSettings].waive)

    def placed_for(self, motion: ToolMotion) -> PlacedRobot:
        return place_for(motion, self.searched, self.options.values())
