"""Poses as (..., 4, 4) matrices, and their conversions. Quaternions are wxyz.

SciPy's `Rotation` is not used: importing it would take a third of the time that `pliant check` has.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pliant.arrays import Array, cross, matvec, norm
from pliant.errors import InputError

PoseLike: TypeAlias = str | Sequence[float] | Array
"""`X,Y,Z` or `X,Y,Z,QW,QX,QY,QZ`, as text or as numbers, or a 4 x 4 matrix."""
_FARTHEST = 1e6
"""Metres. No cell is larger."""
_RIGID = 1e-4
"""By how much a matrix that was typed or rounded may differ from a rigid transform."""
_NO_LENGTH = 1e-6
"""Of a quaternion that has no direction to speak of."""


def pose(position: ArrayLike = (0.0, 0.0, 0.0), quaternion: ArrayLike = (1.0, 0.0, 0.0, 0.0)) -> Array:
    """The pose with this position (..., 3) and quaternion (..., 4), which need not be of unit length."""
    position, quaternion = np.asarray(position, float), np.asarray(quaternion, float)
    # At this length, products of two components carry the rotation matrix's factor of 2.
    scaled = quaternion * (np.sqrt(2) / norm(quaternion)[..., None])
    w, x, y, z = np.moveaxis(scaled, -1, 0)
    T = np.zeros((*np.broadcast_shapes(position.shape[:-1], w.shape), 4, 4))
    T[..., 0, 0], T[..., 0, 1], T[..., 0, 2] = 1 - y * y - z * z, x * y - w * z, x * z + w * y
    T[..., 1, 0], T[..., 1, 1], T[..., 1, 2] = x * y + w * z, 1 - x * x - z * z, y * z - w * x
    T[..., 2, 0], T[..., 2, 1], T[..., 2, 2] = x * z - w * y, y * z + w * x, 1 - x * x - y * y
    T[..., :3, 3] = position
    T[..., 3, 3] = 1
    return T


def quaternion(T: Array) -> Array:
    """The unit quaternion of a pose or rotation matrix, with w >= 0."""
    R = T[..., :3, :3]
    trace = np.einsum("...ii->...", R)
    outer = np.empty((*R.shape[:-2], 4, 4))  # 4 q qᵀ, whose largest row is q to within its length
    outer[..., 1:, 1:] = R + R.mT + (1 - trace)[..., None, None] * np.eye(3)
    outer[..., 0, 1:] = outer[..., 1:, 0] = (R - R.mT)[..., [2, 0, 1], [1, 2, 0]]
    outer[..., 0, 0] = 1 + trace
    largest = np.einsum("...ii->...i", outer).argmax(-1)
    q = np.take_along_axis(outer, largest[..., None, None], -2)[..., 0, :]
    return q / np.copysign(norm(q), q[..., 0])[..., None]


def without_sign_flips(quaternions: Array) -> Array:
    """The same orientations (time, 4), each with the sign that is nearer to the one before."""
    flips = (quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0
    signs = np.cumprod(np.append(1, np.where(flips, -1, 1)))
    return quaternions * signs[:, None]


def inverse(T: Array) -> Array:
    """T_b_a for poses T_a_b (..., 4, 4)."""
    result = np.zeros_like(T)
    result[..., :3, :3] = T[..., :3, :3].mT
    result[..., :3, 3], result[..., 3, 3] = -matvec(result[..., :3, :3], T[..., :3, 3]), 1
    return result


def turn(axis: ArrayLike, angle: ArrayLike, position: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """The pose that is turned by `angle` (...) about the unit vector `axis`."""
    half = np.asarray(angle, float)[..., None] / 2
    return pose(position, np.concatenate([np.cos(half), np.sin(half) * np.asarray(axis)], -1))


def pointing(direction: ArrayLike, position: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """The pose whose z axis is turned the short way onto `direction` (..., 3); straight down, about y."""
    z = np.asarray(direction, float)
    z = z / norm(z)[..., None]
    q = np.concatenate([1 + z[..., 2:], cross(np.array([0.0, 0.0, 1.0]), z)], -1)
    return pose(position, np.where(norm(q)[..., None] < _NO_LENGTH / 10, [0.0, 0.0, 1.0, 0.0], q))


def apply(T: Array, points: Array) -> Array:
    """Points (..., 3) of frame b in frame a, for poses T_a_b."""
    return matvec(T[..., :3, :3], points) + T[..., :3, 3]


def parse(value: PoseLike, what: str) -> Array:
    """A user's pose as a matrix. `what` names it in errors."""
    form = f"{what} must be X,Y,Z or X,Y,Z,QW,QX,QY,QZ in metres, not {value!r}."
    try:
        numbers = np.array(value.split(",") if isinstance(value, str) else value, float)
    except (TypeError, ValueError):
        raise InputError(form) from None
    if numbers.shape not in ((3,), (7,), (4, 4)) or not (np.abs(numbers) < _FARTHEST).all():
        raise InputError(form)
    if numbers.ndim == 2:
        if not np.allclose(pose(numbers[:3, 3], quaternion(numbers)), numbers, atol=_RIGID):
            raise InputError(f"{what} is not a rigid transform: its upper left 3 x 3 block must be a rotation.")
        return pose(numbers[:3, 3], quaternion(numbers))
    if len(numbers) == 7 and norm(numbers[3:]) < _NO_LENGTH:
        raise InputError(f"{what} has a zero quaternion. Write 1,0,0,0 for no rotation.")
    return pose(numbers[:3], numbers[3:]) if len(numbers) == 7 else pose(numbers)


def to_json(T: Array) -> dict[str, list[float]]:
    """The arguments of `pose`, as plain lists."""
    return {"position": T[:3, 3].tolist(), "quaternion": quaternion(T).tolist()}


def to_text(T: Array) -> str:
    """A pose as the text that `parse` takes."""
    return ",".join(f"{round(number, 6) + 0:.8g}" for number in (*T[:3, 3], *quaternion(T)))
