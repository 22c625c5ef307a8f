"""The forward pass of PPO's networks. Runs on NumPy and on JAX."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from pliant.arrays import Array, namespace
from pliant.errors import InputError


def perceptron(layers: list[tuple[Array, Array]], x: Array) -> Array:
    """Rectified hidden layers, then a linear one. Each layer is (weight (in, out), bias)."""
    xp = namespace(x, layers[0][0])
    for weight, bias in layers[:-1]:
        x = x @ weight + bias
        x = xp.where(x > 0, x, 0)
    return x @ layers[-1][0] + layers[-1][1]


def standardise(observation: Array, mean: Array, variance: Array) -> Array:
    xp = namespace(observation, mean)
    return xp.clip((observation - mean) / xp.sqrt(variance + 0.01), -8, 8)


@dataclass(frozen=True, eq=False)
class Actor:
    """A trained policy with its observation scaling: from observations (..., feature) to mean actions."""

    layers: list[tuple[Array, Array]]
    mean: Array
    variance: Array
    scale: Array | float = 1.0
    """Actions lie within ± this."""
    runs_on_jax = True

    def __call__(self, observation: Array) -> Array:
        return self.scale * perceptron(self.layers, standardise(observation, self.mean, self.variance)).clip(-1, 1)

    def arrays(self) -> dict[str, Array]:
        """As a run stores it."""
        named = {"mean": self.mean, "variance": self.variance, "scale": self.scale * np.ones(len(self.layers[-1][1]))}
        for number, (weight, bias) in enumerate(self.layers):
            named |= {f"weight{number}": weight, f"bias{number}": bias}
        return named

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> Self:
        depth = max(1, sum(name.startswith("weight") for name in arrays))
        try:
            layers = [(arrays[f"weight{number}"], arrays[f"bias{number}"]) for number in range(depth)]
            return cls(layers, arrays["mean"], arrays["variance"], arrays["scale"])
        except KeyError as error:
            raise InputError(f"The policy's weights lack {error}. Copy the run again, or train again.") from None
