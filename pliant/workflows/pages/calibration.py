"""The report of a calibration."""

import numpy as np

from pliant.report import playback_figures
from pliant.report.page import Figure, Page
from pliant.transfer.drivers.sensing import Flange
from pliant.transfer.plan import Plan
from pliant.transfer.playback.calibration import LogFindings
from pliant.transfer.playback.contact import planned_force
from pliant.transfer.playback.log import Log
from pliant.transfer.playback.review import playback_of
from pliant.workflows.pages.playback import against_plan

_ERRORS = "Each ± is two standard errors, from the scatter about the fit. It cannot show a bias of the robot's sensors."


def calibration_page(
    title: str, plan: Plan, log: Log, air: bool, delay: int, findings: LogFindings, notes: list[str]
) -> Page:
    """The estimates, planned against measured, and the fit. `delay` is the age of the force reading, in rows."""
    figures = [_whole_log(plan, log[log.fresh], air)]
    if playback := playback_of(log, plan, plan.world, delay, touching=False):
        figures.append(against_plan(plan, playback, "the robot"))
    if findings.pressed:
        depth, force, fit = findings.pressed
        figures.append(playback_figures.spring(depth, force, fit.stiffness, fit.offset))
    return Page(title, facts=findings.estimates, figures=figures, warnings=notes, note=_ERRORS)


def _whole_log(plan: Plan, log: Log, air: bool) -> Figure:
    planned = np.zeros_like(log.force)
    if not air:
        samples = np.rint(log.sample[log.on_plan]).astype(int).clip(0, len(plan.poses) - 1)
        planned[log.on_plan] = planned_force(plan)[samples]
    flange = Flange.of(plan.world)
    error = flange.point(log.measured) - flange.point(log.planned)
    return playback_figures.whole_log(log.t, log.phase, planned, log.force, error)
