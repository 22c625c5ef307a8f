"""One attempt at a plan: a curve, sampled in time and judged."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.transfer import timing
from pliant.transfer.check import check, refusal
from pliant.transfer.gauge import Gauge
from pliant.transfer.ik import Curve
from pliant.transfer.motion import Motion
from pliant.transfer.placement import FloorMap
from pliant.transfer.settings import CheckSettings, PathSettings, PlacementSettings, TimingSettings
from pliant.transfer.strain import DEXTEROUS
from pliant.transfer.tolerance import Tolerance
from pliant.transfer.verdict import Verdict, Violation

HASTE = {"velocity": 1.0, "acceleration": 0.5}
"""The kinds of violation that time always mends, and the power of the excess by which it must stretch."""


@dataclass(frozen=True)
class Request:
    """`moves` says what the search places, if anything; `slow_down` stretches a timed path."""

    moves: Literal["base", "task"] | None = None
    slow_down: float = 1.0
    rate_hz: float = 175.0
    path: PathSettings = PathSettings()  # noqa: RUF009 (frozen)
    placement: PlacementSettings = PlacementSettings()  # noqa: RUF009
    timing: TimingSettings = TimingSettings()  # noqa: RUF009
    check: CheckSettings = CheckSettings()  # noqa: RUF009


@dataclass(frozen=True, eq=False)
class Solution:
    """The best attempt. Only if its verdict is `ok` may it be played."""

    world: World
    curve: Curve
    motion: Motion
    poses: Array
    """The tool pose (time, 4, 4) wanted at each sample."""
    u: Array
    """The path's parameter at each sample that lies on it."""
    lead: int
    """The samples before those, which bring the arm up to speed."""
    verdict: Verdict
    slow_down: float
    """By which the samples are stretched."""
    error: float
    """The largest distance from a wanted pose, in metres and radians."""
    haste: float | None
    """If going slower may mend every violation: about how many times slower."""
    slow_down_needed: float | None = None
    """If the path is only too fast: a factor that has been seen to pass."""
    floor_map: FloorMap | None = None
    tolerance: Tolerance | None = None

    def parameter(self, time: float) -> float:
        """The path's u at a time of the samples."""
        return float(np.interp(time, self.motion.t[self.lead :][: len(self.u)], self.u))

    @property
    def margin(self) -> float:
        """What placements are ranked by: the worst margin in position, speed, torque and singularity."""
        kinds = ("position", "velocity", "torque") if self.curve.path.timed else ("position", "torque")
        return min(*map(self.verdict.worst_margin, kinds), (self.verdict.singularity or 0) / DEXTEROUS)


def sampled(world: World, gauge: Gauge, curve: Curve, request: Request, slow_down: float) -> Solution:
    """`curve` at the request's rate, stretched in time by `slow_down`, with its verdict."""
    path, rate = curve.path, request.rate_hz
    world = world.placed(curve.base, path.frame)
    if path.timed:
        u = timing.as_given(path.stops[-1], slow_down, rate)
    elif curve.flip is not None or curve.error > path.accuracy:  # it will fail; any timing can show where
        u = np.interp(np.arange(16 * len(curve.u) - 15) / 16, np.arange(len(curve.u)), curve.u)
    else:
        u = timing.smoothed(timing.profile(curve, request.timing), request.timing, slow_down, rate)
    joints, wanted, error = curve.sampled(u)

    before, after = joints[:0], joints[:0]
    if path.timed:
        before, after = timing.run_up(joints, curve.arm, rate), timing.run_up(joints[::-1], curve.arm, rate)[::-1]
    joints, on_path = np.concatenate([before, joints, after]), slice(len(before), len(before) + len(u))
    tool = curve.base @ curve.arm.chain.forward(joints)  # what the path leaves free is wanted as it is
    tool[on_path, :3, 3 if path.fixed < 6 else slice(None)] = wanted[:, :3, 3 if path.fixed < 6 else slice(None)]
    padded = np.pad(u, (len(before), len(after)), mode="edge")
    motion = Motion(
        np.arange(len(joints)) / rate, joints, path.force(padded), path.scene(padded), source=path.waypoints.source
    )

    if broken := _break(curve, u, error, bool(request.moves)):
        sample = len(before) + int(np.searchsorted(u, broken.time))
        early = []
        if sample > on_path.start:
            early = check(world, motion.between(len(before), sample), gauge, excerpt=True).violations
        early = [
            v for v in early if (v.kind in ("position", "collision") or v.at_rest) and v.time < (sample - 1) / rate
        ]
        verdict, haste = refusal(world, motion, [*early, replace(broken, time=sample / rate)], gauge), None
    else:
        verdict = check(world, motion, gauge)
        haste = _haste(verdict)
        if verdict.violations and haste is None and len(joints) > len(u):  # is it only the run-up that goes too far?
            inner = check(world, motion.between(on_path.start, on_path.stop), gauge, excerpt=True)
            haste = _haste(inner) if inner.violations else 1.3
            verdict = inner if inner.violations else verdict
    return Solution(world, curve, motion, tool, u, len(before), verdict, slow_down, float(error.max()), haste)


def _break(curve: Curve, u: Array, error: Array, searched: bool) -> Violation | None:
    """Where the arm first cannot follow the path at any speed. Its `time` is the path's u."""
    missed = np.flatnonzero(error > curve.path.accuracy)
    if len(missed):
        remedy = "No joint angles give this pose from this base. Move the base or the path, or leave out --base."
        if searched:
            remedy = "No placement reaches the whole path; this is the nearest. Split the path, or widen the region."
        return Violation("reach", None, float(u[missed[0]]), float(error.max()), curve.path.accuracy, "m", remedy)
    if curve.flip is not None:
        step = float(np.abs(np.diff(curve.knots, axis=0)).max())
        remedy = "The joints would have to jump here, through a singularity. Move the base, or free the tool's spin."
        return Violation("flip", None, curve.flip, step, 0.0, "rad", remedy)
    return None


def _haste(verdict: Verdict) -> float | None:
    """How much of a torque is due to motion is not known, so for torque it goes by steps."""
    ratios = []
    for violation in verdict.violations:
        if violation.kind in HASTE:
            ratios.append((violation.value / violation.limit) ** HASTE[violation.kind])
        elif violation.kind == "torque" and not violation.at_rest:
            ratios.append(1.15 * violation.value / violation.limit)
        else:
            return None
    return max(ratios, default=None)
