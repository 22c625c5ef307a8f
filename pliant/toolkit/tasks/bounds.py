"""The bounds by which a task judges its own scores."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScoreBound:
    """A skill works only if the score of this name keeps to `limit`."""

    score: str
    limit: float
    unit: str
    failure: str
    """A sentence that says what a miss means."""
    at_least: bool = False
    """Whether `limit` is the least that the score may be. Otherwise it is the most."""
    if_scored: bool = False
    """Whether a task may have scores of its own that leave this one out."""

    def is_met(self, value: float) -> bool:
        """False for a value that is not a number."""
        if self.at_least:
            return value >= self.limit
        return value <= self.limit
