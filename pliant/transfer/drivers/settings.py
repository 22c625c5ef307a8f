"""The settings of drivers and emulators, apart from their code so that every command can take them cheaply."""

from dataclasses import dataclass
from typing import Literal

from pliant.settings import Section, setting

_GUESSED_TIME_CONSTANT = 0.04
"""Seconds: the shortest time in which the iiwa's servo is asked to reach a destination."""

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
    """Of the driver's servo model. Left out, it is measured on the way to the plan's start."""
    lead: float = setting(0.07, 0, 0.1, "rad")
    """The most by which a target runs ahead of the plan. 0 sends the plan's samples as they are."""

    @property
    def assumed(self) -> float:
        """The time constant, or a guess for as long as it is not known."""
        return self.time_constant or _GUESSED_TIME_CONSTANT


@dataclass(frozen=True)
class SensorSettings(Section):
    """What the robot's force reading means. The defaults are those of the iiwa, and unconfirmed."""

    section = "sensor"
    acts_on: Literal["robot", "scene"] = "robot"
    axes: Literal["flange", "base"] = "flange"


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
    """How long a client is awaited; and how long the emulator stays stuck after one has left without a goodbye."""
