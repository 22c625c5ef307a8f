"""Closed-form IK of the iiwa, and of any arm built like it: a ball shoulder, a hinge elbow and a ball wrist.

The tool's pose fixes the centre of the wrist. Shoulder, elbow and wrist are then a triangle with three known sides,
which gives the elbow's bend. The triangle can still swing about the line from shoulder to wrist: that is the elbow
angle, the arm's one redundancy. With it chosen, the orientations of the upper arm and the forearm are known, and the
three joints of the shoulder and the three of the wrist are Euler angles. Each of shoulder, elbow and wrist can also
bend the other way to the same effect, which makes eight branches.
"""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np

from pliant import poses
from pliant.arrays import Array, cross, norm
from pliant.toolkit.kinematics import Chain

ELBOW = 3
"""The elbow's index among the joints."""
_ROLLS, _BENDS = slice(0, None, 2), slice(1, None, 2)
"""The joints that turn about the arm's length, and those across it: shoulder, elbow and wrist."""
_TOLERANCE = 2e-3
"""In metres and radians. Models round π, and some offset a joint by half a millimetre; Newton's method mends that."""
_SHORTEST_LINK = 0.01
"""Metres. With a shorter upper arm or forearm there is no triangle to solve."""
_NEARLY_STRAIGHT = 0.1
"""Radians. Only an elbow that is bent less than this at some pose may pass through straight beside it."""
_TINY = 1e-300
"""Metres. It keeps a wrist that lies in the shoulder from dividing by zero."""


def _branches() -> tuple[Array, Array]:
    """The signs and the shifts (branch, joint) that turn one solution into each of the eight."""
    signs, shifts = np.ones((8, 7)), np.zeros((8, 7))
    for branch, reversals in enumerate(itertools.product([False, True], repeat=3)):
        for bend in itertools.compress((1, 3, 5), reversals):
            signs[branch, bend] = -1
            shifts[branch, [bend - 1, bend + 1]] += np.pi  # the rolls on either side make up for it
    return signs, shifts


