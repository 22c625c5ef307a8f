"""A log as the motion that it records: planned against measured, and how well the deadlines were kept."""

import numpy as np

from pliant.models.world import World
from pliant.toolkit.tasks.contact.task import Trace
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import delayed, in_task_frame, scene_joints
from pliant.transfer.playback.log import Log
from pliant.transfer.playback.rehearsal import Playback
from pliant.transfer.playback.sensing import Flange

_ON_TIME = 0.0005


def played(log: Log) -> Log:
    """The rows in which the plan itself was streamed."""
    return log[np.isin(log.phase, ("approach", "task", "retreat")) & (log.sample >= 0) & log.fresh]


def playback_of(log: Log, plan: Plan, world: World, delay: int, touching: bool) -> Playback | None:
    """On the plan's clock, whatever the speed. A latched scene's joints follow from where the tool is in `world`."""
    if len(rows := played(log)) < 2:
        return None
    flange, nearest = Flange.of(world), np.rint(rows.sample).astype(int).clip(max=len(plan.poses) - 1)
    points, scene = flange.point(rows.measured), plan.trajectory.everything(world)[nearest, world.size :]
    if touching and world.latched and (held := rows.phase == "task").any():
        scene[held] = scene_joints(world, points[held])
    position, force = in_task_frame(world, points, delayed(rows.force[::-1], delay)[::-1])
    stiffness, joints = np.zeros((len(rows), 1, 1)), dict(zip(world.scene_joints, scene.T, strict=True))
    trace = Trace(rows.sample / plan.rate_hz, position, force, stiffness, rows.measured, joints)
    return Playback(trace, in_task_frame(world, flange.point(rows.planned), force)[0], world)


def timing(log: Log, rate_hz: float) -> dict[str, float]:
    """`slip_ms` is how much longer the plan took than it should: a missed deadline is never made up for."""
    rows = played(log)
    deadlines = rows.t - rows.late
    return {
        "on_time": float((log.late <= _ON_TIME).mean()),
        "late_p99_ms": float(1000 * np.quantile(log.late, 0.99)),
        "late_max_ms": float(1000 * log.late.max()),
        "slip_ms": round(float(1000 * (deadlines[-1] - deadlines[0] - (len(rows) - 1) / rate_hz)), 2) + 0.0,
    }
