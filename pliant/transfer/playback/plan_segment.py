"""A plan's own samples as a segment: at any share of their speed, and on the scene or in the air."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.toolkit.resampling import resample
from pliant.toolkit.trajectory import MAX_SAMPLES, TASK, Phase, Trajectory
from pliant.transfer.drivers.driver import Stop
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact
from pliant.transfer.playback.segments import OFF_PLAN, Segment, SegmentPlanner

_MOST_ROWS = MAX_SAMPLES // 2
"""So that the log, with the rest of the playback, can be read again."""
EARLY_OR_LATE = 0.25
"""The plan's seconds by which a planned load may come early or late."""
_HOLD = 0.3
"""Seconds for which the last sample is held, so that the arm gets to the end of the path."""
_AIR_GAPS = (0.05, 0.025)
"""Metres between the scene and a path in the air, tried in turn."""


def plan_segment(motion: Trajectory, planner: SegmentPlanner, speed: float) -> Segment:
    """The segment that plays `motion` at this share of its speed. Raises `Stop` if that fails the check."""
    last = len(motion.t) - 1
    if last / speed > _MOST_ROWS:
        raise InputError(f"That would be {last / speed:,.0f} samples; the limit is {_MOST_ROWS:,}. Raise --speed.")
    first_row = 0 if speed == 1 else -round(1 / speed)  # a resampled motion leaves its rest one sample early
    places = np.arange(first_row, (last + 1) / speed + _HOLD / planner.period) * speed
    nearest = np.rint(places).astype(int).clip(0, last)
    joints = motion.joints[nearest] if speed == 1 else resample(motion.joints, places)

    force = None if motion.force is None else motion.force[nearest]
    scene = None if motion.scene is None else motion.scene[nearest]
    played = planner.timed(joints, force, scene)
    planner.require("The plan, from rest to rest,", "Transfer again.", played, planner.touching)

    window = 1 + 2 * round(EARLY_OR_LATE / planner.period)
    load = maximum_filter1d(norm(motion.wrench[:, :3]), window)
    segment = planner.segment(joints, _phase_names(motion.phases, places), load[nearest], places.clip(0))
    return _with_waiting_off_plan(segment)


def _phase_names(phases: tuple[Phase, ...], places: Array) -> Array:
    """The phase at each place in the samples. A sample that two share is the task's, or else the later one's."""
    firsts = [phase.first for phase in phases]
    index = (np.searchsorted(firsts, places, side="right") - 1).clip(0)
    for number, phase in enumerate(phases):
        if phase.name == TASK:
            index[(places >= phase.first) & (places <= phase.last)] = number
    return np.array([phase.name for phase in phases])[index]


def _with_waiting_off_plan(segment: Segment) -> Segment:
    """Of the rows that wait at the plan's first sample, only the last counts as that sample."""
    next_sample = np.append(segment.sample[1:], np.inf)
    waiting = (segment.sample == 0) & (next_sample == 0)
    return replace(segment, sample=np.where(waiting, OFF_PLAN, segment.sample))


def in_the_air(plan: Plan, contact: Contact, planner: SegmentPlanner) -> tuple[Trajectory, float]:
    """The plan drawn back along the way in until it touches nothing, with the scene at rest; and by how many metres."""
    what, failures = "The path in the air", []
    for gap in _AIR_GAPS:
        distance = contact.entry_depth(plan) + gap
        try:
            joints = planner.shifted(plan.trajectory.joints, -distance * contact.entry, what)
            planner.require(what, "Place the robot elsewhere, and transfer again.", joints, planner.clear)
        except Stop as error:
            failures.append(error)
        else:
            return Trajectory(plan.trajectory.t, joints, phases=plan.trajectory.phases), distance
    raise failures[0]
