"""The Policy type, and the one way from what a run stores to a policy."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.policies.enac.neuron import Neuron
from pliant.policies.ppo.network import Actor

Policy: TypeAlias = Callable[[Array], Array]
"""From observations (..., feature) to actions (..., action), without exploration. Any function on NumPy will do."""


def _neuron_mean(weights: Mapping[str, Array]) -> Policy:
    if set(weights) != set(Neuron._fields):
        raise _cannot_run("enac")
    return Neuron(**weights).mean


_POLICY_BY_LEARNER: dict[str, Callable[[Mapping[str, Array]], Policy]] = {
    "enac": _neuron_mean,
    "ppo": Actor.of,
}
"""A new learner adds its line here."""


def policy_of(algo: str, weights: Mapping[str, Array]) -> Policy:
    """The policy that the learner `algo` stored as `weights`. It runs on NumPy, and loads no JAX."""
    if algo not in _POLICY_BY_LEARNER:
        raise _cannot_run(algo)
    return _POLICY_BY_LEARNER[algo](weights)


def _cannot_run(algo: str) -> InputError:
    return InputError(f"This pliant cannot run the weights of a {algo!r} policy. Upgrade pliant, or train again.")
