"""The admittance's step and its K, against closed forms."""

import numpy as np
from scipy.linalg import expm

from pliant.toolkit.control.admittance import Admittance, advance


def test_admittance_follows_the_continuous_equation():
    admittance = Admittance(np.array([1.0, 2.0]), np.array([60.0, 100.0]), 400, (20, 5000))
    K, force, state = admittance.stiffness(np.array([0.3, 0.8, 0.6])), np.array([10.0, -5.0]), np.zeros(4)
    transition = admittance.transition(K, 1e-5)
    for _ in range(5000):
        state = advance(transition, state, force)
    A = np.zeros((5, 5))
    A[:2, 2:4], A[2:4] = (
        np.eye(2),
        np.column_stack([-K, -np.diag(admittance.damping), force]) / admittance.mass[:, None],
    )
    np.testing.assert_allclose(state, expm(0.05 * A)[:4, 4], rtol=2e-3)


def test_stiffness_is_a_bounded_ellipse():
    admittance = Admittance(np.ones(2), np.ones(2), 400, (20, 5000))
    totals = np.random.default_rng(0).normal(size=(200, 3)) * np.geomspace(0.01, 1e3, 200)[:, None]
    K, along = admittance.stiffness(totals), np.column_stack([np.cos(totals[:, 2]), np.sin(totals[:, 2])])
    assert np.linalg.eigvalsh(K).min() > 20 - 1e-9 and np.linalg.eigvalsh(K).max() < 5000 + 1e-9
    pushed = np.einsum("nij,nj->ni", K, along)
    np.testing.assert_allclose(pushed[:, 0] * along[:, 1], pushed[:, 1] * along[:, 0], atol=1e-9)
    np.testing.assert_allclose(admittance.stiffness(np.zeros(3)), 400 * np.eye(2))