_BRANCH_SIGNS, _BRANCH_SHIFTS = _branches()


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
        frames = np.array(list(itertools.accumulate(chain.links, np.matmul)))  # with every joint at zero
        axes, origins, T_base_tool = frames[:-1, :3, 2], frames[:-1, :3, 3], frames[-1]

        z = axes[0] * np.sign(axes[0] @ (origins[5] - origins[1]))  # along the arm, towards the wrist
        y = axes[1] - z * (z @ axes[1])
        if norm(y) < 0.5 or norm(z) < 0.5:  # each would be a unit vector on an iiwa
            return None
        y = y / norm(y)
        R_base_shoulder = np.column_stack([cross(y, z), y, z])

        local_axes = axes @ R_base_shoulder
        local_origins = (origins - origins[0]) @ R_base_shoulder
        if not _lies_along_z(local_axes, local_origins):
            return None
        shoulder, elbow, wrist = local_origins[_BENDS, 2]
        upper_arm, forearm = elbow - shoulder, wrist - elbow
        if min(upper_arm, forearm) <= _SHORTEST_LINK:
            return None

        T_base_shoulder = _frame(R_base_shoulder, origins[0] + shoulder * z)
        T_base_wrist = _frame(R_base_shoulder, origins[0] + wrist * z)
        signs = np.sign(local_axes[range(7), [2, 1, 2, 1, 2, 1, 2]])
        return cls(poses.inverse(T_base_shoulder), poses.inverse(T_base_tool) @ T_base_wrist, upper_arm, forearm, signs)

    @property
    def spins_about_tool_axis(self) -> bool:
        """Whether the last joint does nothing but spin the tool about its own z."""
        return bool(np.abs(self.T_tool_wrist[:2, 2:]).max() < _TOLERANCE)

    def solve(self, targets: Array, elbow_angles: Array) -> tuple[Array, Array]:
        """Joints (..., elbow angle, 8 branches, 7) for poses (..., 4, 4), and how far (...) each is out of reach.

        The elbow angle turns the elbow about the line from shoulder to wrist; at 0 it is furthest from the base.
        Joints are not wrapped into any range. Out of reach, the arm is stretched or folded towards the target.
        """
        T_shoulder_wrist = self._wrist(targets)
        R_shoulder_wrist = T_shoulder_wrist[..., :3, :3]
        wrist = T_shoulder_wrist[..., None, :3, 3]  # with an axis for the elbow angles
        distance = norm(wrist) + _TINY
        line = wrist / distance[..., None]

        # The triangle: the upper arm leans out from the line, and the forearm leans back to it.
        bend = self._bend(distance)
        lean_out = np.arctan2(self.forearm * np.sin(bend), self.upper_arm + self.forearm * np.cos(bend))[..., None]
        lean_back = bend[..., None] - lean_out
        outwards, elbow_axis = _elbow_directions(line, elbow_angles)

        # Each link's z runs along it, and its y is the elbow's axis.
        upper_x = line * np.sin(lean_out) - outwards * np.cos(lean_out)
        upper_z = line * np.cos(lean_out) + outwards * np.sin(lean_out)
        forearm_x = -line * np.sin(lean_back) - outwards * np.cos(lean_back)
        forearm_z = line * np.cos(lean_back) - outwards * np.sin(lean_back)
        R_shoulder_upper = np.stack([upper_x, elbow_axis, upper_z], axis=-1)
        R_forearm_wrist = np.stack([axis @ R_shoulder_wrist for axis in (forearm_x, elbow_axis, forearm_z)], axis=-2)

        elbow = np.broadcast_to(bend, outwards.shape[:-1])
        joints = np.stack([*_euler_zyz(R_shoulder_upper), elbow, *_euler_zyz(R_forearm_wrist)], axis=-1)
        branches = joints[..., None, :] * (_BRANCH_SIGNS * self.signs) + _BRANCH_SHIFTS

        too_far = distance - (self.upper_arm + self.forearm)
        too_near = abs(self.upper_arm - self.forearm) - distance
        shortfall = np.maximum(np.maximum(too_far, too_near), 0)
        return branches, shortfall[..., 0]

    def elbow_sides(self, targets: Array) -> Array:
        """±1 for each of closely and evenly spaced poses: it changes where the elbow must pass through straight.

        The poses give only the size of its bend. Where that touches zero, the smoother continuation is the true one.
        """
        bend = self._bend(norm(self._wrist(targets)[:, :3, 3]))
        padded = np.pad(bend, 2, constant_values=np.nan)
        # The comparisons are negated so that the ends, whose neighbours are NaN, can be minima too.
        is_minimum = ~(bend > padded[1:-3]) & ~(bend >= padded[3:-1])
        # Over five poses about a minimum, the elbow bends back, or crosses just before it, or crosses just after.
        continuations = np.array([[1, 1, 1, 1, 1], [1, 1, -1, -1, -1], [1, 1, 1, -1, -1]])
        sides = np.ones(len(targets))
        for pose in np.flatnonzero(is_minimum & (bend < _NEARLY_STRAIGHT)):
            roughness = np.nansum(np.diff(continuations * padded[pose : pose + 5], 2) ** 2, axis=1)
            smoothest = roughness.argmin()
            if smoothest == 1:
                sides[pose:] *= -1
            elif smoothest == 2:
                sides[pose + 1 :] *= -1
        return sides

    def _wrist(self, targets: Array) -> Array:
        """The wrist's poses (..., 4, 4) in the shoulder's frame, for the tool's in the base's."""
        return self.T_shoulder_base @ targets @ self.T_tool_wrist

    def _bend(self, distance: Array) -> Array:
        """The elbow's bend, from 0 to π, that puts the wrist at `distance` from the shoulder: the law of cosines."""
        a, b = self.upper_arm, self.forearm
        return np.arccos(np.clip((distance**2 - a * a - b * b) / (2 * a * b), -1, 1))


def _lies_along_z(axes: Array, origins: Array) -> bool:
    """Whether the rolls (joint, 3) all turn about the z axis itself, and the bends about lines along y that meet it."""
    should_be_zero = [axes[:, 0], axes[_ROLLS, 1], axes[_BENDS, 2], origins[:, 0], origins[_ROLLS, 1]]
    return bool(np.abs(np.concatenate(should_be_zero)).max() <= _TOLERANCE)


def _frame(rotation: Array, origin: Array) -> Array:
    """The pose (4, 4) with this rotation matrix and origin."""
    frame = np.eye(4)
    frame[:3, :3] = rotation
    frame[:3, 3] = origin
    return frame


def _elbow_directions(line: Array, elbow_angles: Array) -> tuple[Array, Array]:
    """Unit vectors (..., elbow angle, 3) across `line` (..., 1, 3): towards the elbow, and along the elbow's axis."""
    azimuth = np.arctan2(line[..., 1], line[..., 0])
    level = np.stack([-np.sin(azimuth), np.cos(azimuth), np.zeros_like(azimuth)], axis=-1)
    up = cross(line, level)
    cos, sin = np.cos(elbow_angles)[:, None], np.sin(elbow_angles)[:, None]
    return cos * up + sin * level, cos * level - sin * up


def _euler_zyz(R: Array) -> tuple[Array, Array, Array]:
    """Euler angles. The last comes from the sum of the outer two, which stays defined when the middle one is 0."""
    first = np.arctan2(R[..., 1, 2], R[..., 0, 2])
    middle = np.arctan2(np.hypot(R[..., 0, 2], R[..., 1, 2]), R[..., 2, 2])
    outer_sum = np.arctan2(R[..., 1, 0] - R[..., 0, 1], R[..., 0, 0] + R[..., 1, 1])
    return first, middle, outer_sum - first
