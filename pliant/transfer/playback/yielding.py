"""The modes `schedule` and `policy`: the skill's admittance on the robot's force reading, as an offset from the plan.

The admittance runs in the task's own time, so a slower playback has the same path, and more damping in real time.
"""

import itertools
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.toolkit.control.admittance import Admittance, advance
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.kinematics import AXIS
from pliant.toolkit.tasks.contact.simulation import Policy
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.drivers.sunrise.client import Stop
from pliant.transfer.drivers.sunrise.lag import LimitedLoop
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact, Spring, scene_joints
from pliant.transfer.playback.loop import ForceTrip, Reading
from pliant.transfer.playback.segments import Mover, Segment

_FADING = 0.03
"""Seconds in which the offset stops changing when the task is over."""
_COASTING = 0.1
"""Braking covers about as much as this many seconds at full speed."""
_SPACING = 0.01
"""Metres between the poses at which the envelope is checked; the checker also sweeps from each to the next."""


@dataclass(frozen=True, eq=False)
class Feedback:
    """A skill, to be run online: from `policy` if there is one, and otherwise from the plan's schedule."""

    task: ContactTask
    admittance: Admittance
    action_period: float
    policy: Policy | None

    def stability(self, mover: Mover, contact: float, pace: float) -> Stability:
        """`pace` is the task's seconds that pass in a real one."""
        real = self.admittance._replace(mass=self.admittance.mass / pace**2, damping=self.admittance.damping / pace)
        return Stability.of(LimitedLoop.of(mover.lag, mover.servo), real, contact)


def checked_envelope(plan: Plan, mover: Mover, task: ContactTask, most: float) -> float:
    """The widest envelope that passes the check, from `most` down to a quarter of it."""
    for share in (1, 0.7, 0.5, 0.35):
        with suppress(Stop):
            _check_envelope(plan, mover, task, share * most)
            return share * most
    _check_envelope(plan, mover, task, most / 4)
    return most / 4


def _check_envelope(plan: Plan, mover: Mover, task: ContactTask, envelope: float) -> None:
    """The arm must keep its ranges, torques and distances with the tool anywhere in the envelope."""
    motion, axes = plan.trajectory, np.array(task.axes) @ plan.world.frame[:3, :3].T
    travelled = np.append(0, np.cumsum(norm(np.diff(plan.poses[plan.task_span[0] :, :3, 3], axis=0))))
    rows = plan.task_span[0] + np.unique(
        np.searchsorted(travelled, np.linspace(0, travelled[-1], 2 + int(travelled[-1] / _SPACING)))
    )
    across = np.linspace(-envelope, envelope, 1 + 2 * int(np.ceil(envelope / _SPACING)))
    grid = np.array([*itertools.product(across, repeat=len(axes))]).reshape(-1, len(across), len(axes))
    grid[1::2] = grid[1::2, ::-1].copy()  # to and fro, so that neighbours in the list are neighbours in space
    offsets = np.repeat(grid.reshape(-1, len(axes)) @ axes, len(rows), axis=0)
    rows = np.resize(np.concatenate([rows, rows[::-1]]), len(offsets))
    what = f"The envelope of {1000 * envelope:g} mm around the plan"
    joints = mover.shifted(motion.joints[rows], offsets, what)
    force, scene = (None if values is None else values[rows] for values in (motion.force, motion.scene))
    if plan.world.latched:  # the scene goes where the tool takes it
        scene = scene_joints(plan.world, plan.poses[rows.clip(max=plan.task_span[1]), :3, 3] + offsets)
    mover.require_places(what, "Lower guard.envelope, or play --mode trajectory.", joints, force, scene)


