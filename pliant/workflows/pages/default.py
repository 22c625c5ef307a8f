"""The page of a result that defines none."""

from typing import Protocol, runtime_checkable

from pliant.report.page import Page
from pliant.toolkit.control.stability import Stability
from pliant.transfer.checks.verdict import Verdict
from pliant.workflows.pages.checks import verdict_page
from pliant.workflows.pages.playback import DrivenPlan, driven_page


@runtime_checkable
class _HasJson(Protocol):
    def to_json(self) -> dict[str, object]: ...


def default_page(result: object) -> Page:
    """The page of the library's type that the result extends; or else its text, and what `--json` prints."""
    if isinstance(result, Verdict):
        return verdict_page(result)
    if isinstance(result, Stability):
        return _stability_page(result)
    if isinstance(result, DrivenPlan):
        return driven_page(result)
    printed = result.to_json() if isinstance(result, _HasJson) else {}
    facts = {key: value for key, value in printed.items() if value not in (None, [])}
    return Page(type(result).__name__, facts=facts, note=str(result))


def _stability_page(stability: Stability) -> Page:
    facts = {
        "Contact": f"{stability.contact_n_per_m:,.0f} N/m",
        "Stiffest that is stable": f"{stability.stiffest_n_per_m:,.0f} N/m",
    }
    return Page("Stable" if stability.ok else "It would bounce", facts=facts, note=f"{stability}.")
