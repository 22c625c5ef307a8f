"""The one rule that keeps a joint's target within its range, speed and acceleration. Runs on NumPy and on JAX.

A target moves at a constant speed for one period at a time. The rule caps that speed towards each end of the range,
so that the joint can always still brake before it gets there. Playback's governor and reaching's control law both
clip to these caps. Exported policies hold a copy of this module, so it may need nothing but NumPy.
"""

from pliant.arrays import Array, namespace


class Braking:
    """At a constant deceleration, with a speed that changes once a period."""

    def __init__(self, deceleration: Array | float, period: float) -> None:
        self._period = period
        self._half_change = deceleration * period / 2
        self._half_change_squared = self._half_change**2
        self._twice_deceleration = 2 * deceleration

    def speed_for(self, distance: Array) -> Array:
        """The speed from which one period of travel, and then braking, covers `distance` (at least 0)."""
        squared = self._half_change_squared + self._twice_deceleration * distance
        return namespace(distance).sqrt(squared) - self._half_change

    def stopping_speed(self, distance: Array) -> Array:
        """The highest speed for the coming period from which braking still ends within `distance`.

        For a negative distance it is the negative speed that returns in one period.
        """
        xp = namespace(distance)
        return xp.minimum(self.speed_for(xp.maximum(distance, 0.0)), distance / self._period)


class SpeedCaps:
    """For joints with these limits. `deceleration` is what braking counts on, and at most `acceleration`."""

    def __init__(self, top_speed: Array, acceleration: Array, deceleration: Array, period: float) -> None:
        self._forwards = top_speed
        self._backwards = -top_speed
        self._change = acceleration * period
        self._braking = Braking(deceleration, period)

    def towards(self, room: Array, speed: Array) -> Array:
        """The highest speed for the coming period, towards an end of the range that is `room` away.

        `speed` is that of the last period, towards the same end. A joint that is too fast to stop in time keeps its
        acceleration limit all the same.
        """
        stoppable = self._braking.stopping_speed(room)
        xp = namespace(stoppable)
        allowed = xp.minimum(xp.maximum(stoppable, self._backwards), self._forwards)
        return xp.minimum(xp.maximum(allowed, speed - self._change), speed + self._change)
