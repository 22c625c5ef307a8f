"""The result of `rehearse` on the simulated servo."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pliant.transfer.playback.servo_rehearsal import ServoRehearsal
from pliant.workflows.showing import Shown, check_json, check_lines, scores_text

if TYPE_CHECKING:
    from pliant.report.page import Page

_WHERE = "the simulated servo"


@dataclass(frozen=True, eq=False)
class Rehearsal(ServoRehearsal, Shown):
    def to_json(self) -> dict[str, object]:
        return {"ok": self.ok, **check_json(self.verdict, self.violations), **self.scores}

    def __str__(self) -> str:
        return "\n".join([*check_lines(self.verdict), self.outcome()])

    def outcome(self) -> str:
        """The text without the plan's check."""
        if not self.playback:
            return "Not rehearsed."
        played = f"Rehearsed on {_WHERE}: {scores_text(self.scores)}"
        if not self.violations:
            return played
        return "\n  ".join([f"FAILED. {played}", *map(str, self.violations)])

    def page(self) -> "Page":
        from pliant.workflows.pages.playback import playback_page

        return playback_page(self, _WHERE)
