"""pliant's verdict on a case, beside the truth."""

from dataclasses import dataclass, field

import pliant

from . import files
from .description import Case
from .truth import Margin, judge

FAULTS = ("false pass", "false refusal", "missed kind", "wrong kind")


@dataclass
class Verdict:
    """What pliant said. `declined` is its reason if it gave an error or left something unchecked."""

    ok: bool
    kinds: set[str] = field(default_factory=set)
    declined: str = ""
    message: str = ""


@dataclass
class Comparison:
    case: Case
    margins: dict[str, Margin]
    verdict: Verdict

    @property
    def violated(self):
        return {kind for kind, margin in self.margins.items() if margin.is_violated}

    @property
    def truth(self):
        """`unsafe`, `safe`, or `near` if it is safe by no more than 1% or 1 mm."""
        if self.violated:
            return "unsafe"
        if all(margin.is_clear for margin in self.margins.values()):
            return "safe"
        return "near"

    @property
    def fault(self):
        """One of FAULTS, or None if pliant is right."""
        verdict = self.verdict
        if verdict.ok:
            return "false pass" if self.violated else None
        if verdict.declined or self.truth == "safe":
            return "false refusal"
        if self.violated - verdict.kinds:
            return "missed kind"
        if verdict.kinds - {kind for kind, margin in self.margins.items() if not margin.is_clear}:
            return "wrong kind"
        return None

    def __str__(self):
        case = self.case
        lines = [
            f"seed {case.seed}: {self.fault or 'agreed'} ({case.arm.format}, {len(case.arm.joints)} joints, "
            f"tool: {case.tool.kind}, motion: {case.motion.kind}, {len(case.motion.t)} rows, aim: {case.aim})"
        ]
        for kind, margin in self.margins.items():
            if not margin.is_clear or kind in self.verdict.kinds:
                unit = " mm" if kind == "collision" else "%"
                lines.append(f"  truth: {kind} margin {margin.least:.3f} to {margin.most:.3f}{unit}, {margin.where}")
        lines.append(f"  pliant: {self.verdict.declined or self.verdict.message or 'passed'}")
        return "\n".join(lines)


def ask_pliant(joints, arguments):
    try:
        result = pliant.check(joints, **arguments)
    except pliant.InputError as error:
        return Verdict(ok=False, declined=f"InputError: {error}")
    report = result.to_json()
    violations = report["violations"]
    verdict = Verdict(report["ok"], {violation["kind"] for violation in violations})
    verdict.message = "; ".join(
        "{kind} {joint} at {time} s: {value} of {limit}".format(**violation) for violation in violations[:3]
    )
    if report["unchecked"]:
        verdict.declined = f"unchecked: {report['unchecked']}"
    return verdict


def compare(case, folder):
    """Write the case into an empty folder, and return the comparison of pliant's verdict on it with the truth."""
    return Comparison(case, judge(case), ask_pliant(*files.write(case, folder)))
