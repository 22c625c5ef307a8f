"""Runs, plans and playbacks as clips."""

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.world import World
from pliant.report.clip import Clip
from pliant.toolkit.trajectory import Trajectory
from pliant.workflows.playing import Played
from pliant.workflows.results import Evaluation, Rehearsal

Moved = Evaluation | Rehearsal | Played
"""The results that hold a motion."""


def of_motion(title: str, world: World, motion: Trajectory, frame: Array | None = None) -> Clip:
    """The clip of a motion in `world`. `frame` (time, 4, 4) moves the task's frame."""
    frame = np.broadcast_to(world.frame, (len(motion.t), 4, 4)) if frame is None else frame
    force = np.zeros((len(motion.t), 3)) if motion.force is None else motion.force
    return Clip(title, world.placed_spec(), motion.t, motion.everything(world), frame, force)


def of_result(result: Moved) -> Clip:
    """The clip of what an evaluation or a playback did."""
    if isinstance(result, Evaluation):
        world = result.world.configured(result.task.configure)
        return of_motion(f"{result.task.section} on {result.robot}", world, result.trace.trajectory(world))
    if not isinstance(result, Rehearsal | Played) or result.playback is None:
        raise InputError("That holds no motion. View a run, a plan, or a contact evaluation or playback that finished.")
    world = result.playback.world
    return of_motion(f"The plan as played on {world.robot}", world, result.playback.trace.trajectory(world))
