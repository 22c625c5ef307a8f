"""Forward kinematics and Jacobians of a serial chain, batched over leading axes, on NumPy or JAX arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pliant import poses
from pliant.arrays import Array, cross, matmul, matvec, namespace, norm
from pliant.models.world import TIP, World

POSITION, AXIS, POSE = 3, 5, 6
"""What a target fixes, as a count of coordinates: the tool point; that and the tool's z axis; or the whole pose."""
TRACKING_DAMPING = 1e-6
"""For a Newton step that follows a moving target once a period. It bounds the step at a singularity."""
_ERROR_DAMPING = 0.05
"""A Newton step is also damped by this share of its squared error, so that it is short from afar."""
_TINY_SINE = 1e-15
"""Gives a direction to no turn and to half a turn, where any will do. float32 can still square it."""


@dataclass(frozen=True, eq=False)
class Chain:
    """T_base_tool(q) = links[0] Z(q1) links[1] ... Z(qn) links[n], where Z turns about z or slides along it."""

    links: Array
    """(joint + 1, 4, 4)."""
    slides: Array
    """(joint,): whether each joint slides."""

    @classmethod
    def of(cls, world: World) -> Self:
        """From the robot's base to its tool point, read from MuJoCo's own kinematics at zero."""
        data = world.placed(np.eye(4)).posed(np.zeros(world.size))
        tip = data.site(TIP)
        joints = poses.pointing(data.xaxis[: world.size], data.xanchor[: world.size])
        tool = poses.pose(tip.xpos, data.site_xquat[tip.id])
        frames = np.concatenate([[np.eye(4)], joints, [tool]])
        return cls(poses.inverse(frames[:-1]) @ frames[1:], world.slides)

    def on(self, base: Array) -> Self:
        """The same chain, seen from a frame in which its base has the pose `base`."""
        return type(self)(np.concatenate([[base @ self.links[0]], self.links[1:]]), self.slides)

    def then(self, other: "Chain") -> Self:
        """`other`, carried at the end of this chain."""
        links = np.concatenate([self.links[:-1], other.on(self.links[-1]).links])
        return type(self)(links, np.concatenate([self.slides, other.slides]))

    @property
    def reach(self) -> float:
        """A bound on the distance from the first joint to the tool, not counting the travel of slides."""
        return float(norm(self.links[1:, :3, 3]).sum())

    @cached_property
    def _terms(self) -> Array:
        """(joint, 4, 16): Z(q) links[i + 1] is linear in [1, cos q, sin q, q]."""
        Z = np.zeros((len(self.slides), 4, 4, 4))
        turns = ~self.slides
        Z[:, 0] = np.where(turns[:, None, None], np.diag([0, 0, 1, 1]), np.eye(4))
        Z[turns, 1, :2, :2] = [[1, 0], [0, 1]]  # times cos q
        Z[turns, 2, :2, :2] = [[0, -1], [1, 0]]  # times sin q
        Z[self.slides, 3, 2, 3] = 1  # times q
        return (Z @ self.links[1:, None]).reshape(-1, 4, 16)

    def frames(self, q: Array) -> list[Array]:
        """Each joint's frame and then the tool's, each (sample, 4, 4)."""
        xp = namespace(q)
        flat = q.reshape(-1, q.shape[-1]).T
        basis = xp.stack([xp.ones_like(flat), xp.cos(flat), xp.sin(flat), flat], axis=-1)
        steps = (basis @ self._terms).reshape(*flat.shape, 4, 4)
        frames = [xp.broadcast_to(self.links[0], steps.shape[1:])]
        for step in steps:
            frames.append(matmul(frames[-1], step))
        return frames

    def forward(self, q: Array) -> Array:
        """The tool's pose (..., 4, 4) at joints (..., joint)."""
        return self.frames(q)[-1].reshape(*q.shape[:-1], 4, 4)

    def linearise(self, q: Array) -> tuple[Array, Array]:
        """The tool's pose, and its Jacobian (..., 6, joint): linear then angular velocity, in the base's axes."""
        xp = namespace(q)
        *joints, tool = self.frames(q)
        axes = xp.stack([frame[:, :3, 2] for frame in joints], axis=1)
        origins = xp.stack([frame[:, :3, 3] for frame in joints], axis=1)
        J = jacobian(axes, origins, tool[:, :3, 3], self.slides)
        return tool.reshape(*q.shape[:-1], 4, 4), J.reshape(*q.shape[:-1], 6, q.shape[-1])

    def residual(self, q: Array, target: Array, fixed: int) -> tuple[Array, Array]:
        """The error (..., fixed) from the tool to the poses `target`, and the Jacobian (..., fixed, joint) to it."""
        xp = namespace(q)
        T, J = self.linearise(q)
        error = target[..., :3, 3] - T[..., :3, 3]
        if fixed == POSITION:
            return error, J[..., :3, :]
        R, wanted = T[..., :3, :3], target[..., :3, :3]
        turn = _turn(R, wanted, fixed)
        if fixed == AXIS:  # a spin about the tool's z is free, so only the turns about its x and y count
            across = R[..., :2].mT
            turn = matvec(across, turn)
            J = xp.concatenate([J[..., :3, :], matmul(across, J[..., 3:, :])], axis=-2)
        return xp.concatenate([error, turn], axis=-1), J

    def newton(self, q: Array, target: Array, fixed: int, damping: float = 1e-12) -> Array:
        """The joints after one damped least-norm step from `q` towards the poses `target`."""
        error, J = self.residual(q, target, fixed)
        return q + least_norm(J, error, damping + _ERROR_DAMPING * norm(error) ** 2)


