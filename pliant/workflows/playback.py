"""What `play`, `rehearse` and `emulate` share: from a command's settings to the playback library, and back."""

from collections.abc import Callable
from pathlib import Path

from pliant.policies.policy import policy_of
from pliant.settings import Values
from pliant.transfer.drivers.driver import Driver, DriverSetup
from pliant.transfer.plan import Plan
from pliant.transfer.playback import session
from pliant.transfer.playback.emulation import emulator_for
from pliant.transfer.playback.gates import FailedCheckError
from pliant.transfer.playback.plan_settings import PlanSettings
from pliant.transfer.playback.prepared import PreparedPlayback, prepare
from pliant.workflows.plans import playback_settings
from pliant.workflows.played import Played

EMULATOR = "the emulator"
"""Where a rehearsal takes place, as a result names it."""


def prepared_for(plan: Plan, given: Values, mode: str, speed: float, air: bool) -> PreparedPlayback:
    """What `prepare` gives, with the plan's own policy. Raises as that does."""
    policy = None
    if mode == "policy" and plan.skill and plan.intact:
        policy = policy_of(plan.skill.algo, plan.weights)
    return prepare(plan, playback_settings(plan, given), mode=mode, speed=speed, air=air, policy=policy)


def refused(error: FailedCheckError, where: str) -> Played:
    """The result of a plan that has failed its check."""
    return Played(error.plan, error.verdict, where, str(error))


def play_prepared(
    prepared: PreparedPlayback, connect: Callable[[DriverSetup], Driver], log: str | Path | None, where: str
) -> Played:
    """The result of playing on the robot that `connect` reaches."""
    path = None if log is None else Path(log)
    result = session.play(prepared, connect, path)
    return Played(prepared.plan, prepared.verdict, where, path=path, **vars(result))


def play_on_emulator(
    plan: Plan,
    given: Values,
    mode: str = "trajectory",
    speed: float = 1.0,
    air: bool = False,
    log: str | Path | None = None,
) -> Played:
    """The result of playing on an emulator in this process, whose arm stands at the playback's first pose."""
    try:
        prepared = prepared_for(plan, given, mode, speed, air)
    except FailedCheckError as error:
        return refused(error, EMULATOR)
    emulator = emulator_for(plan, PlanSettings.of(plan, playback_settings(plan, given)), at_start=True)
    return play_prepared(prepared, emulator.connect, log, EMULATOR)
