"""How near shapes come along a motion, between its samples too.

Over a straight line in joint space a pair's room changes by no more than its sweep, so the line is safe if the room at
its two ends adds up to that. The other lines are halved, until they are safe or show a violation.
"""

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.collision.model import SIGHT, CollisionModel, Measurement

_RESOLUTION = 1e-4
"""Metres. A line is not halved once no shape can have moved further than this from one of its ends."""


class Proximity:
    """For each sample, the pair with the least room from there until the next sample."""

    def __init__(self, world: World, collision_model: CollisionModel, count: int) -> None:
        self._world, self._gauge = world, collision_model
        self.room = np.full(count, np.inf)
        self.distance = np.full(count, np.inf)
        self.pair = np.zeros(count, int)
        self._least_distance = np.inf

    @property
    def clearance(self) -> float | None:
        """The least distance between shapes that need the clearance, if any came within sight."""
        return self._least_distance if self._least_distance < self._gauge.clearance + SIGHT - 1e-9 else None

    def add(self, first: int, joints: Array, force: Array, measurement: Measurement) -> None:
        """Take in the consecutive samples that begin at `first`, and the lines between them."""
        collision_model, world = self._gauge, self._world
        if not len(collision_model.names):
            return
        samples = first + np.arange(len(joints))
        self._note(samples, measurement.distance, measurement.room)

        states = np.column_stack([joints, force])
        pending = [(samples[:-1], states[:-1], states[1:], measurement.room[:-1], measurement.room[1:])]
        while pending:
            lines = pending.pop()
            doubtful = self._doubtful(*lines[1:])
            if not doubtful.any():
                continue
            samples, start, end, start_room, end_room = (values[doubtful] for values in lines)
            middle = (start + end) / 2
            measurement = collision_model.measure(middle[:, :-3], world.base, world.frame, force=middle[:, -3:])
            self._note(samples, measurement.distance, measurement.room)
            halves = [
                (samples, start, middle, start_room, measurement.room),
                (samples, middle, end, measurement.room, end_room),
            ]
            if 2 * len(samples) > collision_model.chunk:
                pending += halves
            else:
                pending.append(tuple(np.concatenate(both) for both in zip(*halves, strict=True)))  # pyright: ignore

    def require_clear_of_scene(self, samples: Array, distance: Array) -> None:
        """At these samples, what the tool may touch of the task's scene needs the clearance like anything else."""
        collision_model = self._gauge
        touched = collision_model.touches & collision_model.in_scene & np.isfinite(collision_model.needed)
        if touched.any():
            room = np.where(
                touched & (distance < collision_model.clearance), distance - collision_model.clearance, np.inf
            )
            self._note(samples, distance, room)

    def _doubtful(self, start: Array, end: Array, start_room: Array, end_room: Array) -> Array:
        """(line,): whether shapes could meet unseen on each. One that fails at an end needs no closer look."""
        sweep = np.abs(end - start) @ self._gauge.sweep.T
        could_meet = (start_room + end_room < sweep) & (sweep > 2 * _RESOLUTION)
        return np.logical_and(could_meet.any(axis=1), np.minimum(start_room, end_room).min(axis=1) >= 0)

    def _note(self, samples: Array, distance: Array, room: Array) -> None:
        collision_model = self._gauge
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
