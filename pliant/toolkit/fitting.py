"""How sure a least-squares fit to a series of readings is."""

import numpy as np

from pliant.arrays import Array

_NO_POWER = 1e-30
"""Keeps residuals that are all zero from dividing by zero."""
_RIDGE = 1e-18
"""Keeps the normal equations invertible where the readings say nothing of a parameter."""


def standard_error(residual: Array) -> float:
    """The standard error of the residuals' mean, allowing for their being alike from one sample to the next."""
    count = len(residual)
    power = residual @ residual + _NO_POWER
    variance = power / max(count - 2, 1)
    correlation = np.clip(residual[1:] @ residual[:-1] / power, 0, 1 - 1 / count)
    return float(np.sqrt(variance / count * (1 + correlation) / (1 - correlation)))


def parameter_errors(jacobian: Array, residual: Array) -> Array:
    """Two standard errors (parameter,) of a fit with this `jacobian` (reading, parameter)."""
    normal_matrix = jacobian.T @ jacobian + _RIDGE * np.eye(jacobian.shape[1])
    variance = np.abs(np.diag(np.linalg.inv(normal_matrix)))
    return 2 * standard_error(residual) * np.sqrt(len(residual) * variance)
