"""The checker's settings."""

from dataclasses import dataclass

from pliant.errors import unknown
from pliant.settings import Section, setting
from pliant.transfer.checks.rules import RULES


@dataclass(frozen=True)
class CheckSettings(Section):
    section = "check"
    clearance: float = setting(0.005, 0, 0.5, "m")
    waive: tuple[str, ...] = ()
    """The checks that the user knowingly does without."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.waive:
            if name not in RULES:
                raise unknown("value of check.waive", name, RULES)
