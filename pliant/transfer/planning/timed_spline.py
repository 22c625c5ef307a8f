"""The curve that meets each pose at its time, keeps to the segments between them, and does not run backwards.

It is the cubic spline through the poses wherever that behaves. Elsewhere the poses get velocities with which a cubic
cannot run backwards, and the tool swings onto each segment soon enough after a pose to stay within the tolerance.
"""

from enum import Enum, auto

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline, PPoly
from scipy.linalg import solve_banded
from scipy.ndimage import maximum_filter1d

from pliant.arrays import Array, dot, norm
from pliant.transfer.planning.segments import NEGLIGIBLE, Segments, unit


class End(Enum):
    """How a timed path starts, or ends. Each asks less of the arm than the one before."""

    REST = auto()
    """At rest on the pose."""
    BRISK = auto()
    """At rest on the pose, with a lower acceleration that is made up for by a higher speed at the next."""
    LEAD_IN = auto()
    """At rest just short of the first pose, or just past the last, within the tolerance."""
    MOVING = auto()
    """At the speed that the poses imply, so that the arm needs a run-up or a run-out."""


Ends = tuple[End, End]

_SPARSE = 0.5
"""Seconds. A path whose first or last two poses are this far apart is at rest there."""
_STILL = 1e-3
"""m/s. So is one whose poses imply less speed than this."""
_MONOTONE = 3.0
"""A cubic never runs backwards if its speeds at both ends are between 0 and this many times its mean speed."""
_SWING_PEAK = 4 / 27
"""A swing that starts sideways at the speed w and lasts for the time T goes out by this times w T."""
_LONGEST_SWING, _SHORTEST_SWING = 0.75, 1e-3
"""Shares of a segment's time. Up to the longest, the swings at its two ends together go no further out than one."""
_EASY_SWING, _EASY_STOP = 0.25, 1.0
"""m/s². The tool does not slow down to ease a swing below the first, and stops at any corner that takes the second."""
_BRISK_START = 2.6
"""Making up the speed v by the next pose, which is the time h away, takes an acceleration of this times v / h."""
_END_POSES = 3
"""At an end that is brisk or has a lead-in, so many poses get gentle velocities."""
_NEARLY_HALF = 0.01
"""A swing's share is kept this far from a half, or the nodes of a segment's two swings would all but coincide."""
_SEARCH_STEPS = 0.2 * 0.65 ** np.arange(14)
"""The steps by which the speed at a pose is improved, as shares of the highest that it may have."""


def implied_ends(t: Array, points: Array) -> Ends:
    """Whether the poses themselves are at rest or moving, at their start and at their end."""
    sparse = np.diff(t)[[0, -1]] >= _SPARSE
    still = norm(CubicSpline(t, points)(t[[0, -1]], 1)) < _STILL
    start, end = (End.REST if rests else End.MOVING for rests in sparse | still)
    return start, end


def timed_spline(t: Array, points: Array, tolerance: float, ends: Ends) -> PPoly:
    """The curve through `points` (pose, axis) at the times `t`. A lead-in extends it beyond those times."""
    segments = Segments.between(t, points)
    velocity = _velocities(segments, tolerance, ends)
    nodes = [(t, points, velocity), *_swings(segments, velocity, tolerance)]
    for end, pose, outwards in zip(ends, (0, -1), (-1, 1), strict=True):
        speed = norm(velocity[pose])
        if end is End.LEAD_IN and speed > _STILL:
            braking = outwards * 2 * tolerance / speed  # the time in which even braking covers the tolerance
            resting_point = points[[pose]] + velocity[pose] * braking / 2
            nodes.append((t[[pose]] + braking, resting_point, np.zeros_like(resting_point)))
    times, values, slopes = (np.concatenate(part) for part in zip(*nodes, strict=True))
    order = np.argsort(times)
    return CubicHermiteSpline(times[order], values[order], slopes[order])


