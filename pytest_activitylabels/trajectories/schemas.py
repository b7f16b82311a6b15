"""Each file format has a model here, from which its JSON Schema is made."""

from functools import reduce
from operator import or_
from typing import Any, Literal

from pydantic import Field, create_model

from .artifact import AgentRunsFile
from .expectations import Expectations
from .lab.artifact import Artifact
from .lab.formats import AgentRun, ExperimentManifest, Open, Result, Task


class Trajectories(Open):
    format: Literal["agent-eval-lab-trajectories-v1"] = Field(alias="schema")
    manifest: ExperimentManifest
    tasks: list[Task]
    runs: list[AgentRun]


class Results(Open):
    format: Literal["agent-eval-lab-results-v1"] = Field(alias="schema")
    manifest: ExperimentManifest
    results: list[Result]


def _line(kind: str, model: Any) -> Any:
    literal: Any = Literal
    return create_model(f"{kind.title()}Line", recordType=(literal[kind], ...), data=(model, ...))


_LINES = {"manifest": ExperimentManifest, "task": Task, "run": AgentRun, "result": Result}

FORMATS: dict[str, Any] = {
    "manifest": ExperimentManifest,
    "trajectories": Trajectories,
    "results": Results,
    "json-line": reduce(or_, (_line(*it) for it in _LINES.items())),
    "artifact": Artifact,
    "expectations": Expectations,
    "agent-runs": AgentRunsFile,
}
