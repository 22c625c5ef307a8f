"""The tool path of a contact skill, with an approach and a retreat so that it starts and ends at rest and clear."""

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.toolkit.profiles import minimum_jerk, ramp
from pliant.toolkit.tasks.contact.task import Trace
from pliant.transfer.files import Waypoints

STANDOFF = 0.05
"""Metres: how far back along its axis the tool starts, and how far from the surface it ends."""
_APPROACH, _PAUSE = 1.0, 0.4
"""Seconds for the approach, and for the lagging servo to settle before the task begins."""
_BRAKING, _RETREAT = 0.2, 1.4
"""Seconds in which the tool loses the speed that the task ends with, and in which it then backs away."""
_SAMPLES_AT_REST = 2
"""At each end, so that the poses themselves show that the path rests there."""


def resampled(trace: Trace, values: Array, rate_hz: float) -> Array:
    """`values` (time, column) of one episode, at `rate_hz`."""
    t = np.arange(round(trace.t[-1] * rate_hz) + 1) / rate_hz
    return np.column_stack([np.interp(t, trace.t, column) for column in values.T])


def contact_waypoints(
    trace: Trace, tool_axis: Array, stiffness: float | None, rate_hz: float, oriented: bool
) -> tuple[Waypoints, tuple[float, float]]:
    """Waypoints in the task frame, and the times at which the task begins and ends.

    The load fades as the tool backs out of a surface of `stiffness`; None stands for a latch, which lets go at once.
    """
    task = resampled(trace, trace.position, rate_hz)
    task_force = resampled(trace, trace.force, rate_hz)
    approach = _approach(task[0], tool_axis, rate_hz)
    depth = float(norm(task_force[-1])) / stiffness if stiffness else 0.0
    retreat, load = _retreat(task, tool_axis, depth, rate_hz)

    position = np.concatenate([approach, task, retreat])
    force = np.concatenate([np.zeros_like(approach), task_force, load[:, None] * task_force[-1]])
    t = np.arange(len(position)) / rate_hz
    scene = None
    if trace.scene:
        scene = resampled(trace, np.column_stack(list(trace.scene.values())), rate_hz)
        scene = np.pad(scene, [(len(approach), len(retreat)), (0, 0)], mode="edge")
    quaternion = None
    if oriented:
        quaternion = np.tile(poses.quaternion(poses.pointing(tool_axis)), (len(t), 1))
    task_times = t[len(approach)], t[len(approach) + len(task) - 1]
    return Waypoints(position, quaternion, t, force, scene), task_times


def _approach(start: Array, tool_axis: Array, rate_hz: float) -> Array:
    """Positions (time, 3) from the standoff to `start`, with a pause there."""
    t = np.arange(round((_APPROACH + _PAUSE) * rate_hz)) / rate_hz
    remaining = 1 - minimum_jerk(t - _SAMPLES_AT_REST / rate_hz, _APPROACH)
    return start - STANDOFF * remaining[:, None] * tool_axis


def _retreat(task: Array, tool_axis: Array, depth: float, rate_hz: float) -> tuple[Array, Array]:
    """Positions (time, 3) that brake after `task` and back out from `depth`, and the share of the load left at each."""
    count = round((_BRAKING + _RETREAT) * rate_hz) + _SAMPLES_AT_REST
    t = np.arange(1, count + 1) / rate_hz
    coasted = (t - ramp(t, _BRAKING))[:, None] * (task[-1] - task[-2]) * rate_hz
    backed = (depth + STANDOFF) * minimum_jerk(t - _BRAKING, _RETREAT)
    load = np.clip(1 - backed / depth, 0, 1) if depth else np.zeros(count)
    return task[-1] + coasted - backed[:, None] * tool_axis, load
