"""One playback from the first line to `end`: identify the robot, go to the start, probe, play, and stop safely."""

import gc
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import PliantError
from pliant.transfer.drivers.link import Link
from pliant.transfer.drivers.sunrise import lag
from pliant.transfer.drivers.sunrise.client import Client, Stop
from pliant.transfer.drivers.sunrise.lag_fit import fit_lag
from pliant.transfer.playback.contact import Spring, expected_peak
from pliant.transfer.playback.first_move import first_move
from pliant.transfer.playback.log import Log, Recorder
from pliant.transfer.playback.loop import ForceTrip, Reading, Stream
from pliant.transfer.playback.probe import NEAR_SPEED, Probe
from pliant.transfer.playback.programme import Programme
from pliant.transfer.playback.segments import Segment
from pliant.transfer.playback.sensing import Flange
from pliant.transfer.playback.yielding import Yielding

_SAME_PLACE, _SAME_WAY = 0.003, np.radians(0.5)
"""How well the robot's own flange pose must agree with the model's, in metres and radians."""
_LAGS = (0.015, 0.1)
"""The time constants that are believed without a calibration, in seconds."""
_SETTLING, _ZEROING, _SETTLING_GAIN = 0.8, 0.3, 8.0
_UNLOADED, _CLEARING, _BACKING = 3.0, 0.2, 0.12
"""Backing out ends so many seconds after the force has fallen below so many newtons, or after so many metres."""
_MEMORY = 10_000
"""The most samples that are retraced."""


@dataclass(frozen=True, eq=False)
class Outcome:
    log: Log
    stopped: str | None
    """Why the plan was not played to its end."""
    spring: Spring | None
    """What the probe measured."""


@contextmanager
def deferred_signals() -> Iterator[Callable[[], str | None]]:
    """Yield a function that takes a pending signal, as a message. No signal can break into a line or into braking."""
    pending: list[str] = []
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP") if hasattr(signal, name)]

    def note(number: int, frame: object) -> None:
        pending[:] = [f"Interrupted by {'Ctrl-C' if number == signal.SIGINT else signal.Signals(number).name}."]

    ours = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in numbers if ours}
    try:
        yield lambda: pending.pop() if pending else None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def perform(programme: Programme, connect: Callable[[], Link], recorder: Recorder) -> Outcome:
    """Whatever happens, the targets come to rest within the limits, `end` is sent if it can be, and the log is kept."""
    collecting = gc.isenabled()
    with deferred_signals() as interrupted:
        performance, stopped = _Performance(programme, Client(connect()), recorder, interrupted), None
        gc.disable()  # a full collection takes several periods
        try:
            performance.run()
        except PliantError as error:
            stopped = str(error) + performance.aftermath(error)
        finally:
            ended = performance.client.close()
            recorder.close()
            if collecting:
                gc.enable()
        if stopped and not ended:
            stopped += " The server has not confirmed its end: stop it on the pendant."
        return Outcome(Log.of(recorder.rows), stopped or interrupted(), performance.spring)


