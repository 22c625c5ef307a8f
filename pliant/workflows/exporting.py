"""`pliant export`."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pliant import storage
from pliant.errors import InputError, PliantError, unknown
from pliant.policies.run import Run
from pliant.transfer.hardware import exports
from pliant.transfer.hardware.settings import ExportSettings, SceneSettings
from pliant.transfer.hardware.touch import Contact
from pliant.transfer.plan import Plan
from pliant.transfer.verdict import Verdict
from pliant.workflows.checking import open_plan, task_options, tightened
from pliant.workflows.options import Settings, gather
from pliant.workflows.outputs import require_new_file
from pliant.workflows.showing import Shown

_WRITERS = {"csv": exports.write_csv, "ros2": exports.write_bag}
FORMATS = (*_WRITERS, "numpy")
_SAME_PLACE, _SAME_SHARE = 0.0005, 0.05
"""A measured scene is the planned one within this many metres, and this share of anything else."""


@dataclass(frozen=True)
class Export(Shown):
    path: Path | None
    """None if the plan does not pass its check."""
    verdict: Verdict
    advice: str = ""

    @property
    def ok(self) -> bool:
        return self.path is not None

    def to_json(self) -> dict[str, Any]:
        checked = self.verdict.to_json()
        return {key: checked[key] for key in ("ok", "unchecked", "violations")} | {"path": self.path and str(self.path)}

    def __str__(self) -> str:
        return f"Written to {self.path}. {self.advice}" if self.ok else f"{self.verdict}\nNot exported."


def export(
    source: str | Path | Plan | Run,
    out: str | Path,
    *,
    format: str,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
) -> Export:
    """A plan that passes its whole check as `csv` or as a `ros2` bag; or a run's policy as a `numpy` Python file."""
    out, given = Path(out), gather(settings, config)
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    is_run = isinstance(source, Run) or (not isinstance(source, Plan) and Path(source, "run.json").is_file())
    if is_run != (format == "numpy"):
        raise InputError("A plan is exported as csv or ros2, and a run as numpy. Transfer a run to make a plan.")
    if is_run:
        assert not isinstance(source, Plan)
        return _export_policy(source, out, overwrite)
    assert not isinstance(source, Run)
    old_bag = format == "ros2" and (out / "metadata.yaml").is_file()
    if not (old_bag and overwrite and all(file.suffix in (".yaml", ".db3") for file in out.iterdir())):
        require_new_file(
            out, overwrite and format != "ros2", *([] if isinstance(source, Plan) else Path(source).glob("*"))
        )
    plan = tightened(open_plan(source), given)
    if not (verdict := plan.check()).ok:
        return Export(None, verdict)
    if Contact.of(plan):
        _require_measured(plan, given)
    with storage.new_file(out) as file:
        _WRITERS[format](plan, task_options(plan, given)[0][ExportSettings], file)
        if old_bag:
            out.rename(file.with_name(f"{file.name}.old"))
    start = ", ".join(f"{angle:.4f}" for angle in plan.motion.joints[0])
    return Export(
        out, verdict, f"Nothing guards it: bring the arm to its first sample, ({start}), before it is played."
    )


def _export_policy(run: str | Path | Run, out: Path, overwrite: bool) -> Export:
    from pliant.workflows.policy_export import policy_source
    from pliant.workflows.skills import open_run

    if out.suffix != ".py":
        raise InputError(f"A policy is exported as a Python module, and {out} is none. Name a file such as policy.py.")
    require_new_file(out, overwrite)
    source = policy_source(open_run(run))
    with storage.new_file(out) as file:
        file.write_text(source, "utf-8")
    return Export(out, Verdict([]), "Its docstring says how to call it.")


def _require_measured(plan: Plan, given: dict[str, Any]) -> None:
    """An export cannot probe, so the plan must have been made for the scene as it is."""
    options, task = task_options(plan, given)
    if not options[SceneSettings].measured:
        raise PliantError(
            "This plan presses on a scene that has not been measured, and an export cannot probe. Play it, calibrate, "
            "and transfer again with --config; or, if you have measured the scene yourself, --set scene.measured=true."
        )
    planned = task_options(plan, {})[1]
    for field in dataclasses.fields(task) if task else ():
        value, was = getattr(task, field.name), getattr(planned, field.name)
        near = (0, _SAME_PLACE) if field.metadata.get("range", [""])[-1] == "m" else (_SAME_SHARE, 0)
        if value != was and not (isinstance(value, float | tuple) and np.allclose(value, was, *near)):
            raise PliantError(
                f"The plan was made for {field.name} = {was}, not {value}. Transfer again with these settings."
            )