def _velocities(segments: Segments, tolerance: float, ends: Ends) -> Array:
    """(pose, axis): the spline's velocities, but gentle ones at both ends of each segment where it misbehaves."""
    conditions = tuple("not-a-knot" if end is End.MOVING else "clamped" for end in ends)
    velocity = CubicSpline(segments.u, segments.points, bc_type=conditions)(segments.u, 1)  # pyright: ignore[reportArgumentType]
    held = np.zeros(len(velocity), bool)  # the poses that get gentle velocities
    if ends[0] in (End.BRISK, End.LEAD_IN):
        held[:_END_POSES] = True
    if ends[1] in (End.BRISK, End.LEAD_IN):
        held[-_END_POSES:] = True
    faulty = _misbehaves(segments, velocity, tolerance)
    if not (faulty.any() or held.any()):
        return velocity

    gentle = _gentle_velocities(segments, tolerance, ends)
    reach = 1
    while True:
        beside_fault = np.append(faulty, False) | np.append(False, faulty)
        held |= maximum_filter1d(beside_fault, reach)
        velocity = _smoothest(segments, np.where(held[:, None], gentle, velocity), held)
        faulty = _misbehaves(segments, velocity, tolerance) & ~(held[:-1] & held[1:])
        if not faulty.any():
            return velocity
        reach = 2 * reach + 1  # a fault that moves on to the next segment is overtaken in few rounds


def _misbehaves(segments: Segments, velocity: Array, tolerance: float) -> Array:
    """(segment,): whether the cubic leaves the tolerance, runs backwards, or drifts during a dwell."""
    bow, backtrack = segments.bow(velocity), segments.backtrack(velocity)
    unasked = np.where(segments.length < NEGLIGIBLE, bow + backtrack, backtrack)
    wanders = unasked > NEGLIGIBLE
    if wanders.any():
        wanders &= ~_turns_round(segments)
    return wanders | (np.hypot(bow, backtrack) > tolerance)


def _turns_round(segments: Segments) -> Array:
    """(segment,): whether the poses sample a smooth reversal here, such as a sine's crest, which lies between two.

    That is where the path leaves the way it came, under much the same acceleration at the four nearest poses.
    """
    count = len(segments.span)
    if count < 5:
        return np.zeros(count, bool)
    velocity = segments.speed[:, None] * segments.direction
    acceleration = np.diff(velocity, axis=0) / (segments.span[:-1] + segments.span[1:])[:, None]
    nearest = [acceleration[first : first + count - 4] for first in range(4)]
    mean = np.mean(nearest, axis=0)
    steady = np.all([dot(one, mean) > dot(mean, mean) / 2 for one in nearest], axis=0)
    reverses = dot(velocity[1:-3], velocity[3:-1]) < 0
    return np.pad(steady & reverses, 2)


def _smoothest(segments: Segments, velocity: Array, held: Array) -> Array:
    """`velocity`, changed so that the acceleration is continuous at every inner pose that is not `held`."""
    free = np.flatnonzero(~held[1:-1]) + 1
    before, after = segments.span[free - 1], segments.span[free]
    weight = (after / (before + after))[:, None]
    mean = segments.speed[:, None] * segments.direction
    bands = np.zeros((3, len(velocity)))
    bands[1] = 2
    bands[2, free - 1] = weight[:, 0]
    bands[0, free + 1] = 1 - weight[:, 0]
    wanted = 2 * velocity
    wanted[free] = 3 * (weight * mean[free - 1] + (1 - weight) * mean[free])
    return np.asarray(solve_banded((1, 1), bands, wanted))


def _gentle_velocities(segments: Segments, tolerance: float, ends: Ends) -> Array:
    """(pose, axis): velocities with which no cubic runs backwards, chosen to keep the peaks of acceleration low.

    Each points between its two segments. Its speed weighs slowing down for the pose against swinging through it.
    """
    pull = np.pad(segments.direction / segments.span[:, None], ((1, 1), (0, 0)))
    heading = unit(pull[:-1] + pull[1:])
    cosine = segments.along(heading)
    sine = tuple(norm(part) for part in segments.across(heading))
    lowest, highest = _speed_range(segments, heading, tolerance, ends)

    def cost(leaving: Array, arriving: Array) -> Array:
        """Of each segment, for these speeds at its ends: the fourth powers of the accelerations there."""
        start, end = leaving * cosine[0], arriving * cosine[1]
        at_start = _squared_acceleration(segments, start, end, leaving * sine[0], tolerance)
        at_end = _squared_acceleration(segments, end, start, arriving * sine[1], tolerance)
        return at_start**2 + at_end**2

    # Every other pose tries a step each way, while its neighbours keep their speeds.
    speed = np.maximum(highest / _MONOTONE, lowest)
    poses = np.arange(len(speed))
    for step in _SEARCH_STEPS:
        for parity in (0, 1):
            change = np.where(poses % 2 == parity, step * highest, 0)
            trials = np.clip([speed, speed - change, speed + change], lowest, highest)
            costs = np.pad(cost(trials[:, :-1], trials[:, 1:]), ((0, 0), (1, 1)))
            beside_each_pose = costs[:, :-1] + costs[:, 1:]
            speed = trials[beside_each_pose.argmin(axis=0), poses]
    return speed[:, None] * heading


