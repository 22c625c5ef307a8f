"""What a transfer is asked for, and what comes of it."""

from dataclasses import asdict, dataclass
from typing import Literal

from pliant.errors import InputError
from pliant.models.world import World
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.plan import Plan
from pliant.transfer.planning.mounting import Tolerance
from pliant.transfer.planning.placement import FloorMap

SlowDown = float | Literal["auto"] | None
"""A factor by which to stretch time, or "auto" for as much as is needed."""
_SLOWEST = 1000


@dataclass(frozen=True, eq=False)
class TransferOutcome:
    verdict: Verdict
    plan: Plan | None
    """None if there are violations."""
    world: World
    """As it was placed for the plan, or for the attempt that got furthest."""
    margin: float | None
    """The worst that the plan leaves to a limit, as a share of that limit."""
    error: float
    """Metres by which the motion misses its poses or its goal."""
    slow_down: float | None
    """The factor that was applied or, if the motion was refused as too fast, one that passes."""
    floor_map: FloorMap | None = None
    tolerance: Tolerance | None = None


def placement_json(margin: float | None, tolerance: Tolerance | None) -> dict[str, object]:
    """How good a placement is, as a plan states it."""
    return {"margin": margin, "mounting_tolerance": None if tolerance is None else asdict(tolerance)}


def first_factor(slow_down: SlowDown) -> float:
    """The factor to try first. Raises for one that is out of range."""
    if slow_down in (None, "auto"):
        return 1.0
    if isinstance(slow_down, str) or not 1 <= slow_down <= _SLOWEST:
        raise InputError(f"--slow-down is {slow_down}. Give a factor from 1 to {_SLOWEST}, or auto.")
    return float(slow_down)
