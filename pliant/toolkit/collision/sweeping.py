"""How near shapes come along a motion, between its samples too.

Over a straight line in joint space a pair's room changes by no more than its sweep, so the line is safe if the room at
its two ends adds up to that. The other lines are halved, until they are safe or show a violation.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.collision.model import SIGHT, CollisionModel, Measurement

_RESOLUTION = 1e-4
"""Metres. A line is not halved once no shape can have moved further than this from one of its ends."""


class _Lines(NamedTuple):
    """Straight lines in joint space. Each end is the joints and then the force, and has a room for every pair."""

    sample: Array
    """The sample that each line follows."""
    start: Array
    end: Array
    start_room: Array
    end_room: Array


class Proximity:
    """For each sample, the pair with the least room from there until the next sample."""

    def __init__(self, world: World, collision_model: CollisionModel, count: int) -> None:
        self._world, self._collision_model = world, collision_model
        self.room = np.full(count, np.inf)
        self.distance = np.full(count, np.inf)
        self.pair = np.zeros(count, int)
        self._least_distance = np.inf

    @property
    def clearance(self) -> float | None:
        """The least distance between shapes that need the clearance, if any came within sight."""
        return self._least_distance if self._least_distance < self._collision_model.clearance + SIGHT - 1e-9 else None

    def add(self, first: int, joints: Array, force: Array, measurement: Measurement) -> None:
        """Take in the consecutive samples that begin at `first`, and the lines between them."""
        collision_model, world = self._collision_model, self._world
        if not len(collision_model.names):
            return
        samples = first + np.arange(len(joints))
        self._note(samples, measurement.distance, measurement.room)

        states, room = np.column_stack([joints, force]), measurement.room
        pending = [_Lines(samples[:-1], states[:-1], states[1:], room[:-1], room[1:])]
        while pending:
            lines = self._doubtful(pending.pop())
            if not len(lines.sample):
                continue
            middle = (lines.start + lines.end) / 2
            measurement = collision_model.measure(middle[:, :-3], world.base, world.frame, force=middle[:, -3:])
            self._note(lines.sample, measurement.distance, measurement.room)
            first_halves = lines._replace(end=middle, end_room=measurement.room)
            second_halves = lines._replace(start=middle, start_room=measurement.room)
            if 2 * len(middle) > collision_model.chunk:  # one after the other, so that memory stays bounded
                pending += [first_halves, second_halves]
            else:
                pending.append(_Lines(*map(np.concatenate, zip(first_halves, second_halves, strict=True))))

    def require_clear_of_scene(self, samples: Array, distance: Array) -> None:
        """At these samples, what the tool may touch of the task's scene needs the clearance like anything else."""
        collision_model = self._collision_model
        touched = collision_model.touches & collision_model.in_scene & np.isfinite(collision_model.needed)
        if touched.any():
            room = np.where(
                touched & (distance < collision_model.clearance), distance - collision_model.clearance, np.inf
            )
            self._note(samples, distance, room)

    def _doubtful(self, lines: _Lines) -> _Lines:
        """Those on which shapes could meet unseen. One that fails at an end needs no closer look."""
        sweep = np.abs(lines.end - lines.start) @ self._collision_model.sweep.T
        could_meet = (lines.start_room + lines.end_room < sweep) & (sweep > 2 * _RESOLUTION)
        ends_are_clear = np.minimum(lines.start_room, lines.end_room).min(axis=1) >= 0
        doubtful = could_meet.any(axis=1) & ends_are_clear
        return _Lines(*(values[doubtful] for values in lines))

    def _note(self, samples: Array, distance: Array, room: Array) -> None:
        collision_model = self._collision_model
        needs_clearance = (
            (distance - room >= collision_model.clearance - 1e-9) & ~collision_model.standing & ~collision_model.touches
        )
        self._least_distance = min(self._least_distance, float(distance.min(where=needs_clearance, initial=np.inf)))

        pair, each = room.argmin(axis=1), np.arange(len(samples))
        least = room[each, pair]
        np.minimum.at(self.room, samples, least)
        is_worst = least == self.room[samples]
        self.pair[samples[is_worst]] = pair[is_worst]
        self.distance[samples[is_worst]] = distance[each, pair][is_worst]
