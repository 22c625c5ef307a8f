"""The files and the random motions that many tests start from. The benchmarks use them too."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from pliant import minimum_jerk, poses
from pliant.transfer.files import Waypoints

DATA = Path(__file__).parent / "data"
ARMS = DATA / "arms"
SCARA = DATA / "scara.urdf"
DM_CONTROL = find_spec("dm_control")
JACO = DM_CONTROL and Path(DM_CONTROL.origin).parent / "third_party/kinova/jaco_arm.xml"
needs_jaco = pytest.mark.skipif(not JACO, reason="dm_control does not install on this Python")
RATE = 175


def smooth_joints(limits, rng, samples=700, reach=0.99, speed_share=0.9):
    """(t, joints): three sines a joint about a random pose, within these shares of its range and of its speed."""
    t = np.arange(samples) / RATE
    centre = limits.draw(rng, (), reach - 0.02)
    room = np.minimum(reach * limits.half_range - np.abs(centre - limits.middle), 1.2)
    frequency = rng.uniform(0.05, 0.3, (3, len(centre)))
    waves = np.sin(2 * np.pi * frequency * t[:, None, None] + rng.uniform(0, 7, frequency.shape))
    swing = (waves * rng.uniform(0.2, 1, frequency.shape)).sum(axis=1)
    swing *= room / np.abs(swing).max(axis=0)
    swing *= np.minimum(1, speed_share * limits.velocity / (np.abs(np.diff(swing, axis=0)).max(axis=0) * RATE))
    return t, centre + swing


def from_rest_to_rest(t, joints, seconds):
    """`joints`, which now grow out of their first pose over so many seconds, and return to it."""
    weight = minimum_jerk(t, seconds) * minimum_jerk(t[-1] - t, seconds)
    return joints[0] + weight[:, None] * (joints - joints[0])


def waypoints(T, t=None):
    return Waypoints(T[:, :3, 3], poses.quaternion(T), t)
