"""A quick estimate of the worst margin at each of many placements.

Only a few poses of the path are probed, and each takes its best solution, whether or not the arm could move from one to
the next. The cheap tests come first: plain distance, then IK and the joints' ranges. Only what passes those is shown
to MuJoCo, for torque and clearance.
"""

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.transfer.ik.arm import ROUGHLY_REACHED, Arm
from pliant.transfer.ik.limit_usage import LOOK_AHEAD, CellUsage, speed_shares
from pliant.transfer.planning.placement_space import PlacementSpace

_PROBES = 8
"""Poses of the path at which placements are scored."""
_SOLUTIONS = 9
"""Elbow angles, or random starts, at each."""
_SECTORS = 3
"""Parts of the elbow's circle. The best solution in each is kept, since they meet different obstacles."""
_PLACEMENTS_AT_ONCE = 256
"""It bounds the memory that their solutions take."""
_TOO_FAR = -1.0
"""The margin of a placement that is just too far from the path. It falls by 1 for each further metre."""
_OVERSPEED_SCALE = 1000
"""Excess speed counts this many times less than other excesses, since a path can be slowed."""


def estimated_margins(space: PlacementSpace, cell_usage: CellUsage, u: Array, placements: Array) -> Array:
    """(placement,): the worst margin over a few of the path's knots `u`. Below 0, something fails."""
    path, chain = cell_usage.path, cell_usage.arm.chain
    probes = u[np.linspace(0, len(u) - 1, _PROBES).round().astype(int)]
    base, frame = (np.broadcast_to(T, (len(placements), 4, 4)) for T in space.poses(placements))
    T_base_path = poses.inverse(base) @ frame @ poses.inverse(path.frame)
    targets = T_base_path[:, None] @ path.poses(probes)

    first_joint = chain.links[0, :3, 3]
    furthest = norm(targets[..., :3, 3] - first_joint).max(axis=1)
    too_far_by = np.maximum(furthest - space.reach + norm(first_joint), 0)
    margins = _TOO_FAR - too_far_by

    near = np.flatnonzero(too_far_by == 0)
    for start in range(0, len(near), _PLACEMENTS_AT_ONCE):
        rows = near[start : start + _PLACEMENTS_AT_ONCE]
        joints, usage = _best_by_sector(space.search_arm, targets[rows])
        reaches_every_probe = usage.min(axis=2).max(axis=1) < 1
        promising = np.nonzero((usage < 1) & reaches_every_probe[:, None, None])
        row, probe = rows[promising[0]], promising[1]
        if len(row):
            further = cell_usage.measure(joints[promising], probes[probe], base[row], frame[row]).max(axis=1)
            if path.timed:
                ahead = T_base_path[row] @ path.poses(probes + LOOK_AHEAD)[probe]
                further = np.maximum(further, _speed_usage(cell_usage.arm, joints[promising], ahead))
            usage[promising] = np.maximum(usage[promising], further)
        margins[rows] = 1 - usage.min(axis=2).max(axis=1)
    return margins


def _best_by_sector(arm: Arm, targets: Array) -> tuple[Array, Array]:
    """For `targets` (placement, probe, 4, 4), the joints (placement, probe, sector, joint) most within their ranges.

    Their usage (placement, probe, sector) comes second. A solution that misses its pose has one above 1.
    """
    joints, errors = arm.solutions(targets, _SOLUTIONS)
    usage = arm.usage(joints) + np.minimum(errors, 1) + np.where(errors > ROUGHLY_REACHED, 1, 0)
    usage = usage.reshape(*targets.shape[:2], _SECTORS, -1)
    joints = joints.reshape(*usage.shape, arm.size)
    best = (*np.indices(usage.shape[:-1]), usage.argmin(axis=-1))
    return joints[best], usage[best]


def _speed_usage(arm: Arm, joints: Array, ahead: Array) -> Array:
    """(sample,): the busiest joint's share of its speed, on the way from `joints` to the poses a moment `ahead`."""
    motion, jacobian = arm.chain.residual(joints, ahead, arm.fixed)
    usage = np.abs(speed_shares(arm, jacobian, motion)).max(axis=1)
    return np.minimum(usage, 1 + usage / _OVERSPEED_SCALE)
