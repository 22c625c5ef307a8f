"""The parts of a page that come from a plan's check and its placement."""

from collections.abc import Sequence

from pliant.report import figures
from pliant.report.page import Banner, Figure, Page, embedded
from pliant.transfer.checks.verdict import Verdict, describe


def verdict_page(verdict: Verdict) -> Page:
    """The verdict and what was read, with the margins if the check got as far as those."""
    if not verdict.margins:
        return Page("Check", banner(verdict), facts=check_facts(verdict))
    facts = {
        "Least clearance": "ample" if verdict.clearance_mm is None else f"{verdict.clearance_mm:.1f} mm",
        "Distance to singularity": f"{verdict.singularity:.4f} at {verdict.singularity_time:.2f} s",
        **check_facts(verdict),
    }
    note = "The least share of each limit that is left, over the exact samples."
    margins = Figure("Margins to the limits", note, figures.margins(verdict.margins))
    return Page("Check", banner(verdict), facts=facts, figures=[margins])


def banner(verdict: Verdict, other_failures: Sequence[str] = ()) -> Banner:
    """The banner of a verdict, which `other_failures` fail too."""
    failures = [str(violation) for violation in verdict.violations]
    failures += [f"{kind} is unchecked. {' '.join(verdict.reasons.get(kind, []))}" for kind in verdict.unchecked]
    waived_violations = [str(violation) for violation in verdict.waived_violations]
    return Banner([*failures, *other_failures], verdict.waived, waived_violations)


def check_facts(verdict: Verdict) -> dict[str, str]:
    """What the check waived and read, by heading."""
    facts = {}
    if verdict.waived:
        facts["Waived, and so not checked"] = ", ".join(verdict.waived)
    if verdict.read:
        facts["Read"] = "; ".join(line.strip() for line in describe(verdict.read)).removeprefix("read: ")
    return facts


def placement_figure(floor_map_svg: str) -> Figure:
    note = "The worst margin in position, speed, torque and singularity, at a few poses of the path."
    return Figure("Placement", note, embedded(floor_map_svg.encode()))
