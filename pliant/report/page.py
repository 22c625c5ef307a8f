"""A page of results: as one HTML file that needs nothing else, or as the output of a notebook's cell."""

import base64
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

TEMPLATES = Environment(loader=PackageLoader("pliant.report"), autoescape=True, undefined=StrictUndefined)


def embedded(contents: bytes, kind: str = "image/svg+xml") -> str:
    return f"data:{kind};base64,{base64.b64encode(contents).decode()}"


class Figure(NamedTuple):
    title: str
    note: str
    image: str
    """As `embedded` gives it."""
    wide: bool = False


class Animation(NamedTuple):
    title: str
    html: Markup


@dataclass(frozen=True)
class Page:
    title: str
    verdict: Any = None
    """The checker's."""
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    """By row, and then by the score's name."""
    facts: dict[str, Any] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)
    animation: Animation | None = None
    study: Any = None
    """The robustness study, if there is one."""
    warnings: list[str] = field(default_factory=list)
    note: str = ""
    failures: list[str] = field(default_factory=list)
    """What fails the verdict, apart from the check."""

    def html(self, inline: bool = False) -> str:
        columns = list(dict.fromkeys(name for row in self.scores.values() for name in row))
        template = TEMPLATES.get_template("results.html" if inline else "report.html")
        return template.render(**vars(self), columns=columns, inline=inline)
