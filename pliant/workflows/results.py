"""What the workflows return. Each has `ok`, `to_json()` as `--json` prints it, and a text for people."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.models.world import World
from pliant.policies.run import Run
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.tasks.contact.task import ContactTask, Trace
from pliant.transfer.checks.verdict import Verdict, Violation
from pliant.transfer.plan import Plan
from pliant.transfer.planning.mounting import Tolerance
from pliant.transfer.planning.placement import FloorMap
from pliant.transfer.playback.rehearsal import Playback
from pliant.transfer.playback.robustness import Study
from pliant.workflows.showing import Shown, check_json, check_lines

if TYPE_CHECKING:
    from pliant.policies.reach_evaluation import ReachScores
    from pliant.workflows.playing import Played

PARTS = {
    "skill": "the skill",
    "transfer": "the transfer",
    "rehearse": "the rehearsal",
    "emulator": "the playback on the emulator",
}
"""Of `pliant run`, by their keys in its JSON."""


def _scores(scores: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        return f"({_scores(value)})" if isinstance(value, dict) else f"{value:.4g}"

    return ", ".join(f"{name} {shown(value)}" for name, value in scores.items())


def _text(path: Path | None) -> str | None:
    return path and str(path)  # pyright: ignore[reportReturnType]


@dataclass(frozen=True, eq=False)
class Training(Shown):
    run: Run
    path: Path | None
    seconds: float
    ok = True

    def to_json(self) -> dict[str, Any]:
        return {**self.run.summary, "seconds": self.seconds, "run": _text(self.path)}

    def __str__(self) -> str:
        run, summary = self.run, self.run.summary
        budget = next(f"{summary[unit]:,} {unit}" for unit in ("steps", "episodes") if unit in summary)
        lines = [f"Trained {run.task} on {run.robot}: {budget} in {self.seconds:.1f} s"]
        lines += [f"  {stage}: {_scores(summary[stage])}" for stage in ("untrained", "trained") if stage in summary]
        return "\n".join(lines + [f"  written to {self.path}"] * bool(self.path))


@dataclass(frozen=True, eq=False)
class Evaluation(Shown):
    robot: str
    mode: str
    scores: dict[str, Any]
    """Numbers for the nominal scene; for drawn scenes, each has a `median` and a `worst`."""
    untrained: dict[str, Any]
    stability: Stability | None
    """None if the robot only follows a trajectory."""
    trace: Trace
    task: ContactTask
    """The nominal scene, or the worst of those drawn, and its episode."""
    world: World
    ok = True

    def to_json(self) -> dict[str, Any]:
        stability = self.stability and asdict(self.stability)
        return {
            **self.scores,
            "robot": self.robot,
            "mode": self.mode,
            "untrained": self.untrained,
            "stability": stability,
        }

    def __str__(self) -> str:
        lines = [f"{self.mode} on {self.robot}: {_scores(self.scores)}", f"  untrained: {_scores(self.untrained)}"]
        if self.stability:
            lines.append(f"  in this simulation, {self.stability}")
        return "\n".join(lines)


@dataclass(frozen=True, eq=False)
class ReachEvaluation(Shown):
    robot: str
    scores: dict[str, Any]
    """`episodes`, `success`, and the errors, each with a `median`, a `p95` and a `max`."""
    episodes: "ReachScores"
    ok = True

    def to_json(self) -> dict[str, Any]:
        return self.scores | {"robot": self.robot}

    def __str__(self) -> str:
        lines = [_scores({name: value}) for name, value in self.scores.items() if value is not None]
        return "\n  ".join([f"policy on {self.robot}:", *lines])


@dataclass(frozen=True, eq=False)
class Transfer(Shown):
    verdict: Verdict
    plan: Plan | None
    """None if there are violations. With limits that are unchecked there is a plan, but it is not `ok`."""
    path: Path | None
    robot: str
    base: Array
    task_frame: Array
    """Poses (4, 4) in the world: of the plan, or of the attempt that got furthest."""
    margin: float | None
    """The worst in position, speed, torque and singularity, as a share of the limit."""
    error_mm: float
    slow_down: float | None
    """The factor that was applied or, if the motion was refused as too fast, one that passes."""
    floor_map: FloorMap | None
    tolerance: Tolerance | None

    @property
    def ok(self) -> bool:
        return self.verdict.ok

    def mounting_advice(self) -> str:
        assert self.tolerance is not None
        return (
            f"with the base bolted up to {self.tolerance.position_mm:g} mm or {self.tolerance.yaw_deg:g}° from here, a "
            "new transfer for the true base would still pass. This plan holds only for the exact base."
        )

    def placement(self) -> dict[str, Any]:
        return {"margin": self.margin, "mounting_tolerance": self.tolerance and asdict(self.tolerance)}

    def to_json(self) -> dict[str, Any]:
        places = {"base": poses.to_json(self.base), "task_frame": poses.to_json(self.task_frame)}
        outcome = {"error_mm": self.error_mm, "slow_down": self.slow_down, "plan": _text(self.path)}
        return self.verdict.to_json() | places | self.placement() | outcome

    def __str__(self) -> str:
        lines = [str(self.verdict)]
        if self.floor_map and not self.plan:
            lines.append("The search found no placement that passes. This is the one that got furthest:")
        for name, T in (("base", self.base), ("task frame", self.task_frame)):
            if name == "base" or not np.array_equal(T, np.eye(4)):
                lines.append(f"{name}: {poses.to_text(T)}")
        if self.tolerance:
            lines.append(f"mounting tolerance: {self.mounting_advice()}")
        if self.plan:
            slowed = f", slowed by {self.slow_down:g}" if self.slow_down not in (None, 1) else ""
            written = f"; written to {self.path}" if self.path else ""
            lines.append(
                f"{len(self.plan.trajectory.t):,} samples over {self.plan.trajectory.t[-1]:.2f} s{slowed}{written}"
            )
        return "\n".join(lines)


@dataclass(frozen=True, eq=False)
class Rehearsal(Shown):
    plan: Plan
    verdict: Verdict
    """The plan's check. A plan with violations is not rehearsed, and has no scores."""
    scores: dict[str, float]
    playback: Playback | None
    violations: list[Violation] = field(default_factory=list)
    """What was wrong with the path, the force or the task's scores."""

    @property
    def ok(self) -> bool:
        return self.verdict.ok and not self.violations

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, **check_json(self.verdict, self.violations), **self.scores}

    def __str__(self) -> str:
        return "\n".join([*check_lines(self.verdict), self.outcome()])

    def outcome(self) -> str:
        """The text without the plan's check."""
        if not self.playback:
            return "Not rehearsed."
        played = f"Rehearsed on the simulated servo: {_scores(self.scores)}"
        if not self.violations:
            return played
        return "\n  ".join([f"FAILED. {played}", *map(str, self.violations)])


