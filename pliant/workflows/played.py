"""The result of `play`, and of `rehearse --via emulator`."""

from dataclasses import dataclass, field
from pathlib import Path

from pliant.transfer.checks.verdict import Verdict, Violation
from pliant.transfer.plan import Plan
from pliant.transfer.playback.log import Log
from pliant.transfer.playback.rehearsal import Playback
from pliant.transfer.playback.spring import Spring
from pliant.workflows.showing import Shown, check_json, check_lines


@dataclass(frozen=True, eq=False)
class Played(Shown):
    """The plan and its verdict, with the fields of `PlaybackResult`."""

    plan: Plan
    verdict: Verdict
    where: str
    """The robot's address, or "the emulator"."""
    stopped: str | None
    """Why the plan was not played to its end."""
    scores: dict[str, float] = field(default_factory=dict)
    playback: Playback | None = None
    probe: Spring | None = None
    timing: dict[str, float] | None = None
    log: Log | None = None
    path: Path | None = None
    """Of the log."""
    violations: list[Violation] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.stopped is None and not self.violations

    def to_json(self) -> dict[str, object]:
        probe = None
        if self.probe:
            probe = {"stiffness_n_per_m": self.probe.stiffness, "offset_mm": 1000 * self.probe.offset}
        return {
            "ok": self.ok,
            "error": self.stopped,
            **check_json(self.verdict, self.violations),
            **self.scores,
            "probe": probe,
            "timing": self.timing,
            "log": None if self.path is None else str(self.path),
        }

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
