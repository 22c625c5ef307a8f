"""The checker's settings."""

from dataclasses import dataclass
from typing import Literal

from pliant.settings import Section, setting


@dataclass(frozen=True)
class CheckSettings(Section):
    section = "check"
    clearance: float = setting(0.005, 0, 0.5, "m")
    waive: tuple[Literal["position", "velocity", "acceleration", "jerk", "torque", "collision"], ...] = ()
    """The checks that the user knowingly does without."""
