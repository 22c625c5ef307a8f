"""`pliant calibrate`."""

import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pliant import storage
from pliant.outputs import require_new_file
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.transfer.drivers.registry import driver_for
from pliant.transfer.drivers.settings import LagSettings
from pliant.transfer.overrides import require_same_model
from pliant.transfer.plan import Plan
from pliant.transfer.playback import calibration
from pliant.transfer.playback.calibrated_settings import as_toml, calibrated_settings
from pliant.transfer.playback.calibration import Estimate
from pliant.transfer.playback.log import read_log
from pliant.workflows.options import Settings, gather
from pliant.workflows.plans import open_plan, plan_inputs, task_options
from pliant.workflows.showing import Shown, path_json

if TYPE_CHECKING:
    from pliant.report.page import Page


@dataclass(frozen=True, eq=False)
class Calibration(Shown):
    estimates: dict[str, Estimate]
    settings: dict[str, object]
    """What was determined, by key: `settings=` of any workflow takes it."""
    notes: list[str]
    draw: Callable[[], "Page"]
    """Makes the page, which needs the whole log."""
    path: Path | None = None
    report: Path | None = None

    @property
    def ok(self) -> bool:
        return bool(self.settings)

    def to_json(self) -> dict[str, object]:
        estimates = {key: {**asdict(each), "determined": each.determined} for key, each in self.estimates.items()}
        return {
            "ok": self.ok,
            "estimates": estimates,
            "settings": self.settings,
            "notes": self.notes,
            "path": path_json(self.path),
            "report": path_json(self.report),
        }

    def __str__(self) -> str:
        lines = [f"{key}: {estimate}" for key, estimate in self.estimates.items()] + self.notes
        if self.path:
            lines.append(f"Written to {self.path}; planned against measured is in {self.report}.")
            lines.append(f"Give --config {shlex.quote(str(self.path))} to train, transfer and play.")
        return "\n".join(lines)

    def page(self) -> "Page":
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
    plan = open_plan(plan)
    if out is not None:
        for file in (Path(out), _report_beside(Path(out))):
            require_new_file(file, overwrite, [*plan_inputs(plan, task), log, config])
    plan.require_intact()
    driver_for(plan.world)  # refuses an arm of which there can be no log
    plan = plan.with_task(task)
    given = gather(settings, config, "calibrate")
    options, _ = task_options(plan, given)
    require_same_model(plan, given)
    _, planned_task = task_options(plan, {})
    servo = options[ServoSettings]

    rows, air = read_log(log, plan)
    findings = calibration.calibrate(plan, planned_task, rows, air, servo, options[LagSettings].assumed)
    values, notes = calibrated_settings(plan, planned_task, findings)

    def draw() -> "Page":
        from pliant.workflows.pages.calibration import calibration_page

        return calibration_page(f"calibration from {Path(log).name}", plan, rows, air, servo.delay, findings, notes)

    result = Calibration(findings.estimates, values, notes, draw)
    if out is None or not result.ok:
        return result
    return _write(result, Path(out))


def _report_beside(out: Path) -> Path:
    return out.with_name(f"{out.name.removesuffix('.toml')}.html")


def _write(result: Calibration, out: Path) -> Calibration:
    """Write the settings and the report. Returns the result with their paths."""
    report = _report_beside(out)
    with storage.new_file(out) as toml, storage.new_file(report) as html:
        toml.write_text(as_toml(result.settings, result.estimates), "utf-8")
        html.write_text(result.page().html(), "utf-8")
    return replace(result, path=out, report=report)
