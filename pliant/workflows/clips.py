"""Runs, plans and playbacks as clips."""

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.world import World
from pliant.report.clip import Clip
from pliant.toolkit.tasks.contact.task import Trace
from pliant.toolkit.trajectory import Trajectory
from pliant.workflows.playing import Played
from pliant.workflows.results import Evaluation, Rehearsal

Moved = Evaluation | Rehearsal | Played
"""The results that hold a motion."""


def of_motion(title: str, world: World, motion: Trajectory, frame: Array | None = None) -> Clip:
    """`frame` (time, 4, 4) moves the task's frame."""
    frame = np.broadcast_to(world.frame, (len(motion.t), 4, 4)) if frame is None else frame
    force = np.zeros((len(motion.t), 3)) if motion.force is None else motion.force
    return Clip(title, world.placed_spec(), motion.t, motion.everything(world), frame, force)


def of_result(result: Moved) -> Clip:
    if isinstance(result, Evaluation):
        world = result.world.configured(result.task.configure)
        return _of_trace(f"{result.task.section} on {result.robot}", world, result.trace)
    if not isinstance(result, Rehearsal | Played) or result.playback is None:
        raise InputError("That holds no motion. View a run, a plan, or a contact evaluation or playback that finished.")
    return _of_trace(
        f"The plan as played on {result.playback.world.robot}", result.playback.world, result.playback.trace
    )


def _of_trace(title: str, world: World, trace: Trace) -> Clip:
    scene = np.array([trace.scene[name] for name in world.scene_joints]).reshape(-1, len(trace.t)).T
    return of_motion(title, world, Trajectory(trace.t, trace.joints, trace.force @ world.frame[:3, :3].T, scene))
