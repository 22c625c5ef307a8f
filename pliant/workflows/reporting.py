"""Handing a finished job's results to the report."""

from typing import Any

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.policies.ppo_run import curve_of
from pliant.policies.run import Run
from pliant.report import figures, ppo_figures
from pliant.report.page import Figure, Page
from pliant.report.playback_page import against_plan
from pliant.transfer.hardware.touch import planned_force
from pliant.workflows.results import Job
from pliant.workflows.skills import Setup
from pliant.workflows.transferring import draw_floor_map


def _enac_learning(record: dict[str, Array], label: str, target_force: float) -> list[Figure]:
    return [
        Figure(
            "Learning curve",
            "The mean reward of each batch of episodes, exploration included.",
            figures.learning_curve(record["curve.episodes"], record["curve.reward"]),
        ),
        Figure(
            "Force as training proceeds",
            "The policy after so many episodes, in the nominal scene and without exploration.",
            figures.forces(
                record["snapshots.t"], record["snapshots.force"], record["snapshots.episodes"], label, target_force
            ),
        ),
    ]


def _ppo_learning(run: Run) -> list[Figure]:
    captions = {
        "curves": ("Learning curves", "Of the training episodes, exploration included."),
        "errors": ("Error over the workspace", "Unseen goals, with noise and with drawn masses, gains and delay."),
    }
    drawn = ppo_figures.of_run(curve_of(run.record), run.record)
    return [Figure(*captions[name], figures.finished(figure.axes[0]), True) for name, figure in drawn.items()]


def _margins(job: Job) -> Figure:
    note = "The least share of each limit that is left, over the exact samples of the plan."
    return Figure("Margins to the limits", note, figures.margins(job.transfer.verdict.margins))


def _page(title: str, job: Job, scores: dict[str, Any], facts: dict[str, Any], shown: list[Figure]) -> str:
    """With what `play` did on the emulator."""
    plan, played = job.transfer.plan, job.emulated
    if plan and played and played.playback:
        scores = scores | {f"{job.transfer.robot}, played on the emulator": played.scores}
        shown = [*shown, against_plan(played.playback, planned_force(plan), plan.rate_hz, "the emulator's readings")]
    elif played:
        facts = {"Playback on the emulator was stopped": played.stopped} | facts
    return Page(f"{title} on {job.transfer.robot}", job.transfer.verdict, scores, facts, shown, job.study).html()


def _budget(run: Run) -> dict[str, Any]:
    return {"Seed": run.seed} | {
        unit.title(): f"{run.summary[unit]:,}" for unit in ("episodes", "steps") if unit in run.summary
    }


def reach_report(job: Job) -> str:
    run, moved = job.training.run, job.transfer
    scores, shown = {"unseen goals": run.summary["trained"]}, _ppo_learning(run)
    if moved.plan and job.rehearsal:
        scores["the plan, rehearsed"] = job.rehearsal.scores
        shown.append(_margins(job))
    facts = _budget(run) | {"Goal (x, y, z, qw, qx, qy, qz)": poses.to_text(moved.task_frame)}
    facts["The plan ends off the goal by"] = f"{moved.error_mm:.2f} mm"
    return _page(run.task, job, scores, facts, shown)


def contact_report(job: Job, setup: Setup) -> str:
    run, task, episode = job.training.run, setup.task, setup.skill.episode
    plan, playback = job.transfer.plan, job.rehearsal and job.rehearsal.playback
    name, force = next(iter(task.signals(episode).items()))
    label = f"{name.replace('_', ' ')} (N)"
    scores = {f"{run.robot}, {stage}": run.summary[stage] for stage in ("untrained", "trained")}
    shown = _ppo_learning(run) if run.algo == "ppo" else _enac_learning(run.record, label, task.target_force)
    if len(task.axes) == 2:
        plane = np.array(task.axes).T
        drawing = figures.ellipses(episode.position @ plane, task.reference(episode.t) @ plane, episode.stiffness)
        shown.append(
            Figure("Path and stiffness", "Each ellipse is K at that moment: long where the tool is stiff.", drawing)
        )
    if plan and playback and job.rehearsal:
        robot, during = plan.world.robot, playback.trace.between(*plan.task)
        scores[f"{robot}, rehearsed"] = job.rehearsal.scores
        paths = {run.robot: episode.position, robot: during.position}
        loads = {run.robot: (episode.t, force), robot: (during.t, task.signals(during)[name])}
        lag = 1000 * norm(playback.planned - playback.trace.position)[plan.task[0] : plan.task[1] + 1]
        note = "The learned motion, and its rehearsal on the simulated joint servo. The servo lags along the path."
        shown.append(
            Figure(f"{run.robot} against {robot}", note, figures.comparison(paths, loads, (during.t, lag), label), True)
        )
        shown.append(_margins(job))
        if job.transfer.floor_map:
            note = "The worst margin in position, speed, torque and singularity, at a few poses of the path."
            shown.append(Figure("Placement", note, figures.inline(draw_floor_map(job.transfer))))
    facts = _budget(run) | {"Admittance on the target": job.stability}
    for title, T in (("Base", job.transfer.base), ("Task frame", job.transfer.task_frame)):
        facts[f"{title} (x, y, z, qw, qx, qy, qz)"] = poses.to_text(T)
    if tolerance := job.transfer.tolerance:
        facts["The base may be off by at least"] = f"{tolerance.position_mm:g} mm, or {tolerance.yaw_deg:g}°"
    return _page(task.section, job, scores, facts, shown)
