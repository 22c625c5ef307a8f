"""The force at each sample of a plan, such that no waypoint's force falls between two samples unseen."""

import numpy as np

from pliant.arrays import Array, matvec, norm
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.trajectory import Trajectory, derivatives
from pliant.transfer.planning.path import ToolPath


def sampled_force(
    world: World, collision_model: CollisionModel, path: ToolPath, u: Array, motion: Trajectory
) -> Array | None:
    """The force (sample, 3) for `motion`, whose samples are at the path's `u`.

    Each waypoint's force goes, at its full size, to the nearest sample. Where several meet at one sample, as when a
    pose is repeated, it gets one that overloads a joint if there is any, and otherwise the largest.
    """
    force = path.force(u)
    if force is None or path.waypoints.force is None:
        return None
    given = path.waypoints.force @ path.frame[:3, :3].T
    sample = np.searchsorted((u[:-1] + u[1:]) / 2, path.given)

    rivals = (np.diff(sample) == 0) & np.diff(given, axis=0).any(axis=1)
    contested = np.flatnonzero(np.isin(sample, sample[1:][rivals]))
    overloads = np.zeros(len(given), bool)
    if len(contested):
        overloads[contested] = _overloads(world, collision_model, motion, sample[contested], given[contested])

    ranked = np.lexsort((norm(given), overloads, sample))
    winners = ranked[np.append(np.diff(sample[ranked]) > 0, True)]
    force[sample[winners]] = given[winners]
    return force


def _overloads(
    world: World, collision_model: CollisionModel, motion: Trajectory, samples: Array, forces: Array
) -> Array:
    """For each of `forces`, whether a joint would pass its torque limit under it at its sample of `motion`."""
    chain, everything = Chain.of(world).on(world.base), motion.everything(world)
    _, velocity, acceleration = derivatives(motion.t, motion.joints)
    overloads = np.zeros(len(samples), bool)
    for start in range(0, len(samples), collision_model.chunk):
        rows = slice(start, start + collision_model.chunk)
        at = samples[rows]
        torque = collision_model.measure(everything[at], world.base, world.frame, velocity[at], acceleration[at]).torque
        jacobian = chain.linearise(motion.joints[at])[1]
        torque = torque + matvec(jacobian[:, :3].mT, forces[rows])
        overloads[rows] = (np.abs(torque) > world.limits.torque).any(axis=1)
    return overloads
