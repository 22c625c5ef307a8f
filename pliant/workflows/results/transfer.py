"""The result of `transfer`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.outcome import placement_json
from pliant.transfer.plan import Plan
from pliant.transfer.planning.mounting import Tolerance
from pliant.transfer.planning.placement import FloorMap
from pliant.workflows.showing import Shown, path_json

if TYPE_CHECKING:
    from pliant.report.page import Page


@dataclass(frozen=True, eq=False)
class Transfer(Shown):
    verdict: Verdict
    plan: Plan | None
    """None if there are violations. With limits that are unchecked there is a plan, but it is not `ok`."""
    path: Path | None
    robot: str
    base: Array
    task_frame: Array
    """Poses (4, 4) in the world: of the plan, or of the attempt that got furthest."""
    margin: float | None
    """The worst in position, speed, torque and singularity, as a share of the limit."""
    error_mm: float
    slow_down: float | None
    """The factor that was applied or, if the motion was refused as too fast, one that passes."""
    floor_map: FloorMap | None
    tolerance: Tolerance | None

    @property
    def ok(self) -> bool:
        return self.verdict.ok

    def to_json(self) -> dict[str, object]:
        return {
            **self.verdict.to_json(),
            "base": poses.to_json(self.base),
            "task_frame": poses.to_json(self.task_frame),
            **placement_json(self.margin, self.tolerance),
            "error_mm": self.error_mm,
            "slow_down": self.slow_down,
            "plan": path_json(self.path),
        }

    def __str__(self) -> str:
        lines = [str(self.verdict)]
        if self.floor_map and not self.plan:
            lines.append("The search found no placement that passes. This is the one that got furthest:")
        lines.append(f"base: {poses.to_text(self.base)}")
        if not np.array_equal(self.task_frame, np.eye(4)):
            lines.append(f"task frame: {poses.to_text(self.task_frame)}")
        if self.tolerance:
            lines.append(f"mounting tolerance: {_mounting_advice(self.tolerance)}")
        if self.plan:
            summary = _length(self.plan)
            if self.slow_down not in (None, 1):
                summary += f", slowed by {self.slow_down:g}"
            if self.path:
                summary += f"; written to {self.path}"
            lines.append(summary)
        return "\n".join(lines)

    def floor_map_svg(self) -> str | None:
        """The placement score about the plan, if there is a plan and there was a search."""
        if self.plan is None or self.floor_map is None:
            return None
        from pliant.report.floor_map import floor_map

        grid = self.floor_map
        return floor_map(grid.x, grid.y, grid.margin, grid.moves, self.base, self.plan.poses[:, :3, 3])

    def page(self) -> "Page":
        from pliant.workflows.pages.checks import placement_figure, verdict_page

        facts = {
            "Base (x, y, z, qw, qx, qy, qz)": poses.to_text(self.base),
            "Task frame (x, y, z, qw, qx, qy, qz)": poses.to_text(self.task_frame),
        }
        if self.tolerance:
            facts["Mounting tolerance"] = _mounting_advice(self.tolerance)
        if self.plan:
            facts["Plan"] = _length(self.plan)
        page = verdict_page(self.verdict)
        if svg := self.floor_map_svg():
            page.figures.append(placement_figure(svg))
        return replace(page, title=f"Transfer to {self.robot}", facts={**facts, **page.facts})


def _length(plan: Plan) -> str:
    t = plan.trajectory.t
    return f"{len(t):,} samples over {t[-1]:.2f} s"


def _mounting_advice(tolerance: Tolerance) -> str:
    return (
        f"with the base bolted up to {tolerance.position_mm:g} mm or {tolerance.yaw_deg:g}° from here, a "
        "new transfer for the true base would still pass. This plan holds only for the exact base."
    )
