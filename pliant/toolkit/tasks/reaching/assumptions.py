"""What reaching assumes where an arm's model says nothing, and how a run remembers it.

A policy works only with the bounds and the pairs of shapes that it was trained with. So a run's model holds its
assumptions as a `<numeric>`, and they outlive any change of the defaults. They are no limits: no check reads them.
"""

from dataclasses import replace
from typing import NamedTuple

from pliant.models.limits import STAND_IN_ACCELERATION, STAND_IN_SPEED
from pliant.models.world import World

_NUMERIC = "reaching_assumptions"


class Assumptions(NamedTuple):
    speed: float
    """In rad/s, for a joint without a speed limit."""
    acceleration: float
    """In rad/s², for a joint without an acceleration limit."""
    torque_suffices: bool
    """Whether a joint with a torque limit does without that stand-in, since its motor bounds its acceleration."""
    all_pairs: bool
    """Whether the guard has every pair of the collision model, or only those of the arm's own model."""


_FOR_NEW_RUNS = Assumptions(STAND_IN_SPEED, STAND_IN_ACCELERATION, torque_suffices=True, all_pairs=True)
_OF_UNMARKED_RUNS = Assumptions(2.0, 30.0, torque_suffices=False, all_pairs=False)
"""Every run whose model holds no assumptions was trained with these."""


def assumptions_of(world: World) -> Assumptions:
    """Those that the world of a run holds; and for any other world, the defaults."""
    stored = world.spec.numeric(_NUMERIC)
    if stored is None:
        return _FOR_NEW_RUNS
    speed, acceleration, torque_suffices, all_pairs = stored.data
    return Assumptions(speed, acceleration, bool(torque_suffices), bool(all_pairs))


def as_trained(world: World, trained_on: World) -> World:
    """`world` holding the assumptions of `trained_on`. A run's arm that is built anew must pass through here."""
    return _holding(world, assumptions_of(trained_on))


def migrated(stored: World) -> World:
    """The world that was read from a run's folder, holding the assumptions of its training."""
    if stored.spec.numeric(_NUMERIC) is None:
        return _holding(stored, _OF_UNMARKED_RUNS)
    return stored


def _holding(world: World, assumptions: Assumptions) -> World:
    spec = world.spec.copy()
    numeric = spec.numeric(_NUMERIC) or spec.add_numeric(name=_NUMERIC, size=len(assumptions))
    numeric.data = [float(value) for value in assumptions]
    return replace(world, spec=spec)
