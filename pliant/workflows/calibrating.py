"""`pliant calibrate`."""

import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from pliant import poses, storage
from pliant.errors import InputError
from pliant.outputs import require_new_file
from pliant.report.page import Figure, Page
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.transfer.drivers.sunrise import protocol
from pliant.transfer.plan import Plan
from pliant.transfer.playback import calibration, review
from pliant.transfer.playback.calibration import Estimate, Findings
from pliant.transfer.playback.contact import planned_force
from pliant.transfer.playback.log import Log, read_log
from pliant.transfer.playback.sensing import Flange
from pliant.transfer.playback.settings import LagSettings
from pliant.workflows.options import Settings, gather
from pliant.workflows.plans import open_plan, plan_inputs, task_options
from pliant.workflows.playing import hash_of
from pliant.workflows.showing import Shown

_AS_PLANNED = {"contact.offset": 0.001, "contact.stiffness": 0.1}
"""How near to the plan a quantity without a setting must be: in metres, and as a share."""
_ERRORS = "Each ± is two standard errors, from the scatter about the fit. It cannot show a bias of the robot's sensors."


@dataclass(frozen=True, eq=False)
class Calibration(Shown):
    estimates: dict[str, Estimate]
    settings: dict[str, Any]
    """What was determined, by key: `settings=` of any workflow takes it."""
    notes: list[str]
    page: Callable[[], Page]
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
    options, planned = task_options(plan, gather(settings, config, "calibrate"))[0], task_options(plan, {})[1]
    rows, air = read_log(log, hash_of(plan))
    findings = calibration.calibrate(plan, planned, rows, air, options[ServoSettings], options[LagSettings].assumed)
    values, notes = _settings(plan, findings)

    def page() -> Page:
        shown = _figures(plan, rows, air, options[ServoSettings].delay, findings)
        title = f"calibration from {Path(log).name}"
        return Page(title, facts=findings.estimates, figures=shown, warnings=notes, note=_ERRORS)

    if not (files and values):
        return Calibration(findings.estimates, values, notes, page)
    comments = "".join(f"# {repr(key)[1:-1]}: {estimate}\n" for key, estimate in findings.estimates.items())
    with storage.new_file(files[0]) as toml, storage.new_file(files[1]) as html:
        toml.write_text(f"{comments}\n{tomli_w.dumps(_nested(values))}", "utf-8")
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


def _settings(plan: Plan, findings: Findings) -> tuple[dict[str, Any], list[str]]:
    """The scene counts as measured only if every quantity of it is determined, and either written or as planned."""
    values, notes, measured = {}, [], len(findings.estimates) > 1
    for key, estimate in findings.estimates.items():
        value, usable = np.round(estimate.value or 0, 6).tolist(), estimate.determined
        if usable and key in _AS_PLANNED:
            usable = abs(value - estimate.planned) <= _AS_PLANNED[key] * (estimate.planned or 1)  # pyright: ignore
            notes += [f"{key} is not as planned, and has no setting: correct the scene or its pose."] * (not usable)
        elif usable:
            try:
                task_options(plan, {key: value})
                values[key] = value
            except InputError as error:
                usable = False
                notes.append(f"Not written: {str(error).rpartition('. ')[0]}. Correct the scene or its pose.")
        measured &= usable or key.startswith("lag.")
    if findings.sensor:
        values |= findings.sensor.values()
        if findings.sensor != type(findings.sensor)():
            notes.append("The force reading is not as the server's source suggests; sensor.* says how it is.")
    if len(findings.estimates) > 1 and values:
        values["scene.measured"] = measured
        for name, T in (("base", plan.world.base), ("task_frame", plan.world.frame)):
            values[f"scene.{name}"] = [*T[:3, 3].tolist(), *poses.quaternion(T).tolist()]
        notes += ["The scene is not wholly determined, so it does not count as measured."] * (not measured)
    return values, notes + ["This log determines nothing, so nothing was written. Play for longer."] * (not values)


def _nested(values: dict[str, Any]) -> dict[str, dict[str, Any]]:
    tables: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        section, _, name = key.partition(".")
        tables.setdefault(section, {})[name] = value
    return tables
