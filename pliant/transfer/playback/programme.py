"""All that a playback will stream, made and checked before there is any connection to a robot."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.ndimage import maximum_filter1d

from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.drivers.sunrise.client import Stop
from pliant.transfer.files.tables import MAX_ROWS
from pliant.transfer.plan import Plan
from pliant.transfer.planning.skill_path import STANDOFF
from pliant.transfer.playback.contact import Contact, planned_force
from pliant.transfer.playback.probe import NEAR_SPEED, Probe
from pliant.transfer.playback.segments import Mover, Segment, resample
from pliant.transfer.playback.settings import GuardSettings, ProbeSettings, SensorSettings
from pliant.transfer.playback.yielding import Feedback, checked_envelope

_EARLY_OR_LATE = 0.25
"""The plan's seconds by which a planned load may come early or late."""
_HOLD = 0.3
"""Seconds for which the last sample is held, so that the arm gets to the end of the path."""
SLOWEST = 0.02


@dataclass(frozen=True, eq=False)
class Programme:
    plan: Plan
    mover: Mover
    guard: GuardSettings
    sensor: SensorSettings
    speed: float
    air: float | None
    """Metres by which the path is drawn back, if it is played in the air."""
    feedback: Feedback | None
    main: Segment
    probe: Probe | None
    from_probe: Segment | None
    scene: Array | None
    """The scene's own joints at each of the plan's samples, if they move."""

    @property
    def mode(self) -> str:
        return "trajectory" if self.feedback is None else "schedule" if self.feedback.policy is None else "policy"

    @property
    def pace(self) -> float:
        """The task's seconds that pass in a real one."""
        return self.speed / (self.plan.slow_down or 1)

    @property
    def start(self) -> Array:
        """Where the arm goes first."""
        return (self.probe.search if self.probe else self.main).joints[0]

    @property
    def force_limit(self) -> float:
        return float(self.main.load.max() + self.guard.force)

    @classmethod
    def of(
        cls,
        plan: Plan,
        mover: Mover,
        guard: GuardSettings,
        sensor: SensorSettings,
        probing: ProbeSettings,
        speed: float = 1.0,
        air: bool = False,
        feedback: Feedback | None = None,
    ) -> Self:
        """`plan` must have passed its own check. Raises `Stop` if anything that is made from it does not."""
        motion, contact, lift = plan.trajectory, Contact.of(plan), None
        if feedback and not contact:
            raise InputError("This plan touches nothing, so there is no force to yield to. Play --mode trajectory.")
        if air and contact:
            motion, lift = _in_the_air(plan, contact, mover)
        main = _main(plan, motion, mover, speed)
        mover.require_followable(main, motion.scene, guard.following)
        probe = from_probe = None
        if contact and not air:
            probe = Probe.of(plan, contact, mover, probing)
            clear = contact.sample > 0  # a plan that starts on the surface is entered as slowly as that was probed
            path = mover.between(probe.search.joints[0], main.joints[0], NEAR_SPEED if clear else 2 * probing.speed)
            mover.require("The move from the probe to the plan", "Lower probe.reach.", path, mover.touching)
            from_probe = mover.segment(path, "return", main.load[0])
        lifted = (lift or 0.0) if air else None
        programme = cls(plan, mover, guard, sensor, speed, lifted, feedback, main, probe, from_probe, motion.scene)
        if feedback and contact:
            feedback.stability(mover, contact.stiffness, programme.pace).require()
            guard = replace(guard, envelope=checked_envelope(plan, mover, feedback.task, guard.envelope))
            load = np.where(main.phase == "approach", main.load, main.load.max())  # the skill now sets the timing
            programme = replace(programme, guard=guard, main=replace(main, load=load))
        return programme


def _main(plan: Plan, motion: Trajectory, mover: Mover, speed: float) -> Segment:
    last = len(motion.t) - 1
    if last / speed > MAX_ROWS / 2:
        raise InputError(f"That would be {last / speed:,.0f} samples; the limit is {MAX_ROWS // 2:,}. Raise --speed.")
    at = np.arange(0 if speed == 1 else -round(1 / speed), (last + 1) / speed + _HOLD / mover.period) * speed
    rows = np.rint(at).astype(int).clip(0, last)
    joints = motion.joints[rows] if speed == 1 else resample(motion.joints, at)
    force, scene = (None if values is None else values[rows] for values in (motion.force, motion.scene))
    played = Trajectory(np.arange(len(at)) * mover.period, joints, force, scene)
    mover.require("The plan, from rest to rest,", "Transfer again.", played, mover.touching)
    load = np.zeros(last + 1) if motion.force is None else norm(motion.force)
    load = maximum_filter1d(load, 1 + 2 * round(_EARLY_OR_LATE * plan.rate_hz))
    phase = np.select([at < plan.task_span[0], at <= plan.task_span[1]], ["approach", "task"], "retreat")
    segment = mover.segment(joints, phase, load[rows], at.clip(0))
    waiting = np.append(np.diff(segment.sample) == 0, False) & (segment.sample == 0)
    return replace(segment, sample=np.where(waiting, -1.0, segment.sample))


def _in_the_air(plan: Plan, contact: Contact, mover: Mover) -> tuple[Trajectory, float]:
    """The plan drawn back along the way in, until it touches nothing, with the scene at rest."""
    depth = max(((plan.poses[:, :3, 3] - contact.point) @ contact.entry).max(), 0)
    depth = max(depth, 0 if contact.latched else norm(planned_force(plan)).max() / contact.stiffness)
    failure = None
    for gap in (STANDOFF, STANDOFF / 2):
        try:
            joints = mover.shifted(plan.trajectory.joints, -(depth + gap) * contact.entry, "The path in the air")
            mover.require("The path in the air", "Place the robot elsewhere, and transfer again.", joints, mover.clear)
        except Stop as error:
            failure = failure or error
        else:
            return Trajectory(plan.trajectory.t, joints), float(depth + gap)
    assert failure is not None
    raise failure