@dataclass(frozen=True, eq=False)
class Job(Shown):
    training: Training
    transfer: Transfer
    rehearsal: Rehearsal | None
    study: Study | None
    stability: Stability | None
    """Of the admittance as `play` would run it, which is what `pliant stability` answers for."""
    report: Path
    emulated: "Played | None" = None
    """The plan as `play` would play it, on the emulator; None if `play` is not for this arm or this rate."""
    skill: list[Violation] = field(default_factory=list)
    """Where a contact skill misses its task's bounds in the very scene that it was planned for."""

    @property
    def failures(self) -> dict[str, list[str]]:
        """The reasons why the job failed, by its part: `skill`, `transfer`, `rehearse` or `emulator`."""
        verdict, emulated = self.transfer.verdict, self.emulated
        reasons = {
            "skill": [*map(str, self.skill)],
            "transfer": [*map(str, verdict.violations), *(f"{kind} is unchecked." for kind in verdict.unchecked)],
        }
        if self.rehearsal:
            found = [*self.rehearsal.verdict.violations, *self.rehearsal.violations]
            reasons["rehearse"] = [*map(str, found)]
        if emulated:
            reasons["emulator"] = [emulated.stopped] if emulated.stopped else [*map(str, emulated.violations)]
        return {part: why for part, why in reasons.items() if why}

    @property
    def ok(self) -> bool:
        return self.transfer.ok and not self.failures

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "failed": self.failures,
            "train": self.training.to_json(),
            "transfer": self.transfer.to_json(),
            "rehearse": self.rehearsal and self.rehearsal.to_json(),
            "emulator": self.emulated and self.emulated.to_json(),
            "robustness": self.study and asdict(self.study),
            "stability": self.stability and asdict(self.stability),
            "report": str(self.report),
        }

    def __str__(self) -> str:
        lines = [str(self.training), *(f"  FAILED as a skill: {violation}" for violation in self.skill)]
        lines.append(str(self.transfer))
        lines += [played.outcome() for played in (self.rehearsal, self.emulated) if played]
        if self.study:
            lines.append(f"Recommended mode: {self.study.recommended if self.study.ok else 'none works as planned'}")
        if self.stability and not self.stability.ok:
            lines.append(f"play would refuse the modes schedule and policy: {self.stability}")
        lines.append(f"Report: {self.report}")
        if not self.ok:
            lines.append(f"FAILED: {', '.join(PARTS[part] for part in self.failures)}. Do not play this on a robot.")
        return "\n".join(lines)
