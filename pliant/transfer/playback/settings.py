"""The settings of playback, apart from its code so that every command can take them cheaply."""

from dataclasses import dataclass

from pliant.settings import Section, setting
from pliant.transfer.drivers.settings import EmulatorSettings, LagSettings, SensorSettings


@dataclass(frozen=True)
class GuardSettings(Section):
    section = "guard"
    force: float = setting(20.0, 1, 200, "N")
    """How far the external force may exceed the load that is planned at about that time."""
    following: float = setting(0.04, 0.001, 0.2, "rad")
    """How far a joint may be behind the plan, or beyond its target."""
    timeout: float = setting(0.15, 0.01, 5, "s")
    """For a reply while streaming, and for this computer's own lateness."""
    envelope: float = setting(0.06, 0.001, 0.15, "m")
    """The most that the tool may yield from the plan along each compliant axis; less where that fails the check."""


@dataclass(frozen=True)
class ProbeSettings(Section):
    section = "probe"
    speed: float = setting(0.004, 0.0005, 0.005, "m/s")
    """Of the tool while it searches."""
    force: float = setting(8.0, 4, 10, "N")
    """The probe turns back when it is about to reach this."""
    reach: float = setting(0.05, 0.01, 0.2, "m")
    """The search starts this far before the planned surface, and gives up as far behind it."""


@dataclass(frozen=True)
class SceneSettings(Section):
    """What `pliant calibrate` writes about the cell, beside the task's own settings."""

    section = "scene"
    measured: bool = False
    """The scene's settings describe the real one. A contact plan is exported only then."""
    base: tuple[float, ...] | None = None
    task_frame: tuple[float, ...] | None = None
    """The poses at which the scene was measured. `transfer` keeps a skill there unless it is told otherwise."""
    digest: str | None = None
    """A hash of the scene that was measured, so that its calibration vouches for no other."""


@dataclass(frozen=True)
class ExportSettings(Section):
    section = "export"
    joint_names: tuple[str, ...] | None = None
    """By default lbr_A1 to lbr_A7 on an iiwa, and the model's own names on any other arm."""
    topic: str = "/lbr/joint_trajectory_controller/joint_trajectory"
    delay: float = setting(3.0, 0.1, 600, "s")
    """The time of the first point, over which the controller moves there from wherever the arm is."""


HARDWARE_SECTIONS: list[type[Section]] = [
    LagSettings,
    GuardSettings,
    ProbeSettings,
    SensorSettings,
    SceneSettings,
    EmulatorSettings,
    ExportSettings,
]
