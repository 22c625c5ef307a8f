"""Planned against measured: the figures of a playback and of a calibration."""

import itertools
from typing import Any

import numpy as np

from pliant.arrays import Array, norm
from pliant.report.figures import finished, new_axes
from pliant.report.page import Figure

_PLANNED: dict[str, Any] = {"color": "C0", "lw": 3, "label": "planned"}
_MEASURED: dict[str, Any] = {"color": "C1", "lw": 1, "label": "measured"}
_MOST_POINTS = 4000


def against_plan(playback: Any, force: Array, rate_hz: float, source: str) -> Figure:
    """`playback` has `planned` points and a `trace`; `force` (time, 3) is the plan's, at its own rate."""
    trace, planned = playback.trace, playback.planned
    across, up = sorted(np.argsort(np.ptp(planned, axis=0))[1:])
    where, load, behind = new_axes(
        (f"{'xyz'[across]} (m)", f"{'xyz'[up]} (m)"),
        ("plan's time (s)", "force (N)"),
        ("plan's time (s)", "error at equal times (mm)"),
    )
    where.plot(planned[:, across], planned[:, up], **_PLANNED)
    where.plot(trace.position[:, across], trace.position[:, up], **_MEASURED)
    load.plot(np.arange(len(force)) / rate_hz, norm(force), **_PLANNED)
    load.plot(trace.t, norm(trace.force), **_MEASURED)
    behind.plot(trace.t, 1000 * norm(planned - trace.position), color="C1")
    note = f"The tool's path, the size of its force, and how far it is from the plan, as played on {source}."
    return Figure("Planned against measured", note, finished(where), True)


def whole_log(t: Array, phase: Array, planned: Array, measured: Array, error: Array) -> Figure:
    """Forces and the tool's error are (time, 3)."""
    load, behind = new_axes(("time (s)", "force (N)"), ("time (s)", "error at equal times (mm)"))
    load.plot(t, norm(planned), **_PLANNED)
    load.plot(t, norm(measured), **_MEASURED)
    behind.plot(t, 1000 * norm(error), color="C1")
    edges = [0, *(1 + np.flatnonzero(phase[1:] != phase[:-1])), len(t) - 1]
    for (first, end), axes in itertools.product(itertools.pairwise(edges), (load, behind)):
        if colour := {"probe": "C2", "task": "C7", "back-out": "C3"}.get(str(phase[first])):
            label = phase[first] if axes is behind and phase[first] not in phase[:first] else None
            axes.axvspan(t[first], t[end], color=colour, alpha=0.15, lw=0, label=label)
    return Figure("The whole log", "From the first target to the last.", finished(load), True)


def spring(depth: Array, force: Array, fit: Any) -> Figure:
    """`fit` has a `stiffness` and an `offset`."""
    (axes,) = new_axes(("depth past the planned place (mm)", "force along the push (N)"))
    near = np.flatnonzero(depth > fit.offset - max(0.5 * (depth.max() - fit.offset), 10 / fit.stiffness))
    near = near[:: 1 + len(near) // _MOST_POINTS]
    axes.plot(1000 * depth[near], force[near], ".", color="C1", ms=2, label="measured")
    ends = np.array([min(force[near].min(), 0), force[near].max()])
    axes.plot(1000 * (fit.offset + ends / fit.stiffness), ends, color="C0", lw=1, label=f"{fit.stiffness:,.0f} N/m")
    return Figure(
        "The scene as a spring", "Points off the line mean that the fit is not to be trusted.", finished(axes)
    )
