"""The envelope: how far from the plan, along the compliant axes, a feedback mode may take the tool."""

import itertools
from contextlib import suppress

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.polyline import lengths_along
from pliant.toolkit.tasks.contact.placed_task import PlacedTask
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.drivers.driver import Stop
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import scene_joints
from pliant.transfer.playback.segments import SegmentPlanner

_SHARES = (1, 0.7, 0.5, 0.35, 0.25)
"""Of the widest envelope that is allowed, tried in turn."""
_SPACING = 0.01
"""Metres between the poses at which the envelope is checked. The checker also sweeps from each to the next."""


def checked_envelope(plan: Plan, planner: SegmentPlanner, task: ContactTask, most: float) -> float:
    """The widest envelope that passes the check, in metres, from `most` down to a quarter of it. Raises if none."""
    *wider, narrowest = (share * most for share in _SHARES)
    for envelope in wider:
        with suppress(Stop):
            _check_envelope(plan, planner, task, envelope)
            return envelope
    _check_envelope(plan, planner, task, narrowest)
    return narrowest


def _check_envelope(plan: Plan, planner: SegmentPlanner, task: ContactTask, envelope: float) -> None:
    """The arm must keep its ranges, torques and distances with the tool anywhere in the envelope.

    The plan is gone through once for each offset of a grid, to and fro, so that each pose is next to the one before.
    """
    along = _rows_along(plan)
    grid = _grid(envelope, len(task.axes)) @ PlacedTask(task, plan.world.frame).axes
    offsets = np.repeat(grid, len(along), axis=0)
    rows = np.resize(np.concatenate([along, along[::-1]]), len(offsets))

    what = f"The envelope of {1000 * envelope:g} mm around the plan"
    trajectory = plan.trajectory
    joints = planner.shifted(trajectory.joints[rows], offsets, what)
    force = None if trajectory.force is None else trajectory.force[rows]
    scene = None if trajectory.scene is None else trajectory.scene[rows]
    if plan.world.latched:  # the scene goes where the tool takes it, until the task ends
        held_at = plan.poses[rows.clip(max=plan.task_span[1]), :3, 3] + offsets
        scene = scene_joints(plan.world, held_at)
    planner.require_places(what, "Lower guard.envelope, or play --mode trajectory.", joints, force, scene)


def _rows_along(plan: Plan) -> Array:
    """The plan's rows from the task's start to the plan's end, about `_SPACING` apart along the tool's path."""
    first = plan.task_span[0]
    travelled = lengths_along(plan.poses[first:, :3, 3])
    marks = np.linspace(0, travelled[-1], 2 + int(travelled[-1] / _SPACING))
    return first + np.unique(np.searchsorted(travelled, marks))


def _grid(envelope: float, axes: int) -> Array:
    """Offsets (offset, axis) that fill the envelope, in an order in which each is next to the one before."""
    across = np.linspace(-envelope, envelope, 1 + 2 * int(np.ceil(envelope / _SPACING)))
    lines = np.array(list(itertools.product(across, repeat=axes))).reshape(-1, len(across), axes)
    lines[1::2] = lines[1::2, ::-1].copy()
    return lines.reshape(-1, axes)