class Yielding:
    """One episode. It steers the plan's segment, and is also stepped against a model of the scene beforehand."""

    def __init__(
        self, feedback: Feedback, plan: Plan, mover: Mover, segment: Segment, envelope: float, pace: float
    ) -> None:
        self._feedback, self._plan, self._mover, self._segment = feedback, plan, mover, segment
        task, frame, self._envelope = feedback.task, plan.world.frame, envelope
        self._axes = np.array(task.axes) @ frame[:3, :3].T
        self._t = (segment.sample - plan.task_span[0]) / plan.rate_hz / (plan.slow_down or 1)
        self._period = pace * mover.period
        self._poses = mover.chain.forward(segment.joints)
        self._reference = poses.apply(frame, task.reference(self._t.clip(0, task.duration)))
        self._centre = poses.apply(frame, task.centre)
        self._deflection, self._total = np.zeros(2 * len(self._axes)), np.zeros(feedback.admittance.actions)
        self._offset, self._drift = np.zeros(len(self._axes)), np.zeros(len(self._axes))
        self._joints, self._point, self._actions = np.zeros(mover.world.size), self._poses[0, :3, 3], 0
        self._transition = np.empty(0)

    def __call__(self, row: int, reading: Reading) -> tuple[Array, float]:
        offset = self._yield(row, reading.point, reading.force)
        if not self._inside:
            raise ForceTrip(self._outside("is leaving"))
        if self._t[row] >= 0:
            target, planned = self._poses[row].copy(), self._segment.joints[row]
            target[:3, 3] += offset @ self._axes
            self._joints = self._mover.chain.newton(planned + self._joints, target, AXIS, 1e-6) - planned
        return self._joints, 0.0

    def peak_on(self, contact: Contact, spring: Spring) -> float:
        """The largest force on a surface as measured, if the arm followed exactly. It uses the episode up."""
        point, peak = self._point, 0.0
        for row, T in enumerate(self._poses):
            force = spring.stiffness * max((point - contact.point) @ contact.push - spring.offset, 0)
            offset, peak = self._yield(row, point, force * contact.push), max(peak, force)
            if not self._inside:
                raise Stop(self._outside("would leave"))
            point = T[:3, 3] + offset @ self._axes
        return float(peak)

    @property
    def _inside(self) -> bool:
        """Whether the tool is within the envelope, and would still be after braking."""
        at_rest = self._offset + self._drift * _COASTING / self._mover.period
        return bool(np.abs([self._offset, at_rest]).max() <= self._envelope)

    def _outside(self, verb: str) -> str:
        return (
            f"The tool {verb} the envelope of {1000 * self._envelope:g} mm around the plan: the scene is too unlike "
            "the planned one. Calibrate from this log, and transfer again."
        )

    def _yield(self, row: int, point: Array, force: Array) -> Array:
        """The tool's offset from the plan along the compliant axes."""
        feedback, t = self._feedback, self._t[row]
        velocity, self._point = (point - self._point) / self._period, point
        if t < 0:
            return self._offset
        if t >= feedback.task.duration - 1e-9:
            self._drift = self._drift * np.exp(-self._mover.period / _FADING)
        else:
            if t >= self._actions * feedback.action_period - 1e-9:
                sensed = (self._axes @ vector for vector in (point - self._centre, velocity, force))
                self._transition = feedback.admittance.transition(self._stiffness(*sensed), self._period)
                self._actions += 1
            self._deflection = advance(self._transition, self._deflection, self._axes @ force)
            wanted = self._axes @ (self._reference[row] - self._poses[row, :3, 3]) - self._deflection[: len(self._axes)]
            self._drift = wanted - self._offset
        self._offset = self._offset + self._drift
        return self._offset

    def _stiffness(self, position: Array, velocity: Array, force: Array) -> Array:
        assert self._plan.skill is not None
        feedback, schedule = self._feedback, self._plan.skill.schedule
        if feedback.policy is None:
            return schedule[min(self._actions, len(schedule) - 1)]
        state = np.append(feedback.task.sensed(position, velocity, force), 1) / feedback.task.state_scale
        self._total = self._total + feedback.policy(state[None])[0]
        return feedback.admittance.stiffness(self._total)
