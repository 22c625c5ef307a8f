"""A reaching policy's motion as checked samples, and the factor by which it must be slowed to pass."""

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.resampling import through_controls
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.checker import check
from pliant.transfer.checks.verdict import Verdict, Violation
from pliant.transfer.drivers.sunrise import lag, protocol
from pliant.transfer.files.tables import MAX_ROWS
from pliant.transfer.playback.settings import LagSettings

_ORDERS = {"velocity": 1, "acceleration": 2, "jerk": 3}
"""Slowing by a factor divides each of these by that power of it."""
_TORQUE_STEP = 1.15
"""How much of a torque is due to motion is not known, so for torque the factor grows by at least this much a try."""
_BEHIND = 0.005
"""Radians by which the server's limiter may leave a joint behind: about 4 mm at the end of an iiwa."""
_LIMITER_STEP = 1.1
"""By how much the factor grows each time that the limiter does not keep up."""
_MOST_FOR_LIMITER = 2.0
"""An iiwa at its limits needs about 1.6. Where more is needed, narrow limits leave no room for a lead."""
_TRIES, _SLOWEST = 16, 1000.0


@dataclass(frozen=True, eq=False)
class Timed:
    trajectory: Trajectory
    verdict: Verdict
    slow_down: float


@dataclass(frozen=True, eq=False)
class Controls:
    """Joints (time, joint), one row every `period` seconds, for the arm in `world`."""

    world: World
    joints: Array
    period: float
    servo: ServoSettings
    lead: LagSettings
    clearance: float

    def timed(self, slow_down: float) -> Timed:
        samples = through_controls(self.joints, self.period * slow_down, self.servo.rate_hz)
        motion = Trajectory(np.arange(len(samples)) / self.servo.rate_hz, samples)
        return Timed(motion, check(self.world, motion, CollisionModel(self.world, self.clearance)), slow_down)

    def slowed(self, timed: Timed) -> Timed | None:
        """The motion, slowed until it passes the check and, if that can be had, until `play` keeps up with it.

        None if going slower does not make it pass.
        """
        passed = None
        for _ in range(_TRIES):
            if timed.verdict.violations:
                excess = max(map(_excess, timed.verdict.violations))
            elif self._play_keeps_up(timed.trajectory.joints):
                return timed
            elif passed and timed.slow_down > _MOST_FOR_LIMITER * passed.slow_down:
                break
            else:
                passed, excess = passed or timed, _LIMITER_STEP
            factor = float(np.ceil(101 * timed.slow_down * excess) / 100)
            if factor > _SLOWEST or len(timed.trajectory.t) * factor / timed.slow_down > MAX_ROWS / 2:
                break
            timed = self.timed(factor)
        return passed

    def _play_keeps_up(self, joints: Array) -> bool:
        """The server's limiter has a top speed below the arm's own. True of an arm that `play` does not drive."""
        limits = self.world.limits
        if not protocol.speaks(self.world) or {"position", "velocity", "acceleration"} & set(limits.unknown):
            return True
        rest = round(lag.REST * self.servo.rate_hz)
        joints = np.pad(joints, ((rest, rest), (0, 0)), mode="edge")
        targets = joints + lag.lead(joints, limits, self.lead, self.servo)
        return bool(np.abs(lag.followed(targets, limits, self.lead, self.servo) - joints).max() <= _BEHIND)


def _excess(violation: Violation) -> float:
    """About how many times slower the motion must go to mend this; infinite if that cannot help."""
    if violation.kind in _ORDERS:
        return abs(violation.value / violation.limit) ** (1 / _ORDERS[violation.kind])
    if violation.kind == "torque" and not violation.at_rest:
        return _TORQUE_STEP * abs(violation.value / violation.limit)
    return np.inf
