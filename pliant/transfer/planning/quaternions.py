"""The turns between the orientations of a path. Quaternions are (..., 4) in the order wxyz."""

import numpy as np

from pliant.arrays import Array, cross, dot, norm
from pliant.transfer.planning.segments import unit


def product(a: Array, b: Array) -> Array:
    """The turn `b` followed by the turn `a`, both about the world's axes."""
    scalar = a[..., 0] * b[..., 0] - dot(a[..., 1:], b[..., 1:])
    vector = a[..., :1] * b[..., 1:] + b[..., :1] * a[..., 1:] + cross(a[..., 1:], b[..., 1:])
    return np.concatenate([scalar[..., None], vector], axis=-1)


def from_rotation_vector(rotation: Array) -> Array:
    """The quaternion that turns about `rotation` (..., 3) by its length in radians."""
    half = norm(rotation)[..., None] / 2
    return np.concatenate([np.cos(half), np.sin(half) * unit(rotation)], axis=-1)


def turns(quaternions: Array) -> Array:
    """The rotation vectors (pose - 1, 3), in the world's axes, from each of `quaternions` to the next."""
    step = product(quaternions[1:], quaternions[:-1] * [1, -1, -1, -1])
    angle = 2 * np.arctan2(norm(step[:, 1:]), step[:, 0])
    return angle[:, None] * unit(step[:, 1:])


def without_spin(quaternions: Array) -> Array:
    """Orientations with the same z axes, each spun about its own to lie nearest to the one before."""
    half_spun = quaternions[:, ::-1] * [-1, 1, -1, 1]  # times k: half a turn about its own z
    step = np.arctan2(dot(half_spun[1:], quaternions[:-1]), dot(quaternions[1:], quaternions[:-1]))
    angle = np.append(0, np.cumsum(step))[:, None]
    return np.cos(angle) * quaternions + np.sin(angle) * half_spun
