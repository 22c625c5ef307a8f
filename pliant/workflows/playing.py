"""`pliant play`."""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from pliant import poses
from pliant.arrays import norm
from pliant.errors import InputError, PliantError, unknown
from pliant.outputs import require_new_log
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.checks.verdict import Verdict, Violation
from pliant.transfer.drivers.link import Link, SocketLink, require_port
from pliant.transfer.drivers.sunrise import protocol
from pliant.transfer.drivers.sunrise.lag import LimitedLoop
from pliant.transfer.plan import Plan
from pliant.transfer.playback import gates, review
from pliant.transfer.playback.acceptance import judge_playback
from pliant.transfer.playback.contact import Spring
from pliant.transfer.playback.log import Log, Recorder
from pliant.transfer.playback.programme import SLOWEST, Programme
from pliant.transfer.playback.rehearsal import Playback
from pliant.transfer.playback.robustness import MODES
from pliant.transfer.playback.segments import Mover
from pliant.transfer.playback.sensing import Flange
from pliant.transfer.playback.session import perform
from pliant.transfer.playback.settings import GuardSettings, LagSettings, ProbeSettings, SensorSettings
from pliant.transfer.playback.tuning import admittance_for_play
from pliant.transfer.playback.yielding import Feedback
from pliant.workflows.checking import open_plan, overridden, task_options
from pliant.workflows.options import Options, Settings, gather
from pliant.workflows.showing import Shown, check_json, check_lines

_NOT_CONFIRMED = "Not confirmed, so the arm was not moved. Type yes, or pass --yes."


@dataclass(frozen=True, eq=False)
class Played(Shown):
    plan: Plan
    verdict: Verdict
    where: str
    stopped: str | None
    """Why the plan was not played to its end."""
    scores: dict[str, float] = field(default_factory=dict)
    """From the robot's own readings; only of a plan that was played to its end."""
    playback: Playback | None = None
    probe: Spring | None = None
    timing: dict[str, float] | None = None
    log: Log | None = None
    path: Path | None = None
    violations: list[Violation] = field(default_factory=list)
    """What was wrong with a playback that ran to its end."""

    @property
    def ok(self) -> bool:
        return self.stopped is None and not self.violations

    def to_json(self) -> dict[str, Any]:
        probe = self.probe and {"stiffness_n_per_m": self.probe.stiffness, "offset_mm": 1000 * self.probe.offset}
        outcome = {"ok": self.ok, "error": self.stopped, **check_json(self.verdict, self.violations)}
        return outcome | self.scores | {"probe": probe, "timing": self.timing, "log": self.path and str(self.path)}

    def __str__(self) -> str:
        return "\n".join([*check_lines(self.verdict), self.outcome()])

    def outcome(self) -> str:
        """The text without the plan's check."""
        scores = ", ".join(f"{name} {value:.4g}" for name, value in self.scores.items())
        if self.stopped:
            lines = [f"STOPPED. {self.stopped}"]
        elif self.violations:
            lines = [f"FAILED. Played on {self.where}: {scores}", *(f"  {each}" for each in self.violations)]
        else:
            lines = [f"Played on {self.where}: {scores}"]
        if self.probe and not self.stopped:
            lines.append(f"  probed: {self.probe.stiffness:,.0f} N/m, {1000 * self.probe.offset:+.1f} mm from the plan")
        if self.timing and self.timing["slip_ms"]:
            lines.append(f"  missed deadlines made the plan take {self.timing['slip_ms']:g} ms longer")
        if self.path:
            lines.append(f"  log: {self.path}")
        return "\n".join(lines)


def _ask(summary: str) -> bool:
    print(f"{summary}\nType yes to move the arm: ", end="", file=sys.stderr, flush=True)
    return sys.stdin is not None and sys.stdin.readline().strip().lower() in ("y", "yes")


