"""Motions from rest to rest, ready to stream: how they are made, checked, slowed, braked and retraced."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import BSpline

from pliant.arrays import Array, norm
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.control.governor import keeps_limits
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.kinematics import AXIS, Chain
from pliant.toolkit.profiles import cruise, minimum_jerk
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.checker import check, check_places
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.drivers.sunrise import lag
from pliant.transfer.drivers.sunrise.client import Stop
from pliant.transfer.ik.arm import Arm
from pliant.transfer.playback.settings import LagSettings

_GENTLE = 0.25
"""The share of the speed and acceleration limits that a move between two poses uses."""
_BRAKING = 0.03 * 1.3 ** np.arange(18)
"""Seconds in which to come to rest, tried in turn."""


@dataclass(frozen=True, eq=False)
class Segment:
    """Each has time as its first axis."""

    joints: Array
    lead: Array
    load: Array
    """The newtons that are expected, beyond which the force guard counts."""
    phase: Array
    sample: Array
    """The place in the plan; -1 off it."""


def resample(values: Array, at: Array) -> Array:
    """Between evenly spaced samples, by the cubic B-spline that they control.

    It never goes further, faster or more sharply than the samples do, as a spline through them would.
    """
    padded = np.concatenate([values[:1], values[:1], values, values[-1:], values[-1:]])
    return BSpline.construct_fast(np.arange(-4.0, len(values) + 4), padded, 3)(np.clip(at, -1, len(values)))


def _require_ok(verdict: Verdict, what: str, remedy: str) -> None:
    if verdict.violations:
        raise Stop(f"{what} fails its check: {replace(verdict.violations[0], remedy='')}{remedy}")
    if verdict.unchecked:
        raise Stop(f"{what} fails its check: {verdict.unchecked} unknown. {remedy}")


@dataclass(frozen=True, eq=False)
class Mover:
    """Makes segments for one robot in its world."""

    world: World
    clearance: float
    lag: LagSettings
    servo: ServoSettings

    @property
    def period(self) -> float:
        return 1 / self.servo.rate_hz

    @cached_property
    def chain(self) -> Chain:
        return Chain.of(self.world).on(self.world.base)

    @cached_property
    def touching(self) -> CollisionModel:
        """Lets the tool press what the task has it touch, as deep as the force guard allows."""
        return CollisionModel(self.world, self.clearance, "guarded")

    @cached_property
    def clear(self) -> CollisionModel:
        """Lets it touch nothing."""
        return CollisionModel(self.world, self.clearance, "none")

    def require(self, what: str, remedy: str, motion: Trajectory | Array, collision_model: CollisionModel) -> None:
        """Put a motion, or joints at the streaming rate, through the checker."""
        motion = motion if isinstance(motion, Trajectory) else Trajectory(np.arange(len(motion)) * self.period, motion)
        _require_ok(check(self.world, motion, collision_model), what, remedy)

    def require_places(self, what: str, remedy: str, joints: Array, force: Array | None, scene: Array | None) -> None:
        """Put poses (pose, joint) through the checker for where they are, and not for how fast they follow."""
        motion = Trajectory(np.arange(len(joints)) * self.period, joints, force, scene)
        _require_ok(check_places(self.world, motion, self.touching), what, remedy)

    def require_followable(self, segment: Segment, scene: Array | None, following: float) -> None:
        """The limiter has a top speed, and a lead is bounded. What the arm is expected to do must be clear too."""
        expected = lag.followed(segment.joints + segment.lead, self.world.limits, self.lag, self.servo)
        error = np.abs(expected - segment.joints).max(axis=0)
        if error.max() > 0.75 * following:
            raise Stop(
                f"The plan is too fast for the server's limiter: {self.world.joints[error.argmax()]} would fall "
                f"{error.max():.3f} rad behind, and guard.following is {following:g}. Lower --speed."
            )
        rows = np.maximum.accumulate(np.rint(segment.sample).astype(int)).clip(0)
        scene = None if scene is None else scene[rows.clip(max=len(scene) - 1)]
        self.require_places("The path that the lagging arm would take", "Lower --speed.", expected, None, scene)

    def shifted(self, joints: Array, offset: Array, what: str) -> Array:
        """Joints near `joints` (time, joint) that move the tool by `offset` (time, 3), and keep its axis."""
        targets, arm = self.chain.forward(joints), Arm(self.chain, self.world.limits, AXIS)
        targets[:, :3, 3] += offset
        solved, error = arm.polish(joints, targets)
        if not error.max() < 1e-6:
            raise Stop(f"{what} is out of the arm's reach. Place the robot elsewhere, and transfer again.")
        return solved

    def line(self, joints: Array, direction: Array, span: tuple[float, float], speed: float, what: str) -> Array:
        """From `span[0]` to `span[1]` metres along `direction` from the tool at `joints`, at `speed`."""
        blend, length = 0.3, abs(span[1] - span[0])
        duration = max(length / speed, blend) + blend
        knots = np.linspace(*span, 4 + int(length / 0.002))
        knots = np.concatenate([2 * knots[:1] - knots[1], knots, 2 * knots[-1:] - knots[-2]])
        path = self.shifted(np.tile(joints, (len(knots), 1)), knots[:, None] * direction, what)
        return resample(path, 1 + (len(knots) - 3) * cruise(self._times(duration), duration, blend))

    def between(self, start: Array, goal: Array, tool_speed: float, pace: float = 1.0) -> Array:
        """A straight line in joint space, by minimum jerk. `pace` slows it further."""
        span, limits = np.abs(goal - start), self.world.limits
        points = self.chain.forward(np.linspace(start, goal, 51))[:, :3, 3]
        cruising = max(
            (span / (_GENTLE * limits.velocity)).max(), 50 * norm(np.diff(points, axis=0)).max() / tool_speed
        )
        duration = max(1.875 * cruising, np.sqrt(5.8 * span / (_GENTLE * limits.acceleration)).max(), 0.2) / pace
        return start + minimum_jerk(self._times(duration), duration)[:, None] * (goal - start)

    def retraced(self, joints: Array, tool_speed: float) -> Array:
        """Back along `joints` (time, joint), from rest to rest, at most as fast as they went and as `tool_speed`."""
        fastest = norm(np.diff(self.chain.forward(joints)[:, :3, 3], axis=0)).max(initial=1e-12) / self.period
        blend = 0.15
        duration = max(len(joints) * self.period * max(fastest / tool_speed, 1), blend) + blend
        return resample(joints, (len(joints) - 1) * (1 - cruise(self._times(duration), duration, blend)))

    def withdrawal(self, here: Array, way: Array, tool_speed: float) -> Array:
        """From `here`, which is at the end of the straight tool path `way` (time, joint), briskly to its start."""
        points = self.chain.forward(way)[:, :3, 3]
        distance = np.maximum.accumulate(norm(points - points[0]))
        duration = max(1.875 * distance[-1] / tool_speed, 0.5)
        left = 1 - minimum_jerk(self._times(duration), duration)
        path = np.column_stack([np.interp(left * distance[-1], distance, column) for column in way.T])
        return path + left[:, None] * (here - path[0])

    def _times(self, duration: float) -> Array:
        return np.arange(np.ceil(duration / self.period) + 1) * self.period

    def segment(
        self, joints: Array, phase: str | Array, load: float | Array = 0.0, sample: float | Array = -1.0
    ) -> Segment:
        """With its lead, and with the rest at both ends over which that rises and fades."""
        rows = np.arange(-(rest := round(lag.REST / self.period)), len(joints) + rest).clip(0, len(joints) - 1)
        load, phase, sample = (np.broadcast_to(values, len(joints))[rows] for values in (load, phase, sample))
        lead = lag.lead(joints[rows], self.world.limits, self.lag, self.servo)
        first = int(np.clip(np.argmax(np.abs(lead).max(axis=1) > 0) - 2, 0, rest))  # no waiting that is not needed
        return Segment(*(values[first:] for values in (joints[rows], lead, load, phase, sample)))

    def braking(self, segment: Segment, last: int, drift: Array | float = 0.0) -> Segment:
        """What follows row `last` to come to rest on the segment's own path, as soon as the limits allow.

        Time slows as w² while the lead fades as w, since the lead goes with the root of the speed. An arm that is
        yielding leaves the path by `drift` each row, and goes on doing so: the path alone leads into the scene.
        """
        first, limits = max(last - 4, 0), self.world.limits
        ahead = np.arange(first, last + round(_BRAKING[-1] / self.period))
        rows = ahead.clip(max=len(segment.joints) - 1)
        both = np.hstack([segment.joints[rows] + (ahead - last)[:, None] * drift, segment.lead[rows]])

        def stop_in(seconds: float) -> tuple[Array, Array]:
            count = seconds / self.period
            w = (1 + np.cos(np.pi * np.clip(np.arange(-1, count + 2) / count, 0, 1))) / 2
            joints, lead = np.hsplit(resample(both, last - first - 2 + np.cumsum(w**2)), 2)
            return joints, w[:, None] * lead

        within = (stop for stop in map(stop_in, _BRAKING) if keeps_limits(np.add(*stop), limits, self.period).all())
        joints, lead = next(within, None) or stop_in(_BRAKING[len(_BRAKING) * 2 // 3])  # the governor then steps in
        return Segment(joints[2:], lead[2:], *(np.full(len(joints) - 2, value) for value in (np.inf, "brake", -1.0)))
