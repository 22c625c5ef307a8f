"""How a result shows itself: in Jupyter, and the part of its text and JSON that comes from the plan's check."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pliant.transfer.checks.verdict import Verdict, Violation, describe

_CHECK_KEYS = ("unchecked", "violations", "reasons", "waived", "waived_violations", "read")


def check_json(verdict: Verdict, measured: Sequence[Violation] = ()) -> dict[str, Any]:
    """What the check found, waived and read. The violations that a playback `measured` follow the check's own."""
    checked = {key: value for key, value in verdict.to_json().items() if key in _CHECK_KEYS}
    return checked | {"violations": [*checked["violations"], *map(asdict, measured)]}


def check_lines(verdict: Verdict) -> list[str]:
    """The whole verdict if it failed; otherwise only what it waived and read."""
    if not verdict.ok:
        return [str(verdict)]
    lines = [f"waived (check.waive): {kind} was not checked" for kind in verdict.waived]
    lines += [f"  {violation}" for violation in verdict.waived_violations]
    return lines + (describe(verdict.read) if verdict.read else [])


class Shown:
    def _repr_html_(self) -> str:
        from pliant.workflows.reporting import page_of  # loads Matplotlib

        return page_of(self).html(inline=True)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """The text in place of a dataclass's, which would be stored in the notebook with all its arrays."""
        return {"text/plain": str(self)}
