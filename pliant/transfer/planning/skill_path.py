"""The tool path of a contact skill, with an approach and a retreat so that it starts and ends at rest and clear."""

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.toolkit.profiles import minimum_jerk, ramp
from pliant.toolkit.tasks.contact.task import Trace
from pliant.transfer.files import Waypoints

STANDOFF = 0.05
"""How far back along its axis the tool starts, and how far from the surface it ends."""
_APPROACH, _PAUSE, _BRAKING, _RETREAT = 1.0, 0.4, 0.2, 1.4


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
    position, force = resampled(trace, trace.position, rate_hz), resampled(trace, trace.force, rate_hz)
    before = np.arange(round((_APPROACH + _PAUSE) * rate_hz)) / rate_hz
    after = np.arange(1, round((_BRAKING + _RETREAT) * rate_hz) + 3) / rate_hz
    approach = position[0] - STANDOFF * (1 - minimum_jerk(before - 2 / rate_hz, _APPROACH))[:, None] * tool_axis
    depth = norm(force[-1]) / stiffness if stiffness else 0.0
    back = (depth + STANDOFF) * minimum_jerk(after - _BRAKING, _RETREAT)
    coast = (after - ramp(after, _BRAKING))[:, None] * (position[-1] - position[-2]) * rate_hz
    load = np.clip(1 - back / depth, 0, 1) if depth else 0 * back

    position = np.concatenate([approach, position, position[-1] + coast - back[:, None] * tool_axis])
    force = np.concatenate([0 * approach, force, load[:, None] * force[-1]])
    scene = None
    if trace.scene:
        scene = resampled(trace, np.column_stack(list(trace.scene.values())), rate_hz)
        scene = np.pad(scene, [(len(before), len(after)), (0, 0)], mode="edge")
    t = np.arange(len(position)) / rate_hz
    quaternion = np.tile(poses.quaternion(poses.pointing(tool_axis)), (len(t), 1)) if oriented else None
    return Waypoints(position, quaternion, t, force, scene), (t[len(before)], t[-len(after) - 1])
