"""`pliant calibrate`."""

import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pliant import storage
from pliant.outputs import require_new_file
from pliant.report.page import Figure, Page
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.transfer.drivers.sunrise import protocol
from pliant.transfer.overrides import require_same_model
from pliant.transfer.plan import Plan
from pliant.transfer.playback import calibration, review
from pliant.transfer.playback.calibrated_settings import as_toml, calibrated_settings
from pliant.transfer.playback.calibration import Estimate, Findings
from pliant.transfer.playback.contact import planned_force
from pliant.transfer.playback.log import Log, read_log
from pliant.transfer.playback.sensing import Flange
from pliant.transfer.playback.settings import LagSettings
from pliant.workflows.options import Settings, gather
from pliant.workflows.plans import open_plan, plan_inputs, task_options
from pliant.workflows.playing import hash_of
from pliant.workflows.showing import Shown

_ERRORS = "Each ± is two standard errors, from the scatter about the fit. It cannot show a bias of the robot's sensors."


@dataclass(frozen=True, eq=False)
class Calibration(Shown):
    estimates: dict[str, Estimate]
    settings: dict[str, Any]
    """What was determined, by key: `settings=` of any workflow takes it."""
    notes: list[str]
    draw: Callable[[], Page]
    """Draws planned against measured."""
    path: Path | None = None
    report: Path | None = None

    @property
    def ok(self) -> bool:
        return bool(self.settings)

    def to_json(self) -> dict[str, Any]:
        estimates = {key: {**asdict(each), "determined": each.determined} for key, each in self.estimates.items()}
        files = {"path": self.path and str(self.path), "report": self.report and str(self.report)}
        return {"ok": self.ok, "estimates": estimates, "settings": self.settings, "notes": self.notes, **files}

    def __str__(self) -> str:
        lines = [f"{key}: {estimate}" for key, estimate in self.estimates.items()] + self.notes
        if self.path:
            lines.append(f"Written to {self.path}; planned against measured is in {self.report}.")
            lines.append(f"Give --config {shlex.quote(str(self.path))} to train, transfer and play.")
        return "\n".join(lines)

    def page(self) -> Page:
        return self.draw()


def calibrate(
    plan: str | Path | Plan,
    log: str | Path,
    out: str | Path | None = None,
    *,
    task: TaskLike | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
) -> Calibration:
    """Estimate the servo's lag and the scene from the log of a playback of `plan`, finished or not.

    What is determined goes to the TOML file `out`, and a report to the same name with .html.
    `task` names the plan's task file, if this user did not train it.
    """
    files = [] if out is None else [Path(out), Path(out).with_name(f"{Path(out).name.removesuffix('.toml')}.html")]
    plan = open_plan(plan)
    for file in files:
        require_new_file(file, overwrite, [*plan_inputs(plan, task), log, config])
    plan.require_intact()
    protocol.require_speaks(plan.world)
    plan = plan.with_task(task)
    given = gather(settings, config, "calibrate")
    options, _ = task_options(plan, given)
    require_same_model(plan, given)
    _, planned = task_options(plan, {})
    rows, air = read_log(log, hash_of(plan))
    findings = calibration.calibrate(plan, planned, rows, air, options[ServoSettings], options[LagSettings].assumed)
    values, notes = calibrated_settings(plan, planned, findings)

    def page() -> Page:
        shown = _figures(plan, rows, air, options[ServoSettings].delay, findings)
        title = f"calibration from {Path(log).name}"
        return Page(title, facts=findings.estimates, figures=shown, warnings=notes, note=_ERRORS)

    if not (files and values):
        return Calibration(findings.estimates, values, notes, page)
    with storage.new_file(files[0]) as toml, storage.new_file(files[1]) as html:
        toml.write_text(as_toml(values, findings.estimates), "utf-8")
        html.write_text(page().html(), "utf-8")
    return Calibration(findings.estimates, values, notes, page, *files)


def _figures(plan: Plan, rows: Log, air: bool, delay: int, findings: Findings) -> list[Figure]:
    from pliant.report import playback_figures  # loads Matplotlib

    shown, flange = rows[rows.fresh], Flange.of(plan.world)
    on_plan = np.isin(shown.phase, ("approach", "task", "retreat")) & (not air)
    planned = planned_force(plan)[np.rint(shown.sample).astype(int).clip(0, len(plan.poses) - 1)] * on_plan[:, None]
    error = flange.point(shown.measured) - flange.point(shown.planned)
    figures = [playback_figures.whole_log(shown.t, shown.phase, planned, shown.force, error)]
    if playback := review.playback_of(rows, plan, plan.world, delay, False):
        trace = playback.trace
        forces = (
            playback_figures.Series(plan.trajectory.t, planned_force(plan)),
            playback_figures.Series(trace.t, trace.force),
        )
        figures.append(playback_figures.against_plan(playback.planned, trace.position, *forces, "the robot"))
    if findings.pressed:
        depth, force, fit = findings.pressed
        figures.append(playback_figures.spring(depth, force, fit.stiffness, fit.offset))
    return figures
