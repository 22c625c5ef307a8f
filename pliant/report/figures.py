"""The report's charts, each as the address of an inline image. They touch none of Matplotlib's global state."""

import io
from collections.abc import Mapping

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from pliant.arrays import Array
from pliant.report.page import embedded

_BLUE, _ORANGE, _GREY = "#2a6fb0", "#e8710a", "#8a8f98"
_NARROW, _WIDE = (5.4, 3.6), (11, 3.6)
"""Inches: half a page's width for one chart, and all of it for a row of them."""
_MOST_MARKERS = 60
_ELLIPSES = 9
_LARGEST_ELLIPSE = 1 / 7
"""As a share of the path's length, so that neighbours hardly overlap."""
_BAR_PITCH, _BAR_WIDTH = 0.2, 0.19
"""Four bars and a gap for each joint."""
_LONGEST_LEVEL_NAME = 5
"""Characters. Longer names of joints are slanted."""


def new_axes(*labels: tuple[str, str]) -> list[Axes]:
    """A row of axes in a new figure, one for each (x label, y label)."""
    figure = Figure(_NARROW if len(labels) == 1 else _WIDE, layout="constrained")
    row: list[Axes] = list(figure.subplots(1, len(labels), squeeze=False)[0])
    for axes, (x, y) in zip(row, labels, strict=True):
        axes.set(xlabel=_plain(x), ylabel=_plain(y), axisbelow=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return row


def finished(axes: Axes) -> str:
    """The address of the whole figure that holds `axes`, with a legend wherever something has a label."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    for each in figure.axes:
        handles, _ = each.get_legend_handles_labels()
        if handles and not each.get_legend():
            each.legend(frameon=False, fontsize="small")
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "pliant"}):  # with no date either, the same data give the same bytes
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return embedded(text.getvalue().encode())


def widest_plane(path: Array) -> tuple[list[int], tuple[str, str]]:
    """The two coordinates in which `path` (time, 3) moves most, and their labels."""
    across, up = sorted(np.argsort(np.ptp(path, axis=0))[1:])
    return [across, up], (f"{'xyz'[across]} (m)", f"{'xyz'[up]} (m)")


def _plain(text: str) -> str:
    """`text` with its dollar signs escaped, since users' names are no formulas."""
    return text.replace("$", r"\$")


def learning_curve(episodes: Array, reward: Array) -> str:
    """The reward against the episodes spent."""
    (axes,) = new_axes(("episodes", "reward per step"))
    axes.plot(episodes, reward, color=_BLUE, marker="." if len(reward) < _MOST_MARKERS else None)
    return finished(axes)


def forces(t: Array, force: Array, episodes: Array, label: str, target: float) -> str:
    """One line of `force` (snapshot, time) for each count of `episodes`, darker as training proceeds."""
    (axes,) = new_axes(("time (s)", label))
    axes.axhline(target, color=_GREY, linestyle=":")
    colours = matplotlib.colormaps["viridis"](np.linspace(0.85, 0, len(force)))
    for values, count, colour in zip(force, episodes, colours, strict=True):
        axes.plot(t, values, color=colour, label=f"{count:,} episodes")
    return finished(axes)


def over_time(t: Array, signals: Mapping[str, Array]) -> str:
    """One chart for each signal, by its label."""
    row = new_axes(*(("time (s)", label) for label in signals))
    for axes, values in zip(row, signals.values(), strict=True):
        axes.plot(t, values, color=_BLUE)
    return finished(row[0])


def joints(values: Array) -> str:
    """One line for each joint of `values` (pose, joint)."""
    (axes,) = new_axes(("pose", "joint position"))
    axes.plot(values, label=[f"q{number + 1}" for number in range(values.shape[1])])
    return finished(axes)


def ellipses(path: Array, travelled: Array, reference: Array, stiffness: Array) -> str:
    """`path` and `reference` (time, 2), with K (time, 2, 2) at even distances. `travelled` is the length so far."""
    (axes,) = new_axes(("first compliant axis (m)", "second compliant axis (m)"))
    axes.plot(*reference.T, color=_GREY, linestyle="--", label="reference")
    axes.plot(*path.T, color=_BLUE, label="tool")
    drawn = np.searchsorted(travelled, np.linspace(0, travelled[-1], _ELLIPSES)).clip(max=len(path) - 1)
    sizes, directions = np.linalg.eigh(stiffness[drawn])
    scale = max(travelled[-1], 0.01) * _LARGEST_ELLIPSE / sizes.max()
    label = f"K, up to {sizes.max():,.0f} N/m"
    for centre, (minor, major), stiffest in zip(path[drawn], scale * sizes, directions[:, :, 1], strict=True):
        angle = np.degrees(np.arctan2(stiffest[1], stiffest[0]))
        axes.add_patch(Ellipse(centre, major, minor, angle=angle, fill=False, color=_ORANGE, label=label))
        label = ""  # one entry in the legend serves them all
    axes.set_aspect("equal", "datalim")
    return finished(axes)


def comparison(
    paths: Mapping[str, Array], loads: Mapping[str, tuple[Array, Array]], lag: tuple[Array, Array], label: str
) -> str:
    """Two robots' paths (time, 3) in the plane in which they move most, their forces, and the second one's lag."""
    plane, plane_labels = widest_plane(next(iter(paths.values())))
    path_axes, force_axes, lag_axes = new_axes(
        plane_labels, ("time (s)", label), ("time (s)", "error at equal times (mm)")
    )
    for (robot, path), colour, width in zip(paths.items(), (_BLUE, _ORANGE), (3, None), strict=False):
        path_axes.plot(*path[:, plane].T, label=_plain(robot), color=colour, linewidth=width)
        force_axes.plot(*loads[robot], color=colour, linewidth=width)
    lag_axes.plot(*lag, color=_ORANGE)
    return finished(path_axes)


def margins(by_kind: Mapping[str, Mapping[str, float | None]]) -> str:
    """A bar for each kind of limit at each joint. None is a limit that the joint does not have."""
    (axes,) = new_axes(("", "margin (% of the limit)"))
    names = list(next(iter(by_kind.values())))
    for index, (kind, by_joint) in enumerate(by_kind.items()):
        percent = 100 * np.array(list(by_joint.values()), float)
        positions = np.arange(len(names)) + _BAR_PITCH * (index - (len(by_kind) - 1) / 2)
        axes.bar(positions, percent, _BAR_WIDTH, label=kind, color=f"C{index}")
    slanted = max(map(len, names)) > _LONGEST_LEVEL_NAME
    axes.set_xticks(range(len(names)), map(_plain, names), rotation=30 if slanted else 0)
    axes.legend(ncols=4, frameon=False, fontsize="small", loc="lower center", bbox_to_anchor=(0.5, 1))
    return finished(axes)