class _Performance:
    def __init__(
        self, programme: Programme, client: Client, recorder: Recorder, interrupted: Callable[[], str | None]
    ) -> None:
        self.programme, self.client, self.mover = programme, client, programme.mover
        self.spring: Spring | None = None
        self._recorder, self._interrupted = recorder, interrupted
        self._stream: Stream | None = None

    @property
    def stream(self) -> Stream:
        assert self._stream is not None
        return self._stream

    def run(self) -> None:
        programme, mover, client = self.programme, self.mover, self.client
        client.greet()
        here = self._identify()
        probe = programme.probe
        path = first_move(mover, here, programme.start, programme.speed, probe.settings.reach if probe else 0.0)
        to_start = mover.segment(path, "start")
        if cause := self._interrupted():
            raise Stop(cause)
        client.start_servo()
        if np.abs(client.joints() - here).max() > 1e-3:
            raise Stop("The arm has moved since its pose was read. Let it come to rest, and play again.")
        self._stream = stream = Stream(
            client, mover, here, self._recorder, programme.guard, programme.sensor, self._interrupted
        )
        self._zero()
        stream.play(to_start)
        if probe:
            self._zero()
            self.spring = probe.touch(stream, mover, lambda: self._settle("probe", probe.settings.force))
        main = self._with_measured_lag()
        if probe and programme.from_probe and self.spring:
            self._judge(probe, self.spring)
            stream.play(programme.from_probe)
        self._settle("start", main.load[0])
        if not (probe and probe.contact.sample == 0):
            self._zero(main.load[0] if probe else 0.0)
        stream.play(main, self._yielding(main))
        self._require_arrival()

    def _identify(self) -> Array:
        """The measured joints. No command names the robot, but its flange pose tells the model and the flange."""
        world, joints = self.mover.world, self.client.joints()
        reported, expected = self.client.flange(), poses.inverse(world.base) @ Flange.of(world).chain.forward(joints)
        apart = norm(reported[:3, 3] - expected[:3, 3])
        turned = 2 * np.arccos(min(poses.quaternion(poses.inverse(expected) @ reported)[0], 1))
        if not (apart <= _SAME_PLACE and turned <= _SAME_WAY):
            raise Stop(
                f"Wrong robot: its flange is {1000 * apart:.1f} mm and {np.degrees(turned):.1f}° from where the "
                f"plan's {world.robot} has it. Transfer again with the right --robot and robot.flange (126 or 152)."
            )
        return joints

    def _yielding(self, main: Segment) -> Yielding | None:
        feedback, plan, guard = self.programme.feedback, self.programme.plan, self.programme.guard
        return feedback and Yielding(feedback, plan, self.mover, main, guard.envelope, self.programme.pace)

    def _with_measured_lag(self) -> Segment:
        """The plan, led for the time constant that the motion so far has shown, if it has shown one clearly."""
        main, mover = self.programme.main, self.mover
        found = (
            None if mover.lag.time_constant else fit_lag(Log.of(self._recorder.rows), mover.world.limits, mover.servo)
        )
        if found is None or not found.trustworthy:
            return main
        self.mover = replace(mover, lag=replace(mover.lag, time_constant=float(np.clip(found.time_constant, *_LAGS))))
        main = self.mover.segment(main.joints, main.phase, main.load, main.sample)
        self.mover.require_followable(main, self.programme.scene, self.programme.guard.following)
        return main

    def _zero(self, load: float = 0.0) -> None:
        """At rest and touching nothing. A force that trips the guard is not zeroed, nor any while a `load` is due."""
        stream = self.stream
        still = np.tile(stream.wanted[-1], (round(_ZEROING / self.mover.period), 1))
        try:
            readings = stream.play(self.mover.segment(still, "zero", load))
        except ForceTrip as error:
            raise Stop(f"{error} The arm was at rest: it must touch nothing, and tool.mass must be right.") from None
        if not load:
            stream.zero = stream.zero + np.mean([reading.force for reading in readings], axis=0)

    def _settle(self, phase: str, load: float) -> None:
        """The limiter all but ignores the last milliradians. Its inverse, on the measured error, takes them out."""
        goal, settings = self.stream.wanted[-1], self.mover.lag
        segment = self.mover.segment(np.tile(goal, (round(_SETTLING / self.mover.period), 1)), phase, load)
        rows = np.linspace(0, 1, len(segment.joints))
        window = np.sin(np.pi / 2 * np.clip(8 * np.minimum(rows, 1 - rows) - 0.2, 0, 1)) ** 2

        def steer(row: int, reading: Reading) -> tuple[float, Array]:
            error = goal - reading.joints
            lead = lag.error_for(settings.assumed * _SETTLING_GAIN * error, min(settings.lead, 0.01))
            return 0.0, window[row] * lead * np.tanh(np.abs(error) / 3e-5)

        self.stream.play(segment, steer)

    def _judge(self, probe: Probe, spring: Spring) -> None:
        """Refuse a plan that does not suit the scene that the probe has found."""
        programme, contact = self.programme, probe.contact
        found = (
            f"The probe found {spring.stiffness:,.0f} N/m, {1000 * spring.offset:+.1f} mm from the planned place, "
            f"where the plan expects {contact.stiffness:,.0f} N/m."
        )
        remedy = "Calibrate from this log, and transfer again."
        if programme.feedback:
            stability = programme.feedback.stability(self.mover, spring.stiffness, programme.pace)
            if not stability.ok:
                raise Stop(f"{found} The admittance would be unstable: {stability}. {remedy}")
        model = None if contact.latched else self._yielding(programme.main)
        peak = model.peak_on(contact, spring) if model else expected_peak(programme.plan, contact, spring)
        if not peak <= programme.force_limit:
            raise Stop(
                f"{found} Playing would load it with {peak:,.0f} N, past the limit of {programme.force_limit:.0f} N. "
                + remedy
            )

    def _require_arrival(self) -> None:
        """A servo that stopped near the end leaves too small an error for the guards; but it no longer answers."""
        before = self.stream.reading.joints
        if np.abs(self.stream.wanted[-1] - before).max() > 0.004:
            self._settle("retreat", self.programme.main.load[-1])
            if np.abs(self.stream.reading.joints - before).max() < 1e-4:
                raise Stop("The servo has stopped without a word, short of the plan's end. See the pendant.")

    def aftermath(self, error: PliantError) -> str:
        """Back out after a force trip. Returns what the operator should know of the arm's state."""
        if self._stream is None:
            return " The arm was not moved."
        said = ""
        if isinstance(error, ForceTrip):
            try:
                said = " The arm has backed out." if self._back_out() else " Backing out did not unload it."
            except Stop as second:
                said = f" Backing out was cut short: {second}"
        force = norm(self.stream.reading.force)
        return said + f" The tool last bore {force:.0f} N: jog it clear on the pendant." * bool(force > _UNLOADED + 2)

    def _back_out(self) -> bool:
        """From a surface, against the force, which the probe has vouched for; otherwise the way that it came."""
        stream, mover, probe = self.stream, self.mover, self.programme.probe
        went, force, path = np.array(stream.wanted), stream.reading.force, None
        if probe and self.spring and not probe.contact.latched and force @ probe.contact.push > 1:
            with suppress(Stop):
                line = mover.line(went[-1], -force / norm(force), (0, _BACKING), NEAR_SPEED, "Backing out")
                mover.require("Backing out", "", line, mover.touching)
                path = line
        if path is None:
            travelled = np.cumsum(norm(np.diff(mover.chain.forward(went[::-1][:_MEMORY])[:, :3, 3], axis=0)))
            furthest = np.inf if probe and probe.contact.latched else _BACKING  # a strain on a latch builds up slowly
            path = mover.retraced(went[-2 - np.searchsorted(travelled, furthest) :], NEAR_SPEED)
        unloaded = 0

        def clear(reading: Reading) -> bool:
            nonlocal unloaded
            unloaded = unloaded + 1 if norm(reading.force) < _UNLOADED else 0
            return unloaded * mover.period >= _CLEARING

        segment = mover.segment(path, "back-out")
        stream.play(replace(segment, load=segment.load + norm(force)), until=clear)
        return unloaded > 0
