"""`pliant play`."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pliant.errors import InputError
from pliant.outputs import require_new_log
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.transfer.drivers.link import require_port
from pliant.transfer.drivers.registry import driver_for
from pliant.transfer.plan import Plan
from pliant.transfer.playback.assumptions import assumptions
from pliant.transfer.playback.gates import FailedCheckError
from pliant.transfer.playback.prepared import PreparedPlayback
from pliant.workflows.options import Settings, gather
from pliant.workflows.plans import open_plan
from pliant.workflows.playback import play_prepared, prepared_for, refused
from pliant.workflows.played import Played
from pliant.workflows.showing import check_lines

_NOT_CONFIRMED = "Not confirmed, so the arm was not moved. Type yes, or pass --yes."
_WARNING = "pliant is no safety function: keep people out, and a hand on the emergency stop."


def _ask(summary: str) -> bool:
    print(f"{summary}\nType yes to move the arm: ", end="", file=sys.stderr, flush=True)
    return sys.stdin is not None and sys.stdin.readline().strip().lower() in ("y", "yes")


def play(
    plan: str | Path | Plan,
    *,
    host: str,
    port: int | None = None,
    mode: str = "trajectory",
    speed: float = 1.0,
    air: bool = False,
    yes: bool = False,
    log: str | Path | None = None,
    task: TaskLike | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    confirm: Callable[[str], bool] = _ask,
) -> Played:
    """Check a plan again, say what is assumed, ask, and play it on the robot or emulator at `host`.

    The port is by default the one on which the plan's robot listens. `confirm` is given the summary, unless `yes` has
    answered already. The log goes to a new file, by default one in the working directory that is named by the time.
    `task` names the plan's task file, if this user did not train it.
    """
    require_port(port)
    if not host.strip():
        raise InputError("--host is empty. Give the robot's address, or 127.0.0.1 for the emulator.")
    path = Path(time.strftime("play-%Y%m%d-%H%M%S.csv") if log is None else log)
    require_new_log(path)
    plan = open_plan(plan).with_task(task)
    if port is None:
        port = driver_for(plan.world).port
    where = f"{host}:{port}"
    try:
        prepared = prepared_for(plan, gather(settings, config, "play"), mode, speed, air)
    except FailedCheckError as error:
        return refused(error, where)

    summary = _summary(prepared, where, path)
    if yes:
        print(summary, file=sys.stderr, flush=True)
    elif not confirm(summary):
        return Played(prepared.plan, prepared.verdict, where, _NOT_CONFIRMED)
    return play_prepared(prepared, partial(prepared.driver.connect, host, port), path, where)


def _summary(prepared: PreparedPlayback, where: str, log: Path) -> str:
    facts = [f"{subject}: {fact}" for subject, fact in assumptions(prepared).items()]
    lines = [*facts, *check_lines(prepared.verdict), _WARNING, f"log: {log}"]
    return "\n  ".join([f"About to move the robot at {where}.", *lines])
