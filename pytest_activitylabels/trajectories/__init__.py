"""Agent runs are graded and compared here. The names that this module exports are for Agent Eval Lab's formats."""

from .lab.artifact import ConditionComparison, compare_conditions
from .lab.formats import AgentRun, Event, Evidence, ExperimentManifest, Result, Task, Violation
from .lab.grading import grade_run
from .lab.loading import Experiment, load_experiment
from .runs import ConditionSummary

__all__ = [
    "AgentRun",
    "ConditionComparison",
    "ConditionSummary",
    "Event",
    "Evidence",
    "Experiment",
    "ExperimentManifest",
    "Result",
    "Task",
    "Violation",
    "compare_conditions",
    "grade_run",
    "load_experiment",
]
