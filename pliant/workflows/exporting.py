"""`pliant export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pliant import storage
from pliant.errors import InputError, unknown
from pliant.outputs import require_new_bag, require_new_file
from pliant.policies.run import Run
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.plan import Plan
from pliant.transfer.playback import exports, gates
from pliant.transfer.playback.settings import ExportSettings, SceneSettings
from pliant.workflows.options import Settings, gather
from pliant.workflows.plans import open_plan, overridden, plan_inputs, task_options
from pliant.workflows.showing import Shown, check_json, check_lines, path_json

if TYPE_CHECKING:
    from pliant.report.page import Page

_WRITERS = {"csv": exports.write_csv, "ros2": exports.write_bag}
FORMATS = (*_WRITERS, "numpy")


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
    out, given = Path(out), gather(settings, config, "export")
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    is_run = isinstance(source, Run) or (not isinstance(source, Plan) and Path(source, "run.json").is_file())
    if is_run != (format == "numpy"):
        raise InputError("A plan is exported as csv or ros2, and a run as numpy. Transfer a run to make a plan.")
    if is_run:
        assert not isinstance(source, Plan)
        return _export_policy(source, task, out, overwrite, config)
    assert not isinstance(source, Run)
    planned = open_plan(source)
    require_new = require_new_bag if format == "ros2" else require_new_file
    require_new(out, overwrite, [*plan_inputs(planned, task), config])
    plan = overridden(planned, given)
    gates.require_no_looser(planned, plan)
    if not (verdict := plan.check()).ok:
        return Export(None, verdict)
    plan = plan.with_task(task)
    options, actual = task_options(plan, given)
    gates.require_measured(plan, options[SceneSettings], task_options(plan, {})[1], actual)
    with storage.new_file(out) as file:
        _WRITERS[format](plan, options[ExportSettings], file)
        if out.is_dir():  # the old bag goes into the scratch folder, and vanishes with it
            out.resolve().rename(file.with_name(f"{file.name}.old"))
    start = ", ".join(f"{angle:.4f}" for angle in plan.trajectory.joints[0])
    return Export(
        out, verdict, f"Nothing guards it: bring the arm to its first sample, ({start}), before it is played."
    )


def _export_policy(
    source: str | Path | Run, task: TaskLike | None, out: Path, overwrite: bool, config: str | Path | None
) -> Export:
    from pliant.workflows.policy_export import policy_source
    from pliant.workflows.skills import open_run, run_inputs

    if out.suffix != ".py":
        raise InputError(f"A policy is exported as a Python module, and {out} is none. Name a file such as policy.py.")
    run = open_run(source)
    require_new_file(out, overwrite, [*run_inputs(run, task), config])
    module = policy_source(run.with_task(task))
    with storage.new_file(out) as file:
        file.write_text(module, "utf-8")
    return Export(out, Verdict([]), "Its docstring says how to call it.")
