"""How far a case is from each kind of limit."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .distances import Distances
from .following import follow
from .mechanism import Mechanism, is_floor

KINDS = ("position", "velocity", "acceleration", "torque", "collision")
PERCENT = 0.01
MILLIMETRE = 0.001
BAND = 1.0  # within 1% or 1 mm on the safe side of a limit, a refusal is allowed
RESOLUTION = 0.01  # an excess below 0.01% or 0.01 mm could be the oracle's own error
FAR = 10.0  # margins to obstacles are not measured beyond 10 mm
BASE_SEAT, TIP_GRAZE = 0.001, 0.0001  # how far the manual lets a base sit in its support, and a tip in a surface


@dataclass
class Margin:
    """The room left to a limit in per cent, or in millimetres for a collision. It is negative beyond the limit.

    Where the rules can be read in more than one way, `least` and `most` are the two extremes.
    """

    least: float
    most: float
    where: str

    @property
    def is_violated(self):
        return self.most < -RESOLUTION

    @property
    def is_clear(self):
        return self.least > BAND


@dataclass
class Demands:
    """What a motion asks of each joint: its lowest and highest position, and its peaks by magnitude."""

    lowest: np.ndarray
    highest: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray
    torque: np.ndarray  # (alternative, joint)


def judge(case):
    """Return a margin for each kind of limit."""
    mechanism = Mechanism(case)
    following = follow(case.motion)
    needs = demands(mechanism, following)
    limits = case.arm.limits
    room = np.minimum(needs.lowest - limits.lower, limits.upper - needs.highest)
    half_range = np.where(np.isfinite(room), (limits.upper - limits.lower) / 2, 1)
    return {
        "position": _joint_margin(room / half_range),
        "velocity": _joint_margin(1 - needs.velocity / limits.velocity),
        "acceleration": _joint_margin(1 - needs.acceleration / limits.acceleration),
        "torque": _joint_margin(1 - needs.torque / limits.torque),
        "collision": collision_margin(mechanism, following.paths),
    }


def demands(mechanism, following):
    q = np.vstack([states.q for states in following.extremes])
    v = np.vstack([states.v for states in following.extremes])
    a = np.vstack([states.a for states in following.extremes])
    certain = _peak(np.vstack([mechanism.torques(states) for states in following.certain]))
    torque = np.array([np.maximum(certain, _peak(mechanism.torques(states))) for states in following.alternatives])
    return Demands(q.min(axis=0), q.max(axis=0), _peak(v), _peak(a), torque)


def _peak(values):
    return np.abs(values).max(axis=0)


def _joint_margin(shares):
    """Return the margin for shares of a limit that are left, by joint or by alternative and joint."""
    percents = np.atleast_2d(shares) / PERCENT
    worst = percents.min(axis=1)
    return Margin(worst.min(), worst.max(), f"joint {percents.min(axis=0).argmin() + 1}")


def pairs_to_check(mechanism):
    """Return the pairs of parts that the rules keep apart. An obstacle is always second."""
    own = [part for part in mechanism.parts if part.role != "obstacle"]
    obstacles = [part for part in mechanism.parts if part.role == "obstacle"]
    pairs = [(part, obstacle) for part in own for obstacle in obstacles]
    for first, second in combinations(own, 2):
        links_apart = abs(first.link - second.link)
        are_neighbours = links_apart == 1 and first.role == second.role == "robot"
        if links_apart > 0 and not are_neighbours and "tip" not in (first.role, second.role):
            pairs.append((first, second))
    return pairs


def collision_margin(mechanism, paths):
    case = mechanism.case
    distances = Distances(mechanism, pairs_to_check(mechanism))
    margins = [Margin(FAR, FAR, "nothing near")]
    for approach in distances.along(paths, within=case.clearance + FAR * MILLIMETRE):
        first, second, distance = approach.first, approach.second, approach.distance
        is_support = second.role == "obstacle" and (second.shape is case.table or is_floor(second.shape))
        if first.link == 0 and is_support and distance > -RESOLUTION * MILLIMETRE:
            continue  # the base stands on it
        if first.link == 0 and is_support:
            strict, lenient = 0, -BASE_SEAT
        elif first.role == "tip":
            strict, lenient = 0, -TIP_GRAZE
        elif second.role == "obstacle":
            strict = lenient = case.clearance
        else:
            widest = distances.widest((first, second), enough=case.clearance + MILLIMETRE)
            strict = _own_clearance(widest + BAND * MILLIMETRE, case.clearance)
            lenient = _own_clearance(widest - RESOLUTION * MILLIMETRE, case.clearance)
        where = f"{first.name} ({first.shape.kind}) and {second.name} ({second.shape.kind}) at {approach.t:.4f} s"
        margins.append(Margin((distance - strict) / MILLIMETRE, (distance - lenient) / MILLIMETRE, where))
    worst = min(margins, key=lambda margin: margin.most)
    return Margin(min(margin.least for margin in margins), worst.most, worst.where)


def _own_clearance(widest, clearance):
    """Return the distance that two of the arm's own shapes must keep, if this is as far apart as they ever get."""
    if widest >= clearance:
        return clearance
    if widest > 0:
        return 0
    return -np.inf
