"""Keeps an arm clear of itself and the floor, by bending the joint velocity that it is asked for.

Every shape is a segment swept by a ball and by a disc across it: that is a sphere, a capsule or a cylinder exactly,
and it encloses anything else. The gap of a pair is measured along the line between the nearest points of the two
segments, so it never exceeds their true distance. Runs on NumPy and on JAX.
"""

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, cross, dot, matvec, namespace, norm


@dataclass(frozen=True, eq=False)
class Guard:
    """Each field but the last is (2, pair, ...): the two shapes of each pair."""

    link: Array
    """The number of joints that move the shape, which is also the index of the frame that it is fixed in."""
    centre: Array
    axis: Array
    half_length: Array
    ball: Array
    disc: Array
    margin: Array
    """(pair,) the gap to keep."""

    def gaps(self, frames: Array, slides: Array) -> tuple[Array, Array]:
        """Each pair's gap beyond its margin (sample, pair) and its gradient (sample, pair, joint).

        `frames` is (sample, joint + 1, 4, 4), as `Chain` gives them.
        """
        xp = namespace(frames)
        held = [frames[:, link, :3] for link in self.link]
        a, b = (matvec(T[..., :3], centre) + T[..., 3] for T, centre in zip(held, self.centre, strict=True))
        u, v = (matvec(T[..., :3], axis) for T, axis in zip(held, self.axis, strict=True))
        cosine, along_u, along_v = dot(u, v), dot(u, b - a), dot(v, b - a)
        first, second = self.half_length
        s = xp.clip((along_u - cosine * along_v) / (1 + 1e-6 - cosine**2), -first, first)
        t = xp.clip(s * cosine - along_v, -second, second)
        s = xp.clip(t * cosine + along_u, -first, first)
        point = a + s[..., None] * u
        between = point - b - t[..., None] * v
        distance = norm(between)
        normal = between / (distance[..., None] + 1e-9)
        gap = distance - self.ball.sum(0) - self.margin
        for axis, disc, sign in zip((u, v), self.disc, (-1, 1), strict=True):
            across = normal - axis * dot(normal, axis)[..., None]
            sine = norm(across)
            gap, point = gap - disc * sine, point + across * (sign * disc / (sine + 0.05))[..., None]

        axes, origins = frames[:, :-1, :3, 2], frames[:, :-1, :3, 3]
        linear = xp.where(slides[:, None], axes, cross(origins, axes))
        angular, moment = axes * ~slides[:, None], cross(point, normal)
        rate = sum(
            normal[..., i, None] * linear[:, None, :, i] + moment[..., i, None] * angular[:, None, :, i]
            for i in range(3)
        )
        moves = 1.0 * (np.arange(len(slides)) < self.link[..., None])
        return gap, rate * (moves[0] - moves[1])


def stopping_speed(distance: Array, deceleration: Array | float, period: float) -> Array:
    """The highest speed for the coming period from which braking still ends within `distance`."""
    xp = namespace(distance)
    half = deceleration * period / 2
    return xp.minimum(xp.sqrt(half**2 + 2 * deceleration * xp.maximum(distance, 0)) - half, distance / period)


def steer(velocity: Array, low: Array, high: Array, gradients: Array, closing: Array) -> Array:
    """A velocity (sample, joint) in [low, high], near the one given, at which no gap shrinks faster than `closing`.

    The bounds always hold. The gaps are met by projecting onto the worst one a few times, by the joints that can help.
    """
    xp = namespace(velocity, gradients)
    velocity = xp.clip(velocity, low, high)
    if not gradients.shape[1]:
        return velocity
    for _ in range(4):
        excess = -closing - matvec(gradients, velocity)
        worst = xp.take_along_axis(gradients, excess.argmax(-1)[:, None, None], 1)[:, 0]
        worst = worst * xp.where(worst > 0, velocity < high, velocity > low)
        push = xp.maximum(excess.max(-1), 0) / (dot(worst, worst) + 1e-4)
        velocity = xp.clip(velocity + push[:, None] * worst, low, high)
    return velocity
