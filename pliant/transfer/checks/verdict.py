"""What the checker finds."""

from dataclasses import asdict, dataclass, field, replace
from typing import TypedDict


class Read(TypedDict):
    """What a result is about, so that the user can see that it is what they meant."""

    duration_s: float
    columns: list[str]
    """The file's headings that were used."""
    ignored: list[str]
    flange: str
    shapes: int
    shapes_by_part: dict[str, int]
    assumed: list[str]
    """Sentences on how the models were understood."""


def describe(read: Read) -> list[str]:
    """What was read, as lines of text."""
    parts = ", ".join(f"{part} {count}" for part, count in read["shapes_by_part"].items() if count or part == "tool")
    lines = [f"read: {read['duration_s']:.6g} s; flange {read['flange']}; {read['shapes']} shapes ({parts})"]
    if read["columns"]:
        lines.append(f"  columns used: {', '.join(read['columns'])}; ignored: {', '.join(read['ignored']) or 'none'}")
    return lines + [f"  {assumption}" for assumption in read["assumed"]]


@dataclass(frozen=True)
class Violation:
    """One stretch of time past one limit: `time` is when it begins, and `value` is the worst within it."""

    kind: str
    joint: str | None
    time: float
    value: float
    limit: float
    unit: str
    remedy: str
    shapes: tuple[str, str] | None = None
    at_rest: bool = False
    """Of a torque: whether it would be too large even standing still."""
    pose: int | None = None
    """In a transfer: the first of the given poses, counted from 1, that the path does not get past."""

    def __str__(self) -> str:
        subject = (
            f" of {self.joint}" if self.joint else " between {} and {}".format(*self.shapes) if self.shapes else ""
        )
        amounts = f"{self.value:.5g} {self.unit}, limit {self.limit:.5g}"
        when = f"{self.time:.3f} s" + (f" (pose {self.pose})" if self.pose else "")
        return f"{self.kind}{subject} at {when}: {amounts}. {self.remedy}".rstrip()


def _each_remedy_once(violations: list[Violation]) -> list[Violation]:
    """The violations, of which only the first with each remedy keeps it."""
    given = set()
    shortened = []
    for violation in violations:
        shortened.append(replace(violation, remedy="") if violation.remedy in given else violation)
        given.add(violation.remedy)
    return shortened


@dataclass(frozen=True)
class Verdict:
    violations: list[Violation]
    """In order of time."""
    unchecked: list[str] = field(default_factory=list)
    """The checks that could not be made in full, and are not waived."""
    margins: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """By kind and joint, the least share of the limit that was left; None where there is no limit."""
    clearance_mm: float | None = None
    """The least distance between shapes that must stay apart, if any came within sight."""
    jerk: dict[str, float] = field(default_factory=dict)
    """Each joint's largest, from third differences. No limit is known for it."""
    singularity: float | None = None
    """The least, over time, of the smallest singular value of the tool's Jacobian; 0 is singular."""
    singularity_time: float | None = None
    reasons: dict[str, list[str]] = field(default_factory=dict)
    """For each check that could not be made in full, waived or not: why, and the remedy."""
    waived: list[str] = field(default_factory=list)
    """The checks that the user knowingly does without."""
    waived_violations: list[Violation] = field(default_factory=list)
    """What those checks found all the same."""
    read: Read | None = None

    @property
    def ok(self) -> bool:
        return not self.violations and not self.unchecked

    def worst_margin(self, kind: str) -> float:
        return min((margin for margin in self.margins.get(kind, {}).values() if margin is not None), default=1.0)

    def assuming(self, sentences: list[str]) -> "Verdict":
        """The same verdict, with `sentences` added to what it says was assumed."""
        if self.read is None:
            return self
        return replace(self, read={**self.read, "assumed": [*self.read["assumed"], *sentences]})

    def to_json(self) -> dict[str, object]:
        return {"ok": self.ok, **asdict(self)}

    def __str__(self) -> str:
        headline = "PASSED" if self.ok else "FAILED"
        if self.waived:
            headline += f", with {' and '.join(self.waived)} waived (check.waive)"
        lines = [headline, *(f"  {violation}" for violation in _each_remedy_once(self.violations))]
        for check in self.unchecked:
            lines.append(f"  {check} is unchecked, so it cannot pass. {' '.join(self.reasons.get(check, []))}")
        if self.unchecked:
            lines.append(f"  To pass knowingly without it, --set check.waive={','.join(self.waived + self.unchecked)}.")
        lines += [f"  waived: {violation}" for violation in self.waived_violations]
        if self.margins:
            known = [kind for kind, joints in self.margins.items() if any(m is not None for m in joints.values())]
            lines.append("least margins: " + ", ".join(f"{kind} {self.worst_margin(kind):.1%}" for kind in known))
            clearance = "ample" if self.clearance_mm is None else f"{self.clearance_mm:.1f} mm"
            lines.append(
                f"clearance {clearance}; largest jerk {max(self.jerk.values()):.4g}; "
                f"distance to singularity {self.singularity:.4f} at {self.singularity_time:.2f} s"
            )
        if self.read:
            lines += describe(self.read)
        return "\n".join(lines)
