"""The one playback loop: a target at every deadline, the guards on every reading, and a halt within the limits.

It is given a client and knows nothing of what is behind it.
"""

import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.control.governor import Governor
from pliant.transfer.drivers.sunrise.client import Client, LinkError, Stop
from pliant.transfer.playback.log import Recorder, Row
from pliant.transfer.playback.segments import Mover, Segment
from pliant.transfer.playback.sensing import Flange
from pliant.transfer.playback.settings import GuardSettings, SensorSettings

_STALL_TIME, _STALL_GAP, _STALL_MOTION = 0.15, 0.007, 1e-4
"""A joint that has been this many radians from its target for so many seconds must have moved at least this far."""


class Reading(NamedTuple):
    joints: Array
    point: Array
    force: Array
    """That the tool applies, zeroed, in the world."""
    raw: Array


class ForceTrip(Stop):
    """The scene has pushed back too hard or too far, so the arm should back out."""


Steer = Callable[[int, Reading], tuple[Array | float, Array | float]]
"""From a segment's row and the latest reading: what to add to the joints that are wanted, and what to their lead."""


class Stream:
    def __init__(
        self,
        client: Client,
        mover: Mover,
        start: Array,
        recorder: Recorder,
        guard: GuardSettings,
        sensor: SensorSettings,
        interrupted: Callable[[], str | None],
    ) -> None:
        self._client, self._mover, self._recorder, self._interrupted = client, mover, recorder, interrupted
        self._guard, self._sensor, self._flange = guard, sensor, Flange.of(mover.world)
        self._governor = Governor(start, mover.world.limits, mover.period)
        self._origin, self._slot = client.link.now(), 0
        self._recent: deque[tuple[Array, bool]] = deque(maxlen=round(_STALL_TIME / mover.period))
        self._blind = False
        self.zero = np.zeros(3)
        """What is subtracted from the force."""
        self.reading = Reading(start, self._flange.point(start), np.zeros(3), np.zeros(3))
        self.wanted = [start]
        """Where the arm should have been at each row of the latest segment, its braking included."""

    def play(
        self, segment: Segment, steer: Steer | None = None, until: Callable[[Reading], bool] | None = None
    ) -> list[Reading]:
        """Stream a segment to its end, or brake once `until` holds. Whatever is raised, the arm is first braked."""
        if self._blind:
            raise LinkError("The robot's replies can no longer be trusted, so the arm is moved no further.")
        self.wanted, readings = [], []
        self._recent.clear()
        self._slot = max(self._slot, math.ceil((self._client.link.now() - self._origin) / self._mover.period + 0.5))
        sent, offset, before = -1, 0.0, 0.0
        try:
            for row in range(len(segment.joints)):
                if cause := self._interrupted():
                    raise Stop(cause)
                steered, trim = steer(row, self.reading) if steer else (0.0, 0.0)
                sent, offset, before = row, steered, offset
                late = self._tick(segment, row, offset, trim)
                readings.append(self.reading)
                if until and until(self.reading):
                    break
                self._watch(segment.load[row], late)
            else:
                return readings
        except BaseException:
            with suppress(Stop):  # the first cause is the one to report
                self._brake(segment, sent, offset, offset - before)
            raise
        return readings + self._brake(segment, sent, offset, offset - before)

    def _brake(self, segment: Segment, last: int, offset: Array | float, drift: Array | float) -> list[Reading]:
        """No guard, signal or failure cuts this short; the first failure is raised when the targets are at rest."""
        if last < 0:
            return []
        braking, readings, failure = self._mover.braking(segment, last, drift), [], None
        end = len(braking.joints) - 1
        for row in range(end + round(2 / self._mover.period)):
            try:
                self._tick(braking, min(row, end), offset, 0.0)
                readings.append(self.reading)
            except Stop as error:
                failure = failure or error
            if row >= end and self._governor.at_rest:
                break
        if failure:
            raise failure
        return readings

    def _tick(self, segment: Segment, row: int, offset: Array | float, trim: Array | float) -> float:
        """Send one target at its deadline, read the robot, and log both. Returns how late the target went."""
        link, period, planned = self._client.link, self._mover.period, segment.joints[row]
        self.wanted.append(planned + offset)
        target = self._governor.next(self.wanted[-1] + segment.lead[row] + trim)
        deadline = self._origin + self._slot * period
        link.wait_until(deadline)
        now, fresh = link.now(), False
        # Deadlines lie on one grid, so nothing drifts. Those that were missed are given up, and no sample is.
        self._slot = max(self._slot + 1, math.ceil((now - self._origin) / period + 0.5))
        try:
            if self._blind:
                self._client.send_blind(target)
            else:
                joints, raw = self._client.exchange(target, self._guard.timeout)
                point, force = self._flange.sense(joints, raw, self._sensor)
                self.reading, fresh = Reading(joints, point, force - self.zero, raw), True
        except LinkError:
            self._blind = True
            raise
        finally:
            joints, _, force, raw = self.reading
            place = (float(segment.sample[row]), now - deadline, fresh)
            self._record(Row(now - self._origin, str(segment.phase[row]), planned, target, joints, force, raw, *place))
        return now - deadline

    def _record(self, row: Row) -> None:
        try:
            self._recorder.add(row)
        except OSError as error:
            raise Stop(f"The log cannot be written: {error.strerror}. Free some space, or log elsewhere.") from None

    def _watch(self, load: float, late: float) -> None:
        guard, names, (joints, _, force, _) = self._guard, self._mover.world.joints, self.reading
        if (size := math.hypot(*force)) > load + guard.force:
            raise ForceTrip(
                f"Unexpected contact: the force is {size:.1f} N where {load:.1f} N are planned, and guard.force allows "
                f"{guard.force:g} N more. Look for an obstacle, and check the tool's mass and the scene."
            )
        gap = np.abs(self._governor.target - joints)
        self._recent.append((joints, bool(gap.max() > _STALL_GAP)))
        still = np.abs(joints - self._recent[0][0]).max() < _STALL_MOTION
        if still and sum(far for _, far in self._recent) == self._recent.maxlen:
            raise Stop("The servo has stopped without a word: the arm stands while its targets move. See the pendant.")
        error = np.abs(joints - np.clip(joints, *np.sort([self.wanted[-1], self._governor.target], axis=0)))
        if error.max() > guard.following:
            raise Stop(
                f"Following error: {names[error.argmax()]} is {error.max():.4f} rad from where it should be, and "
                f"guard.following is {guard.following:g}. The servo has stopped (see the pendant), or it lags more "
                "than assumed: calibrate from this log, or lower --speed."
            )
        if late > guard.timeout:
            raise Stop(f"This computer sent a target {1000 * late:.0f} ms late. Close other programs, and play again.")
