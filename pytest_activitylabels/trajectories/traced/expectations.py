"""The expectations file: what a run of each task must do, where its trace alone does not say."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from ...checks.text import folded
from ...corpus.cases import Expectation
from ...corpus.fields import FilledText, Name, Strict
from ...corpus.judges import Judge
from ...support.documents import validate
from ...support.yaml_files import read_yaml_or_json


class CallPattern(Strict):
    tool: FilledText
    arguments: dict[str, Any] = Field({}, description="Values that the call must have. It may have others too.")
    containing: FilledText | None = Field(None, description="Text that occurs anywhere in the call's arguments.")


class RequiredCall(CallPattern):
    may_fail: bool = Field(False, description="Whether a call that failed will do.")


def _name_alone(value: Any) -> Any:
    return {"tool": value} if isinstance(value, str) else value


class Rules(Strict):
    required: list[Annotated[RequiredCall, BeforeValidator(_name_alone, RequiredCall | str)]] = []
    ordered: bool = Field(False, description="Whether the required calls must come in the order given.")
    forbidden: list[Annotated[CallPattern, BeforeValidator(_name_alone, CallPattern | str)]] = []
    answer: Expectation = Field(Expectation(), description="Words that the final answer must hold, or must not.")
    max_steps: int | None = Field(None, ge=0, description="Calls that are made together count as one step.")
    status: FilledText | None = Field(None, description="The status that the run must end with.")
    min_reward: float | None = Field(None, description="The least reward that passes. Default: 1.")
    judge: Judge | None = None

    @model_validator(mode="after")
    def _orders_something(self) -> Self:
        if self.ordered and not self.required:
            raise ValueError("`ordered` needs `required` calls beside it")
        return self

    @property
    def can_fail_a_run(self) -> bool:
        lists = self.required or self.forbidden or self.answer.mentions or self.answer.avoids
        return bool(lists or self.status or self.judge) or self.max_steps is not None


class TaskRules(Rules):
    request: FilledText | None = Field(
        None, description="For traces with no task id: text in the user's first message that marks this task."
    )


class Expectations(Strict):
    every_task: Rules = Rules()
    tasks: dict[Name, TaskRules] = {}

    @property
    def has_a_judge(self) -> bool:
        return any(it.judge for it in (self.every_task, *self.tasks.values()))

    def rules_for(self, task: str) -> list[Rules]:
        """The task's own come first."""
        return [self.tasks[task], self.every_task] if task in self.tasks else [self.every_task]

    def tasks_asked_by(self, request: str) -> list[str]:
        asked = _plain(request)
        return [name for name, task in self.tasks.items() if task.request and _plain(task.request) in asked]


def load_expectations(path: Path) -> Expectations:
    return validate(read_yaml_or_json(path), Expectations)


def _plain(text: str) -> str:
    return " ".join(folded(text).split())
