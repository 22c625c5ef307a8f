"""Closed-form IK of the iiwa, and of any arm built like it: a ball shoulder, a hinge elbow and a ball wrist."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np

from pliant import poses
from pliant.arrays import Array, cross, norm
from pliant.toolkit.kinematics import Chain

_TOLERANCE = 2e-3
"""In metres and radians. Models round π, and some offset a joint by half a millimetre; Newton's method mends that."""
_BENDS = np.array(list(itertools.product([0, 1], repeat=3)))
# Bending the shoulder, elbow or wrist the other way turns the rolls on either side of it by half a turn.
_SIGN = np.insert(1.0 - 2 * _BENDS, [0, 1, 2, 3], 1, axis=1)
_SHIFT = np.pi * _BENDS @ [[1, 0, 1, 0, 0, 0, 0], [0, 0, 1, 0, 1, 0, 0], [0, 0, 0, 0, 1, 0, 1]]


@dataclass(frozen=True, eq=False)
class Iiwa:
    """In the shoulder's frame the arm lies along z at zero, and its joints turn about z y z y z y z, times `signs`."""

    T_shoulder_base: Array
    T_tool_wrist: Array
    upper_arm: float
    forearm: float
    signs: Array

    @classmethod
    def recognise(cls, chain: Chain) -> Self | None:
        """The closed form of `chain`, if its geometry has one."""
        if len(chain.slides) != 7 or chain.slides.any():
            return None
        *joints, tool = itertools.accumulate(chain.links, np.matmul)
        axes, origins = np.array(joints)[:, :3, 2], np.array(joints)[:, :3, 3]
        z = axes[0] * np.sign(axes[0] @ (origins[5] - origins[1]))
        y = axes[1] - z * (z @ axes[1])
        if norm(y) < 0.5 or norm(z) < 0.5:
            return None
        y = y / norm(y)
        R = np.column_stack([cross(y, z), y, z])
        axes, origins = axes @ R, (origins - origins[0]) @ R
        signs = axes[range(7), [2, 1, 2, 1, 2, 1, 2]]
        misfit = [axes[:, 0], axes[::2, 1], axes[1::2, 2], origins[:, 0], origins[::2, 1]]
        shoulder, elbow, wrist = origins[1::2, 2]
        if np.abs(np.concatenate(misfit)).max() > _TOLERANCE or not shoulder + 0.01 < elbow < wrist - 0.01:
            return None
        frames = np.tile(np.eye(4), (2, 1, 1))
        frames[:, :3, :3], frames[:, :3, 3] = R, joints[0][:3, 3] + np.outer([shoulder, wrist], z)
        lengths = elbow - shoulder, wrist - elbow
        return cls(poses.inverse(frames[0]), poses.inverse(tool) @ frames[1], *lengths, np.sign(signs))

    @property
    def spins_about_tool_axis(self) -> bool:
        """Whether the last joint does nothing but spin the tool about its own z."""
        return bool(np.abs(self.T_tool_wrist[:2, 2:]).max() < _TOLERANCE)

    def _bend(self, distance: Array) -> Array:
        a, b = self.upper_arm, self.forearm
        return np.arccos(np.clip((distance**2 - a * a - b * b) / (2 * a * b), -1, 1))

    def elbow_sides(self, targets: Array) -> Array:
        """±1 for each of closely and evenly spaced poses: it changes where the elbow must pass through straight.

        The poses give only the size of its bend. Where that touches zero, the smoother continuation is the true one.
        """
        bend = self._bend(norm((self.T_shoulder_base @ targets @ self.T_tool_wrist)[:, :3, 3]))
        bend, sides = np.pad(bend, 2, constant_values=np.nan), np.ones(len(targets))
        lowest = ~(bend[2:-2] > bend[1:-3]) & ~(bend[2:-2] >= bend[3:-1]) & (bend[2:-2] < 0.1)
        choices = np.array([[1, 1, 1, 1, 1], [1, 1, -1, -1, -1], [1, 1, 1, -1, -1]])
        for at in np.flatnonzero(lowest):
            choice = np.nansum(np.diff(choices * bend[at : at + 5], 2) ** 2, axis=1).argmin()
            sides[at + choice - 1 :] *= -1 if choice else 1
        return sides

    def solve(self, targets: Array, elbow_angles: Array) -> tuple[Array, Array]:
        """Joints (..., elbow angle, 8 branches, 7) for poses (..., 4, 4), and how far (...) each is out of reach.

        The elbow angle turns the elbow about the line from shoulder to wrist; at 0 it is furthest from the base.
        Joints are not wrapped into any range. Out of reach, the arm is stretched or folded towards the target.
        """
        a, b = self.upper_arm, self.forearm
        T = (self.T_shoulder_base @ targets @ self.T_tool_wrist)[..., None, :3, :]
        distance = norm(T[..., 3]) + 1e-300
        n, q4 = T[..., 3] / distance[..., None], self._bend(distance)
        beta = np.arctan2(b * np.sin(q4), a + b * np.cos(q4))[..., None]  # the upper arm's lean from n
        gamma = q4[..., None] - beta
        azimuth = np.arctan2(n[..., 1], n[..., 0])
        side = np.stack([-np.sin(azimuth), np.cos(azimuth), 0 * azimuth], -1)
        up = cross(n, side)
        cos, sin = np.cos(elbow_angles)[:, None], np.sin(elbow_angles)[:, None]
        out, y = cos * up + sin * side, cos * side - sin * up  # towards the elbow, and along its axis
        x3, z3 = n * np.sin(beta) - out * np.cos(beta), n * np.cos(beta) + out * np.sin(beta)
        x4, z4 = -n * np.sin(gamma) - out * np.cos(gamma), n * np.cos(gamma) - out * np.sin(gamma)
        R_forearm_wrist = np.stack([x4 @ T[..., 0, :, :3], y @ T[..., 0, :, :3], z4 @ T[..., 0, :, :3]], -2)
        q1, q2, q3 = _zyz(np.stack([x3, y, z3], -1))
        joints = np.stack([q1, q2, q3, q4 + 0 * q1, *_zyz(R_forearm_wrist)], -1)
        shortfall = np.maximum(distance - (a + b), abs(a - b) - distance)[..., 0]
        return joints[..., None, :] * (_SIGN * self.signs) + _SHIFT, np.maximum(shortfall, 0)


def _zyz(R: Array) -> tuple[Array, Array, Array]:
    """Euler angles. The last comes from the sum of the outer two, which stays defined when the middle one is 0."""
    first = np.arctan2(R[..., 1, 2], R[..., 0, 2])
    total = np.arctan2(R[..., 1, 0] - R[..., 0, 1], R[..., 0, 0] + R[..., 1, 1])
    return first, np.arctan2(np.hypot(R[..., 0, 2], R[..., 1, 2]), R[..., 2, 2]), total - first
