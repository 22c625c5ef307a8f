"""Pictures of a PPO run: its learning curves, and where in the workspace a reaching policy errs."""

from collections.abc import Mapping

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from pliant.arrays import Array

_LABELS = {
    "success": "Episodes that end on the goal",
    "position_mm": "Mean final error (mm)",
    "force_rms_n": "Median RMS force error (N)",
    "radial_peak_n": "Median peak radial force (N)",
    "opening_deg": "Median opening (°)",
    "reward": "Reward per step",
    "exploration": "Standard deviation of actions",
}
_LOGARITHMIC = ("position_mm", "force_rms_n", "radial_peak_n")
_VIEWS = {"Above": (0, 1), "Side": (0, 2), "Front": (1, 2)}
"""The coordinates that run across and up in each."""
_LEAST_ERROR_MM, _LARGEST_ERROR_MM = 0.01, 100
"""The ends of the colour scale."""


def learning_curves(curve: Mapping[str, Array]) -> Figure:
    """One panel for each measure in `curve`, against `curve["steps"]`. They are of training, exploration included."""
    names = [name for name in _LABELS if name in curve]
    figure = Figure((3.2 * max(len(names), 1), 2.8), layout="constrained")
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(1, len(names), number)
        axes.plot(curve["steps"] / 1e6, curve[name], linewidth=1)
        axes.set_title(_LABELS[name], fontsize=10)
        axes.set_xlabel("Million steps")
        axes.grid(alpha=0.3)
        if name in _LOGARITHMIC and (curve[name] > 0).all():
            axes.set_yscale("log")
    return figure


def workspace_map(goals: Array, error: Array, succeeded: Array) -> Figure:
    """Goals (episode, 3) from above and from two sides, coloured by the tool's `error` (episode,) in metres."""
    figure = Figure((12, 4), layout="constrained")
    worst_last = np.argsort(error)  # so that they are drawn on top
    points = goals[worst_last]
    error_mm = np.maximum(1000 * error[worst_last], _LEAST_ERROR_MM)
    missed = goals[~succeeded]
    colours = LogNorm(_LEAST_ERROR_MM, _LARGEST_ERROR_MM, clip=True)
    panels = figure.subplots(1, len(_VIEWS))
    for axes, (title, (across, up)) in zip(panels, _VIEWS.items(), strict=True):
        axes.scatter(points[:, across], points[:, up], s=12, c=error_mm, norm=colours, linewidths=0)
        axes.scatter(missed[:, across], missed[:, up], s=50, facecolors="none", edgecolors="crimson", label="Missed")
        axes.set(title=title, xlabel=f"{'xyz'[across]} (m)", ylabel=f"{'xyz'[up]} (m)")
        axes.set_aspect("equal", "datalim")
    panels[0].legend(loc="upper right")
    figure.colorbar(ScalarMappable(colours), ax=panels, label="Tool error in the hold (mm)", extend="both")
    figure.suptitle(f"{succeeded.sum()} of {len(goals)} goals reached")
    return figure


def of_run(curve: Mapping[str, Array], record: Mapping[str, Array]) -> dict[str, Figure]:
    """The learning `curves`; and the map of the `errors`, where the record has one."""
    figures = {}
    if len(curve["steps"]):
        figures["curves"] = learning_curves(curve)
    if "map.goals" in record:
        figures["errors"] = workspace_map(record["map.goals"], record["map.error"], record["map.met"])
    return figures
