"""The one playback loop: a target at every deadline, the guards on every reading, and a halt within the limits.

It is given a driver, and knows nothing of what is behind it. The driver's servo waits for targets only inside
`PlaybackLoop.play`, which takes a finished segment and has no planner. So nothing is planned while a servo waits.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.control.controller import Controller, RobotState
from pliant.toolkit.control.governor import Governor
from pliant.toolkit.control.trajectory_controller import TrajectoryController
from pliant.transfer.drivers.driver import Driver, LinkError, Stop
from pliant.transfer.playback.braking import Brake
from pliant.transfer.playback.guards import Guards
from pliant.transfer.playback.log import Recorder, Row
from pliant.transfer.playback.segments import Segment
from pliant.transfer.playback.settings import GuardSettings

_AT_REST = 1e-3
"""Radians by which the arm may move between the reading of its pose and the start of the servo."""
_GOVERNOR_TIME = 2.0
"""Seconds after the end of the braking that the governor is given to come to rest too."""


Condition = Callable[[RobotState], bool]


class PlaybackLoop:
    """`state` is the robot's, at rest. `interrupted` gives the cause if the operator has asked for a stop."""

    def __init__(
        self,
        driver: Driver,
        world: World,
        period: float,
        state: RobotState,
        guard: GuardSettings,
        recorder: Recorder,
        interrupted: Callable[[], str | None],
    ) -> None:
        self.state = state
        """The latest, with its wrench zeroed."""
        self.wanted = [state.joints]
        """Where the arm should have been at each row of the latest segment, its braking included."""
        self.zero = np.zeros(6)
        """What is subtracted from the wrench."""

        self._driver = driver
        self._world = world
        self._period = period
        self._guard = guard
        self._recorder = recorder
        self._interrupted = interrupted
        self._governor = Governor(state.joints, world.limits, period)
        self._brake = Brake(world.limits, period)
        self._started = False
        self._origin = 0.0
        """The driver's time at which the servo first started. All deadlines are whole periods after it."""
        self._next_deadline = 0
        """In periods."""

    def play(
        self, segment: Segment, controller: Controller | None = None, until: Condition | None = None
    ) -> list[RobotState]:
        """Stream a segment to its end, or brake once `until` holds. Returns the state after each target.

        The controller says where the arm should be, and by default follows the segment. The lead is the segment's.
        Whatever is raised, the arm is first braked and left holding.
        """
        if controller is None:
            controller = TrajectoryController(self._period, segment.joints)
        guards = Guards(self._guard, self._world.joints, self._period)
        try:
            self._start_servo()
            return self._stream(segment, controller, guards, until)
        finally:
            self._driver.stop()

    def _start_servo(self) -> None:
        self._driver.start()
        if not self._started:
            if not np.abs(self._driver.read().joints - self.state.joints).max() <= _AT_REST:
                raise Stop("The arm has moved since its pose was read. Let it come to rest, and play again.")
            self._origin = self._driver.clock.now()
            self._started = True
        self._skip_missed_deadlines(self._driver.clock.now())

    def _stream(
        self, segment: Segment, controller: Controller, guards: Guards, until: Condition | None
    ) -> list[RobotState]:
        self.wanted = []
        states: list[RobotState] = []
        try:
            for row in range(len(segment.joints)):
                if cause := self._interrupted():
                    raise Stop(cause)
                wanted = controller.step(self.state._replace(time=row * self._period)).joints
                assert wanted is not None, "a robot takes joints"
                late = self._exchange(segment, row, wanted)
                if self.state.status != "ok":
                    raise LinkError("The robot gave no usable reading. Check the network, and see the pendant.")
                states.append(self.state)
                if until is not None and until(self.state):
                    break
                guards.watch(self.state, wanted, self._governor.target, segment.load[row], late)
            else:
                return states
        except BaseException:
            with suppress(Stop):  # the first cause is the one to report
                self._come_to_rest(segment)
            raise
        return states + self._come_to_rest(segment)

    def _come_to_rest(self, segment: Segment) -> list[RobotState]:
        """Brake from the last row that was sent. Returns the states on the way.

        No guard, signal or failure cuts this short; the first failure is raised when the targets are at rest.
        """
        last = len(self.wanted) - 1
        if last < 0:
            return []
        offset = self.wanted[last] - segment.joints[last]
        offset_before = self.wanted[last - 1] - segment.joints[last - 1] if last else 0.0
        braking = self._brake.after(segment, last, drift=offset - offset_before)

        states, failures = [], []
        end = len(braking.joints) - 1
        for count in range(end + round(_GOVERNOR_TIME / self._period)):
            row = min(count, end)
            try:
                self._exchange(braking, row, braking.joints[row] + offset)
                states.append(self.state)
            except Stop as error:
                failures.append(error)
            if row == end and self._governor.at_rest:
                break
        if failures:
            raise failures[0]
        return states

    def _exchange(self, segment: Segment, row: int, wanted: Array) -> float:
        """Send one target at its deadline, read the robot, and log both. Returns how late the target went."""
        self.wanted.append(wanted)
        target = self._governor.next(wanted + segment.lead_at(row, self.state.joints))
        now, late = self._await_deadline()
        fresh = False
        try:
            self._driver.command(target)
            state = self._driver.read()
            self.state = state._replace(wrench=state.wrench - self.zero)
            fresh = state.status == "ok"
        finally:
            self._record(segment, row, target, now, late, fresh)
        return late

    def _await_deadline(self) -> tuple[float, float]:
        """Wait for the next deadline. Returns the time on the driver's clock, and the seconds by which that is late."""
        deadline = self._origin + self._next_deadline * self._period
        self._driver.clock.wait_until(deadline)
        now = self._driver.clock.now()
        self._next_deadline += 1
        self._skip_missed_deadlines(now)
        return now, now - deadline

    def _skip_missed_deadlines(self, now: float) -> None:
        """Give up those less than half a period away, so that targets never come in a burst. No sample is given up."""
        earliest = math.ceil((now - self._origin) / self._period + 0.5)
        self._next_deadline = max(self._next_deadline, earliest)

    def _record(self, segment: Segment, row: int, target: Array, now: float, late: float, fresh: bool) -> None:
        entry = Row(
            t=now - self._origin,
            phase=str(segment.phase[row]),
            planned=segment.joints[row],
            sent=target,
            measured=self.state.joints,
            force=self.state.wrench[:3],
            raw=self._driver.raw_force,
            sample=float(segment.sample[row]),
            late=late,
            fresh=fresh,
        )
        try:
            self._recorder.add(entry)
        except OSError as error:
            raise Stop(f"The log cannot be written: {error.strerror}. Free some space, or log elsewhere.") from None
