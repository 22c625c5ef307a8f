"""The linear model of stability, against bouncing in MuJoCo."""

import pytest

import pliant
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Loop
from tests.oracles import bouncing


@pytest.mark.parametrize(("damping", "delay"), [(30, 1), (300, 3), (10_000, 1)])
def test_predicted_stability_is_safe_and_within_a_quarter(damping, delay):
    factor = bouncing.onset(*bouncing.placed_iiwa(), 1.0, damping, 500, ServoSettings(delay=delay))[1]
    assert 1 < factor <= 1.25


def test_damping_needed_inverts_the_prediction():
    loop = Loop.of_servo(ServoSettings())
    for contact in (1e3, 3e4, 1e6):
        assert loop.stiffest(1, loop.damping_for(contact, 1, (20, 5000)), (20, 5000)) == pytest.approx(
            contact, rel=0.02
        )
    assert not pliant.stability(10_000).ok and pliant.stability(10_000, settings={"admittance.damping": 250}).ok