def play(
    plan: str | Path | Plan,
    *,
    host: str,
    port: int = protocol.PORT,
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

    `confirm` is given that summary, unless `yes` has answered already. The log goes to a new file, by default one in
    the working directory that is named by the time. `task` names the plan's task file, if this user did not train it.
    """
    require_port(port)
    if not host.strip():
        raise InputError("--host is empty. Give the robot's address, or 127.0.0.1 for the emulator.")
    path = Path(time.strftime("play-%Y%m%d-%H%M%S.csv") if log is None else log)
    require_new_log(path)
    playing = Playing.of(open_plan(plan).with_task(task), gather(settings, config), mode, speed, air)
    where = f"{host}:{port}"
    if playing.programme:
        summary = f"About to move the robot at {where}.\n{_summary(playing.programme, playing.verdict)}\n  log: {path}"
        if yes:
            print(summary, file=sys.stderr, flush=True)
        elif not confirm(summary):
            return Played(playing.plan, playing.verdict, where, _NOT_CONFIRMED)
    return playing.perform(lambda: SocketLink(host, port), path, where)


@dataclass(frozen=True, eq=False)
class Playing:
    """A plan that is ready for a robot, the real one or the emulator."""

    plan: Plan
    task: ContactTask | None
    verdict: Verdict
    programme: Programme | None
    """None unless the plan has passed its whole check."""

    @classmethod
    def of(cls, plan: Plan, given: dict[str, Any], mode: str, speed: float, air: bool) -> Self:
        if mode not in MODES:
            raise unknown("mode", mode, MODES)
        if not SLOWEST <= speed <= 1:
            raise InputError(f"--speed is {speed}. Give a share of the plan's own speed, from {SLOWEST} to 1.")
        planned, plan = plan, overridden(plan, given)
        gates.require_no_looser(planned, plan)
        protocol.require_speaks(plan.world)
        if not (verdict := plan.check()).ok:
            return cls(plan, None, verdict, None)
        if obstacle := gates.why_not_streamed(plan, verdict):
            raise InputError(obstacle)
        options, task = task_options(plan, given)
        mover = Mover(plan.world, plan.clearance, options[LagSettings], options[ServoSettings])
        feedback = None if mode == "trajectory" else _feedback(plan, task, options, mode, air)
        sections = options[GuardSettings], options[SensorSettings], options[ProbeSettings]
        return cls(plan, task, verdict, Programme.of(plan, mover, *sections, speed, air, feedback))

    def perform(self, connect: Callable[[], Link], log: str | Path | None, where: str) -> Played:
        plan, programme, path = self.plan, self.programme, None if log is None else Path(log)
        if programme is None:
            cause = "was edited" if not plan.intact else "does not pass its check"
            return Played(plan, self.verdict, where, f"The plan {cause}, so the arm was not moved.")
        air = programme.air is not None
        recorder = Recorder(path, hash_of(plan) if path else "", programme.mode, programme.speed, air)
        try:
            outcome = perform(programme, connect, recorder)
        except PliantError:  # there was no connection, so there is nothing to keep
            recorder.discard()
            raise
        result = Played(plan, self.verdict, where, outcome.stopped, probe=outcome.spring, log=outcome.log, path=path)
        if outcome.stopped:
            return result
        task = None if air else self.task
        world = plan.world.configured(task.configure) if task else plan.world
        playback = review.playback_of(outcome.log, plan, world, programme.mover.servo.delay, not air)
        assert playback is not None
        timing = review.timing(outcome.log, plan.rate_hz)
        yielding = programme.guard.envelope * np.sqrt(len(task.axes)) if task and programme.feedback else 0.0
        violations = judge_playback(plan, playback, task, force_guard=None, in_air=air, yielding=yielding)
        scores = playback.scores(plan, task)
        return replace(result, scores=scores, playback=playback, timing=timing, violations=violations)


def hash_of(plan: Plan) -> str:
    """For a plan that is only in memory, the one that its folder has."""
    if plan.hash is not None:
        return plan.hash
    with tempfile.TemporaryDirectory() as folder:
        return plan.write(Path(folder))


def _feedback(plan: Plan, task: ContactTask | None, options: Options, mode: str, air: bool) -> Feedback:
    from pliant.workflows.skills import policy_of

    if task is None:
        raise InputError(f"--mode {mode} needs the plan of a contact skill. Play it with --mode trajectory.")
    if air:
        raise InputError(f"--mode {mode} needs something to press on, and --air has nothing. Leave one of them out.")
    assert plan.skill is not None
    loop = LimitedLoop.of(options[LagSettings], options[ServoSettings])
    admittance = admittance_for_play(task, plan.skill.stability, options[AdmittanceSettings], loop)
    policy = policy_of(plan.skill.algo, plan.weights) if mode == "policy" else None
    return Feedback(task, admittance, options[SimulationSettings].action_period, policy)


def _summary(programme: Programme, verdict: Verdict) -> str:
    """What is assumed, for the operator to hold against the cell."""
    world, guard, probe, mover = programme.plan.world, programme.guard, programme.probe, programme.mover
    flange, main = Flange.of(world), programme.main

    def millimetres(point: Any) -> str:
        return f"({', '.join(f'{round(1000 * value, 1) + 0:g}' for value in point)}) mm"

    tool_speed = norm(np.diff(flange.point(main.joints), axis=0)).max() / mover.period
    upright = poses.apply(poses.inverse(world.base), flange.chain.forward(np.zeros(world.size))[:3, 3])
    mass = world.model.body("tool/body").subtreemass[0]
    facts = {
        "robot": f"{world.robot}, with its flange at {millimetres(upright)} when every joint is at zero",
        "tool": f"tip at {millimetres(flange.tip)}; {mass:.3g} kg at {millimetres(flange.com)} from the flange",
        "base": poses.to_text(world.base),
        "task frame": poses.to_text(world.frame),
        "first move": f"from where it stands to ({', '.join(f'{x:.1f}' for x in np.degrees(programme.start))})°",
        "motion": f"{programme.mode}, {len(main.joints) * mover.period:.1f} s at {programme.speed:.0%} speed, "
        f"the tool at up to {tool_speed:.2f} m/s"
        + (f", {1000 * programme.air:.0f} mm back in the air" if programme.air else ""),
        "loads": f"up to {main.load.max():.1f} N planned; stops at {guard.force:g} N more",
        "following": f"stops at {guard.following:g} rad from the plan",
        "probe": "none, since the plan touches nothing"
        if probe is None
        else f"expects {probe.contact.stiffness:,.0f} N/m at {millimetres(probe.contact.point)}; searches from "
        f"{1000 * probe.settings.reach:g} mm before it, up to {probe.settings.force:g} N",
        "lag": f"time constant {1000 * mover.lag.assumed:.3g} ms"
        + " until it is measured on the way" * (mover.lag.time_constant is None)
        + f"; targets lead by up to {mover.lag.lead:g} rad",
    }
    if programme.feedback:
        M, B = (f"{values.max():g}" for values in programme.feedback.admittance[:2])  # pyright: ignore
        facts["yields"] = f"up to {1000 * guard.envelope:g} mm, with M = {M} kg and B = {B} N·s/m"
    lines = [f"  {name}: {fact}" for name, fact in facts.items()]
    lines += [f"  {line}" for line in check_lines(verdict)]
    return "\n".join([*lines, "  pliant is no safety function: keep people out, and a hand on the emergency stop."])
