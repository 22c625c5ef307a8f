"""Each workflow's result as a page: the report of `pliant run`, and what Jupyter shows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.policies.ppo.run_folder import curve_of
from pliant.policies.run import Run
from pliant.report import figures, ppo_figures
from pliant.report.page import Animation, Banner, Figure, Page, embedded
from pliant.report.playback_figures import Series, against_plan
from pliant.report.player import player
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.polyline import lengths_along
from pliant.toolkit.tasks.contact.task import ContactTask, Trace
from pliant.transfer.checks.verdict import Verdict, describe
from pliant.transfer.playback.contact import planned_force
from pliant.workflows import clips
from pliant.workflows.calibrating import Calibration
from pliant.workflows.exporting import Export
from pliant.workflows.playing import Played
from pliant.workflows.results import PARTS, Evaluation, Job, ReachEvaluation, Rehearsal, Training, Transfer
from pliant.workflows.skills import Setup
from pliant.workflows.solving import JointPath
from pliant.workflows.transferring import draw_floor_map
from pliant.workflows.viewing import View


@singledispatch
def page_of(result: Any) -> Page:
    """Of a result that has no page of its own: its text, and what `--json` prints."""
    facts = {key: value for key, value in result.to_json().items() if value not in (None, [])}
    return Page(type(result).__name__, facts=facts, note=str(result))


@page_of.register
def _stability(result: Stability) -> Page:
    contacts = {"Contact": result.contact_n_per_m, "Stiffest that is stable": result.stiffest_n_per_m}
    facts = {name: f"{value:,.0f} N/m" for name, value in contacts.items()}
    return Page("Stable" if result.ok else "It would bounce", facts=facts, note=f"{result}.")


@page_of.register
def _training(result: Training, setup: Setup | None = None) -> Page:
    run, summary = result.run, result.run.summary
    scores = {f"{run.robot}, {stage}": summary[stage] for stage in ("untrained", "trained") if stage in summary}
    facts = {"Seed": run.seed} | {
        unit.title(): f"{summary[unit]:,}" for unit in ("episodes", "steps") if unit in summary
    }
    shown = _ppo_learning(run) if run.algo == "ppo" else _enac_learning(run.record, setup or Setup.of(run, {}))
    return Page(f"Trained in {result.seconds:.0f} s", scores=scores, facts=facts, figures=shown)


@page_of.register
def _evaluation(result: Evaluation) -> Page:
    scores = _rows("untrained", result.untrained) | _rows(result.mode, result.scores)
    task, trace = result.task, result.trace
    which = "The worst of the scenes." if len(scores) > 2 else "Without noise."
    signals = {_label(name, index): values for index, (name, values) in enumerate(task.signals(trace).items())}
    shown = [Figure("The episode", which, figures.over_time(trace.t, signals), True), *_ellipses(task, trace)]
    facts = {"Admittance in this simulation": result.stability} if result.stability else {}
    return Page(f"{task.section} on {result.robot}", scores=scores, facts=facts, figures=shown)


@page_of.register
def _reach_evaluation(result: ReachEvaluation) -> Page:
    episodes, spreads = result.episodes, {k: v for k, v in result.scores.items() if isinstance(v, dict)}
    facts = {name: f"{value:g}" for name, value in result.scores.items() if isinstance(value, int | float)}
    drawn = ppo_figures.workspace_map(episodes.goals, episodes.position, episodes.succeeded)
    shown = [Figure("Error over the workspace", "", figures.finished(drawn.axes[0]), True)]
    return Page(f"Unseen goals on {result.robot}", scores=spreads, facts=facts, figures=shown)


@page_of.register
def _verdict(verdict: Verdict) -> Page:
    if not verdict.margins:
        return Page("Check", _banner(verdict), facts=_check_facts(verdict))
    facts = {
        "Least clearance": "ample" if verdict.clearance_mm is None else f"{verdict.clearance_mm:.1f} mm",
        "Distance to singularity": f"{verdict.singularity:.4f} at {verdict.singularity_time:.2f} s",
    }
    note = "The least share of each limit that is left, over the exact samples."
    shown = [Figure("Margins to the limits", note, figures.margins(verdict.margins))]
    return Page("Check", _banner(verdict), facts=facts | _check_facts(verdict), figures=shown)


@page_of.register
def _transfer(result: Transfer) -> Page:
    page, places = _verdict(result.verdict), {"Base": result.base, "Task frame": result.task_frame}
    facts = {f"{name} (x, y, z, qw, qx, qy, qz)": poses.to_text(T) for name, T in places.items()}
    if result.tolerance:
        facts["Mounting tolerance"] = result.mounting_advice()
    if result.plan:
        facts["Plan"] = f"{len(result.plan.trajectory.t):,} samples over {result.plan.trajectory.t[-1]:.2f} s"
    if result.plan and result.floor_map:
        note = "The worst margin in position, speed, torque and singularity, at a few poses of the path."
        page.figures.append(Figure("Placement", note, embedded(draw_floor_map(result).encode())))
    return replace(page, title=f"Transfer to {result.robot}", facts=facts | page.facts)


@page_of.register(Rehearsal)
def _rehearsal(result: Rehearsal | Played, where: str = "the simulated servo") -> Page:
    plan, playback = result.plan, result.playback
    scores = {f"{plan.world.robot}, on {where}": result.scores} if result.scores else {}
    shown = (
        [
            against_plan(
                playback.planned,
                playback.trace.position,
                Series(plan.trajectory.t, planned_force(plan)),
                Series(playback.trace.t, playback.trace.force),
                where,
            )
        ]
        if playback
        else []
    )
    title = f"{'Played' if playback else 'Not played to its end'} on {where}"
    failures = [f"Failed: {violation}" for violation in result.violations]
    verdict = None if result.verdict.ok else _banner(result.verdict)
    return Page(title, verdict, scores, _check_facts(result.verdict), shown, warnings=failures)


@page_of.register
def _played(result: Played) -> Page:
    page = _rehearsal(result, result.where)
    if probe := result.probe:
        page.facts["Probed"] = f"{probe.stiffness:,.0f} N/m, {1000 * probe.offset:+.1f} mm from the plan"
    if result.stopped:
        page.warnings.append(result.stopped)
    return page


@page_of.register
def _export(result: Export) -> Page:
    if not result.ok:
        return Page("Not exported", _banner(result.verdict), facts=_check_facts(result.verdict))
    return Page("Exported", facts={"Written to": result.path} | _check_facts(result.verdict), note=result.advice)


@page_of.register
def _own(result: View | Calibration) -> Page:
    return result.page()


@page_of.register
def _joint_path(result: JointPath) -> Page:
    facts = {"Solved": result.solved, "In time": result.in_time, "Largest error": f"{result.error:.2g}"}
    return Page("IK of the path", facts=facts, figures=[Figure("", "", figures.joints(result.joints))])


@page_of.register
def _job(job: Job) -> Page:
    run = job.training.run
    setup = None if job.stability is None else Setup.of(run, {})
    training, moved = _training(job.training, setup), _transfer(job.transfer)
    scores, facts, shown = training.scores, training.facts | moved.facts, training.figures
    rehearsal, robot, animation = job.rehearsal, job.transfer.robot, None
    if setup:
        facts["Admittance in play's feedback modes"] = job.stability
        shown += _ellipses(setup.task, setup.skill.episode)
    else:
        facts["The plan ends off the goal by"] = f"{job.transfer.error_mm:.2f} mm"
    if rehearsal and rehearsal.playback:
        scores[f"{robot}, rehearsed"] = rehearsal.scores
        animation = Animation("The rehearsal", player(clips.of_result(rehearsal)))
        shown += [_two_robots(run.robot, setup, rehearsal)] if setup else []
    shown += moved.figures
    if job.emulated:
        played = _played(job.emulated)
        scores, shown = scores | played.scores, shown + played.figures
    title = f"{setup.task.section if setup else run.task} on {robot}"
    note = "All figures come from simulation; nothing here has run on a physical robot."
    failures = [
        f"{PARTS[part].capitalize()}: {reason}"
        for part, reasons in job.failures.items()
        for reason in reasons
        if part != "transfer"  # which the verdict lists
    ]
    return Page(title, _banner(job.transfer.verdict, failures), scores, facts, shown, animation, job.study, note=note)


def _banner(verdict: Verdict, other_failures: Sequence[str] = ()) -> Banner:
    unchecked = [f"{kind} is unchecked. {' '.join(verdict.reasons.get(kind, []))}" for kind in verdict.unchecked]
    failures = [*map(str, verdict.violations), *unchecked, *other_failures]
    return Banner(failures, verdict.waived, [*map(str, verdict.waived_violations)])


def _check_facts(verdict: Verdict) -> dict[str, Any]:
    """What the check waived and read."""
    facts = {}
    if verdict.waived:
        facts["Waived, and so not checked"] = ", ".join(verdict.waived)
    if verdict.read:
        facts["Read"] = "; ".join(line.strip() for line in describe(verdict.read)).removeprefix("read: ")
    return facts


def _rows(title: str, scores: dict[str, Any]) -> dict[str, dict[str, float]]:
    """One row, or one for the median and one for the worst."""
    first = next(iter(scores.values()))
    if not isinstance(first, dict):
        return {title: scores}
    return {f"{title}, {which}": {name: each[which] for name, each in scores.items()} for which in first}


def _label(signal: str, index: int = 0) -> str:
    """A task's first signal is a force."""
    return signal.replace("_", " ") + (" (N)" if index == 0 else " (N/m)" * (signal == "stiffness"))


