"""eNAC's settings, apart from the learner so that reading them does not load JAX."""

from dataclasses import dataclass

from pliant.settings import Section, setting

MAX_EPISODES = 1_000_000


@dataclass(frozen=True)
class EnacSettings(Section):
    """`plain = true` is the paper's form, and ignores `mirrored`, `trace`, `ridge`, `memory`, `decay` and both `kl`."""

    section = "enac"
    episodes: int = setting(1024, 0, MAX_EPISODES)
    batch: int | None = setting(None, 2, 1024, "episodes")
    """Per update. By default 64 on random scenes and 2 on a single one; plain, twice the number of parameters."""
    exploration: float = setting(0.18, 1e-4, 1)
    """The standard deviation of an untrained action, as a share of the range of its mean."""
    discount: float = setting(0.92, 0, 1)
    mirrored: bool = True
    """Episodes come in pairs that share a scene and explore with opposite noise."""
    trace: float = setting(0.7, 0, 1)
    """λ: a return is explained by the scores of later actions too, weighted by (γλ)^k. Eq. 13 has 1."""
    ridge: float = setting(0.06, 0, 1e3)
    """Relative to the mean eigenvalue of the least-squares matrix."""
    memory: float = setting(0.5, 0, 0.99)
    """The weight that the least squares keep on the episodes of the update before."""
    kl: float = setting(0.05, 1e-6, 10, "nats")
    final_kl: float = setting(0.004, 1e-8, 10, "nats")
    """The KL divergence per action period of the first and the last step; it falls exponentially."""
    decay: float = setting(0.01, 0, 0.5)
    """The share of ψ that the first update forgets. Without it, gains that the reward does not feel drift upwards."""
    plain: bool = False
    learning_rate: float = setting(0.1, 0, 1e3)
    """α of Eq. 10, in the plain form."""

    @property
    def paired(self) -> bool:
        """Whether `mirrored` is in force."""
        return self.mirrored and not self.plain
