"""Planned against measured: the figures of a playback and of a calibration."""

import itertools
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from pliant.arrays import Array, norm
from pliant.report.figures import finished, new_axes, widest_plane
from pliant.report.page import Figure

_PLANNED, _MEASURED = "C0", "C1"
_PHASE_COLOURS = {"probe": "C2", "task": "C7", "back-out": "C3"}
_ERROR = "error at equal times (mm)"
_MOST_POINTS = 4000
_LEAST_LEAD_IN = 10.0
"""Newtons. A spring's figure begins at least as far before the surface as this force would press into it."""


class Series(NamedTuple):
    """A vector (time, 3) at the times `t`."""

    t: Array
    values: Array


def against_plan(planned: Array, measured: Array, planned_force: Series, force: Series, source: str) -> Figure:
    """The tool's path, force and error as played on `source`. Both paths are (time, 3), at the times of `force`."""
    plane, plane_labels = widest_plane(planned)
    time = "plan's time (s)"
    path_axes, force_axes, error_axes = new_axes(plane_labels, (time, "force (N)"), (time, _ERROR))
    _plot_planned(path_axes, *planned[:, plane].T)
    _plot_measured(path_axes, *measured[:, plane].T)
    _plot_planned(force_axes, planned_force.t, norm(planned_force.values))
    _plot_measured(force_axes, force.t, norm(force.values))
    error_axes.plot(force.t, 1000 * norm(planned - measured), color=_MEASURED)
    note = f"The tool's path, the size of its force, and how far it is from the plan, as played on {source}."
    return Figure("Planned against measured", note, finished(path_axes), wide=True)


def whole_log(t: Array, phase: Array, planned: Array, measured: Array, error: Array) -> Figure:
    """The forces and the tool's error, each (time, 3), over shaded phases."""
    force_axes, error_axes = new_axes(("time (s)", "force (N)"), ("time (s)", _ERROR))
    _plot_planned(force_axes, t, norm(planned))
    _plot_measured(force_axes, t, norm(measured))
    error_axes.plot(t, 1000 * norm(error), color=_MEASURED)
    changes = 1 + np.flatnonzero(phase[1:] != phase[:-1])
    for first, end in itertools.pairwise([0, *changes, len(t) - 1]):
        name = str(phase[first])
        if name not in _PHASE_COLOURS:
            continue
        label = None if name in phase[:first] else name
        force_axes.axvspan(t[first], t[end], color=_PHASE_COLOURS[name], alpha=0.15, linewidth=0)
        error_axes.axvspan(t[first], t[end], color=_PHASE_COLOURS[name], alpha=0.15, linewidth=0, label=label)
    return Figure("The whole log", "From the first target to the last.", finished(force_axes), wide=True)


def spring(depth: Array, force: Array, stiffness: float, offset: float) -> Figure:
    """The readings near a surface, with the line that was fitted to them. It meets no force at the depth `offset`."""
    (axes,) = new_axes(("depth past the planned place (mm)", "force along the push (N)"))
    lead_in = max(0.5 * (depth.max() - offset), _LEAST_LEAD_IN / stiffness)
    near = np.flatnonzero(depth > offset - lead_in)
    near = near[:: 1 + len(near) // _MOST_POINTS]
    axes.plot(1000 * depth[near], force[near], ".", color=_MEASURED, markersize=2, label="measured")
    ends = np.array([min(force[near].min(), 0), force[near].max()])
    axes.plot(1000 * (offset + ends / stiffness), ends, color=_PLANNED, linewidth=1, label=f"{stiffness:,.0f} N/m")
    note = "Points off the line mean that the fit is not to be trusted."
    return Figure("The scene as a spring", note, finished(axes))


def _plot_planned(axes: Axes, x: Array, y: Array) -> None:
    axes.plot(x, y, color=_PLANNED, linewidth=3, label="planned")


def _plot_measured(axes: Axes, x: Array, y: Array) -> None:
    axes.plot(x, y, color=_MEASURED, linewidth=1, label="measured")
