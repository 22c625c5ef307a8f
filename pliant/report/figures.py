"""The report's charts, each as the address of an inline image. They touch none of Matplotlib's global state."""

import io
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from pliant.arrays import Array
from pliant.report.page import embedded

_BLUE, _ORANGE, _GREY = "#2a6fb0", "#e8710a", "#8a8f98"


def new_axes(*labels: tuple[str, str]) -> list[Any]:
    """A row of axes, one for each (x label, y label)."""
    figure = Figure((5.4, 3.6) if len(labels) == 1 else (11, 3.6), layout="constrained")
    row = list(figure.subplots(1, len(labels), squeeze=False)[0])
    for axes, (x, y) in zip(row, labels, strict=True):
        axes.set(xlabel=_plain(x), ylabel=_plain(y), axisbelow=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return row


def finished(axes: Any) -> str:
    for each in axes.figure.axes:
        if each.get_legend_handles_labels()[0] and not each.get_legend():
            each.legend(frameon=False, fontsize="small")
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "pliant"}):
        axes.figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return embedded(text.getvalue().encode())


def _plain(text: str) -> str:
    """Users' names are no formulas."""
    return text.replace("$", r"\$")


def learning_curve(episodes: Array, reward: Array) -> str:
    (axes,) = new_axes(("episodes", "reward per step"))
    axes.plot(episodes, reward, color=_BLUE, marker="." if len(reward) < 60 else None)
    return finished(axes)


def forces(t: Array, force: Array, episodes: Array, label: str, target: float) -> str:
    (axes,) = new_axes(("time (s)", label))
    axes.axhline(target, color=_GREY, linestyle=":")
    colours = matplotlib.colormaps["viridis"](np.linspace(0.85, 0, len(force)))
    for values, count, colour in zip(force, episodes, colours, strict=True):
        axes.plot(t, values, color=colour, label=f"{count:,} episodes")
    return finished(axes)


def over_time(t: Array, signals: dict[str, Array]) -> str:
    row = new_axes(*(("time (s)", label) for label in signals))
    for axes, values in zip(row, signals.values(), strict=True):
        axes.plot(t, values, color=_BLUE)
    return finished(row[0])


def joints(values: Array) -> str:
    (axes,) = new_axes(("pose", "joint position"))
    axes.plot(values, label=[f"q{number + 1}" for number in range(values.shape[1])])
    return finished(axes)


def ellipses(path: Array, reference: Array, stiffness: Array) -> str:
    """`path` and `reference` (time, 2), with K (time, 2, 2) drawn at even distances along the path."""
    (axes,) = new_axes(("first compliant axis (m)", "second compliant axis (m)"))
    axes.plot(*reference.T, color=_GREY, linestyle="--", label="reference")
    axes.plot(*path.T, color=_BLUE, label="tool")
    travelled = np.append(0, np.cumsum(np.hypot(*np.diff(path, axis=0).T)))
    at = np.searchsorted(travelled, np.linspace(0, travelled[-1], 9)).clip(max=len(path) - 1)
    sizes, directions = np.linalg.eigh(stiffness[at])
    scale = max(travelled[-1], 0.01) / 7 / sizes.max()
    for index, (centre, (minor, major), axis) in enumerate(zip(path[at], sizes, directions[:, :, 1], strict=True)):
        angle, label = np.degrees(np.arctan2(axis[1], axis[0])), f"K, up to {sizes.max():,.0f} N/m" * (index == 0)
        axes.add_patch(
            Ellipse(centre, scale * major, scale * minor, angle=angle, fill=False, color=_ORANGE, label=label)
        )
    axes.set_aspect("equal", "datalim")
    return finished(axes)


def comparison(
    paths: dict[str, Array], loads: dict[str, tuple[Array, Array]], lag: tuple[Array, Array], label: str
) -> str:
    """Two robots' paths (time, 3) in the plane in which they move most, their forces, and the second one's lag."""
    across, up = sorted(np.argsort(np.ptp(next(iter(paths.values())), axis=0))[1:])
    labels = (
        (f"{'xyz'[across]} (m)", f"{'xyz'[up]} (m)"),
        ("time (s)", label),
        ("time (s)", "error at equal times (mm)"),
    )
    where, load, behind = new_axes(*labels)
    for (robot, path), style in zip(paths.items(), ({"color": _BLUE, "lw": 3}, {"color": _ORANGE}), strict=False):
        where.plot(path[:, across], path[:, up], label=_plain(robot), **style)
        load.plot(*loads[robot], **style)
    behind.plot(*lag, color=_ORANGE)
    return finished(where)


def margins(by_kind: dict[str, dict[str, float | None]]) -> str:
    (axes,) = new_axes(("", "margin (% of the limit)"))
    joints = list(next(iter(by_kind.values())))
    for index, (kind, values) in enumerate(by_kind.items()):
        shares = 100 * np.array(list(values.values()), float)
        axes.bar(np.arange(len(joints)) + 0.2 * (index - 1.5), shares, 0.19, label=kind, color=f"C{index}")
    axes.set_xticks(range(len(joints)), map(_plain, joints), rotation=30 * (max(map(len, joints)) > 5))
    axes.legend(ncols=4, frameon=False, fontsize="small", loc="lower center", bbox_to_anchor=(0.5, 1))
    return finished(axes)
