"""Gathering a command's settings, and assembling the world that its robot, tool and cell options describe."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pliant import poses
from pliant.errors import InputError
from pliant.models.limits import LimitSettings
from pliant.models.robot import RobotSettings, load_robot
from pliant.models.tool import ToolSettings, load_tool
from pliant.models.world import World, assemble
from pliant.policies.policy import LEARNERS
from pliant.settings import S, Section, Sections, Values, flatten, read_config, unknown_key
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.catalogue import TASKS
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.reaching.settings import ReachSettings
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.files import read_joints
from pliant.transfer.files.settings import ColumnSettings, UnitSettings
from pliant.transfer.planning.settings import PathSettings, PlacementSettings, TimingSettings
from pliant.transfer.playback.settings import HARDWARE_SECTIONS

DEFAULT_ROBOT = "iiwa14"
_LARGEST_SEED = 2**32 - 1
Settings = Mapping[str, object] | None
"""By dotted key, or as nested tables."""


@dataclass(frozen=True)
class General(Section):
    section = ""
    randomize: bool = True
    """Train on scenes drawn from the task's range, with noise; or on the nominal scene alone, as the paper does."""


_LEARNER_SECTIONS = [kind for learner in LEARNERS.values() for kind in learner.sections]
SECTIONS: list[type[Section]] = [
    General,
    AdmittanceSettings,
    SimulationSettings,
    ServoSettings,
    ReachSettings,
    *_LEARNER_SECTIONS,
    RobotSettings,
    LimitSettings,
    ToolSettings,
    UnitSettings,
    ColumnSettings,
    PathSettings,
    PlacementSettings,
    TimingSettings,
    CheckSettings,
    *HARDWARE_SECTIONS,
]
"""All sections but those of tasks. Every command accepts their keys, so that one file of settings serves them all."""

TASK = "the task's"
"""Stands for the section of whichever task a command is given."""
_WORLD = ("robot", "tool", "limits", "check")
_FILES = ("units", "columns")
_PLANNING = ("path", "placement", "timing", "servo")
_SKILL = (TASK, General.section, "reach", "admittance", "simulation", *_WORLD, *_PLANNING)
_LEARNING = tuple(kind.section for kind in _LEARNER_SECTIONS)
_PLAYING = (TASK, *_WORLD, "admittance", "simulation", "servo", "lag", "guard", "probe", "sensor")
USED_BY: dict[str, tuple[str, ...]] = {
    "run": (*_SKILL, *_LEARNING, *_PLAYING, "scene", "emulator"),
    "train": (*_SKILL, *_LEARNING),
    "eval": _SKILL,
    "transfer": (*_SKILL, *_FILES, "lag", "scene"),
    "check": (TASK, *_WORLD, *_FILES),
    "rehearse": (*_PLAYING, "emulator"),
    "emulate": (TASK, *_WORLD, "servo", "lag", "probe", "emulator"),
    "play": _PLAYING,
    "calibrate": (TASK, "robot", "tool", "servo", "lag"),
    "export": (TASK, *_WORLD, "servo", "scene", "export"),
    "view": (*_SKILL, *_FILES),
    "stability": ("admittance", "servo", "lag"),
    "solve_ik": (*_WORLD, *_FILES, "path"),
    "env": (*_SKILL, "enac"),
}
"""The sections that each command reads. `env` is `gym_env` and its kin."""


@dataclass(frozen=True, eq=False)
class Given(Mapping[str, object]):
    """What the user has set, by key, and the command to which it was given."""

    by_key: Values
    command: str | None = None

    def __getitem__(self, key: str) -> object:
        return self.by_key[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_key)

    def __len__(self) -> int:
        return len(self.by_key)

    @classmethod
    def of(cls, values: Values) -> "Given":
        """`values` themselves, or a plain mapping as given to no command in particular."""
        return values if isinstance(values, Given) else cls(values)

    def __or__(self, more: Values) -> "Given":
        return Given({**self, **more}, self.command)

    def without(self, keys: Collection[str]) -> "Given":
        """A copy that lacks these keys."""
        return Given({key: value for key, value in self.items() if key not in keys}, self.command)

    def uses(self, section: str) -> bool:
        """Whether the command reads the section of this name."""
        return self.command is None or section in USED_BY[self.command]


