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
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.drivers.registry import find_driver
from pliant.transfer.drivers.settings import LagSettings
from pliant.transfer.planning.slow_down import further_slow_down, next_slow_down

_BEHIND = 0.005
"""Radians by which the robot's servo may leave a joint behind: about 4 mm at the end of an iiwa."""
_SERVO_STEP = 1.1
"""By how much the factor grows each time that the servo does not keep up."""
_MOST_FOR_SERVO = 2.0
"""An iiwa at its limits needs about 1.6. Where more is needed, narrow limits leave no room for a lead."""
_TRIES = 16
"""After so many factors, slowing is given up."""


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
        """The samples at the servo's rate, stretched in time by this factor, with their verdict."""
        samples = through_controls(self.joints, self.period * slow_down, self.servo.rate_hz)
        motion = Trajectory(np.arange(len(samples)) / self.servo.rate_hz, samples)
        return Timed(motion, check(self.world, motion, CollisionModel(self.world, self.clearance)), slow_down)

    def slowed(self, timed: Timed) -> Timed | None:
        """The motion, slowed until it passes the check and, if that can be had, until `play` keeps up with it.

        None if going slower does not make it pass.
        """
        first_passed = None
        for _ in range(_TRIES):
            if timed.verdict.violations:
                excess = further_slow_down(timed.verdict.violations)
            elif self._play_keeps_up(timed.trajectory.joints):
                return timed
            elif first_passed and timed.slow_down > _MOST_FOR_SERVO * first_passed.slow_down:
                break
            else:
                first_passed = first_passed or timed
                excess = _SERVO_STEP
            factor = None if excess is None else next_slow_down(timed.slow_down, excess, len(timed.trajectory.t))
            if factor is None:
                break
            timed = self.timed(factor)
        return first_passed

    def _play_keeps_up(self, joints: Array) -> bool:
        """A servo may have a top speed below the arm's own. True of an arm that `play` does not drive."""
        limits, driver = self.world.limits, find_driver(self.world)
        if driver is None or {*limits.unknown} - {"torque"}:
            return True
        model = driver.servo_model(self.lead, self.servo)
        rest = round(model.rest * self.servo.rate_hz)
        joints = np.pad(joints, ((rest, rest), (0, 0)), mode="edge")
        followed = model.followed(joints + model.lead(joints, limits), limits)
        return bool(np.abs(followed - joints).max() <= _BEHIND)
