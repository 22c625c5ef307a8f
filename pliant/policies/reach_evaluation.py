"""MOVED to toolkit/tasks/reaching/evaluation.py."""

from pliant.toolkit.tasks.reaching.evaluation import ReachEvaluator as Runner  # noqa: F401  # MOVED
from pliant.toolkit.tasks.reaching.evaluation import ReachScores as ReachScores  # MOVED
