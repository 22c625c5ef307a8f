"""How close pairs of shapes come along a path, and how far apart they can be in any pose."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin
from scipy.optimize import minimize_scalar

from .mechanism import Part

STEP = 0.005  # no point moves further than this from one sample of a path to the next
DIPS = 4  # how many of a pair's lowest dips are searched between the samples
POSES = 600  # how many poses are tried in search of a pair's widest distance


@dataclass
class Approach:
    """The least distance of two parts, negative if they overlap, with the world's direction from first to second."""

    first: Part
    second: Part
    distance: float
    t: float
    q: np.ndarray
    direction: np.ndarray


class Distances:
    """The distances within a list of pairs of a mechanism's parts."""

    def __init__(self, mechanism, pairs):
        self.mechanism = mechanism
        self.pairs = pairs
        self.shapes = pin.GeometryModel()
        numbers = {}
        for part in mechanism.parts:
            placed = pin.GeometryObject(part.name, part.link, pin.SE3(part.pose), part.geometry)
            numbers[part] = self.shapes.addGeometryObject(placed)
        for first, second in pairs:
            self.shapes.addCollisionPair(pin.CollisionPair(numbers[first], numbers[second]))
        self.placed = pin.GeometryData(self.shapes)

    def _move_to(self, q):
        pin.updateGeometryPlacements(self.mechanism.model, self.mechanism.data, self.shapes, self.placed, q)

    def _measure(self, index):
        return pin.computeDistance(self.shapes, self.placed, int(index))

    def at(self, index, q):
        self._move_to(q)
        return self._measure(index).min_distance

    def along(self, paths, within):
        """Return the approaches of the nearest pair and of each pair that comes within this distance, nearest first."""
        nearest = {}
        for path in paths:
            times, sampled = self._sample(path, within)
            of_interest = max(within, sampled.min()) + STEP
            for index in np.flatnonzero(sampled.min(axis=1) <= of_interest):
                approach = self._refine(index, path, times, sampled[index])
                if index not in nearest or approach.distance < nearest[index].distance:
                    nearest[index] = approach
        return sorted(nearest.values(), key=lambda approach: approach.distance)

    def _levers(self, q):
        """Return (pair, joint): a bound on how much a unit of the joint's motion changes the pair's distance."""
        slides = np.array([joint.kind == "slide" for joint in self.mechanism.case.arm.joints])
        offsets = np.array([np.linalg.norm(pose.translation) for pose in self.mechanism.model.jointPlacements][1:])
        lengths = offsets + np.where(slides, np.abs(q).max(axis=0), 0)
        out_to = np.concatenate([[0], np.cumsum(lengths)])
        levers = np.zeros((len(self.pairs), len(slides)))
        for lever, pair in zip(levers, self.pairs, strict=True):
            inner, outer = sorted(pair, key=lambda part: part.link)
            arms = out_to[outer.link] - out_to[1:] + outer.extent
            between = slice(inner.link, outer.link)
            lever[between] = np.where(slides, 1, arms)[between]
        return levers

    def _sample(self, path, within):
        """Return times and the distances (pair, time). Those that are certain to be of no interest are infinite."""
        fine = np.union1d(np.linspace(path.x[0], path.x[-1], 2000), path.x)
        q = path(fine)
        levers = self._levers(q)
        travel = _travel(q) @ levers.max(axis=0)
        times = np.union1d(np.interp(np.arange(0, travel[-1], STEP), travel, fine), path.x)
        q = path(times)
        travels = levers @ _travel(q).T

        sampled = np.full(travels.shape, np.inf)
        due = np.zeros(len(self.pairs), dtype=int)
        least = np.inf
        while (sample := due.min()) < len(times):
            self._move_to(q[sample])
            for index in np.flatnonzero(due == sample):
                distance = self._measure(index).min_distance
                sampled[index, sample] = distance
                least = min(least, distance)
                room = distance - max(within, least) - STEP
                travel = travels[index]
                if travel[sample] == travel[-1]:
                    due[index] = len(times)
                else:
                    due[index] = max(sample + 1, travel.searchsorted(travel[sample] + room))
        return times, sampled

    def _refine(self, index, path, times, sampled):
        """Return a pair's approach, searched on either side of its lowest samples."""
        padded = np.pad(sampled, 1, constant_values=np.inf)
        dips = np.flatnonzero((sampled <= padded[:-2]) & (sampled <= padded[2:]) & (sampled <= sampled.min() + STEP))
        found = [(sampled.min(), times[sampled.argmin()])]
        for dip in dips[np.argsort(sampled[dips])][:DIPS]:
            bounds = times[max(dip - 1, 0)], times[min(dip + 1, len(times) - 1)]
            accuracy = {"xatol": (bounds[1] - bounds[0]) / 1000}
            search = minimize_scalar(lambda t: self.at(index, path(t)), bounds=bounds, options=accuracy)
            found.append((search.fun, search.x))
        _, t = min(found)
        self._move_to(path(t))
        result = self._measure(index)
        return Approach(*self.pairs[index], result.min_distance, t, path(t), result.normal.copy())

    def widest(self, pair, enough):
        """Return the greatest distance found for a pair within the joints' ranges, or the first that is enough."""
        index = self.pairs.index(pair)
        limits = self.mechanism.case.arm.limits
        lower = np.where(np.isfinite(limits.lower), limits.lower, -np.pi)
        upper = np.where(np.isfinite(limits.upper), limits.upper, np.pi)
        rng = np.random.default_rng(0)
        widest, best = -np.inf, lower
        for attempt in range(POSES):
            if attempt < POSES / 2:
                q = rng.uniform(lower, upper)
            else:
                q = np.clip(rng.normal(best, (upper - lower) * rng.choice([0.01, 0.1])), lower, upper)
            distance = self.at(index, q)
            if distance > widest:
                widest, best = distance, q
            if widest >= enough:
                break
        return widest


def _travel(q):
    """Return how far each joint has moved, forth and back, by each sample."""
    return np.cumsum(np.abs(np.diff(q, axis=0, prepend=q[:1])), axis=0)
