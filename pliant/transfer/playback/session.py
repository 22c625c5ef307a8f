"""One playback, from connecting to closing: identify the robot, go to the start, probe, play, and stop safely.

The arm moves only inside `PlaybackLoop.play`. Everything else here, and so all planning, runs while it holds.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from pliant.errors import PliantError
from pliant.transfer.checks.verdict import Violation
from pliant.transfer.drivers.driver import Driver, DriverSetup, Stop
from pliant.transfer.playback import review
from pliant.transfer.playback.acceptance import judge_playback
from pliant.transfer.playback.backing_out import BACKING_DISTANCE, back_out, way_back
from pliant.transfer.playback.contact import Contact
from pliant.transfer.playback.first_move import first_move
from pliant.transfer.playback.guards import ForceTrip
from pliant.transfer.playback.log import START, ZERO, Log, Recorder
from pliant.transfer.playback.loop import PlaybackLoop
from pliant.transfer.playback.prepared import PreparedPlayback
from pliant.transfer.playback.probe import ProbingArm, force_size
from pliant.transfer.playback.rehearsal import Playback
from pliant.transfer.playback.segments import Segment
from pliant.transfer.playback.signals import deferred_signals
from pliant.transfer.playback.spring import Spring
from pliant.transfer.playback.yielding import Yielding

_ZEROING = 0.3
"""Seconds over which the force at rest is averaged."""
_ARRIVED, _RESPONDED = 0.004, 1e-4
"""An arm that ends more than so many radians from the plan's end must move at least so many when it is settled."""
_LOADED = 5.0
"""Newtons on the tool after a stop of which the operator is told."""
_NOT_MOVED = " The arm was not moved."


@dataclass(frozen=True, eq=False)
class PlaybackResult:
    log: Log
    stopped: str | None = None
    """Why the plan was not played to its end."""
    probe: Spring | None = None
    """What the probe measured."""
    scores: dict[str, float] = field(default_factory=dict)
    """From the robot's own readings. This and the rest are only of a plan that was played to its end."""
    playback: Playback | None = None
    timing: dict[str, float] | None = None
    violations: list[Violation] = field(default_factory=list)
    """What was not acceptable in it."""


