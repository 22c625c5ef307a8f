"""The banded solver against dense least squares."""

import numpy as np
import pytest

from pliant.transfer.ik.banded import NormalEquations, Stencil


def test_stencils_differentiate_a_parabola_on_uneven_knots():
    t = np.array([0.0, 0.1, 0.5, 0.6, 2.0])
    x = (3 * t**2)[None, :, None]
    np.testing.assert_allclose(Stencil.first_derivative(t, 2.0).apply(x).ravel(), 3 * (t[1:] + t[:-1]) / 2)
    np.testing.assert_allclose(Stencil.second_derivative(t, 2.0).apply(x), 3)


@pytest.mark.parametrize("knots", [3, 4, 9])
def test_one_step_solves_a_linear_problem_for_each_path(knots):
    rng = np.random.default_rng(knots)
    jacobian, wanted = rng.normal(size=(2, knots, 4, 3)), rng.normal(size=(2, knots, 4))
    equations = NormalEquations(jacobian.mT @ jacobian, -np.einsum("pkij,pki->pkj", jacobian, wanted))
    equations.add_squares(Stencil.second_derivative(np.arange(knots)), np.zeros((2, knots, 3)), 4.0, slice(1, None))
    step = equations.solve()

    smoothing = 2 * np.kron(np.diff(np.eye(knots), 2, axis=0), np.eye(3)[1:])
    for path in range(2):
        poses = np.vstack([np.kron(np.eye(knots)[knot], jacobian[path, knot]) for knot in range(knots)])
        right = np.append(wanted[path], np.zeros(len(smoothing)))
        np.testing.assert_allclose(step[path].ravel(), np.linalg.lstsq(np.vstack([poses, smoothing]), right)[0])
