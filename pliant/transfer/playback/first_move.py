"""The first move: from wherever the arm stands to where a playback begins, by a route that passes the check."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.drivers.sunrise.client import Stop
from pliant.transfer.playback.segments import Mover

_SPEED = 0.25
"""m/s of the tool."""
_DETOURS = (0.08, 0.2)
"""Metres by which the tool is drawn back along its axis at the corners of a detour."""


def first_move(mover: Mover, here: Array, goal: Array, pace: float, doubt: float) -> Array:
    """Joints (time, joint). The scene may be `doubt` metres from its planned place, so the tool keeps off it."""
    failure = None
    for corners in _routes(mover, here, goal):
        legs = [mover.between(start, end, _SPEED, pace) for start, end in itertools.pairwise([here, *corners, goal])]
        try:
            return _checked(mover, np.concatenate(legs), doubt)
        except Stop as error:
            failure = failure or error
    raise Stop(f"{failure}Jog the arm clear, towards ({', '.join(f'{angle:.1f}' for angle in np.degrees(goal))})°.")


def _routes(mover: Mover, here: Array, goal: Array) -> Iterator[list[Array]]:
    """The corners of each route to try: none; poses drawn back from the goal, and from both ends; then home."""

    def back(joints: Array, distance: float) -> Array:
        return mover.shifted(joints[None], -distance * mover.chain.forward(joints)[:3, 2], "A detour")[0]

    yield []
    for distance in _DETOURS:
        with suppress(Stop):
            yield [back(goal, distance)]
            yield [back(here, distance), back(goal, distance)]
    yield [mover.world.home]
    with suppress(Stop):
        yield [mover.world.home, back(goal, _DETOURS[-1])]


def _checked(mover: Mover, path: Array, doubt: float) -> Array:
    world, collision_model = mover.world, mover.clear
    mover.require("The move to the start", "", path, collision_model)
    unsure = [
        a.startswith("tool/") and (b.startswith("scene/") or b in world.contacts) for a, b in collision_model.names
    ]
    reading = collision_model.measure(Trajectory(np.arange(len(path)), path).everything(world), world.base, world.frame)
    distance = reading.distance[:, unsure].min(axis=1, initial=1)
    if distance.min() < 0.8 * min(doubt, distance[0], distance[-1]):
        raise Stop(f"The move to the start would pass {1000 * distance.min():.0f} mm from the unprobed scene. ")
    return path
