"""A motion in a world as a clip, which is what `report` draws."""

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.report.clip import Clip
from pliant.toolkit.trajectory import Trajectory


def clip_of(title: str, world: World, motion: Trajectory, frames: Array | None = None) -> Clip:
    """The clip of a motion in `world`. `frames` (time, 4, 4) moves the task frame."""
    samples = len(motion.t)
    if frames is None:
        frames = np.broadcast_to(world.frame, (samples, 4, 4))
    force = np.zeros((samples, 3)) if motion.force is None else motion.force
    return Clip(title, world.placed_spec(), motion.t, motion.everything(world), frames, force)
