"""Gathering a command's settings, and assembling the world that its robot, tool and cell options describe."""

import math
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import mujoco

from pliant import poses
from pliant.errors import InputError
from pliant.models.limits import LimitSettings
from pliant.models.robot import RobotSettings, load_robot
from pliant.models.tool import ToolSettings, load_tool
from pliant.models.world import World, assemble
from pliant.policies.enac.settings import EnacSettings
from pliant.policies.ppo.settings import ClusterSettings, PpoSettings
from pliant.settings import Section, flatten, read_config, require_known
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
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
Settings = Mapping[str, Any] | None
"""By dotted key, or as nested tables."""
S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class General(Section):
    section = ""
    randomize: bool = True
    """Train on scenes drawn from the task's range, with noise; or on the nominal scene alone, as the paper does."""


SECTIONS: list[type[Section]] = [
    *(General, AdmittanceSettings, SimulationSettings, ServoSettings, EnacSettings),
    *(ReachSettings, PpoSettings, ClusterSettings),
    *(RobotSettings, LimitSettings, ToolSettings),
    *(UnitSettings, ColumnSettings, PathSettings, PlacementSettings, TimingSettings, CheckSettings),
    *HARDWARE_SECTIONS,
]
"""Every command takes all of these, so that one file of settings serves them all."""


def gather(settings: Settings, config: str | Path | None) -> dict[str, Any]:
    """What the user has set: the file, and over it the single values."""
    return ({} if config is None else read_config(config)) | flatten(settings or {})


def parse_assignments(texts: list[str]) -> dict[str, Any]:
    """`KEY=VALUE` with TOML values. What TOML does not take stays text, for the setting's own type to judge."""
    values = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"{text!r} sets nothing. Write KEY=VALUE, as in wall.stiffness=2000.")
        try:
            parsed = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            parsed = value
        is_word = isinstance(parsed, float) and not math.isfinite(parsed)  # TOML reads nan and inf as numbers
        values[key] = value if is_word else parsed
    return values


def quieten_mujoco() -> None:
    """For the command line: MuJoCo's warnings become our errors, and need no MUJOCO_LOG.TXT beside them."""
    log = mujoco.MjLogConfig.get()
    log.logto_file = log.logto_console = False
    log.set()


class Options:
    """Settings in force: `given` over `inherited` over the defaults. `options[Kind]` is one section."""

    def __init__(
        self, given: Mapping[str, Any], task: Section | None = None, inherited: Mapping[str, Any] | None = None
    ) -> None:
        self._sections = [kind() for kind in SECTIONS] + ([task] if task else [])
        require_known(given, self._sections)
        self.given = dict(given)
        values = {**(task.learning if isinstance(task, ContactTask) else {}), **(inherited or {}), **given}
        self._sections = [section.changed(values) for section in self._sections]

    def __getitem__(self, kind: type[S]) -> S:
        return next(section for section in self._sections if isinstance(section, kind))

    def values(self) -> dict[str, Any]:
        return {key: value for section in self._sections for key, value in section.values().items()}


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
        """`scene` is the task's. The robot and the task are at the origin unless their poses were given."""
        robot = load_robot(self.robot or DEFAULT_ROBOT, self.site, options[RobotSettings], options[LimitSettings])
        tool = load_tool(default_tool if self.tool is None else self.tool, options[ToolSettings])
        world = replace(assemble(robot, tool, self.scene, scene, moving_fingers), waived=options[CheckSettings].waive)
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
        for name, value in vars(self).items():
            if value is not None and name not in allowed:
                raise InputError(f"--{name.replace('_', '-')} does not apply: {reason}. Leave it out.")


def require_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed is {seed}. Choose a whole number from 0 to {2**32 - 1}.")
