"""The result of `train`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pliant.policies.run import Run
from pliant.workflows.showing import Shown, path_json, scores_text

if TYPE_CHECKING:
    from pliant.report.page import Page


@dataclass(frozen=True, eq=False)
class Training(Shown):
    run: Run
    path: Path | None
    seconds: float
    ok = True

    def to_json(self) -> dict[str, object]:
        return {**self.run.summary, "seconds": self.seconds, "run": path_json(self.path)}

    def __str__(self) -> str:
        run, summary = self.run, self.run.summary
        unit = "steps" if "steps" in summary else "episodes"
        lines = [f"Trained {run.task} on {run.robot}: {summary[unit]:,} {unit} in {self.seconds:.1f} s"]
        for stage in ("untrained", "trained"):
            if stage in summary:
                lines.append(f"  {stage}: {scores_text(summary[stage])}")
        if self.path:
            lines.append(f"  written to {self.path}")
        return "\n".join(lines)

    def page(self) -> "Page":
        from pliant.workflows.pages.learning import training_page

        return training_page(self.run, self.seconds)
