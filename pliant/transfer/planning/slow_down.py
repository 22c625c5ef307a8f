"""How much slower a motion must go to mend its violations, and which factor to try next."""

from collections.abc import Iterable

import numpy as np

from pliant.toolkit.trajectory import MAX_SAMPLES
from pliant.transfer.checks.verdict import Violation

DERIVATIVE_ORDER = {"velocity": 1, "acceleration": 2, "jerk": 3}
"""The kinds of violation that time always mends. Slowing by a factor divides each by this power of the factor."""
_TORQUE_STEP = 1.15
"""How much of a torque is due to motion is not known, so for torque the factor grows by at least this much a try."""
_SPARE = 1.01
"""A factor is raised by this much, since other samples of the same motion have slightly different peaks."""
_SLOWEST = 1000.0
"""The largest factor that `--slow-down` takes."""


def further_slow_down(violations: Iterable[Violation]) -> float | None:
    """About how many times slower a motion must go to mend all of `violations`.

    None if there are none, or if one of them would remain at any speed.
    """
    factors = []
    for violation in violations:
        if violation.kind in DERIVATIVE_ORDER:
            excess = abs(violation.value / violation.limit)
            factors.append(excess ** (1 / DERIVATIVE_ORDER[violation.kind]))
        elif violation.kind == "torque" and not violation.at_rest:
            factors.append(_TORQUE_STEP * abs(violation.value / violation.limit))
        else:
            return None
    return max(factors, default=None)


def next_slow_down(current: float, further: float, samples: int) -> float | None:
    """The factor to try when a motion of so many `samples`, already slowed by `current`, needs `further` slowing.

    It is rounded up to two decimals, so that a user can type it. None if the motion would get too slow or too long.
    """
    factor = float(np.ceil(100 * current * further * _SPARE) / 100)
    if factor > _SLOWEST or samples * factor / current > MAX_SAMPLES / 2:
        return None
    return factor
