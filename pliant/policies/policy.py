"""The learners, and the one way from what a run stores to a policy."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.policies.enac.neuron import Neuron
from pliant.policies.enac.settings import EnacSettings
from pliant.policies.ppo.network import Actor
from pliant.policies.ppo.settings import ClusterSettings, PpoSettings
from pliant.settings import Section
from pliant.toolkit.control.controller import Policy


def _neuron_mean(weights: Mapping[str, Array]) -> Policy:
    if set(weights) != set(Neuron._fields):
        raise _cannot_run("enac")
    return Neuron(**weights).mean


class Learner(NamedTuple):
    """What every command needs of a learner. Its training is in `policies/NAME/algorithm.py`, which may load JAX."""

    policy: Callable[[Mapping[str, Array]], Policy]
    """Rebuilds a policy from its stored weights. To be exported, that is a dataclass of numbers, or a method of one."""
    sections: tuple[type[Section], ...] = ()
    """Its settings."""


LEARNERS = {
    "enac": Learner(_neuron_mean, (EnacSettings,)),
    "ppo": Learner(Actor.of, (PpoSettings, ClusterSettings)),
}
"""A new learner adds its line here."""


def policy_of(algo: str, weights: Mapping[str, Array]) -> Policy:
    """The policy that the learner `algo` stored as `weights`. It runs on NumPy, and loads no JAX."""
    if algo not in LEARNERS:
        raise _cannot_run(algo)
    return LEARNERS[algo].policy(weights)


def _cannot_run(algo: str) -> InputError:
    return InputError(f"This pliant cannot run the weights of a {algo!r} policy. Upgrade pliant, or train again.")
