"""The results of `eval`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from pliant.models.world import World
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.tasks.contact.task import ContactTask, Trace
from pliant.workflows.showing import Shown, scores_text

if TYPE_CHECKING:
    from pliant.report.page import Page
    from pliant.toolkit.tasks.reaching.evaluation import ReachScores


@dataclass(frozen=True, eq=False)
class Evaluation(Shown):
    """Of a contact skill."""

    robot: str
    mode: str
    scores: Mapping[str, object]
    """Numbers for the nominal scene; for drawn scenes, each has a `median` and a `worst`."""
    untrained: Mapping[str, object]
    stability: Stability | None
    """None if the robot only follows a trajectory."""
    trace: Trace
    task: ContactTask
    """The nominal scene, or the worst of those drawn, and its episode."""
    world: World
    ok = True

    def to_json(self) -> dict[str, object]:
        return {
            **self.scores,
            "robot": self.robot,
            "mode": self.mode,
            "untrained": self.untrained,
            "stability": None if self.stability is None else asdict(self.stability),
        }

    def __str__(self) -> str:
        lines = [
            f"{self.mode} on {self.robot}: {scores_text(self.scores)}",
            f"  untrained: {scores_text(self.untrained)}",
        ]
        if self.stability:
            lines.append(f"  in this simulation, {self.stability}")
        return "\n".join(lines)

    def page(self) -> "Page":
        from pliant.workflows.pages.learning import ContactEpisode, evaluation_page

        scores = {"untrained": self.untrained, self.mode: self.scores}
        return evaluation_page(self.robot, scores, ContactEpisode(self.task, self.trace), self.stability)


@dataclass(frozen=True, eq=False)
class ReachEvaluation(Shown):
    """Of a policy that goes to goals."""

    robot: str
    scores: Mapping[str, object]
    """`episodes`, `success`, and the errors, each with a `median`, a `p95` and a `max`."""
    episodes: "ReachScores | None"
    ok = True

    def to_json(self) -> dict[str, object]:
        return {**self.scores, "robot": self.robot}

    def __str__(self) -> str:
        lines = [scores_text({name: value}) for name, value in self.scores.items() if value is not None]
        return "\n  ".join([f"policy on {self.robot}:", *lines])

    def page(self) -> "Page":
        from pliant.workflows.pages.learning import reaching_page

        return reaching_page(self.robot, self.scores, self.episodes)
