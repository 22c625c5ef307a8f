"""Unloading the tool after a force trip."""

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.control.controller import RobotState
from pliant.toolkit.polyline import lengths_along
from pliant.transfer.drivers.driver import Stop
from pliant.transfer.playback.log import BACK_OUT
from pliant.transfer.playback.loop import PlaybackLoop
from pliant.transfer.playback.probe import force_size
from pliant.transfer.playback.segments import NEAR_SPEED, SegmentPlanner

BACKING_DISTANCE = 0.12
"""Metres after which backing out is given up."""
_UNLOADED, _CLEARING = 3.0, 0.2
"""Backing out ends when the force has been below so many newtons for so many seconds."""
_MOST_RETRACED = 10_000
"""Rows."""


def way_back(planner: SegmentPlanner, went: Array, distance: float) -> Array:
    """Joints (time, joint) back along `went`, for about so many metres of the tool."""
    backwards = went[::-1][:_MOST_RETRACED]
    travelled = lengths_along(planner.points(backwards))
    rows = 1 + np.searchsorted(travelled, distance)
    return planner.retraced(went[-rows:], NEAR_SPEED)


def way_along(planner: SegmentPlanner, pose: Array, direction: Array) -> Array | None:
    """Joints (time, joint) that take the tool straight from `pose` along `direction`. None if they fail the check."""
    try:
        path = planner.line(pose, direction, (0, BACKING_DISTANCE), NEAR_SPEED, "Backing out")
        planner.require("Backing out", "", path, planner.touching)
    except Stop:
        return None
    return path


def back_out(loop: PlaybackLoop, planner: SegmentPlanner, path: Array) -> bool:
    """Follow `path` until the tool is unloaded. Returns whether it is. The force guard counts from the present load."""
    clearing_rows = _CLEARING / planner.period
    unloaded_rows = 0

    def is_clear(state: RobotState) -> bool:
        nonlocal unloaded_rows
        unloaded_rows = unloaded_rows + 1 if force_size(state) < _UNLOADED else 0
        return unloaded_rows >= clearing_rows

    loop.play(planner.segment(path, BACK_OUT, force_size(loop.state)), until=is_clear)
    return unloaded_rows > 0