def _squared_acceleration(segments: Segments, own: Array, other: Array, sideways: Array, tolerance: float) -> Array:
    """At one end of each segment, from the speeds along it at that end and the other, and the speed across it there."""
    forwards = (6 * segments.speed - 4 * own - 2 * other) / segments.span
    swing = 4 * sideways / (_swing_share(sideways, segments.span, tolerance) * segments.span)
    return forwards**2 + np.maximum(swing - _EASY_SWING, 0) ** 2


def _speed_range(segments: Segments, heading: Array, tolerance: float, ends: Ends) -> tuple[Array, Array]:
    """The lowest and the highest speed (pose,) with which each pose may be passed along its `heading`."""
    sine = np.maximum(*(norm(part) for part in segments.across(heading)))
    sharpest_swing = tolerance / (_SWING_PEAK * _SHORTEST_SWING * segments.span)
    limit = _MONOTONE * segments.speed
    limit = limit * sharpest_swing / np.maximum(limit * sine, sharpest_swing)
    leaving, arriving = (np.where(cosine > 0, limit, 0) for cosine in segments.along(heading))
    highest = np.minimum(np.append(leaving, np.inf), np.append(np.inf, arriving))

    stopping = np.pad(6 * segments.speed / segments.span, 1)  # the acceleration of a cubic from rest to rest
    highest[segments.corners() & (np.maximum(stopping[:-1], stopping[1:]) < _EASY_STOP)] = 0

    lowest = np.zeros(len(highest))
    for end, pose in zip(ends, (0, -1), strict=True):
        if end is End.LEAD_IN:
            # At this speed v the lead-in, with v² / (2 tolerance), accelerates as hard as the segment beside it.
            scale = _BRISK_START * tolerance / segments.span[pose]
            lowest[pose] = np.sqrt(scale**2 + 2 * scale * segments.speed[pose]) - scale
            if lowest[pose] < 2 * _STILL:
                lowest[pose] = 0
        if end is not End.MOVING:
            highest[pose] = lowest[pose]
    return lowest, highest


def _swing_share(sideways: Array, span: Array, tolerance: float) -> Array:
    """The share of a segment's time for which a swing that starts at the speed `sideways` may last."""
    return tolerance / np.maximum(_SWING_PEAK * sideways * span, tolerance / _LONGEST_SWING)


def _swings(segments: Segments, velocity: Array, tolerance: float) -> list[tuple[Array, Array, Array]]:
    """Further nodes (times, points, velocities) for each segment from which a single cubic would stray.

    Along the segment the motion stays that cubic's. Across it, a swing at each end dies away by one of these nodes.
    """
    rows = np.flatnonzero(segments.bow(velocity) > tolerance)
    if not len(rows):
        return []
    span, length, direction = segments.span[rows, None], segments.length[rows, None], segments.direction[rows]
    leaving, arriving = (speed[rows, None] for speed in segments.along(velocity))
    swing_out, swing_in = (part[rows] for part in segments.across(velocity))
    share = _swing_share(np.maximum(norm(swing_out), norm(swing_in))[:, None], span, tolerance)
    share[np.abs(share - 0.5) < _NEARLY_HALF] = 0.5 - _NEARLY_HALF

    nodes = []
    for s in (share, 1 - share):
        start, start_slope = _swing(s, 1)
        end, end_slope = _swing(1 - s, 1)
        advance = length * s**2 * (3 - 2 * s) + span * (leaving * start - arriving * end)
        speed = length / span * 6 * s * (1 - s) + leaving * start_slope + arriving * end_slope

        start, start_slope = _swing(s, share)
        end, end_slope = _swing(1 - s, share)
        offset = span * (swing_out * start - swing_in * end)
        drift = swing_out * start_slope + swing_in * end_slope

        times = segments.u[rows] + (s * span)[:, 0]
        nodes.append((times, segments.points[rows] + advance * direction + offset, speed * direction + drift))
    return nodes


def _swing(s: Array, lasts: Array | float) -> tuple[Array, Array]:
    """The value and slope at `s` of the cubic that leaves 0 with slope 1, and settles there again at `lasts`."""
    left = np.maximum(1 - s / lasts, 0)
    return s * left**2, left * (3 * left - 2)
