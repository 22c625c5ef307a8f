"""Motions from rest to rest, ready to stream, and the planner that makes and checks them.

The planner takes as long as it needs, so it is used only while the arm holds. The playback loop is never given it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pliant.arrays import Array, norm
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.kinematics import AXIS, Chain
from pliant.toolkit.move_time import minimum_jerk_time
from pliant.toolkit.profiles import cruise, minimum_jerk
from pliant.toolkit.resampling import resample
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.checker import check, check_places
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.drivers.driver import Stop
from pliant.transfer.drivers.servo_model import ServoModel
from pliant.transfer.ik.arm import Arm

OFF_PLAN = -1.0
"""The `sample` of a row that is no part of the plan."""
NEAR_SPEED = 0.05
"""m/s of the tool on its way to the probe and back, and when it backs out."""
_GENTLE = 0.25
"""The share of the speed and acceleration limits that a move between two poses uses."""
_SHORTEST_MOVE, _SHORTEST_WITHDRAWAL = 0.2, 0.5
"""Seconds."""
_LINE_BLEND, _RETRACE_BLEND = 0.3, 0.15
"""Seconds in which a motion at constant speed starts and stops."""
_KNOT_SPACING = 0.002
"""Metres between the points of a straight line at which the joints are solved."""
_SPEED_STEPS = 50
"""Into which a move between two poses is cut, to find where the tool is fastest."""
_SOLVED = 1e-6
"""Metres and radians within which a shifted pose counts as reached."""
_FOLLOWING_SHARE = 0.75
"""Of `guard.following` that the expected lag may use. The rest is for what the servo model does not know."""
_SETTLING = 0.8
"""Seconds for which the arm settles."""
_SETTLING_DELAY, _SETTLING_RAMP = 0.025, 0.125
"""The shares of that time, at each end, without a correction and over which the correction rises."""
_ROWS_BEFORE_LEAD = 2
"""Of rest that are kept before the lead begins to rise."""


@dataclass(frozen=True, eq=False)
class Segment:
    """Each array has time as its first axis, with one row a period."""

    joints: Array
    """Where the arm should be."""
    lead: Array
    """What is added to the joints to make the targets."""
    load: Array
    """The newtons that are expected, beyond which the force guard counts."""
    phase: Array
    sample: Array
    """The place in the plan, counted in its samples; or `OFF_PLAN`."""

    def lead_at(self, row: int, measured: Array) -> Array:
        """The lead in this row, for an arm whose joints are `measured`."""
        return self.lead[row]


@dataclass(frozen=True, eq=False)
class SettlingSegment(Segment):
    """A rest, in which the lead answers the measured error."""

    share: Array
    """Of the servo model's settling lead. It rises from 0 and fades to 0, so that the targets make no step."""
    servo_model: ServoModel

    def lead_at(self, row: int, measured: Array) -> Array:
        return self.share[row] * self.servo_model.settling_lead(self.joints[row] - measured)


