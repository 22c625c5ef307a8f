"""The one rule that keeps a joint's target within its range, speed and acceleration. Runs on NumPy and on JAX.

A target moves at a constant speed for one period at a time. The rule caps that speed towards each end of the range,
so that the joint can always still brake before it gets there. Playback's governor and reaching's control law both
clip to these caps. Exported policies hold a copy of this module, so it may need nothing but NumPy.
"""

from pliant.arrays import Array, namespace


def braking_speed(distance: Array, deceleration: Array | float, period: float) -> Array:
    """The speed from which one period of travel, and then braking period by period, covers `distance` (at least 0)."""
    half_change = deceleration * (period / 2)
    return namespace(distance).sqrt(half_change**2 + 2 * deceleration * distance) - half_change


def stopping_speed(distance: Array, deceleration: Array | float, period: float) -> Array:
    """The highest speed for the coming period from which braking still ends within `distance`.

    For a negative distance it is the negative speed that returns in one period.
    """
    xp = namespace(distance)
    return xp.minimum(braking_speed(xp.maximum(distance, 0), deceleration, period), distance / period)


def speed_cap(speed: Array, room: Array, top_speed: Array, acceleration: Array, braking: Array, period: float) -> Array:
    """The highest speed that a joint may have in the coming period, towards an end of its range that is `room` away.

    `speed` is that of the last period, towards the same end. `braking` is the deceleration to count on, and at most
    `acceleration`. A joint that is too fast to stop in time keeps its acceleration limit all the same.
    """
    xp = namespace(speed, room)
    change = acceleration * period
    stoppable = stopping_speed(room, braking, period)
    allowed = xp.minimum(xp.maximum(stoppable, -top_speed), top_speed)
    return xp.minimum(xp.maximum(allowed, speed - change), speed + change)
