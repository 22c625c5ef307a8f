"""The result of `run`, whose page is the report."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pliant.toolkit.control.stability import Stability
from pliant.transfer.checks.verdict import Violation
from pliant.transfer.playback.robustness import Study
from pliant.workflows.played import Played
from pliant.workflows.results.rehearsal import Rehearsal
from pliant.workflows.results.training import Training
from pliant.workflows.results.transfer import Transfer
from pliant.workflows.showing import Shown

if TYPE_CHECKING:
    from pliant.report.page import Page

_PARTS = {
    "skill": "the skill",
    "transfer": "the transfer",
    "rehearse": "the rehearsal",
    "emulator": "the playback on the emulator",
}
"""By their keys in the JSON."""
_SIMULATED = "All figures come from simulation; nothing here has run on a physical robot."


@dataclass(frozen=True, eq=False)
class Job(Shown):
    training: Training
    transfer: Transfer
    rehearsal: Rehearsal | None
    study: Study | None
    stability: Stability | None
    """Of the admittance as `play` would run it, which is what `pliant stability` answers for."""
    report: Path
    emulated: Played | None = None
    """The plan as `play` would play it, on the emulator; None if `play` is not for this arm or this rate."""
    skill: list[Violation] = field(default_factory=list)
    """Where a contact skill misses its task's bounds in the very scene that it was planned for."""

    @property
    def failures(self) -> dict[str, list[str]]:
        """The reasons why the job failed, by its part: `skill`, `transfer`, `rehearse` or `emulator`."""
        verdict = self.transfer.verdict
        unchecked = [f"{kind} is unchecked." for kind in verdict.unchecked]
        reasons = {"skill": _texts(self.skill), "transfer": _texts(verdict.violations) + unchecked}
        if self.rehearsal:
            reasons["rehearse"] = _texts(self.rehearsal.verdict.violations + self.rehearsal.violations)
        if self.emulated:
            stopped = self.emulated.stopped
            reasons["emulator"] = [stopped] if stopped else _texts(self.emulated.violations)
        return {part: why for part, why in reasons.items() if why}

    @property
    def ok(self) -> bool:
        return self.transfer.ok and not self.failures

    def to_json(self) -> dict[str, object]:
        return {
            "ok": self.ok,
            "failed": self.failures,
            "train": self.training.to_json(),
            "transfer": self.transfer.to_json(),
            "rehearse": None if self.rehearsal is None else self.rehearsal.to_json(),
            "emulator": None if self.emulated is None else self.emulated.to_json(),
            "robustness": None if self.study is None else asdict(self.study),
            "stability": None if self.stability is None else asdict(self.stability),
            "report": str(self.report),
        }

    def __str__(self) -> str:
        lines = [str(self.training)]
        lines += [f"  FAILED as a skill: {violation}" for violation in self.skill]
        lines.append(str(self.transfer))
        lines += [played.outcome() for played in (self.rehearsal, self.emulated) if played]
        if self.study:
            lines.append(f"Recommended mode: {self.study.recommended if self.study.ok else 'none works as planned'}")
        if self.stability and not self.stability.ok:
            lines.append(f"play would refuse the modes schedule and policy: {self.stability}")
        lines.append(f"Report: {self.report}")
        if not self.ok:
            lines.append(f"FAILED: {', '.join(_PARTS[part] for part in self.failures)}. Do not play this on a robot.")
        return "\n".join(lines)

    def page(self) -> "Page":
        """The pages of its parts in one, with the rehearsal animated and set beside the learned motion."""
        from pliant.report.page import Page
        from pliant.workflows.pages import checks, learning, playback

        run, robot, rehearsal = self.training.run, self.transfer.robot, self.rehearsal
        learned = learning.nominal_episode(run)
        training = learning.training_page(run, self.training.seconds, learned)
        transfer = self.transfer.page()
        scores, figures, animation = training.scores, training.figures, None
        facts = {**training.facts, **transfer.facts}
        if self.stability:
            facts["Admittance in play's feedback modes"] = self.stability
        if learned:
            figures += learning.stiffness_figures(learned)
        else:
            facts["The plan ends off the goal by"] = f"{self.transfer.error_mm:.2f} mm"
        if rehearsal and rehearsal.playback:
            scores[f"{robot}, rehearsed"] = rehearsal.scores
            animation = playback.animation("The rehearsal", rehearsal.playback)
            if learned:
                figures.append(playback.against_training(run.robot, learned, rehearsal.plan, rehearsal.playback))
        figures += transfer.figures
        if self.emulated:
            emulated = self.emulated.page()
            scores |= emulated.scores
            figures += emulated.figures
        title = f"{learned.task.section if learned else run.task} on {robot}"
        banner = checks.banner(self.transfer.verdict, self._failures_beside_check())
        return Page(title, banner, scores, facts, figures, animation, self.study, note=_SIMULATED)

    def _failures_beside_check(self) -> list[str]:
        """A sentence for each failure that the transfer's verdict does not list."""
        sentences = []
        for part, reasons in self.failures.items():
            if part != "transfer":
                sentences += [f"{_PARTS[part].capitalize()}: {reason}" for reason in reasons]
        return sentences


def _texts(violations: list[Violation]) -> list[str]:
    return [str(violation) for violation in violations]
