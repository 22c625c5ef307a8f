"""The placement score as a map of the floor. A template, since loading Matplotlib takes longer than the search."""

import numpy as np

from pliant.arrays import Array
from pliant.report.page import TEMPLATES

_PIXELS = 300
"""Along each side of the map, as the template has it."""
_SHADES = np.array([[255, 244, 190], [120, 198, 121], [0, 90, 50]])
"""Red, green and blue at no margin, at half of the best one, and at the best."""
_FAILS = "#e3e5e8"
_LONE_CELL = 0.05
"""Metres across, for a grid with one row or column."""
_BORDER = 1.04
"""The map's span over that of what it shows."""
_OVERLAP = 0.3
"""Pixels between cells, so that no seams show."""
_HEADING_LENGTH = 0.06
"""Of the line along the base's x, as a share of the span."""
_TICKS = np.array([[-0.4], [0], [0.4]])
"""From the centre, as shares of the span."""
_MOST_PATH_POINTS = 300


def floor_map(x: Array, y: Array, margin: Array, moves: str, base: Array, tool: Array) -> str:
    """SVG of `margin` (y, x), with the robot's `base` (4, 4) and the `tool` path (time, 3) from above."""
    cell = np.array([_spacing(x), _spacing(y)])
    shown = np.vstack([[x[0], y[0]] - cell / 2, [x[-1], y[-1]] + cell / 2, base[:2, 3], tool[:, :2]])
    centre = (shown.min(axis=0) + shown.max(axis=0)) / 2
    span = _BORDER * np.ptp(shown, axis=0).max()
    best = max(float(margin.max()), 0.01)

    def pixels(points: Array) -> list[list[float]]:
        return (_PIXELS * (0.5 + (points - centre) / span * [1, -1])).round(1).tolist()

    top_left = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2) + cell / 2 * [-1, 1]
    colours = [_colour(value, best) for value in margin.ravel().tolist()]
    heading = base[:2, 3] + np.outer([0, _HEADING_LENGTH * span], base[:2, 0])
    ticks = centre + span * _TICKS
    key = [(f"{value:.0%}", _colour(value, best)) for value in np.linspace(best, 0, 5)]
    return TEMPLATES.get_template("floor_map.svg").render(
        cells=zip(pixels(top_left), colours, strict=True),
        cell=(_PIXELS * cell / span + _OVERLAP).round(1).tolist(),
        path=pixels(tool[:: len(tool) // _MOST_PATH_POINTS + 1, :2]),
        base=pixels(heading),
        ticks=zip(ticks.tolist(), pixels(ticks), strict=True),
        key=[*key, ("fails", _FAILS)],
        moves=moves,
    )


def _spacing(axis: Array) -> float:
    return np.ptp(axis) / (len(axis) - 1) if len(axis) > 1 else _LONE_CELL


def _colour(margin: float, best: float) -> str:
    """As `#rrggbb`."""
    if margin < 0:
        return _FAILS
    channels = [np.interp(margin, [0, best / 2, best], shades) for shades in _SHADES.T]
    return "#" + "".join(f"{round(channel):02x}" for channel in channels)
