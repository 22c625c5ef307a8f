"""The paper's policy, Eq. 15: one bounded neuron for each action. It runs on NumPy or JAX."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, namespace


class Neuron(NamedTuple):
    weights: Array
    """ψ (action, state)."""
    spread: Array
    """η (action,)."""
    mean_scale: Array
    """ξ1 (action,)."""
    noise_scale: Array
    """ξ2 (action,)."""

    @classmethod
    def untrained(cls, states: int, action_scale: tuple[float, ...], exploration: float) -> "Neuron":
        """With a mean of zero, and a standard deviation of about `exploration` times ξ1."""
        scale = np.array(action_scale)
        return cls(np.zeros((len(scale), states)), np.zeros(len(scale)), scale, 2 * exploration * scale)

    def mean(self, state: Array) -> Array:
        """(..., action) for states (..., state)."""
        return self.mean_scale * (_sigmoid(state @ self.weights.T) - 0.5)

    def deviation(self) -> Array:
        return self.noise_scale * (_sigmoid(self.spread) + 0.001)


def _sigmoid(x: Array) -> Array:
    return (1 + namespace(x).tanh(x / 2)) / 2