def play(
    prepared: PreparedPlayback, connect: Callable[[DriverSetup], Driver], log: Path | None = None
) -> PlaybackResult:
    """Play on the robot that `connect` reaches, and judge what it measured. `log` names a new file.

    Whatever happens, the targets come to rest within the limits, the driver is closed, and the log is kept.
    """
    recorder = Recorder(log, prepared.plan, prepared.mode, prepared.speed, prepared.air)
    with deferred_signals() as interrupted:
        try:
            driver = connect(prepared.setup)
        except PliantError:
            recorder.discard()
            raise
        try:
            with _without_garbage_collection():
                stopped, spring = _run(prepared, driver, recorder, interrupted)
        finally:
            left_to_do = driver.close()
            recorder.close()
        if stopped and left_to_do:
            stopped += f" {left_to_do}"
        stopped = stopped or interrupted()
    rows = Log.of(recorder.rows)
    if stopped:
        return PlaybackResult(rows, stopped, spring)
    return _judged(prepared, rows, spring)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """A full collection takes several periods."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _run(
    prepared: PreparedPlayback, driver: Driver, recorder: Recorder, interrupted: Callable[[], str | None]
) -> tuple[str | None, Spring | None]:
    """Returns why the playback stopped, if it did, and what the probe measured."""
    planner = prepared.planner
    try:
        driver.identify()
        state = driver.read()
        uncertainty = prepared.probing.probe.settings.reach if prepared.probing else 0.0
        to_start = planner.segment(
            first_move(planner, state.joints, prepared.start, prepared.speed, uncertainty), START
        )
        if cause := interrupted():
            raise Stop(cause)
    except PliantError as error:
        return f"{error}{_NOT_MOVED}", None

    loop = PlaybackLoop(driver, planner.world, planner.period, state, prepared.guard, recorder, interrupted)
    session = _Session(prepared, loop, recorder)
    try:
        session.run(to_start)
    except PliantError as error:
        return f"{error}{session.recover(error)}", session.spring
    return None, session.spring


class _Session:
    """The segments of one playback, in their order."""

    def __init__(self, prepared: PreparedPlayback, loop: PlaybackLoop, recorder: Recorder) -> None:
        self.spring: Spring | None = None
        self._prepared = prepared
        self._loop = loop
        self._recorder = recorder
        self._planner = prepared.planner
        self._main = prepared.main

    def run(self, to_start: Segment) -> None:
        loop, probing = self._loop, self._prepared.probing
        self._zero()
        loop.play(to_start)
        if probing is None:
            self._refit_servo_model()
            self._settle(START, self._main.load[0])
            self._zero()
        else:
            self._zero()
            self.spring = probing.contact.measure(ProbingArm(probing.probe, loop, self._planner))
            self._refit_servo_model()
            self._require_suitable(probing.contact, self.spring)
            loop.play(probing.to_plan)
            self._settle(START, self._main.load[0])
            if probing.contact.sample > 0:  # otherwise the tool is on the scene already
                self._zero(self._main.load[0])
        loop.play(self._main, self._yielding())
        self._require_arrival()

    def recover(self, error: PliantError) -> str:
        """Back out after a force trip. Returns what the operator should know of the arm's state."""
        if not self._recorder.rows:
            return _NOT_MOVED
        report = ""
        if isinstance(error, ForceTrip):
            try:
                report = " The arm has backed out." if self._back_out() else " Backing out did not unload it."
            except Stop as second:
                report = f" Backing out was cut short: {second}"
        force = force_size(self._loop.state)
        if force > _LOADED:
            report += f" The tool last bore {force:.0f} N: jog it clear on the pendant."
        return report

    def _zero(self, load: float = 0.0) -> None:
        """Rest, and take the force as zero; but not while a `load` is due, nor if it trips the guard."""
        loop = self._loop
        try:
            states = loop.play(self._planner.rest(loop.wanted[-1], _ZEROING, ZERO, load))
        except ForceTrip as error:
            raise Stop(f"{error} The arm was at rest: it must touch nothing, and tool.mass must be right.") from None
        if not load:
            loop.zero = loop.zero + np.mean([state.wrench for state in states], axis=0)

    def _settle(self, phase: str, load: float) -> None:
        self._loop.play(self._planner.settling(self._loop.wanted[-1], phase, load))

    def _refit_servo_model(self) -> None:
        """Lead the plan anew, and check it anew, if the motion so far has shown how the servo lags."""
        planner, main = self._planner, self._main
        servo_model = planner.servo_model.refitted(Log.of(self._recorder.rows), planner.world.limits)
        if servo_model is None:
            return
        self._planner = replace(planner, servo_model=servo_model)
        self._main = self._planner.segment(main.joints, main.phase, main.load, main.sample)
        self._planner.require_followable(self._main, self._prepared.scene, self._prepared.guard.following)

    def _yielding(self) -> Yielding | None:
        """A new controller for the plan in a feedback mode; None in mode `trajectory`."""
        prepared = self._prepared
        if prepared.feedback is None:
            return None
        envelope = prepared.guard.envelope
        return Yielding(prepared.feedback, prepared.plan, self._planner, self._main, envelope, prepared.pace)

    def _require_suitable(self, contact: Contact, spring: Spring) -> None:
        """Refuse a plan that does not suit the scene that the probe has found."""
        prepared = self._prepared
        found = (
            f"The probe found {spring.stiffness:,.0f} N/m, {1000 * spring.offset:+.1f} mm from the planned place, "
            f"where the plan expects {contact.stiffness:,.0f} N/m."
        )
        remedy = "Calibrate from this log, and transfer again."
        if prepared.feedback:
            stability = prepared.feedback.stability(self._planner, spring.stiffness, prepared.pace)
            if not stability.ok:
                raise Stop(f"{found} The admittance would be unstable: {stability}. {remedy}")
        yielding = self._yielding()
        peak = contact.expected_peak(prepared.plan, spring, yielding.peak_on if yielding else None)
        if not peak <= prepared.force_limit:
            raise Stop(
                f"{found} Playing would load it with {peak:,.0f} N, past the limit of {prepared.force_limit:.0f} N. "
                f"{remedy}"
            )

    def _require_arrival(self) -> None:
        """A servo that stopped near the end leaves too small an error for the guards; but it no longer answers."""
        loop = self._loop
        before = loop.state.joints
        if np.abs(loop.wanted[-1] - before).max() <= _ARRIVED:
            return
        self._settle(str(self._main.phase[-1]), self._main.load[-1])
        if np.abs(loop.state.joints - before).max() < _RESPONDED:
            raise Stop("The servo has stopped without a word, short of the plan's end. See the pendant.")

    def _back_out(self) -> bool:
        """Returns whether the tool is unloaded."""
        loop, planner, probing = self._loop, self._planner, self._prepared.probing
        went = np.array(loop.wanted)
        if probing is None:
            path = way_back(planner, went, BACKING_DISTANCE)
        else:
            path = probing.contact.way_out(planner, went, loop.state.wrench[:3], probed=self.spring is not None)
        return back_out(loop, planner, path)


def _judged(prepared: PreparedPlayback, log: Log, spring: Spring | None) -> PlaybackResult:
    """The result of a playback that ran to its end."""
    plan = prepared.plan
    task = None if prepared.air else prepared.task
    world = plan.world.configured(task.configure) if task else plan.world
    playback = review.playback_of(log, plan, world, prepared.planner.servo_model.servo.delay, not prepared.air)
    assert playback is not None

    yielding = 0.0
    if prepared.feedback:
        yielding = prepared.guard.envelope * np.sqrt(len(prepared.feedback.task.axes))  # to the envelope's corner
    return PlaybackResult(
        log=log,
        probe=spring,
        scores=playback.scores(plan, task),
        playback=playback,
        timing=review.timing(log, plan.rate_hz),
        violations=judge_playback(plan, playback, task, force_guard=None, in_air=prepared.air, yielding=yielding),
    )
