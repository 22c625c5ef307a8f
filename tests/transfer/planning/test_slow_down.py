"""The rule for how much slower a motion must go."""

from dataclasses import replace

import pytest

from pliant.toolkit.trajectory import MAX_SAMPLES
from pliant.transfer.checks.verdict import Violation
from pliant.transfer.planning.slow_down import further_slow_down, next_slow_down


def violation(kind, value):
    return Violation(kind, "A1", 0.0, value, 2.0, "", "")


@pytest.mark.parametrize(("kind", "value"), [("velocity", 6), ("velocity", -6), ("acceleration", 18), ("jerk", 54)])
def test_each_derivative_falls_with_its_own_power_of_the_factor(kind, value):
    assert further_slow_down([violation(kind, value), violation("velocity", 2.5)]) == pytest.approx(3)


def test_slowing_is_offered_only_if_it_may_mend_everything():
    too_fast, overload = violation("velocity", 3), violation("torque", 4)
    assert further_slow_down([too_fast, overload]) > 2
    assert further_slow_down([too_fast, replace(overload, at_rest=True)]) is None
    assert further_slow_down([too_fast, violation("collision", 0)]) is None
    assert further_slow_down([]) is None


def test_the_next_factor_has_two_decimals_and_stays_within_bounds():
    assert next_slow_down(2.0, 1.234, 700) == 2.5
    assert next_slow_down(600.0, 2.0, 700) is None
    assert next_slow_down(1.0, 2.0, MAX_SAMPLES // 3) is None
