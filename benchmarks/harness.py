"""What the benchmarks share: their arguments, a stopwatch, and random paths that are known to be feasible."""

import argparse
import time
from pathlib import Path

import numpy as np

from pliant import minimum_jerk, poses
from pliant.transfer.files import Waypoints

ARMS = Path(__file__).parent / "arms"
RATE = 175


def arguments(doc, **extra):
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("--quick", action="store_true", help="a small sample, to see that it runs")
    for name, options in extra.items():
        parser.add_argument(name, **options)
    return parser.parse_args()


def timed(function, *args, **kwargs):
    """(result, seconds)."""
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return result, time.perf_counter() - start


def smooth_joints(limits, rng, samples=700, reach=0.99, haste=0.9):
    """(t, joints): three sines a joint about a random pose, within these shares of its range and of its speed."""
    t = np.arange(samples) / RATE
    centre = limits.draw(rng, (), reach - 0.02)
    room = np.minimum(reach * limits.half_range - np.abs(centre - limits.middle), 1.2)
    frequency = rng.uniform(0.05, 0.3, (3, len(centre)))
    waves = np.sin(2 * np.pi * frequency * t[:, None, None] + rng.uniform(0, 7, frequency.shape))
    swing = (waves * rng.uniform(0.2, 1, frequency.shape)).sum(axis=1)
    swing *= room / np.abs(swing).max(axis=0)
    swing *= np.minimum(1, haste * limits.velocity / (np.abs(np.diff(swing, axis=0)).max(axis=0) * RATE))
    return t, centre + swing


def from_rest_to_rest(t, joints, seconds):
    """`joints`, which now grow out of their first pose over so many seconds, and return to it."""
    weight = minimum_jerk(t, seconds) * minimum_jerk(t[-1] - t, seconds)
    return joints[0] + weight[:, None] * (joints - joints[0])


def waypoints(T, t=None):
    return Waypoints(T[:, :3, 3], poses.quaternion(T), t)
