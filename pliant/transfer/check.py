"""The one checker of joint trajectories: position, velocity, acceleration, torque and collision."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pliant.arrays import Array, matvec
from pliant.models import mjcf
from pliant.models.world import World
from pliant.toolkit.kinematics import POSE, POSITION, Chain, smallest_singular_value
from pliant.transfer.gauge import SIGHT, Gauge
from pliant.transfer.motion import Motion, derivatives
from pliant.transfer.verdict import Verdict, Violation

MAX_LISTED = 10
"""Stretches listed for one joint and kind, or for collisions: the first, and the worst of the rest."""
_RESOLUTION = 1e-4
"""Between samples, shapes are measured until neither can have moved more than this, in metres, unseen."""
_UNITS = {"position": ("rad", "m"), "velocity": ("rad/s", "m/s"), "acceleration": ("rad/s²", "m/s²")}
_UNITS |= {"torque": ("N·m", "N")}


def check(world: World, motion: Motion, gauge: Gauge, excerpt: bool = False) -> Verdict:
    """Judge `motion`, in time and memory that are linear in its length. An `excerpt` need not begin or end at rest."""
    t, joints, limits = motion.t, motion.joints, world.limits
    speed, velocity, acceleration = derivatives(t, joints)
    chain, everything = Chain.of(world).on(world.base), motion.everything(world)
    torque, load, singularity = np.empty_like(joints), np.empty_like(joints), np.empty(len(t))
    room, closest = np.full(len(t), np.inf), np.zeros(len(t), int)
    for start in range(0, max(len(t) - 1, 1), gauge.chunk - 1):  # chunks share a sample, and so every interval is seen
        rows = slice(start, start + gauge.chunk)
        reading = gauge.read(everything[rows], world.base, world.frame, velocity[rows], acceleration[rows])
        J = chain.linearise(joints[rows])[1]
        load[rows] = 0 if motion.force is None else matvec(J[:, :3].mT, motion.force[rows])
        torque[rows] = reading.torque + load[rows]
        singularity[rows] = smallest_singular_value(J[:, : POSE if world.size >= POSE else POSITION])
        may_touch = gauge.touches & ((t[rows] > t[0]) & (t[rows] < t[-1]))[:, None]
        for index, found in _sweep(world, gauge, everything[rows], np.where(may_touch, np.inf, reading.room)):
            found = np.where(gauge.standing & (found >= 0), np.inf, found)
            least = found.min(axis=1, initial=np.inf)
            np.minimum.at(room, start + index, least)
            best = (least == room[start + index]) & np.isfinite(least)
            closest[start + index[best]] = found[best].argmin(axis=1) if best.any() else 0

    violations, margins = _collisions(t, room, closest, gauge), {}
    for kind, values, bound in (
        ("position", joints, limits.half_range),
        ("velocity", speed, limits.velocity),
        ("acceleration", acceleration, limits.acceleration),
        ("torque", torque, limits.torque),
    ):
        excess = np.fmax(values - limits.upper, limits.lower - values) if kind == "position" else abs(values) - bound
        margins[kind] = {}
        for joint, name in enumerate(world.joints):
            known = np.isfinite(bound[joint])
            margins[kind][name] = float(-excess[:, joint].max(initial=-bound[joint]) / bound[joint]) if known else None
            for first, worst in _stretches(excess[:, joint]):
                value, over = values[worst, joint], excess[worst, joint]
                if kind == "position":
                    limit = limits.upper[joint] if value > limits.upper[joint] else limits.lower[joint]
                else:
                    value, limit = abs(value), bound[joint]
                unit = _UNITS[kind][int(world.slides[joint])]
                remedy = _remedy(kind, over, limit, unit, motion.rounding, np.diff(t[max(worst - 1, 0) : worst + 2]))
                found = Violation(kind, name, float(t[first]), float(value), float(limit), unit, remedy)
                if kind == "torque":
                    still = gauge.read(everything[worst, None], world.base, world.frame).torque[0] + load[worst]
                    if abs(still[joint]) > limit:
                        remedy = "It is too much even at rest. Lighten the load, or work nearer to the base."
                        found = replace(found, at_rest=True, remedy=remedy)
                violations.append(found)

    unchecked = limits.unknown + ["collision"] * (not gauge.has_shapes)
    if mjcf.numeric(world.model, "robot/masses_unknown") is not None and "torque" not in unchecked:
        unchecked.append("torque")
    jerk = np.abs(np.diff(acceleration, axis=0) / np.diff(t)[:, None]).max(axis=0, initial=0)
    nearest = room.argmin()
    return Verdict(
        sorted(violations, key=lambda violation: violation.time),
        unchecked,
        margins,
        float(1000 * (room[nearest] + gauge.needed[closest[nearest]])) if room[nearest] < SIGHT - 1e-9 else None,
        dict(zip(world.joints, jerk.tolist(), strict=True)),
        float(singularity.min()),
        float(t[singularity.argmin()]),
    )


def refusal(world: World, motion: Motion, violations: list[Violation]) -> Verdict:
    """The verdict on a motion that is not worth judging whole, since the arm cannot follow its path."""
    return Verdict(violations, world.limits.unknown)


def _sweep(world: World, gauge: Gauge, joints: Array, room: Array) -> Iterator[tuple[Array, Array]]:
    """Yield (sample, room): at the samples, and at points after them wherever shapes could have met unseen.

    Over an interval a pair's distance changes by no more than its sweep, so it is safe if the room at the two ends
    adds up to that. The others are halved, until they are safe or show a violation.
    """
    index = np.arange(len(joints))
    yield index, room
    stack = [(index[:-1], joints[:-1], joints[1:], room[:-1], room[1:])]
    while stack:
        index, start, end, room_start, room_end = stack.pop()
        sweep = np.abs(end - start) @ gauge.sweep.T
        doubtful = ((room_start + room_end < sweep) & (sweep > 2 * _RESOLUTION)).any(axis=1)
        doubtful &= (np.minimum(room_start, room_end) >= 0).all(axis=1)
        if doubtful.any():
            index, start, end, room_start, room_end = (a[doubtful] for a in (index, start, end, room_start, room_end))
            middle = (start + end) / 2
            room = np.where(gauge.touches, np.inf, gauge.read(middle, world.base, world.frame).room)
            yield index, room
            halves = [(index, start, middle, room_start, room), (index, middle, end, room, room_end)]
            stack += halves if 2 * len(index) > gauge.chunk else [tuple(map(np.concatenate, zip(*halves, strict=True)))]


def _stretches(excess: Array) -> list[tuple[int, int]]:
    """(first, worst) sample of each stretch where `excess` is positive, up to MAX_LISTED of them."""
    edges = np.flatnonzero(np.diff(excess > 0, prepend=False, append=False))
    if not len(edges):
        return []
    peaks = np.fmax.reduceat(excess, edges[::2])
    peaks[0] = np.inf
    listed = edges.reshape(-1, 2)[np.argsort(-peaks)[:MAX_LISTED]]
    return [(first, first + excess[first:end].argmax()) for first, end in listed]


def _collisions(t: Array, room: Array, closest: Array, gauge: Gauge) -> list[Violation]:
    violations = []
    for first, worst in _stretches(-room):
        shapes, needed = gauge.names[closest[worst]], float(gauge.needed[closest[worst]])
        own = shapes[1].startswith(("robot/", "tool/"))
        remedy = "Unfold the arm there." if own else "Move the path, the base or the obstacle."
        distance = float(room[worst]) + needed
        violations.append(Violation("collision", None, float(t[first]), distance, needed, "m", remedy, shapes))
    return violations


def _remedy(kind: str, excess: float, limit: float, unit: str, rounding: float, steps: Array) -> str:
    if kind == "torque":
        return "Slow down, or lighten the load."
    if kind == "position":
        faked, remedy = rounding / 2, f"Keep the joint {excess:.3g} {unit} further in, or move the base."
    else:
        order = 1 if kind == "velocity" else 2
        faked = order * rounding / steps.min() ** order
        remedy = f"Slow down by a factor of {np.ceil(100 * (1 + excess / limit) ** (1 / order)) / 100:g}, or smooth it."
    if excess <= faked:
        return f"The file's rounding alone can explain this (up to {faked:.3g} {unit}). Save it with more decimals."
    return remedy
