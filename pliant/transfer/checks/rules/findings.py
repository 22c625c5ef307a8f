"""What a rule returns, and how it turns an excess over time into violations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.models import remarks
from pliant.models.world import World
from pliant.transfer.checks.evidence import ROUND_OFF, Evidence
from pliant.transfer.checks.verdict import Violation

MAX_LISTED = 10
"""Stretches listed for one joint and kind, or for collisions: the first, and the worst of the rest."""


@dataclass(frozen=True)
class Findings:
    violations: list[Violation] = field(default_factory=list)
    margins: dict[str, float | None] | None = None
    """By joint, the least share of its limit that is left, if the rule is about joints."""
    doubts: list[str] = field(default_factory=list)
    """Why the rule could not be applied in full, with the remedy. Any leaves it unchecked."""


Rule = Callable[[Evidence], Findings]


class Stretch(NamedTuple):
    """Consecutive samples that are past a limit."""

    first: int
    worst: int


def stretches(excess: Array) -> list[Stretch]:
    """Where `excess` (time,) is positive: the first stretch and the worst of the others, up to MAX_LISTED.

    An unknown limit is NaN, which gives no stretch. So its rule must give a doubt, as `unknown_limits` does.
    """
    edges = np.flatnonzero(np.diff(excess > ROUND_OFF, prepend=False, append=False))
    if not len(edges):
        return []
    peaks = np.fmax.reduceat(excess, edges[::2])
    peaks[0] = np.inf
    listed = edges.reshape(-1, 2)[np.argsort(-peaks)[:MAX_LISTED]]
    return [Stretch(first, first + excess[first:end].argmax()) for first, end in listed]


def joint_stretches(excess: Array) -> Iterator[tuple[int, Stretch]]:
    """Each joint's number with each of its stretches, for an `excess` (time, joint)."""
    for joint in np.flatnonzero((excess > ROUND_OFF).any(axis=0)):
        for stretch in stretches(excess[:, joint]):
            yield int(joint), stretch


def margins(world: World, excess: Array, limit: Array) -> dict[str, float | None]:
    """By joint, the least share of its `limit` (joint,) that is left; None where there is no limit."""
    found: dict[str, float | None] = dict.fromkeys(world.joints)
    for joint in np.flatnonzero(np.isfinite(limit)):
        found[world.joints[joint]] = float(-excess[:, joint].max() / limit[joint])
    return found


def unknown_limits(world: World, is_unknown: Array, setting: str) -> list[str]:
    """The doubt about the joints that lack a limit, if any do. `setting` fills it in."""
    joints = [world.joints[joint] for joint in np.flatnonzero(is_unknown)]
    if not joints:
        return []
    return [f"No limit is known for {remarks.listed(joints, most=8)}. Set {setting}."]


def position_unit(is_slide: bool) -> str:
    return "m" if is_slide else "rad"


def rounding_remedy(explained: float, unit: str) -> str:
    return f"The file's rounding alone can explain this (up to {explained:.3g} {unit}). Save it with more decimals."
