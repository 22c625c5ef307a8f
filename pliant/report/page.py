"""A page of results: as one HTML file that needs nothing else, or as the output of a notebook's cell."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

TEMPLATES = Environment(loader=PackageLoader("pliant.report"), autoescape=True, undefined=StrictUndefined)


def embedded(contents: bytes, media_type: str = "image/svg+xml") -> str:
    """An address that holds the file itself."""
    return f"data:{media_type};base64,{base64.b64encode(contents).decode()}"


class Figure(NamedTuple):
    title: str
    note: str
    image: str
    """As `embedded` gives it."""
    wide: bool = False


class Animation(NamedTuple):
    title: str
    html: Markup


class Banner(NamedTuple):
    """The verdict at the top of a page. It is green if there are no `failures`."""

    failures: Sequence[str]
    waived: Sequence[str] = ()
    """The checks that were not made."""
    waived_violations: Sequence[str] = ()


class Robustness(Protocol):
    """What a page shows of a robustness study: `errors[mode][scene]` of the `score`, in newtons."""

    @property
    def score(self) -> str: ...
    @property
    def tolerance_n(self) -> float: ...
    @property
    def errors(self) -> Mapping[str, Mapping[str, float]]: ...
    @property
    def recommended(self) -> str: ...
    @property
    def ok(self) -> bool: ...


@dataclass(frozen=True)
class Page:
    title: str
    banner: Banner | None = None
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    """By row, and then by the score's name."""
    facts: Mapping[str, object] = field(default_factory=dict)
    """Each is shown as its `str`."""
    figures: list[Figure] = field(default_factory=list)
    animation: Animation | None = None
    study: Robustness | None = None
    warnings: list[str] = field(default_factory=list)
    note: str = ""

    def html(self, inline: bool = False) -> str:
        """A whole document or, if `inline`, a part of one."""
        columns = list(dict.fromkeys(name for row in self.scores.values() for name in row))
        template = TEMPLATES.get_template("results.html" if inline else "report.html")
        return template.render(**vars(self), columns=columns, inline=inline)