def _turn(R: Array, wanted: Array, fixed: int) -> Array:
    """The rotation vector (..., 3) from the rotations `R` to `wanted`; for `AXIS`, from z axis to z axis."""
    xp = namespace(R)
    if fixed == AXIS:
        sine = cross(R[..., 2], wanted[..., 2])
        cosine = xp.einsum("...i,...i->...", R[..., 2], wanted[..., 2])
    else:
        D = matmul(wanted, R.mT)
        sine = (D - D.mT)[..., [2, 0, 1], [1, 2, 0]] / 2
        cosine = (D[..., 0, 0] + D[..., 1, 1] + D[..., 2, 2] - 1) / 2
    sine = sine + _TINY_SINE * R[..., 0]
    size = norm(sine)
    return sine * (xp.arctan2(size, cosine) / size)[..., None]


def point_jacobian(axes: Array, origins: Array, point: Array, slides: Array) -> Array:
    """(..., 3, joint): the velocity of a point (..., 3), from each joint's axis and origin (..., joint, 3)."""
    linear = cross(axes, point[..., None, :] - origins)
    if slides.any():
        linear = namespace(axes).where(slides[:, None], axes, linear)
    return linear.mT


def jacobian(axes: Array, origins: Array, point: Array, slides: Array) -> Array:
    """(..., 6, joint): the `point_jacobian`, and below it the angular velocity."""
    xp = namespace(axes)
    linear = point_jacobian(axes, origins, point, slides).mT
    angular = xp.where(slides[:, None], 0.0, axes) if slides.any() else axes
    return xp.concatenate([linear, angular], axis=-1).mT


def least_norm(J: Array, motion: Array, damping: Array | float) -> Array:
    """The smallest joint motion (..., joint) that gives `motion` (..., row), by damped least squares."""
    xp = namespace(J, motion)
    gram = matmul(J, J.mT) + xp.asarray(damping)[..., None, None] * np.eye(J.shape[-2])
    return matvec(J.mT, xp.linalg.solve(gram, motion[..., None])[..., 0])


def smallest_singular_value(J: Array) -> Array:
    """The distance to a singularity: of J (..., row, joint), in metres and radians."""
    gram = J @ J.mT if J.shape[-2] <= J.shape[-1] else J.mT @ J
    return np.sqrt(np.maximum(np.linalg.eigvalsh(gram)[..., 0], 0))
