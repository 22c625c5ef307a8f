"""The paper's policy, Eq. 15: one bounded neuron for each action. It runs on NumPy or JAX."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, namespace

_LEAST_SPREAD = 0.001
"""The share of ξ2 below which the standard deviation never falls, as in the paper."""


class Neuron(NamedTuple):
    """A Gaussian policy, with the mean ξ1 (sigmoid(ψ s) - 1/2) and a deviation of about ξ2 sigmoid(η)."""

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

    @property
    def parameters(self) -> int:
        """How many numbers are learned: those of ψ and η."""
        return self.weights.size + self.spread.size

    def mean(self, state: Array) -> Array:
        """(..., action) for states (..., state)."""
        return self.mean_scale * (_sigmoid(state @ self.weights.T) - 0.5)

    def deviation(self) -> Array:
        """The standard deviation (action,) of the exploration."""
        return self.noise_scale * (_sigmoid(self.spread) + _LEAST_SPREAD)


def _sigmoid(x: Array) -> Array:
    return (1 + namespace(x).tanh(x / 2)) / 2
