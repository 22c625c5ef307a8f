"""The report: one HTML file that needs nothing else."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

TEMPLATES = Environment(loader=PackageLoader("pliant.report"), autoescape=True, undefined=StrictUndefined)


class Figure(NamedTuple):
    title: str
    note: str
    image: str
    wide: bool = False


@dataclass(frozen=True)
class Page:
    title: str
    verdict: Any
    """The checker's: `ok`, `violations` and `unchecked`."""
    scores: dict[str, dict[str, float]]
    """By row, and then by the score's name."""
    facts: dict[str, Any]
    figures: list[Figure]
    study: Any = None
    """The robustness study, if there is one."""

    def html(self) -> str:
        columns = list(dict.fromkeys(name for row in self.scores.values() for name in row))
        return TEMPLATES.get_template("report.html").render(**vars(self), columns=columns)