def gather(settings: Settings, config: str | Path | None, command: str) -> Given:
    """What the user has set for `command`, a key of `USED_BY`: the file, and over it the single values."""
    from_file = {} if config is None else read_config(config)
    return Given(from_file | flatten(settings or {}), command)


def is_common(key: str) -> bool:
    """Whether `key` belongs to one of `SECTIONS`, as opposed to a task or to nothing."""
    return any(kind().takes(key) for kind in SECTIONS)


def _built_in_task_taking(key: str) -> Section | None:
    """The settings of the built-in task that has this key, if one does."""
    for task in TASKS.values():
        if task.own_settings is not None and task.own_settings.takes(key):
            return task.own_settings
    return None


class Options(Sections):
    """The settings in force: `given` over `inherited` over the defaults.

    `options[Kind]` is one section, and only those of the command can be read. The others are checked all the same, and
    are among `values()`, which a run or a plan remembers for later commands.
    """

    def __init__(self, given: Values, task: Section | None = None, inherited: Values | None = None) -> None:
        self.given = Given.of(given)
        self._task = task
        sections = [kind() for kind in SECTIONS]
        if task is not None:
            sections.append(task)
        self._require_known(sections)
        suited_to_task = task.learning if isinstance(task, ContactTask) else {}
        super().__init__(sections, {**suited_to_task, **(inherited or {}), **given})

    def __getitem__(self, kind: type[S]) -> S:
        section = super().__getitem__(kind)
        assert self._is_used(section), f"USED_BY does not list {section.section!r} for {self.given.command}"
        return section

    def _is_used(self, section: Section) -> bool:
        return type(section) is type(self._task) or self.given.uses(section.section)

    def _require_known(self, sections: list[Section]) -> None:
        """Refuse a key that none of `sections` takes.

        A calibration's settings hold those of its task, so a command that never has a task lets them pass.
        """
        for key in self.given:
            if any(section.takes(key) for section in sections):
                continue
            other_task = _built_in_task_taking(key)
            if other_task is None:
                raise unknown_key(key, sections, [section for section in sections if self._is_used(section)])
            if self.given.uses(TASK):
                raise InputError(
                    f"{key} is a setting of the task {other_task.section}, which is not in use. Leave it out."
                )
            other_task.changed(self.given)  # which refuses a bad value


@dataclass(frozen=True)
class Target:
    """A robot, its tool and its cell, and where the robot and the task stand, as far as the user has said."""

    robot: str | Path | None = None
    site: str | None = None
    tool: poses.PoseLike | Path | None = None
    scene: str | Path | None = None
    base: poses.PoseLike | None = None
    task_frame: poses.PoseLike | None = None

    def world(
        self,
        options: Options,
        default_tool: Path | None = None,
        scene: str | Path | None = None,
        moving_fingers: Collection[str] = (),
    ) -> World:
        """The world that these options describe, with the task's `scene`.

        The robot and the task are at the origin unless their poses were given.
        """
        robot = load_robot(self.robot or DEFAULT_ROBOT, self.site, options[RobotSettings], options[LimitSettings])
        tool = load_tool(default_tool if self.tool is None else self.tool, options[ToolSettings])
        world = assemble(robot, tool, self.scene, scene, moving_fingers)
        world = replace(world, waived=options[CheckSettings].waive)
        return world.placed(
            None if self.base is None else poses.parse(self.base, "The base"),
            None if self.task_frame is None else poses.parse(self.task_frame, "The task frame"),
        )

    def joint_file(self, path: str | Path, options: Options) -> tuple[World, Trajectory]:
        """The motion in a file of joint samples, and the world in which it takes place."""
        world = self.world(options)
        motion = read_joints(path, world, options[UnitSettings], options[ColumnSettings])
        if not motion.fingers:
            return world, motion
        world = self.world(options, moving_fingers=motion.fingers)
        return world, replace(motion, scene=world.finger_motion(motion.fingers))

    def require_unused(self, reason: str, *allowed: str) -> None:
        """Refuse any option that was given and is not `allowed`."""
        for name, value in vars(self).items():
            if value is not None and name not in allowed:
                raise InputError(f"--{name.replace('_', '-')} does not apply: {reason}. Leave it out.")


def require_seed(seed: int) -> None:
    """Refuse a seed that NumPy and JAX do not both take."""
    if not 0 <= seed <= _LARGEST_SEED:
        raise InputError(f"The seed is {seed}. Choose a whole number from 0 to {_LARGEST_SEED}.")
