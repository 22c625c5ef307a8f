"""The guards, which look at every reading while the arm moves."""

import math
from collections import deque

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.control.controller import RobotState
from pliant.transfer.drivers.driver import Stop
from pliant.transfer.playback.settings import GuardSettings

_STALL_TIME, _STALL_GAP, _STALL_MOTION = 0.15, 0.007, 1e-4
"""For so many seconds, an arm that is so many radians from its target must move at least so many radians."""


class ForceTrip(Stop):
    """The scene has pushed back too hard or too far, so the arm should back out."""


class Guards:
    """For one segment. `names` are the joints'."""

    def __init__(self, settings: GuardSettings, names: list[str], period: float) -> None:
        self._settings = settings
        self._names = names
        self._joints_while_away: deque[Array] = deque(maxlen=round(_STALL_TIME / period))
        """The latest readings, as far back as the arm has been away from its target without a break."""

    def watch(self, state: RobotState, wanted: Array, target: Array, load: float, late: float) -> None:
        """Raise `Stop` if the playback must end. `load` is the planned newtons, and `late` the target's seconds."""
        self._watch_force(state.wrench[:3], load)
        self._watch_stall(state.joints, target)
        self._watch_following(state.joints, wanted, target)
        if late > self._settings.timeout:
            raise Stop(f"This computer sent a target {1000 * late:.0f} ms late. Close other programs, and play again.")

    def _watch_force(self, force: Array, load: float) -> None:
        size, allowed = math.hypot(*force), self._settings.force
        if not size <= load + allowed:
            raise ForceTrip(
                f"Unexpected contact: the force is {size:.1f} N where {load:.1f} N are planned, and guard.force allows "
                f"{allowed:g} N more. Look for an obstacle, and check the tool's mass and the scene."
            )

    def _watch_stall(self, joints: Array, target: Array) -> None:
        recent = self._joints_while_away
        if np.abs(target - joints).max() <= _STALL_GAP:
            recent.clear()
            return
        recent.append(joints)
        if len(recent) == recent.maxlen and np.abs(joints - recent[0]).max() < _STALL_MOTION:
            raise Stop("The servo has stopped without a word: the arm stands while its targets move. See the pendant.")

    def _watch_following(self, joints: Array, wanted: Array, target: Array) -> None:
        """Anywhere between its wanted place and its target, a joint has no error."""
        below = np.minimum(wanted, target) - joints
        above = joints - np.maximum(wanted, target)
        error = np.maximum(below, above)
        allowed = self._settings.following
        if not error.max() <= allowed:
            raise Stop(
                f"Following error: {self._names[error.argmax()]} is {error.max():.4f} rad from where it should be, and "
                f"guard.following is {allowed:g}. The servo has stopped (see the pendant), or it lags more "
                "than assumed: calibrate from this log, or lower --speed."
            )
