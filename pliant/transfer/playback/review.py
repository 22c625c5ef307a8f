"""A log as the motion that it records: planned against measured, and how well the deadlines were kept."""

import numpy as np

from pliant.models.world import World
from pliant.toolkit.tasks.contact.task import Trace
from pliant.toolkit.trajectory import TASK
from pliant.transfer.drivers.sensing import Flange
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import in_task_frame, scene_joints
from pliant.transfer.playback.log import Log
from pliant.transfer.playback.rehearsal import Playback
from pliant.transfer.playback.spring import delayed

_ON_TIME = 0.0005
"""Seconds after its deadline within which a target counts as on time."""


def played(log: Log) -> Log:
    """The rows in which the plan itself was streamed, and the robot answered."""
    return log[log.on_plan & (log.sample >= 0) & log.fresh]


def playback_of(log: Log, plan: Plan, world: World, delay: int, touching: bool) -> Playback | None:
    """The motion on the plan's clock, whatever the speed. None if the log holds none of the plan.

    `delay` is the age of the force reading in rows. If the tool was `touching` the scene and holding a latch, the
    scene's joints follow from where the tool was in `world`.
    """
    rows = played(log)
    if len(rows) < 2:
        return None
    flange = Flange.of(world)
    points = flange.point(rows.measured)
    nearest = np.rint(rows.sample).astype(int).clip(max=len(plan.poses) - 1)
    scene = plan.trajectory.everything(world)[nearest, world.size :]
    held = rows.phase == TASK
    if touching and world.latched and held.any():
        scene[held] = scene_joints(world, points[held])

    force_without_delay = delayed(rows.force[::-1], delay)[::-1]
    position, force = in_task_frame(world, points, force_without_delay)
    planned = in_task_frame(world, flange.point(rows.planned), force_without_delay)[0]
    no_stiffness = np.zeros((len(rows), 1, 1))
    scene_by_name = dict(zip(world.scene_joints, scene.T, strict=True))
    trace = Trace(rows.sample / plan.rate_hz, position, force, no_stiffness, rows.measured, scene_by_name)
    return Playback(trace, planned, world)


def timing(log: Log, rate_hz: float) -> dict[str, float]:
    """How late the targets went. `slip_ms` is how much longer the plan took for it: no missed deadline is made up."""
    rows = played(log)
    deadlines = rows.t - rows.late
    slip = deadlines[-1] - deadlines[0] - (len(rows) - 1) / rate_hz
    return {
        "on_time": float((log.late <= _ON_TIME).mean()),
        "late_p99_ms": float(1000 * np.quantile(log.late, 0.99)),
        "late_max_ms": float(1000 * log.late.max()),
        "slip_ms": round(float(1000 * slip), 2) + 0.0,  # adding zero turns -0.0 into 0.0
    }
