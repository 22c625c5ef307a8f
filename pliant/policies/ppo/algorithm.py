"""PPO as an `Algorithm`: from any task to its run, whose folder is kept up to date while it trains."""

from dataclasses import replace

import jax

from pliant import storage
from pliant.policies.algorithm import Algorithm, TrainingRequest
from pliant.policies.ppo import training
from pliant.policies.ppo.cluster import join_cluster
from pliant.policies.ppo.contact_course import ContactCourse
from pliant.policies.ppo.network import Actor
from pliant.policies.ppo.reach_course import ReachCourse
from pliant.policies.ppo.run_folder import Checkpoint, as_stored, refresh_run, write_run
from pliant.policies.ppo.settings import ClusterSettings, PpoSettings, ppo_defaults
from pliant.policies.run import Run
from pliant.progress import progress_bar
from pliant.settings import Values
from pliant.toolkit.tasks.task import PlacedRobot, Task, TrainingScores


class Ppo(Algorithm):
    name = "ppo"
    title = "PPO"
    budget = "steps"
    suits_every_task = True
    resumes = True
    free_on_resume = ("ppo.steps", "ppo.checkpoint_steps", "cluster.")

    def prepare(self, task: Task) -> None:
        join_cluster(task.section(ClusterSettings), task.runs_on_jax)

    def starting_values(self, task: Task, earlier: Run | None) -> Values:
        if earlier is not None:
            return earlier.settings
        defaults = ppo_defaults(task.name, accelerated=jax.default_backend() != "cpu")
        return {**defaults.values(), **task.learning}

    def train(self, request: TrainingRequest) -> Run:
        task, robot = request.task, _robot_as_stored(request)
        settings, folder = task.section(PpoSettings), _RunFolder(request)
        if task.runs_on_jax:
            source = ReachCourse(task.jax_batch(robot), settings, request.seed)
        else:
            episodes = task.episodes(robot, settings.environments, training=True)
            source = ContactCourse(episodes, settings)

        def scaled(actor: Actor) -> Actor:
            return replace(actor, scale=task.action_scale)

        def keep(actor: Actor, checkpoint: Checkpoint) -> None:
            folder.write(self._run(request, scaled(actor), checkpoint, None))

        whole_updates = settings.steps - settings.steps % source.steps
        with progress_bar(f"Learning {task.name}", whole_updates, request.progress) as update:
            actor, checkpoint = training.train(source, settings, request.seed, _first_checkpoint(request), keep, update)
        scores = task.training_scores(robot, scaled(actor), settings.test_episodes, request.seed)
        run = self._run(request, scaled(actor), checkpoint, scores)
        folder.write(run)
        if folder.path is not None:
            request.draw_curves(run, folder.path)
        return run

    def _run(
        self, request: TrainingRequest, actor: Actor, checkpoint: Checkpoint, scores: TrainingScores | None
    ) -> Run:
        """The run at a checkpoint. Only a finished one has `scores`."""
        steps = int(checkpoint["curve.steps"].max(initial=0))
        summary: dict[str, object] = {"steps": steps, "finished": scores is not None}
        record = checkpoint
        if scores is not None:
            summary |= scores.summary
            record = checkpoint | scores.record
        run = request.run(self.name, summary, actor.arrays(), record)
        of_every_host = {key: value for key, value in run.settings.items() if not key.startswith("cluster.")}
        return replace(run, settings=of_every_host)


class _RunFolder:
    """Where the checkpoints go. Of several processes, only the first writes."""

    def __init__(self, request: TrainingRequest) -> None:
        self.path = request.out if jax.process_index() == 0 else None
        self._overwrite = request.overwrite
        self._exists = request.resumed

    def write(self, run: Run) -> None:
        if self.path is None:
            return
        if self._exists:
            refresh_run(run, self.path)
            return
        with storage.new_folder(self.path, self._overwrite) as folder:
            write_run(run, folder)
        self._exists = True


def _robot_as_stored(request: TrainingRequest) -> PlacedRobot:
    """The robot as a resumed run would load it, so that a break in the training changes nothing."""
    robot = request.robot
    if request.resumed or robot.is_part_of_task:
        return robot
    return replace(robot, world=as_stored(robot.world))


def _first_checkpoint(request: TrainingRequest) -> Checkpoint | None:
    """All of the earlier run if it is resumed, and otherwise only its networks and their optimisers."""
    if request.earlier is None:
        return None
    if request.resumed:
        return request.earlier.record
    return {key: values for key, values in request.earlier.record.items() if key.startswith("learner.")}


ALGORITHM = Ppo()
