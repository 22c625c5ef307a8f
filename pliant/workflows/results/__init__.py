"""The results that more than one command returns or holds.

Each has `ok`, `to_json()` as `--json` prints it, a text for people, and a `page()`. None imports a command.
"""

from pliant.workflows.results.evaluation import Evaluation, ReachEvaluation
from pliant.workflows.results.job import Job
from pliant.workflows.results.rehearsal import Rehearsal
from pliant.workflows.results.training import Training
from pliant.workflows.results.transfer import Transfer

__all__ = ["Evaluation", "Job", "ReachEvaluation", "Rehearsal", "Training", "Transfer"]
