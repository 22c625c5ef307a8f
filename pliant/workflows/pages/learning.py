"""The pages of a training and of an evaluation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.policies.ppo.run_folder import curve_of
from pliant.policies.reuse import trained_policy
from pliant.policies.run import Run
from pliant.report import figures, ppo_figures
from pliant.report.page import Figure, Page
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.polyline import lengths_along
from pliant.toolkit.tasks.contact.task import ContactTask, Trace
from pliant.workflows.skills import configure_run

if TYPE_CHECKING:
    from pliant.toolkit.tasks.reaching.evaluation import ReachScores

_WORKSPACE = "Error over the workspace"
_PPO_CAPTIONS = {
    "curves": ("Learning curves", "Of the training episodes, exploration included."),
    "errors": (_WORKSPACE, "Unseen goals, with noise and with drawn masses, gains and delay."),
}


class ContactEpisode(NamedTuple):
    task: ContactTask
    trace: Trace

    def signals(self) -> dict[str, Array]:
        """The task's signals (time,), by labels that have their units. The first is a force."""
        labelled = {}
        for name, values in self.task.signals(self.trace).items():
            label = name.replace("_", " ")
            if not labelled:
                label += " (N)"
            elif name == "stiffness":
                label += " (N/m)"
            labelled[label] = values
        return labelled

    def force(self) -> tuple[str, Array]:
        """The label and the values (time,) of the force by which the task is shown."""
        return next(iter(self.signals().items()))


def nominal_episode(run: Run) -> ContactEpisode | None:
    """The run's episode in its nominal scene, on the robot that learned it. None if it has no admittance to show."""
    task, _ = configure_run(run, {})
    episode = task.nominal_episode(trained_policy(run))
    return None if episode is None else ContactEpisode(*episode)


def training_page(run: Run, seconds: float, episode: ContactEpisode | None = None) -> Page:
    """The scores, the budget and the learning curves. `episode` is the `nominal_episode`, if that is at hand."""
    summary = run.summary
    scores = {f"{run.robot}, {stage}": summary[stage] for stage in ("untrained", "trained") if stage in summary}
    budget = {unit.title(): f"{summary[unit]:,}" for unit in ("episodes", "steps") if unit in summary}
    shown = []
    if "curve.steps" in run.record:
        shown = _ppo_figures(run)
    elif "snapshots.t" in run.record and (episode := episode or nominal_episode(run)):
        shown = _enac_figures(run.record, episode)
    return Page(f"Trained in {seconds:.0f} s", scores=scores, facts={"Seed": run.seed, **budget}, figures=shown)


def evaluation_page(
    robot: str, scores: Mapping[str, Mapping[str, object]], episode: ContactEpisode, stability: Stability | None
) -> Page:
    """The `scores` of each controller, by its name, and one episode."""
    rows = {}
    for controller, its_scores in scores.items():
        rows |= _rows(controller, its_scores)
    note = "The worst of the scenes." if len(rows) > len(scores) else "Without noise."
    signals = Figure("The episode", note, figures.over_time(episode.trace.t, episode.signals()), wide=True)
    facts = {"Admittance in this simulation": stability} if stability else {}
    title = f"{episode.task.section} on {robot}"
    return Page(title, scores=rows, facts=facts, figures=[signals, *stiffness_figures(episode)])


def reaching_page(robot: str, scores: Mapping[str, object], episodes: "ReachScores | None") -> Page:
    """The spread of each error, the other scores, and a map of the goals."""
    spreads = {name: score for name, score in scores.items() if isinstance(score, dict)}
    facts = {name: f"{score:g}" for name, score in scores.items() if isinstance(score, int | float)}
    shown = []
    if episodes is not None:
        drawn = ppo_figures.workspace_map(episodes.goals, episodes.position, episodes.succeeded)
        shown.append(Figure(_WORKSPACE, "", figures.finished(drawn.axes[0]), wide=True))
    return Page(f"Unseen goals on {robot}", scores=spreads, facts=facts, figures=shown)


def stiffness_figures(episode: ContactEpisode) -> list[Figure]:
    """The ellipses of K along the path, if the tool yields in a plane; otherwise no figure."""
    task, trace = episode
    if len(task.axes) != 2 or not trace.stiffness.any():
        return []
    plane = np.array(task.axes).T
    path = trace.position @ plane
    drawing = figures.ellipses(path, lengths_along(path), task.reference(trace.t) @ plane, trace.stiffness)
    return [Figure("Path and stiffness", "Each ellipse is K at that moment: long where the tool is stiff.", drawing)]


def _rows(controller: str, scores: Mapping[str, object]) -> dict[str, dict[str, float]]:
    """One row of a table or, for scores that have parts, one for each part, such as the median and the worst."""
    rows: dict[str, dict[str, float]] = {}
    for name, score in scores.items():
        if isinstance(score, dict):
            for part, value in score.items():
                rows.setdefault(f"{controller}, {part}", {})[name] = value
        elif isinstance(score, int | float):
            rows.setdefault(controller, {})[name] = score
    return rows


def _enac_figures(record: Mapping[str, Array], episode: ContactEpisode) -> list[Figure]:
    t, force, episodes = (record[f"snapshots.{name}"] for name in ("t", "force", "episodes"))
    label, _ = episode.force()
    return [
        Figure(
            "Learning curve",
            "The mean reward of each batch of episodes, exploration included.",
            figures.learning_curve(record["curve.episodes"], record["curve.reward"]),
        ),
        Figure(
            "Force as training proceeds",
            "The policy after so many episodes, in the nominal scene and without exploration.",
            figures.forces(t, force, episodes, label, episode.task.target_force),
        ),
    ]


def _ppo_figures(run: Run) -> list[Figure]:
    shown = []
    for name, drawn in ppo_figures.of_run(curve_of(run.record), run.record).items():
        title, note = _PPO_CAPTIONS[name]
        shown.append(Figure(title, note, figures.finished(drawn.axes[0]), wide=True))
    return shown
