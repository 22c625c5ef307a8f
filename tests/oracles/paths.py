"""Plain paths as people type them, and a judge of their plans that shares no code with the planner.

The judge takes the tool's poses from MuJoCo's own kinematics, and its rotations from SciPy.
"""

import itertools
from dataclasses import dataclass, field
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

import pliant
from pliant.models.world import TIP
from tests.inputs import DATA

TOLERANCE = 0.0005
ANGLE_TOLERANCE = 0.0025
"""Radians: the same distance, at the documented lever of 0.2 m."""
KINDS = ("line", "rectangle", "raster", "circle")
OTHER_ARM = DATA / "arms/offset-wrist.xml"


@dataclass
class Typed:
    """The rows of a file of poses, and the options of its transfer."""

    position: np.ndarray
    quaternion: np.ndarray | None = None
    t: np.ndarray | None = None
    options: dict = field(default_factory=dict)

    @property
    def free_spin(self):
        return self.options.get("settings", {}).get("path.free_spin", False)

    def transfer(self, folder):
        """Write the file, and transfer it."""
        parts = {"t": self.t, "x,y,z": self.position, "qw,qx,qy,qz": self.quaternion}
        parts = {header: values for header, values in parts.items() if values is not None}
        file = Path(folder) / "typed.csv"
        np.savetxt(file, np.column_stack(list(parts.values())), "%.10g", ",", header=",".join(parts), comments="")
        return pliant.transfer(file, **self.options)


def outline(kind, rng):
    """Evenly spaced points (pose, 2) about the origin, within 0.15 m of it along each axis."""
    width, height = rng.choice([0.05, 0.1, 0.15, 0.2, 0.3]), rng.choice([0.05, 0.1, 0.2])
    if kind == "line":
        count = rng.choice([2, 3, 4, 5, 6, 7, 10, 11, 16, 20, 21, 31, 50, 51, 100, 101, 200, rng.integers(2, 201)])
        end = np.array([width, rng.choice([0, 0, height])]) / 2
        return np.linspace(-end, end, count)
    if kind == "circle":
        count = rng.choice([6, 8, 12, 16, 24, 36, 50, 72, 100, 180, 199])
        angle = 2 * np.pi * np.arange(count + rng.integers(2)) / count  # closed, or one step short
        return rng.choice([0.02, 0.05, 0.08, 0.1, 0.15]) * np.column_stack([np.cos(angle), np.sin(angle)])
    if kind == "rectangle":
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * [width / 2, height / 2]
        steps = rng.choice([1, 1, 2, 4, 5, 10, 20, 25, 49])
        sides = [np.linspace(start, end, steps, endpoint=False) for start, end in itertools.pairwise(corners)]
        return np.concatenate([*sides, corners[-1:]])
    across = np.linspace(-width / 2, width / 2, rng.choice([2, 2, 3, 5, 6, 11, 20]))
    rows = np.linspace(-height / 2, height / 2, rng.choice([2, 3, 5, 6, 10]))
    return np.array([[x, y] for row, y in enumerate(rows) for x in across[:: (-1) ** row]])


def plain_path(seed):
    """The path of this number. Kinds take turns, and every other one of a kind is timed."""
    rng = np.random.default_rng([10, seed])
    flat = outline(KINDS[seed % 4], rng)
    axes = [(1, 0), (1, 0), (0, 1), (1, 2)][rng.integers(4)]  # level, or upright across the robot's front
    # With the tool down, these keep an iiwa's wrist within its reach: 0.41 to 0.82 m from the shoulder.
    x, z = [(0.55, 0.4), (0.6, 0.3)][rng.integers(2)]
    position = np.tile([x, rng.choice([-0.1, 0, 0, 0.1]), z], (len(flat), 1))
    position[:, axes] += flat
    typed = Typed(position.round(rng.choice([4, 6, 9])))

    orientation = rng.choice(["free", "down", "down", "free spin", "turning"])
    if orientation != "free":
        yaw = np.radians(np.linspace(0, 30 if orientation == "turning" else 0, len(flat)))
        half_turns = [np.sin(yaw / 2), np.cos(yaw / 2)][:: rng.choice([-1, 1])]  # about y or about x: both point down
        typed.quaternion = np.column_stack([0 * yaw, *half_turns, 0 * yaw]).round(6)
    if orientation == "free spin":
        typed.options["settings"] = {"path.free_spin": True}
    if rng.random() < 0.7:
        typed.options["base"] = "0,0,0"
    if rng.random() < 0.15:
        typed.options["robot"] = OTHER_ARM

    if seed // 4 % 2:
        # The first round step at which the longest move is slow, and could be made from rest to rest with 2 m/s².
        longest = np.linalg.norm(np.diff(position, axis=0), axis=1).max()
        needed = max(longest / rng.choice([0.05, 0.1, 0.2]), np.sqrt(4 * longest / 2))
        if orientation == "turning":
            needed = max(needed, 2 / (len(flat) - 1))
        step = next(step for step in (0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1, 2, 5, 10) if step >= needed)
        typed.t = (step * np.arange(len(flat))).round(6)
    return typed


