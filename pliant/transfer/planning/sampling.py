"""A curve as samples in time, from rest to rest, with the wanted poses and the loads."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.kinematics import POSE
from pliant.toolkit.trajectory import Trajectory, around_task
from pliant.transfer.ik.curve import Curve
from pliant.transfer.planning import timing
from pliant.transfer.planning.launch import run_up
from pliant.transfer.planning.loads import sampled_force
from pliant.transfer.planning.solution import Request
from pliant.transfer.planning.timed_spline import End

_SAMPLES_PER_KNOT = 16
"""Of a curve that is sampled only to find where it fails."""


class CurveSamples(NamedTuple):
    """A curve's motion from rest to rest. Each array has a row for every sample."""

    trajectory: Trajectory
    poses: Array
    """That the tool should have."""
    u: Array
    """During a run-up or run-out it stays at that end of the path."""
    errors: Array
    on_curve: slice
    """All but the run-up and the run-out."""
    on_path: slice
    """From the first pose to the last. A lead-in is on the curve, but before this."""


def sample_curve(
    world: World, collision_model: CollisionModel, curve: Curve, request: Request, slow_down: float
) -> CurveSamples:
    """`curve` at the request's rate, with a run-up and a run-out at the ends where a timed path is moving."""
    path, rate_hz = curve.path, request.rate_hz
    if path.timed:
        u, between_poses = timing.as_given(path, slow_down, rate_hz)
    else:
        u = _untimed_samples(curve, request, slow_down)
        between_poses = slice(0, len(u))
    joints, wanted, errors = curve.sampled(u)

    before, after = _run_up_and_out(curve, joints, rate_hz)
    padding = (len(before), len(after))
    on_curve = slice(len(before), len(before) + len(u))
    on_path = slice(len(before) + between_poses.start, len(before) + between_poses.stop)
    joints = np.concatenate([before, joints, after])
    padded_u = np.pad(u, padding, mode="edge")
    trajectory = Trajectory(
        t=np.arange(len(joints)) / rate_hz,
        joints=joints,
        scene=path.scene(padded_u),
        source=path.waypoints.source,
        phases=around_task(on_path.start, on_path.stop - 1, len(joints)),
    )

    force = sampled_force(world, collision_model, path, u, trajectory.between(on_curve.start, on_curve.stop))
    if force is not None:
        trajectory = replace(trajectory, force=np.pad(force, (padding, (0, 0)), mode="edge"))
    tool_poses = _wanted_poses(curve, joints, wanted, on_curve)
    return CurveSamples(trajectory, tool_poses, padded_u, np.pad(errors, padding), on_curve, on_path)


def _untimed_samples(curve: Curve, request: Request, slow_down: float) -> Array:
    """u at each sample of an untimed path."""
    if curve.broken:  # any timing can show where it fails
        knots = np.arange(len(curve.u))
        return np.interp(np.linspace(0, knots[-1], _SAMPLES_PER_KNOT * knots[-1] + 1), knots, curve.u)
    return timing.within_limits(curve, request.timing, slow_down, request.rate_hz)


def _run_up_and_out(curve: Curve, joints: Array, rate_hz: float) -> tuple[Array, Array]:
    """The samples that must come before `joints` and after them. There are none where the path rests."""
    path = curve.path
    before, after = joints[:0], joints[:0]
    if path.timed and path.ends[0] is End.MOVING:
        before = run_up(joints, curve.arm, rate_hz)
    if path.timed and path.ends[1] is End.MOVING:
        after = run_up(joints[::-1], curve.arm, rate_hz)[::-1]
    return before, after


def _wanted_poses(curve: Curve, joints: Array, wanted: Array, on_curve: slice) -> Array:
    """(time, 4, 4): the path's poses `wanted`, where it has them. What it leaves free is as `joints` have it."""
    tool_poses = curve.base @ curve.arm.chain.forward(joints)
    if curve.path.fixed == POSE:
        tool_poses[on_curve] = wanted
    else:
        tool_poses[on_curve, :3, 3] = wanted[:, :3, 3]
    return tool_poses
