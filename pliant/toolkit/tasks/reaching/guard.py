"""Keeps an arm clear of itself and its surroundings, by bending the joint velocity that it is asked for.

The guard is the collision model in a form that runs in batches on NumPy and on JAX. Every shape is a segment swept by
a ball and by a disc across it: that is a sphere, a capsule or a cylinder exactly, and it encloses anything else. The
gap of a pair is measured along the line between the nearest points of the two segments, so it never exceeds their
true distance. Exported policies hold a copy of this module, so it may need nothing but NumPy.
"""

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, cross, dot, matvec, namespace, norm

_PARALLEL = 1e-6
"""Keeps the nearest points of parallel segments finite."""
_NO_DISTANCE = 1e-9
"""Metres. Keeps the normal of segments that cross finite."""
_FLAT_ON = 0.05
"""The sine below which a disc meets the other shape with its face, so that the nearest point slides to its centre."""
_PROJECTIONS = 4
"""How many times `steer` corrects the pair that closes fastest."""
_PROJECTION_DAMPING = 1e-4
"""In (m/rad)². Keeps a correction small where no joint has a lever on the gap."""


@dataclass(frozen=True, eq=False)
class Guard:
    """Each field but the last is (2, pair, ...): the two shapes of each pair. Lengths are in metres."""

    link: Array
    """The number of joints that move the shape, which is also the index of the frame that it is fixed in."""
    centre: Array
    axis: Array
    half_length: Array
    ball: Array
    """The radius of the ball."""
    disc: Array
    """The radius of the disc."""
    margin: Array
    """(pair,) the gap to keep."""

    def gaps(self, frames: Array, slides: Array) -> tuple[Array, Array]:
        """Each pair's gap beyond its margin (sample, pair) and its gradient (sample, pair, joint).

        `frames` is (sample, joint + 1, 4, 4), as `Chain` gives them.
        """
        centres, axes = [], []
        for link, centre, axis in zip(self.link, self.centre, self.axis, strict=True):
            T_base_link = frames[:, link, :3]
            centres.append(matvec(T_base_link[..., :3], centre) + T_base_link[..., 3])
            axes.append(matvec(T_base_link[..., :3], axis))

        point, between = self._nearest_points(centres, axes)
        distance = norm(between)
        normal = between / (distance[..., None] + _NO_DISTANCE)
        gap = distance - self.ball.sum(0) - self.margin
        for side, towards_other in enumerate((-1, 1)):
            across = normal - axes[side] * dot(normal, axes[side])[..., None]
            sine = norm(across)
            gap = gap - self.disc[side] * sine
            point = point + across * (towards_other * self.disc[side] / (sine + _FLAT_ON))[..., None]
        return gap, self._gradient(frames, slides, point, normal)

    def _nearest_points(self, centres: list[Array], axes: list[Array]) -> tuple[Array, Array]:
        """The point of each first segment that is nearest to the second, and the vector to it from the second."""
        xp = namespace(centres[0])
        cosine = dot(axes[0], axes[1])
        along_first = dot(axes[0], centres[1] - centres[0])
        along_second = dot(axes[1], centres[1] - centres[0])
        first_half, second_half = self.half_length
        on_lines = (along_first - cosine * along_second) / (1 + _PARALLEL - cosine**2)
        on_first = xp.clip(on_lines, -first_half, first_half)
        on_second = xp.clip(on_first * cosine - along_second, -second_half, second_half)
        on_first = xp.clip(on_second * cosine + along_first, -first_half, first_half)
        point = centres[0] + on_first[..., None] * axes[0]
        return point, point - centres[1] - on_second[..., None] * axes[1]

    def _gradient(self, frames: Array, slides: Array, point: Array, normal: Array) -> Array:
        """(sample, pair, joint): how fast each joint parts the two shapes at `point`, along `normal`."""
        xp = namespace(frames)
        axes, origins = frames[:, :-1, :3, 2], frames[:, :-1, :3, 3]
        linear = xp.where(slides[:, None], axes, cross(origins, axes))
        angular = axes * ~slides[:, None]
        moment = cross(point, normal)
        rate = sum(
            normal[..., i, None] * linear[:, None, :, i] + moment[..., i, None] * angular[:, None, :, i]
            for i in range(3)
        )
        moves_shape = 1.0 * (np.arange(len(slides)) < self.link[..., None])
        return rate * (moves_shape[0] - moves_shape[1])


def steer(velocity: Array, low: Array, high: Array, gradients: Array, closing: Array) -> Array:
    """A velocity (sample, joint) in [low, high], near the one given, at which no gap shrinks faster than `closing`.

    The bounds always hold. The gaps are met by projecting onto the worst one a few times, by the joints that can help,
    so they are not certain to be.
    """
    xp = namespace(velocity, gradients)
    velocity = xp.clip(velocity, low, high)
    if not gradients.shape[1]:
        return velocity
    for _ in range(_PROJECTIONS):
        excess = -closing - matvec(gradients, velocity)
        worst = xp.take_along_axis(gradients, excess.argmax(-1)[:, None, None], 1)[:, 0]
        can_help = xp.where(worst > 0, velocity < high, velocity > low)
        direction = worst * can_help
        push = xp.maximum(excess.max(-1), 0) / (dot(direction, direction) + _PROJECTION_DAMPING)
        velocity = xp.clip(velocity + push[:, None] * direction, low, high)
    return velocity
