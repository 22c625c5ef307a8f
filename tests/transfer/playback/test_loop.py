"""The loop on any driver: nothing is planned while a servo waits, and a reading that is stale stops it."""

import sys

import numpy as np
import pytest

from pliant.toolkit.control.trajectory_controller import TrajectoryController
from pliant.transfer.drivers import registry
from pliant.transfer.drivers.driver import Stop
from pliant.transfer.playback import session
from pliant.transfer.playback.prepared import prepare
from pliant.workflows.emulating import emulator_for
from tests.transfer.drivers import tiny
from tests.transfer.playback.bench import SHORT, door, swing, when

PLANNING = (
    "pliant.transfer.checks",
    "pliant.transfer.ik",
    "pliant.transfer.planning",
    "pliant.transfer.playback.contact",
    "pliant.transfer.playback.spring",
    "pliant.toolkit.collision",
    "pliant.toolkit.resampling",
    "pliant.toolkit.control.stability",
    "scipy.interpolate",
    "scipy.ndimage",
    "SegmentPlanner.",
    "fit_lag",
    "followed",
)
"""The beginnings of the names of modules and functions."""
MOST_CALLS = 1500
"""Between two targets, for planning that goes by another name. Checking the shortest motion takes more."""


class Impatient:
    """Any driver, as a robot that aborts if work of the wrong kind or size is done while its servo waits."""

    def __init__(self, driver):
        self.driver, self.clock = driver, self
        self.waiting, self.calls, self.offence = False, 0, None
        self.starts, self.sent = 0, []

    def watch(self, frame, event, argument):
        if event in ("call", "c_call"):
            self.calls += 1
            for name in (frame.f_globals.get("__name__", ""), frame.f_code.co_qualname):
                if name.startswith(PLANNING):
                    self.offence = self.offence or name

    def unwatched(self, method, *arguments):
        """What the robot and its emulator do themselves is not the playback's work."""
        sys.setprofile(None)
        try:
            return method(*arguments)
        finally:
            sys.setprofile(self.watch if self.waiting else None)

    def __getattr__(self, name):
        return getattr(self.driver, name)

    def now(self):
        return self.unwatched(self.driver.clock.now)

    def wait_until(self, moment):
        self.unwatched(self.driver.clock.wait_until, moment)

    def read(self):
        return self.unwatched(self.driver.read)

    def start(self):
        assert not self.waiting
        self.waiting, self.starts = True, self.starts + 1
        self.unwatched(self.driver.start)

    def command(self, joints):
        assert self.waiting
        if self.offence or self.calls > MOST_CALLS:
            raise Stop(f"Aborted: the servo was kept waiting by {self.offence} and {self.calls} calls.")
        self.calls = 0
        self.sent.append(joints)
        self.unwatched(self.driver.command, joints)

    def stop(self):
        self.waiting = False
        self.unwatched(self.driver.stop)

    def close(self):
        assert not self.waiting
        return self.driver.close()


def play_impatiently(prepared, connect):
    drivers = []

    def impatient(setup):
        drivers.append(Impatient(connect(setup)))
        return drivers[0]

    return session.play(prepared, impatient), drivers[0]


@pytest.fixture
def wipe(monkeypatch):
    monkeypatch.setattr(registry, "DRIVERS", [tiny.ENTRY])
    return prepare(tiny.wipe())


def test_nothing_is_planned_while_the_servo_waits_from_the_probe_to_backing_out(wipe):
    whole, driver = play_impatiently(wipe, tiny.TinyDriver)
    assert whole.stopped is None and driver.offence is None and driver.starts > 7

    moment = whole.log.t[whole.log.phase == "task"].mean()

    def rising_pad(setup):
        return tiny.TinyDriver(setup, rise=lambda time: np.clip(0.2 * (time - moment), 0, 0.02))

    tripped, driver = play_impatiently(wipe, rising_pad)
    assert "has backed out" in tripped.stopped and driver.offence is None and driver.closed
    assert {"probe", "return", "brake", "back-out"} <= {*tripped.log.phase}


@pytest.mark.parametrize("case", ["latch", "yielding", "braking at speed"])
def test_nor_is_it_on_the_emulated_iiwa(wall_job, case):
    plan = {"latch": door, "yielding": lambda: wall_job.transfer.plan, "braking at speed": swing}[case]()
    truth = {}
    if case == "braking at speed":
        truth = {"emulator.fault": "contact", "emulator.fault_time": when(plan, "task", 0.4)}
    prepared = prepare(plan, SHORT, mode="schedule" if case == "yielding" else "trajectory")
    result, driver = play_impatiently(prepared, emulator_for(plan, SHORT | truth, at_start=True).connect)
    assert driver.offence is None
    assert "has backed out" in result.stopped if truth else result.stopped is None


def test_the_impatient_driver_does_abort_when_a_controller_plans(wipe, monkeypatch):
    step = TrajectoryController.step

    def planning_step(self, state):
        wipe.planner.between(state.joints, wipe.start, 0.1)
        return step(self, state)

    monkeypatch.setattr(TrajectoryController, "step", planning_step)
    assert "kept waiting by SegmentPlanner.between" in play_impatiently(wipe, tiny.TinyDriver)[0].stopped


def test_a_stale_reading_brakes_the_arm(wipe):
    class Stale(tiny.TinyDriver):
        def read(self):
            return super().read()._replace(status="stale" if self.time > 1 else "ok")

    result = session.play(wipe, Stale)
    assert "no usable reading" in result.stopped and result.log.phase[-1] == "brake"
    assert not result.log.fresh[result.log.t > 1].any() and np.allclose(*result.log.sent[-2:], atol=1e-6)


def test_an_arm_that_moves_before_the_servo_starts_is_sent_nothing(wipe):
    class Drifting(tiny.TinyDriver):
        def start(self):
            self.targets[0] = self.targets[0] + 0.01

    result = session.play(wipe, Drifting)
    assert "has moved since its pose was read" in result.stopped and len(result.log) == 0
