"""`pliant export`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pliant import storage
from pliant.errors import InputError, unknown
from pliant.models.robot import RobotSettings
from pliant.models.tool import ToolSettings
from pliant.outputs import require_new_file
from pliant.policies.run import Run
from pliant.settings import Values
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.plan import Plan
from pliant.transfer.playback.exports import PLAN_FORMATS, export_plan
from pliant.workflows.options import Settings, gather
from pliant.workflows.plans import open_plan, plan_inputs, playback_settings
from pliant.workflows.showing import Shown, check_json, check_lines, path_json

if TYPE_CHECKING:
    from pliant.report.page import Page

_POLICY_FORMAT = "numpy"
FORMATS = (*PLAN_FORMATS, _POLICY_FORMAT)


@dataclass(frozen=True)
class Export(Shown):
    path: Path | None
    """None if the plan does not pass its check."""
    verdict: Verdict
    advice: str = ""

    @property
    def ok(self) -> bool:
        return self.path is not None

    def to_json(self) -> dict[str, object]:
        return {"ok": self.ok, **check_json(self.verdict), "path": path_json(self.path)}

    def __str__(self) -> str:
        outcome = f"Written to {self.path}. {self.advice}" if self.ok else "Not exported."
        return "\n".join([*check_lines(self.verdict), outcome])

    def page(self) -> "Page":
        from pliant.report.page import Page
        from pliant.workflows.pages.checks import banner, check_facts

        facts = check_facts(self.verdict)
        if not self.ok:
            return Page("Not exported", banner(self.verdict), facts=facts)
        return Page("Exported", facts={"Written to": self.path, **facts}, note=self.advice)


def export(
    source: str | Path | Plan | Run,
    out: str | Path,
    *,
    format: str,
    task: TaskLike | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
) -> Export:
    """A plan that passes its whole check as `csv` or as a `ros2` bag; or a run's policy as a `numpy` Python file.

    `task` names the task file of the plan or run, if this user did not train it.
    """
    out = Path(out)
    given = gather(settings, config, "export")
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if isinstance(source, str | Path) and Path(source, "run.json").is_file():
        source = Run.load(source)
    if isinstance(source, Run) != (format == _POLICY_FORMAT):
        raise InputError("A plan is exported as csv or ros2, and a run as numpy. Transfer a run to make a plan.")
    if isinstance(source, Run):
        return _export_policy(source, out, given, task, overwrite, config)

    plan = open_plan(source)
    inputs = [*plan_inputs(plan, task), config]
    for_plan = playback_settings(plan, given)
    verdict = export_plan(plan, out, format, for_plan, task=task, overwrite=overwrite, inputs=inputs)
    if not verdict.ok:
        return Export(None, verdict)
    start = ", ".join(f"{angle:.4f}" for angle in plan.trajectory.joints[0])
    advice = f"Nothing guards it: bring the arm to its first sample, ({start}), before it is played."
    return Export(out, verdict, advice)


def _export_policy(
    run: Run, out: Path, given: Values, task: TaskLike | None, overwrite: bool, config: str | Path | None
) -> Export:
    """The policy under the settings in force, as `eval` would run it."""
    from pliant.workflows.policy_export import policy_source  # which a plan's export has no need to load
    from pliant.workflows.skills import configure_run, run_inputs

    if out.suffix != ".py":
        raise InputError(f"A policy is exported as a Python module, and {out} is none. Name a file such as policy.py.")
    require_new_file(out, overwrite, [*run_inputs(run, task), config])
    run = run.with_task(task)
    _, options = configure_run(run, given)
    _require_same_model(run, given)
    module = policy_source(replace(run, settings=options.values()))
    with storage.new_file(out) as file:
        file.write_text(module, "utf-8")
    return Export(out, Verdict([]), "Its docstring says how to call it.")


def _require_same_model(run: Run, given: Values) -> None:
    """Refuse another robot or tool than the run holds, since the export would be for the old one."""
    if run.world is None:
        return
    for section in (RobotSettings(), ToolSettings()):
        if keys := section.changed(run.settings).differences(given):
            raise InputError(f"The run was trained with another {keys[0]}. Leave it out, or train again with it.")
