"""The force at each sample of a plan, such that no waypoint's force falls between two samples unseen."""

import numpy as np

from pliant.arrays import Array, matvec, norm
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.trajectory import Trajectory, derivatives
from pliant.transfer.planning.path import ToolPath


def sampled_force(
    world: World, collision_model: CollisionModel, path: ToolPath, u: Array, trajectory: Trajectory
) -> Array | None:
    """The force (sample, 3) for `trajectory`, whose samples are at the path's `u`.

    Each waypoint's force goes, at its full size, to the nearest sample. Where several meet at one sample, as when a
    pose is repeated, it gets one that overloads a joint if there is any, and otherwise the largest.
    """
    force = path.force(u)
    if force is None or path.waypoints.force is None:
        return None
    given = path.waypoints.force @ path.frame[:3, :3].T
    sample = np.searchsorted((u[:-1] + u[1:]) / 2, path.given)

    same_sample_other_force = (np.diff(sample) == 0) & np.diff(given, axis=0).any(axis=1)
    contested = np.flatnonzero(np.isin(sample, sample[1:][same_sample_other_force]))
    overloads = np.zeros(len(given), bool)
    if len(contested):
        overloads[contested] = _overloads(world, collision_model, trajectory, sample[contested], given[contested])

    ranked = np.lexsort((norm(given), overloads, sample))  # by sample, then by overload, then by size
    is_last_of_its_sample = np.append(np.diff(sample[ranked]) > 0, True)
    winners = ranked[is_last_of_its_sample]
    force[sample[winners]] = given[winners]
    return force


def _overloads(
    world: World, collision_model: CollisionModel, trajectory: Trajectory, samples: Array, forces: Array
) -> Array:
    """For each of `forces`, whether a joint would pass its torque limit under it at its sample of `trajectory`."""
    chain, everything = Chain.of(world).on(world.base), trajectory.everything(world)
    _, velocity, acceleration = derivatives(trajectory.t, trajectory.joints)
    overloads = np.zeros(len(samples), bool)
    for start in range(0, len(samples), collision_model.chunk):
        rows = slice(start, start + collision_model.chunk)
        at = samples[rows]
        torque = collision_model.measure(everything[at], world.base, world.frame, velocity[at], acceleration[at]).torque
        jacobian = chain.linearise(trajectory.joints[at])[1]
        torque = torque + matvec(jacobian[:, :3].mT, forces[rows])
        overloads[rows] = (np.abs(torque) > world.limits.torque).any(axis=1)
    return overloads
