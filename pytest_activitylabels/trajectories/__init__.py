"""Grade agent runs on evidence, and compare a baseline condition with an optimized one."""

from .comparison import ConditionComparison, ConditionSummary, compare_conditions
from .formats import AgentRun, Event, Evidence, ExperimentManifest, Task
from .grading import grade_run
from .loading import Experiment, load_experiment
from .results import Result, Violation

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