def tool_poses(plan):
    """The tool's positions (sample, 3) and rotations at every sample of `plan`."""
    model = plan.world.model
    data = plan.world.posed(plan.trajectory.joints[0])
    site, positions, matrices = data.site(TIP), [], []
    for joints in plan.trajectory.joints:
        data.qpos[: len(joints)] = joints
        mujoco.mj_kinematics(model, data)
        positions.append(site.xpos.copy())
        matrices.append(site.xmat.reshape(3, 3).copy())
    return np.array(positions), Rotation.from_matrix(matrices)


class Judge:
    """Measures a plan against the rows that were typed. Distances are in shares of the tolerance."""

    def __init__(self, plan, typed, tolerance=TOLERANCE):
        self.plan, self.typed = plan, typed
        self.tolerance, self.angle_tolerance = tolerance, ANGLE_TOLERANCE * tolerance / TOLERANCE
        self.position, self.rotation = tool_poses(plan)
        self.wanted = None if typed.quaternion is None else Rotation.from_quat(typed.quaternion, scalar_first=True)
        self.t = plan.trajectory.t - plan.trajectory.t[plan.task_span[0]]

    def distance(self, position, rotation, wanted_position, wanted_rotation):
        """The larger of the errors in position and in orientation."""
        error = np.linalg.norm(position - wanted_position, axis=-1) / self.tolerance
        if wanted_rotation is None:
            return error
        if self.typed.free_spin:
            angle = np.linalg.norm(rotation.apply([0, 0, 1]) - wanted_rotation.apply([0, 0, 1]), axis=-1)
        else:
            angle = (rotation * wanted_rotation.inv()).magnitude()
        return np.maximum(error, angle / self.angle_tolerance)

    def off_segment(self, first, samples):
        """How far `samples` are off the line and steady turn from pose `first` to the next; and how far along it."""
        second = min(first + 1, len(self.typed.position) - 1)
        start, move = self.typed.position[first], self.typed.position[second] - self.typed.position[first]
        position, rotation = self.position[samples], self.rotation[samples]
        along, size = (position - start) @ move, move @ move
        if self.wanted is None:
            share = np.clip(along / (size or 1), 0, 1)
            return self.distance(position, None, start + share[:, None] * move, None), share * size**0.5
        turn, turned = self.turn(self.wanted[first], self.wanted[second]), self.turn(self.wanted[first], rotation)
        lever = self.tolerance / self.angle_tolerance
        along, size = along + lever**2 * turned @ turn, size + lever**2 * turn @ turn
        share = np.clip(along / (size or 1), 0, 1)[:, None]
        wanted = Rotation.from_rotvec(share * turn) * self.wanted[first]
        return self.distance(position, rotation, start + share * move, wanted), share[:, 0] * size**0.5

    def turn(self, start, end):
        """The shortest rotation vector from `start` to `end`, or from the one's z axis to the other's."""
        if not self.typed.free_spin:
            return (end * start.inv()).as_rotvec()
        a, b = start.apply([0, 0, 1]), end.apply([0, 0, 1])
        normal = np.cross(a, b)
        sine = np.linalg.norm(normal, axis=-1, keepdims=True)
        return normal / np.maximum(sine, 1e-15) * np.arctan2(sine, (b @ a)[..., None])

    def off_pose(self, pose, index):
        """How far from `pose` the tool is at the fractional sample `index`, going straight between samples."""
        low = np.clip(np.floor(index).astype(int), 0, len(self.t) - 2)
        share = np.clip(index - low, 0, 1)[:, None]
        position = self.position[low] + share * (self.position[low + 1] - self.position[low])
        turn = (self.rotation[low + 1] * self.rotation[low].inv()).as_rotvec()
        rotation = Rotation.from_rotvec(share * turn) * self.rotation[low]
        wanted = None if self.wanted is None else self.wanted[pose]
        return self.distance(position, rotation, self.typed.position[pose], wanted)

    def passings(self):
        """The fractional sample at which each pose is passed: at its time, or else on the next visit."""
        if self.typed.t is not None:
            return np.interp(self.typed.t - self.typed.t[0], self.t, np.arange(len(self.t)))
        found = [0.0]
        for pose in range(1, len(self.typed.position)):
            found.append(self.next_visit(pose, found[-1]))
        return np.array(found)

    def next_visit(self, pose, after):
        """Where the tool is nearest to `pose` while it is first within the tolerance of it; the end if it never is."""
        last = len(self.t) - 1
        for ahead in (32, 256, last):  # a short look is enough, as a rule
            index = np.linspace(after, min(after + ahead, last), 16 * ahead + 1)
            error = self.off_pose(pose, index)
            edges = np.flatnonzero(np.diff(error <= 1, prepend=False, append=False))
            if len(edges) and (edges[1] < len(index) or index[-1] == last):
                return index[edges[0] + error[edges[0] : edges[1]].argmin()]
        return last

    def measure(self):
        """(miss, stray, backwards): the worst of a pose, of any sample at all, and of running back along a segment."""
        passings = self.passings()
        miss = self.off_pose(np.arange(len(passings)), passings).max()
        edges = [0, *np.ceil(passings[1:-1]).astype(int), len(self.t)]
        stray, backwards = 0.0, 0.0
        for first, (start, end) in enumerate(itertools.pairwise(edges)):
            if end > start:
                distance, along = self.off_segment(first, slice(start, end))
                stray = max(stray, distance.max())
                backwards = max(backwards, (np.maximum.accumulate(along) - along).max() / self.tolerance)
        return float(miss), float(stray), float(backwards)
