"""eNAC as an `Algorithm`: from a contact task to its run."""

import numpy as np

from pliant import storage
from pliant.arrays import Array
from pliant.policies.algorithm import Algorithm, TrainingRequest
from pliant.policies.enac.neuron import Neuron
from pliant.policies.enac.settings import EnacSettings
from pliant.policies.run import Run
from pliant.progress import progress_bar
from pliant.settings import Values
from pliant.toolkit.tasks.contact.admittance_task import AdmittanceTask, chosen_admittance
from pliant.toolkit.tasks.contact.simulation import Rig, Simulation
from pliant.toolkit.tasks.contact.task import ContactTask, Trace
from pliant.toolkit.tasks.task import Task

_REFINING_EPISODES = 320
"""The budget that goes on from a run that had none: five default batches."""
_SNAPSHOT_PERIOD = 0.005
"""Seconds between the samples of force that a run keeps for its report."""


class Enac(Algorithm):
    name = "enac"
    title = "eNAC"
    budget = "episodes"

    def starting_values(self, task: Task, earlier: Run | None) -> Values:
        """A skill that works already is refined with the small steps that its training ended on."""
        if earlier is None:
            return {}
        return {
            **earlier.settings,
            "enac.kl": earlier.settings["enac.final_kl"],
            "enac.episodes": earlier.settings["enac.episodes"] or _REFINING_EPISODES,
        }

    def train(self, request: TrainingRequest) -> Run:
        from pliant.policies.enac import training  # loads JAX, which bad input need not wait for

        task, earlier = request.task, request.earlier
        assert isinstance(task, AdmittanceTask), "no other lists eNAC, which pairs episodes in one simulated scene"
        definition, settings = task.definition, task.section(EnacSettings)
        policy = untrained_neuron(task) if earlier is None else Neuron(**earlier.weights)
        rig, stability = task.rig(request.robot, task.randomize)
        with progress_bar(f"Learning {task.title}", settings.episodes, request.progress) as update:
            policy, record = training.train(definition, rig, policy, settings, task.randomize, request.seed, update)

        snapshots = record["snapshots.weights"]
        episodes = _episodes_of(definition, rig, policy, np.concatenate([np.zeros_like(snapshots[:1]), snapshots]))
        scores = definition.scores(episodes)
        storage.require_finite(scores, "the trained policy's episode")
        summary: dict[str, object] = {
            "episodes": int(record["snapshots.episodes"][-1]),
            "episodes_before": _episodes_spent(earlier),
            "untrained": {name: float(values[0]) for name, values in scores.items()},
            "trained": {name: float(values[-1]) for name, values in scores.items()},
            "admittance": chosen_admittance(stability),
        }
        stride = max(1, round(_SNAPSHOT_PERIOD / episodes.t[1]))
        force = next(iter(definition.signals(episodes).values()))
        record |= {"snapshots.t": episodes.t[::stride], "snapshots.force": force[1:, ::stride]}

        run = request.run(self.name, summary, policy._asdict(), record)
        if request.out is not None:
            with storage.new_folder(request.out, request.overwrite) as folder:
                run.write(folder)
        return run


def untrained_neuron(task: AdmittanceTask) -> Neuron:
    """The policy that training starts from. Its mean is the task's baseline."""
    definition = task.definition
    exploration = task.section(EnacSettings).exploration
    return Neuron.untrained(len(definition.state_scale), definition.action_scale, exploration)


def _episodes_of(task: ContactTask, rig: Rig, policy: Neuron, weights: Array) -> Trace:
    """One episode in the nominal scene for each of `weights` (episode, action, state), without exploration."""
    policies = [policy._replace(weights=each) for each in weights]

    def act(states: Array) -> Array:
        return np.array([each.mean(state) for each, state in zip(policies, states, strict=True)])

    simulation = Simulation(task, rig, len(policies))
    simulation.reset([task] * len(policies))
    return simulation.run(act)


def _episodes_spent(run: Run | None) -> int:
    """By a run, and by all that it went on from."""
    if run is None:
        return 0
    return storage.entry(run.summary, "episodes", int) + storage.entry(run.summary, "episodes_before", int)


ALGORITHM = Enac()