def _enac_learning(record: dict[str, Array], setup: Setup) -> list[Figure]:
    t, force, episodes = (record[f"snapshots.{name}"] for name in ("t", "force", "episodes"))
    label = _label(next(iter(setup.task.signals(setup.skill.episode))))
    return [
        Figure(
            "Learning curve",
            "The mean reward of each batch of episodes, exploration included.",
            figures.learning_curve(record["curve.episodes"], record["curve.reward"]),
        ),
        Figure(
            "Force as training proceeds",
            "The policy after so many episodes, in the nominal scene and without exploration.",
            figures.forces(t, force, episodes, label, setup.task.target_force),
        ),
    ]


def _ppo_learning(run: Run) -> list[Figure]:
    captions = {
        "curves": ("Learning curves", "Of the training episodes, exploration included."),
        "errors": ("Error over the workspace", "Unseen goals, with noise and with drawn masses, gains and delay."),
    }
    drawn = ppo_figures.of_run(curve_of(run.record), run.record)
    return [Figure(*captions[name], figures.finished(figure.axes[0]), True) for name, figure in drawn.items()]


def _ellipses(task: ContactTask, episode: Trace) -> list[Figure]:
    if len(task.axes) != 2 or not episode.stiffness.any():
        return []
    plane = np.array(task.axes).T
    drawing = figures.ellipses(
        episode.position @ plane,
        lengths_along(episode.position @ plane),
        task.reference(episode.t) @ plane,
        episode.stiffness,
    )
    return [Figure("Path and stiffness", "Each ellipse is K at that moment: long where the tool is stiff.", drawing)]


def _two_robots(trained_on: str, setup: Setup, rehearsal: Rehearsal) -> Figure:
    plan, playback, episode = rehearsal.plan, rehearsal.playback, setup.skill.episode
    assert playback is not None
    robot, during = plan.world.robot, playback.trace.between(*plan.task_span)
    name, force = next(iter(setup.task.signals(episode).items()))
    paths = {trained_on: episode.position, robot: during.position}
    loads = {trained_on: (episode.t, force), robot: (during.t, setup.task.signals(during)[name])}
    lag = 1000 * norm(playback.planned - playback.trace.position)[plan.task_span[0] : plan.task_span[1] + 1]
    note = "The learned motion, and its rehearsal on the simulated joint servo. The servo lags along the path."
    drawing = figures.comparison(paths, loads, (during.t, lag), _label(name))
    return Figure(f"{trained_on} against {robot}", note, drawing, True)
