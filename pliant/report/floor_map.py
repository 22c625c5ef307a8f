"""The placement score as a map of the floor. A template, since loading Matplotlib takes longer than the search."""

import numpy as np

from pliant.arrays import Array
from pliant.report.page import TEMPLATES

_SIZE = 300
_SHADES = np.array([[255, 244, 190], [120, 198, 121], [0, 90, 50]])


def floor_map(x: Array, y: Array, margin: Array, moves: str, base: Array, tool: Array) -> str:
    """SVG of `margin` (y, x), with the robot's `base` (4, 4) and the `tool` path (time, 3) from above."""
    steps = np.array([np.ptp(axis) / (len(axis) - 1) if len(axis) > 1 else 0.05 for axis in (x, y)])
    everything = np.vstack([[x[0], y[0]] - steps / 2, [x[-1], y[-1]] + steps / 2, base[:2, 3], tool[:, :2]])
    centre, span = (everything.min(axis=0) + everything.max(axis=0)) / 2, 1.04 * np.ptp(everything, axis=0).max()
    best = max(float(margin.max()), 0.01)

    def pixels(points: Array) -> list:
        return (_SIZE * (0.5 + (points - centre) / span * [1, -1])).round(1).tolist()

    def colour(value: float) -> str:
        shade = (np.interp(value, [0, best / 2, best], channel) for channel in _SHADES.T)
        return "#e3e5e8" if value < 0 else "#" + "".join(f"{round(part):02x}" for part in shade)

    corners = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2) + steps / 2 * [-1, 1]
    ticks = centre + span * np.array([[-0.4], [0], [0.4]])
    return TEMPLATES.get_template("floor_map.svg").render(
        cells=zip(pixels(corners), map(colour, margin.ravel().tolist()), strict=True),
        cell=(_SIZE * steps / span + 0.3).round(1).tolist(),
        path=pixels(tool[:: len(tool) // 300 + 1, :2]),
        base=pixels(base[:2, 3] + np.outer([0, 0.06 * span], base[:2, 0])),
        ticks=zip(ticks.tolist(), pixels(ticks), strict=True),
        key=[(f"{value:.0%}" if value >= 0 else "fails", colour(value)) for value in (*np.linspace(best, 0, 5), -1)],
        moves=moves,
    )
