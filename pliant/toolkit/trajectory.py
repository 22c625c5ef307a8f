"""Joint samples in time, with their loads and phases, and where they came from."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World

MAX_SAMPLES = 1_000_000
APPROACH, TASK, RETREAT = "approach", "task", "retreat"
"""The phases that every plan has. The first and the last may be a single sample."""


class Phase(NamedTuple):
    """A named stretch of a trajectory. It shares its `last` sample with the `first` of the next."""

    name: str
    first: int
    last: int


@dataclass(frozen=True)
class Source:
    """What was read from a user's file, so that a result can say it."""

    columns: tuple[str, ...] = ()
    """The headings that were used, as the file spells them."""
    ignored: tuple[str, ...] = ()
    """The headings that were not."""
    duration: float | None = None
    """Seconds from the first row to the last, if the file has times."""


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Joint samples. The arm is at rest before the first and after the last."""

    t: Array
    joints: Array
    """(time, joint)."""
    force: Array | None = None
    """(time, 3) that the tool applies to its surroundings, in the world's axes."""
    scene: Array | None = None
    """(time, joint) of the world's other joints: moving fingers, and then the scene's own."""
    rounding: float = 0.0
    """The last decimal of the file that `joints` came from."""
    velocity: Array | None = None
    """(time, joint), if the file states it."""
    acceleration: Array | None = None
    """(time, joint), if the file states it beside the velocity."""
    fingers: dict[str, Array] = field(default_factory=dict)
    """(time,) for each of the world's `fingers` that the file has a column for."""
    source: Source = Source()
    moment: Array | None = None
    """(time, 3) that the tool applies about its tool point, in the world's axes."""
    phases: tuple[Phase, ...] = ()
    """In order of time."""

    @property
    def wrench(self) -> Array:
        """(time, 6): the force and then the moment, with zeros for what is not given."""
        none = np.zeros((len(self.t), 3))
        return np.hstack([none if part is None else part for part in (self.force, self.moment)])

    def span(self, name: str) -> tuple[int, int]:
        """The first sample of the first phase of this name, and the last sample of the last."""
        phases = [phase for phase in self.phases if phase.name == name]
        return phases[0].first, phases[-1].last

    def between(self, first: int, end: int) -> "Trajectory":
        """The samples from `first` up to `end`, without phases."""

        def part(values: Array | None) -> Array | None:
            return None if values is None else values[first:end]

        return Trajectory(
            self.t[first:end],
            self.joints[first:end],
            part(self.force),
            part(self.scene),
            self.rounding,
            part(self.velocity),
            part(self.acceleration),
            {name: values[first:end] for name, values in self.fingers.items()},
            self.source,
            part(self.moment),
        )

    def everything(self, world: World) -> Array:
        """(time, joint): the arm's joints and then the world's others."""
        others = self.scene
        if others is None:
            others = np.tile(world.model.qpos0[world.size :], (len(self.t), 1))
        return np.column_stack([self.joints, others])


def around_task(first: int, last: int, count: int) -> tuple[Phase, ...]:
    """The phases of `count` samples, of which those from `first` to `last` are the task."""
    return Phase(APPROACH, 0, first), Phase(TASK, first, last), Phase(RETREAT, last, count - 1)


def derivatives(t: Array, joints: Array) -> tuple[Array, Array, Array]:
    """Speed (..., time - 1, joint) between samples; and speed and acceleration (..., time, joint) at them."""
    step = np.diff(t)[..., None]
    between = np.diff(joints, axis=-2) / step
    if between.shape[-2] < 2:
        return between, np.zeros_like(joints) + between.sum(-2, keepdims=True), np.zeros_like(joints)
    inner = 2 * np.diff(between, axis=-2) / (step[..., 1:, :] + step[..., :-1, :])
    acceleration = np.concatenate([inner[..., :1, :], inner, inner[..., -1:, :]], axis=-2)
    leaving = between - acceleration[..., :-1, :] * step / 2
    arriving = between[..., -1:, :] + inner[..., -1:, :] * step[..., -1:, :] / 2
    return between, np.concatenate([leaving, arriving], axis=-2), acceleration