@dataclass(frozen=True, eq=False)
class SegmentPlanner:
    """For one robot in its world. Joints are (time, joint), one row a period, unless they are said to be one pose."""

    world: World
    clearance: float
    servo_model: ServoModel

    @property
    def period(self) -> float:
        return self.servo_model.period

    @cached_property
    def chain(self) -> Chain:
        """From the world to the tool."""
        return Chain.of(self.world).on(self.world.base)

    @cached_property
    def touching(self) -> CollisionModel:
        """Lets the tool press what the task has it touch, as deep as the force guard allows."""
        return CollisionModel(self.world, self.clearance, "guarded")

    @cached_property
    def clear(self) -> CollisionModel:
        """Lets it touch nothing."""
        return CollisionModel(self.world, self.clearance, "none")

    def points(self, joints: Array) -> Array:
        """The tool points (time, 3) in the world."""
        return self.chain.forward(joints)[:, :3, 3]

    def timed(self, joints: Array, force: Array | None = None, scene: Array | None = None) -> Trajectory:
        """The joints as a trajectory at the streaming rate."""
        return Trajectory(np.arange(len(joints)) * self.period, joints, force, scene)

    def require(self, what: str, remedy: str, motion: Trajectory | Array, collision_model: CollisionModel) -> None:
        """Raise `Stop` unless a trajectory, or joints, pass the checker. `what` and `remedy` are for the message."""
        if not isinstance(motion, Trajectory):
            motion = self.timed(motion)
        _require_ok(check(self.world, motion, collision_model), what, remedy)

    def require_places(self, what: str, remedy: str, joints: Array, force: Array | None, scene: Array | None) -> None:
        """Likewise, for where the poses in `joints` are, and not for how fast they follow each other."""
        _require_ok(check_places(self.world, self.timed(joints, force, scene), self.touching), what, remedy)

    def require_followable(self, segment: Segment, scene: Array | None, following: float) -> None:
        """Raise `Stop` unless the lagging arm is expected to keep up with `segment`, and to stay clear of everything.

        `scene` holds the scene's own joints at each of the plan's samples.
        """
        expected = self.servo_model.followed(segment.joints + segment.lead, self.world.limits)
        error = np.abs(expected - segment.joints).max(axis=0)
        if error.max() > _FOLLOWING_SHARE * following:
            raise Stop(
                f"The plan is too fast for {self.servo_model.name}: {self.world.joints[error.argmax()]} would fall "
                f"{error.max():.3f} rad behind, and guard.following is {following:g}. Lower --speed."
            )
        if scene is not None:
            samples = np.maximum.accumulate(np.rint(segment.sample).astype(int))
            scene = scene[samples.clip(0, len(scene) - 1)]
        self.require_places("The path that the lagging arm would take", "Lower --speed.", expected, None, scene)

    def shifted(self, joints: Array, offset: Array, what: str) -> Array:
        """Joints near `joints` that move the tool by `offset` (time, 3), and keep its axis."""
        targets = self.chain.forward(joints)
        targets[:, :3, 3] += offset
        solved, error = Arm(self.chain, self.world.limits, AXIS).polish(joints, targets)
        if not error.max() < _SOLVED:
            raise Stop(f"{what} is out of the arm's reach. Place the robot elsewhere, and transfer again.")
        return solved

    def line(self, pose: Array, direction: Array, span: tuple[float, float], speed: float, what: str) -> Array:
        """Joints that take the tool from `span[0]` to `span[1]` metres along `direction` from its place at `pose`."""
        length = abs(span[1] - span[0])
        knots = np.linspace(*span, 4 + int(length / _KNOT_SPACING))
        # With one more knot beyond each end, the spline is straight all the way to the ends.
        extended = np.pad(knots, 1, mode="reflect", reflect_type="odd")
        controls = self.shifted(np.tile(pose, (len(extended), 1)), extended[:, None] * direction, what)

        duration = max(length / speed, _LINE_BLEND) + _LINE_BLEND
        progress = cruise(self._times(duration), duration, _LINE_BLEND)
        return resample(controls, 1 + (len(knots) - 1) * progress)

    def between(self, start: Array, goal: Array, tool_speed: float, pace: float = 1.0) -> Array:
        """Joints on the straight line between two poses in joint space, by minimum jerk. `pace` slows them further."""
        span, limits = np.abs(goal - start), self.world.limits
        tool_steps = np.diff(self.points(np.linspace(start, goal, _SPEED_STEPS + 1)), axis=0)
        for_tool_speed = minimum_jerk_time(_SPEED_STEPS * norm(tool_steps), tool_speed)
        for_limits = minimum_jerk_time(span, _GENTLE * limits.velocity, _GENTLE * limits.acceleration)

        duration = max(for_tool_speed, for_limits, _SHORTEST_MOVE) / pace
        progress = minimum_jerk(self._times(duration), duration)
        return start + progress[:, None] * (goal - start)

    def retraced(self, joints: Array, tool_speed: float) -> Array:
        """Joints back along `joints`, from rest to rest, at most as fast as those went and as `tool_speed`."""
        fastest = norm(np.diff(self.points(joints), axis=0)).max(initial=0) / self.period
        slow_down = max(fastest / tool_speed, 1)
        duration = max(len(joints) * self.period * slow_down, _RETRACE_BLEND) + _RETRACE_BLEND
        progress = cruise(self._times(duration), duration, _RETRACE_BLEND)
        return resample(joints, (len(joints) - 1) * (1 - progress))

    def withdrawal(self, here: Array, way: Array, tool_speed: float) -> Array:
        """Joints from the pose `here`, which is at the end of the straight tool path `way`, briskly to its start."""
        points = self.points(way)
        distance = np.maximum.accumulate(norm(points - points[0]))
        duration = max(minimum_jerk_time(distance[-1], tool_speed), _SHORTEST_WITHDRAWAL)
        left = 1 - minimum_jerk(self._times(duration), duration)
        path = np.column_stack([np.interp(left * distance[-1], distance, column) for column in way.T])
        return path + left[:, None] * (here - path[0])

    def segment(
        self, joints: Array, phase: str | Array, load: float | Array = 0.0, sample: float | Array = OFF_PLAN
    ) -> Segment:
        """The joints with their lead, and with the rest at both ends over which that rises and fades."""
        count = len(joints)
        rest = round(self.servo_model.rest / self.period)
        rows = np.arange(-rest, count + rest).clip(0, count - 1)
        lead = self.servo_model.lead(joints[rows], self.world.limits)

        first_led = np.argmax(lead.any(axis=1))
        needless = int(np.clip(first_led - _ROWS_BEFORE_LEAD, 0, rest))
        rows = rows[needless:]
        return Segment(
            joints=joints[rows],
            lead=lead[needless:],
            load=np.broadcast_to(load, count)[rows],
            phase=np.broadcast_to(phase, count)[rows],
            sample=np.broadcast_to(sample, count)[rows],
        )

    def rest(self, pose: Array, seconds: float, phase: str, load: float) -> Segment:
        """A segment that stays at `pose`."""
        return self.segment(np.tile(pose, (round(seconds / self.period), 1)), phase, load)

    def settling(self, pose: Array, phase: str, load: float) -> Segment:
        """A segment that stays at `pose`, and takes out the error that a lagging servo has left."""
        rest = self.rest(pose, _SETTLING, phase, load)
        progress = np.linspace(0, 1, len(rest.joints))
        from_nearer_end = np.minimum(progress, 1 - progress)
        rising = np.clip((from_nearer_end - _SETTLING_DELAY) / _SETTLING_RAMP, 0, 1)
        return SettlingSegment(**vars(rest), share=np.sin(np.pi / 2 * rising) ** 2, servo_model=self.servo_model)

    def _times(self, duration: float) -> Array:
        return np.arange(np.ceil(duration / self.period) + 1) * self.period


def _require_ok(verdict: Verdict, what: str, remedy: str) -> None:
    if verdict.violations:
        raise Stop(f"{what} fails its check: {replace(verdict.violations[0], remedy='')}{remedy}")
    if verdict.unchecked:
        raise Stop(f"{what} fails its check: {verdict.unchecked} unknown. {remedy}")
