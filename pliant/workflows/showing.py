"""How a result shows itself: in Jupyter, and the parts of its text and JSON that all results write alike."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from pliant.transfer.checks.verdict import Verdict, Violation, describe

if TYPE_CHECKING:
    from pliant.report.page import Page

_CHECK_KEYS = ("unchecked", "violations", "reasons", "waived", "waived_violations", "read")


class Shown:
    """Base of every result. Its `page` imports what draws only when it is called, since Matplotlib is slow to load."""

    def page(self) -> "Page":
        """The result as tables and figures. Unless a result has a page of its own, this is `default_page`."""
        from pliant.workflows.pages.default import default_page

        return default_page(self)

    def _repr_html_(self) -> str:
        return self.page().html(inline=True)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """The text in place of a dataclass's, which would be stored in the notebook with all its arrays."""
        return {"text/plain": str(self)}


def check_json(verdict: Verdict, measured: Sequence[Violation] = ()) -> dict[str, object]:
    """What the check found, waived and read. The violations that a playback `measured` follow the check's own."""
    checked = {key: value for key, value in verdict.to_json().items() if key in _CHECK_KEYS}
    return checked | {"violations": [asdict(violation) for violation in (*verdict.violations, *measured)]}


def check_lines(verdict: Verdict) -> list[str]:
    """The whole verdict if it failed; otherwise only what it waived and read."""
    if not verdict.ok:
        return [str(verdict)]
    lines = [f"waived (check.waive): {kind} was not checked" for kind in verdict.waived]
    lines += [f"  {violation}" for violation in verdict.waived_violations]
    if verdict.read:
        lines += describe(verdict.read)
    return lines


def scores_text(scores: Mapping[str, object]) -> str:
    """Scores on one line. One that has parts, such as a median and a worst, has them in brackets."""
    texts = []
    for name, value in scores.items():
        texts.append(f"{name} ({scores_text(value)})" if isinstance(value, Mapping) else f"{name} {value:.4g}")
    return ", ".join(texts)


def path_json(path: Path | None) -> str | None:
    """A path as JSON holds it."""
    return None if path is None else str(path)
