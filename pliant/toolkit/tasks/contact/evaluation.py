"""Scoring a contact skill beside its baseline, in the nominal scene or in drawn ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pliant import storage
from pliant.arrays import Array
from pliant.toolkit.control.controller import Policy
from pliant.toolkit.tasks.contact.simulation import Rig, Simulation
from pliant.toolkit.tasks.contact.skill import Mode, Skill
from pliant.toolkit.tasks.contact.task import ContactTask, Trace

_BATCH = 128
"""Scenes that are simulated at once. It bounds the memory, however many there are."""
_EVALUATION_STREAM = 1
"""Of a seed's random numbers. Training draws from stream 0, so it has not seen these scenes."""


@dataclass(frozen=True, eq=False)
class SceneScores:
    scores: dict[str, object]
    """Numbers for the nominal scene; for drawn scenes, each has a `median` and a `worst`."""
    baseline: dict[str, object]
    worst_episode: Trace
    worst_scene: ContactTask


class _Episode(NamedTuple):
    error: float
    trace: Trace
    scene: ContactTask


def score_scenes(
    task: ContactTask, rig: Rig, performer: Policy | Skill, mode: Mode, count: int | None, seed: int
) -> SceneScores:
    """The scores in `count` drawn scenes with noise, or in the nominal scene if `count` is None.

    `performer` is a policy, or a recorded skill that is replayed in `mode`.
    """
    rng = np.random.default_rng([seed, _EVALUATION_STREAM])
    drawn = count is not None
    scenes = [task.randomized(rng) for _ in range(count)] if drawn else [task]
    scores, baselines, worst = [], [], None
    for first in range(0, len(scenes), _BATCH):
        batch = scenes[first : first + _BATCH]
        simulation = Simulation(task, rig, len(batch))
        noise = simulation.noise(rng, len(batch)) if drawn else None
        if isinstance(performer, Skill):
            episodes = performer.perform(mode, simulation, batch, noise=noise)
        else:
            simulation.reset(batch, noise)
            episodes = simulation.run(performer)
        scores.append(task.scores(episodes))

        errors = scores[-1][task.error]
        index = int(errors.argmax())
        if worst is None or errors[index] >= worst.error:
            worst = _Episode(errors[index], episodes.episode(index), batch[index])

        simulation.reset(batch, noise)
        baselines.append(task.scores(simulation.run()))
    assert worst is not None
    return SceneScores(_summary(scores, drawn), _summary(baselines, drawn), worst.trace, worst.scene)


def _summary(batches: list[dict[str, Array]], drawn: bool) -> dict[str, object]:
    scores = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    storage.require_finite(scores, "the task's scores")
    if not drawn:
        return {name: float(values[0]) for name, values in scores.items()}
    summary: dict[str, object] = {}
    for name, values in scores.items():
        is_force = name.endswith("_n")
        worst = values.max() if is_force else values.min()
        summary[name] = {"median": float(np.median(values)), "worst": float(worst)}
    return summary
