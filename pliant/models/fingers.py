"""Fingers: the joints of a robot or a tool that do not lead to the flange."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finger:
    """A hinge or a slide. Its range is infinite, and its speed limit NaN, where the model states none."""

    slide: bool
    lower: float
    upper: float
    velocity: float
    position: float
    """Where it is held."""
