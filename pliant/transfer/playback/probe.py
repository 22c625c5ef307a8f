"""The motions with which a scene is touched gently before a plan is played. A `Contact` says which of them it needs."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, norm
from pliant.toolkit.control.controller import RobotState
from pliant.transfer.playback.log import PROBE, RETURN
from pliant.transfer.playback.loop import PlaybackLoop
from pliant.transfer.playback.segments import NEAR_SPEED, OFF_PLAN, Segment, SegmentPlanner
from pliant.transfer.playback.settings import ProbeSettings

_RELEASED = 0.5
"""Newtons below which the tool has let go of a surface."""
_GROWTH_READINGS, _GROWTH_WHILE_STOPPING = 5, 1.5
"""The force grows on while the arm stops: by about so many times its growth over the last so many readings."""


@dataclass(frozen=True, eq=False)
class Probe:
    """Its motions, each checked."""

    settings: ProbeSettings
    search: Segment
    """In, as far as a surface could be; or up to a latch."""
    tugs: tuple[Segment, ...] = ()
    """From a latch, along its spring and against it."""


def probe_line(
    planner: SegmentPlanner,
    pose: Array,
    direction: Array,
    span: tuple[float, float],
    speed: float,
    sample: float = OFF_PLAN,
) -> Segment:
    """A checked segment along the line that `SegmentPlanner.line` gives."""
    path = planner.line(pose, direction, span, speed, "The probe")
    planner.require("The probe", "Lower probe.reach, or place the robot elsewhere.", path, planner.touching)
    return planner.segment(path, PROBE, sample=sample)


@dataclass(frozen=True, eq=False)
class ProbingArm:
    """An arm that carries out a probe. Each way back is planned when the way in has ended, while the arm holds."""

    probe: Probe
    loop: PlaybackLoop
    planner: SegmentPlanner

    def advance(self, segment: Segment) -> bool:
        """Follow the segment until the force is about to reach the probe's. Returns whether the way was free."""
        limit = _ForceLimit(self.probe.settings.force)
        self.loop.play(segment, until=limit)
        return not limit.reached

    def settle(self) -> None:
        self.loop.play(self.planner.settling(self.loop.wanted[-1], PROBE, self.probe.settings.force))

    def press(self, segment: Segment, wholly_back: bool) -> list[RobotState]:
        """Advance along the segment, and go back: wholly, or until the force has gone. Returns every state."""
        way_in = self.loop.play(segment, until=_ForceLimit(self.probe.settings.force))
        peak = max(force_size(state) for state in way_in)
        path = self.planner.retraced(np.array(self.loop.wanted), self.probe.settings.speed)
        back = self.planner.segment(path, PROBE, peak, segment.sample[0])
        return way_in + self.loop.play(back, until=None if wholly_back else _is_released)

    def withdraw(self) -> None:
        """Go back to the start of the search."""
        here, search = self.loop.wanted[-1], self.probe.search.joints
        nearest = int(norm(search - here).argmin())
        path = self.planner.withdrawal(here, search[: nearest + 1], NEAR_SPEED)
        self.loop.play(self.planner.segment(path, RETURN, self.probe.settings.force))


def force_size(state: RobotState) -> float:
    """In newtons."""
    return float(norm(state.wrench[:3]))


def _is_released(state: RobotState) -> bool:
    return force_size(state) < _RELEASED


class _ForceLimit:
    """Says whether a growing force will reach `force` by the time that the arm has stopped."""

    def __init__(self, force: float) -> None:
        self.reached = False
        self._force = force
        self._recent: deque[float] = deque(maxlen=_GROWTH_READINGS)

    def __call__(self, state: RobotState) -> bool:
        size = force_size(state)
        self._recent.append(size)
        growth = size - self._recent[0]
        self.reached = growth > 0 and size + _GROWTH_WHILE_STOPPING * growth >= self._force
        return self.reached
