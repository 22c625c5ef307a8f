"""The first move: from wherever the arm stands to where a playback begins, by a route that passes the check."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from pliant.arrays import Array
from pliant.transfer.drivers.driver import Stop
from pliant.transfer.playback.segments import SegmentPlanner

_SPEED = 0.25
"""m/s of the tool."""
_DETOURS = (0.08, 0.2)
"""Metres by which the tool is drawn back along its axis at the corners of a detour."""
_KEPT_DISTANCE = 0.8
"""The share of its distance from an unprobed scene that the tool must keep on the way."""
_FAR = 1.0
"""Metres: the distance from the scene if there is none."""


def first_move(planner: SegmentPlanner, here: Array, goal: Array, pace: float, uncertainty: float) -> Array:
    """Joints (time, joint). The scene may be `uncertainty` metres from its planned place, so the tool keeps off it."""
    failures = []
    for corners in _routes(planner, here, goal):
        legs = itertools.pairwise([here, *corners, goal])
        path = np.concatenate([planner.between(start, end, _SPEED, pace) for start, end in legs])
        try:
            planner.require("The move to the start", "", path, planner.clear)
            _require_off_scene(planner, path, uncertainty)
        except Stop as error:
            failures.append(error)
        else:
            return path
    raise Stop(f"{failures[0]}Jog the arm clear, towards {in_degrees(goal)}.")


def in_degrees(joints: Array) -> str:
    """One pose, as a pendant shows it."""
    return f"({', '.join(f'{angle:.1f}' for angle in np.degrees(joints))})°"


def _routes(planner: SegmentPlanner, here: Array, goal: Array) -> Iterator[list[Array]]:
    """The corners of each route to try: none; poses drawn back from the goal, and from both ends; then home."""

    def drawn_back(pose: Array, distance: float) -> Array:
        tool_axis = planner.chain.forward(pose)[:3, 2]
        return planner.shifted(pose[None], -distance * tool_axis, "A detour")[0]

    yield []
    for distance in _DETOURS:
        with suppress(Stop):
            yield [drawn_back(goal, distance)]
            yield [drawn_back(here, distance), drawn_back(goal, distance)]
    yield [planner.world.home]
    with suppress(Stop):
        yield [planner.world.home, drawn_back(goal, _DETOURS[-1])]


def _require_off_scene(planner: SegmentPlanner, path: Array, uncertainty: float) -> None:
    """The tool may come about as near to the scene as it is at either end of the path, or as `uncertainty`."""
    world = planner.world
    tool_and_scene = [
        one.startswith("tool/") and (other.startswith("scene/") or other in world.contacts)
        for one, other in planner.clear.names
    ]
    measured = planner.clear.measure(planner.timed(path).everything(world), world.base, world.frame)
    distance = measured.distance[:, tool_and_scene].min(axis=1, initial=_FAR)
    if distance.min() < _KEPT_DISTANCE * min(uncertainty, distance[0], distance[-1]):
        raise Stop(f"The move to the start would pass {1000 * distance.min():.0f} mm from the unprobed scene. ")
