"""Handing a finished job's results to the report."""

import numpy as np

from pliant import poses
from pliant.arrays import norm
from pliant.report import figures
from pliant.report.page import Figure, Page
from pliant.workflows.results import Job
from pliant.workflows.skills import Setup
from pliant.workflows.transferring import draw_floor_map


def contact_report(job: Job, setup: Setup) -> str:
    run, task, episode = job.training.run, setup.task, setup.skill.episode
    plan, playback = job.transfer.plan, job.rehearsal and job.rehearsal.playback
    name, force = next(iter(task.signals(episode).items()))
    label, record = f"{name.replace('_', ' ')} (N)", run.record
    scores = {f"{run.robot}, {stage}": run.summary[stage] for stage in ("untrained", "trained")}
    shown = [
        Figure(
            "Learning curve",
            "The mean reward of each batch of episodes, exploration included.",
            figures.learning_curve(record["curve.episodes"], record["curve.reward"]),
        ),
        Figure(
            "Force as training proceeds",
            "The policy after so many episodes, in the nominal scene and without exploration.",
            figures.forces(
                record["snapshots.t"], record["snapshots.force"], record["snapshots.episodes"], label, task.target_force
            ),
        ),
    ]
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
        note = "The least share of each limit that is left, over the exact samples of the plan."
        shown.append(Figure("Margins to the limits", note, figures.margins(job.transfer.verdict.margins)))
        if job.transfer.floor_map:
            note = "The worst margin in position, speed, torque and singularity, at a few poses of the path."
            shown.append(Figure("Placement", note, figures.inline(draw_floor_map(job.transfer))))
    facts = {"Seed": run.seed, "Episodes": f"{run.summary['episodes']:,}", "Admittance on the target": job.stability}
    for title, T in (("Base", job.transfer.base), ("Task frame", job.transfer.task_frame)):
        facts[f"{title} (x, y, z, qw, qx, qy, qz)"] = poses.to_text(T)
    if tolerance := job.transfer.tolerance:
        facts["The base may be off by at least"] = f"{tolerance.position_mm:g} mm, or {tolerance.yaw_deg:g}°"
    return Page(f"{task.section} on {job.transfer.robot}", job.transfer.verdict, scores, facts, shown, job.study).html()
