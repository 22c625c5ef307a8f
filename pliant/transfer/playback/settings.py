"""The settings of playback, apart from its code so that every command can take them cheaply."""

from dataclasses import dataclass
from typing import Literal

from pliant.settings import Section, setting

Fault = Literal[
    "split",
    "merged",
    "late",
    "garbled",
    "disconnect",
    "servo-stop",
    "nak",
    "nan",
    "contact",
    "reversed-force",
    "base-force",
    "old-server",
]


@dataclass(frozen=True)
class LagSettings(Section):
    section = "lag"
    time_constant: float | None = setting(None, 0.005, 0.2, "s")
    """A joint's speed is the limiter's step over this. Left out, it is measured on the way to the plan's start."""
    lead: float = setting(0.07, 0, 0.1, "rad")
    """The most by which a target runs ahead of the plan. 0 sends the plan's samples as they are."""

    @property
    def assumed(self) -> float:
        """The time constant, or a guess for as long as it is not known."""
        return self.time_constant or 0.04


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
    force: float = setting(8.0, 4, 10, "N")
    """The probe turns back when it is about to reach this."""
    reach: float = setting(0.05, 0.01, 0.2, "m")
    """The search starts this far before the planned surface, and gives up as far behind it."""


@dataclass(frozen=True)
class SensorSettings(Section):
    """What the robot's force reading means. The defaults follow the server's source and are unconfirmed."""

    section = "sensor"
    acts_on: Literal["robot", "scene"] = "robot"
    axes: Literal["flange", "base"] = "flange"


@dataclass(frozen=True)
class SceneSettings(Section):
    """What `pliant calibrate` writes about the cell, beside the task's own settings."""

    section = "scene"
    measured: bool = False
    """The scene's settings describe the real one. A contact plan is exported only then."""
    base: tuple[float, ...] | None = None
    task_frame: tuple[float, ...] | None = None
    """The poses at which the scene was measured. `transfer` keeps a skill there unless it is told otherwise."""


@dataclass(frozen=True)
class EmulatorSettings(Section):
    section = "emulator"
    time_constant: float | None = setting(None, 0.005, 0.2, "s")
    """The true one; by default `lag.time_constant`, or 0.04."""
    start: tuple[float, ...] | None = setting(None, -7, 7, "rad")
    force_noise: float = setting(0.2, 0, 20, "N")
    force_bias: tuple[float, float, float] = setting((0.8, -0.5, 1.1), -100, 100, "N")
    """In the base's axes."""
    fragments: bool = False
    """Every reply arrives in two pieces, as TCP allows."""
    fault: Fault | None = None
    fault_time: float = setting(0.0, 0, 1e6, "s")
    """Counted from the client's first line."""
    wait: float = setting(60.0, 0.1, 1e6, "s")
    """For a client; and for nothing, after one has left without `end`."""


@dataclass(frozen=True)
class ExportSettings(Section):
    section = "export"
    joint_names: tuple[str, ...] | None = None
    """By default lbr_A1 to lbr_A7 on an iiwa, and the model's own names on any other arm."""
    topic: str = "/lbr/joint_trajectory_controller/joint_trajectory"
    delay: float = setting(3.0, 0.1, 600, "s")
    """The time of the first point, over which the controller moves there from wherever the arm is."""


HARDWARE_SECTIONS: list[type[Section]] = [
    *(LagSettings, GuardSettings, ProbeSettings, SensorSettings, SceneSettings, EmulatorSettings, ExportSettings),
]
