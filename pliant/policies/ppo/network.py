"""The forward pass of PPO's networks. Runs on NumPy and on JAX.

Exported policies hold a copy of this module, so it may need nothing but NumPy.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, namespace
from pliant.errors import InputError

_VARIANCE_FLOOR = 0.01
"""Added to each variance, so that a feature that has hardly varied is not blown up."""
_MOST_DEVIATIONS = 8
"""A standardised feature is clipped at this size, so that one outlier cannot swamp the others."""


def perceptron(layers: list[tuple[Array, Array]], x: Array) -> Array:
    """The output of rectified hidden layers and then a linear one. Each layer is (weight (in, out), bias)."""
    xp = namespace(x, layers[0][0])
    for weight, bias in layers[:-1]:
        x = x @ weight + bias
        x = xp.where(x > 0, x, 0)
    return x @ layers[-1][0] + layers[-1][1]


def standardise(observation: Array, mean: Array, variance: Array) -> Array:
    """Each feature's distance from its mean, in standard deviations."""
    xp = namespace(observation, mean)
    deviations = (observation - mean) / xp.sqrt(variance + _VARIANCE_FLOOR)
    return xp.clip(deviations, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)


@dataclass(frozen=True, eq=False)
class Actor:
    """A trained policy with its observation scaling: from observations (..., feature) to mean actions."""

    layers: list[tuple[Array, Array]]
    mean: Array
    variance: Array
    scale: Array | float = 1.0
    """Actions lie within ± this."""
    runs_on_jax = True
    """So an evaluation may compile it with the task."""

    def __call__(self, observation: Array) -> Array:
        output = perceptron(self.layers, standardise(observation, self.mean, self.variance))
        return self.scale * output.clip(-1, 1)

    def arrays(self) -> dict[str, Array]:
        """The weights by name, as a run stores them."""
        named = {"mean": self.mean, "variance": self.variance, "scale": self.scale * np.ones(len(self.layers[-1][1]))}
        for number, (weight, bias) in enumerate(self.layers):
            named |= {f"weight{number}": weight, f"bias{number}": bias}
        return named

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> "Actor":
        """The actor that `arrays` stores."""
        depth = max(1, sum(name.startswith("weight") for name in arrays))
        try:
            layers = [(arrays[f"weight{number}"], arrays[f"bias{number}"]) for number in range(depth)]
            return cls(layers, arrays["mean"], arrays["variance"], arrays["scale"])
        except KeyError as error:
            raise InputError(f"The policy's weights lack {error}. Copy the run again, or train again.") from None
