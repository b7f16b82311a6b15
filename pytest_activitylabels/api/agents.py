"""Agent runs are read from the files that a user names, graded, and put to a judge where the expectations ask."""

import asyncio
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..checks.base import Ask
from ..checks.judge import Judgement, ask_judge, judge_request
from ..corpus.loading import load_corpus
from ..corpus.project import ProjectCode
from ..corpus.variants import VariantsFile
from ..importing.read import read_traces
from ..models.protocol import RequestFailed
from ..support.errors import InputError
from ..support.json_files import is_json_lines, read_json, read_json_lines
from ..support.text import from_system
from ..trajectories.artifact import SCHEMA, read_agent_runs
from ..trajectories.expectations import Expectations, load_expectations
from ..trajectories.grading import JudgeQuestion, RunGrader
from ..trajectories.lab.artifact import evaluate_experiment
from ..trajectories.lab.loading import is_an_experiment, read_experiment
from ..trajectories.outcomes import kept
from ..trajectories.runs import Cause, Evaluation
from .asking import with_models

_UNNAMED = "agent"
_ABOUT = "You are shown one run of an agent: its messages and tool calls in order, each as a line of JSON."


class RunSource(NamedTuple):
    condition: str | None
    path: Path

    @classmethod
    def typed(cls, text: str, base: Path = Path()) -> "RunSource":
        """Read `FILE` or `NAME=FILE`. A file that has `=` in its name is still a file."""
        named = re.fullmatch(r"([^=/\\]+)=(.+)", text)
        if not named or (base / text).exists():
            return cls(None, base / Path(text).expanduser())
        if "," in named[1]:
            raise InputError(f"{text}: a condition's name cannot hold a comma")
        return cls(from_system(named[1]).strip(), base / Path(named[2]).expanduser())


class AgentRuns:
    """First `read` every input, so that all faults are found before any money is spent. Then `judge`."""

    def __init__(self, project: Callable[[], ProjectCode], expectations: Path | None, select: str | None) -> None:
        self._load_project, self._expectations_file, self._select = project, expectations, select
        self._from_traces: list[tuple[Evaluation, list[JudgeQuestion]]] = []

    def read(self, sources: Sequence[RunSource]) -> Evaluation:
        for name, path in sources:
            if evaluation := _whole_evaluation(path):
                if name or len(sources) > 1:
                    raise InputError(f"{path}: this file names its own conditions, so give it alone, with no NAME=")
                return evaluation
        grader, hook = RunGrader(self._expectations), self._project.read_traces
        for name in dict.fromkeys(it.condition or _UNNAMED for it in sources):
            paths = [it.path for it in sources if (it.condition or _UNNAMED) == name]
            grader.add(name, read_traces(paths, select=self._select, hook=hook, notes=grader.notes, every_run=True))
        evaluation = grader.evaluation()
        self._from_traces.append((evaluation, grader.questions))
        return evaluation

    def refuse_idle_options(self, max_cost: float | None) -> None:
        if not self._from_traces and (self._expectations_file or self._select):
            option = "--expectations" if self._expectations_file else "--select"
            raise InputError(f"{option} has no effect: it is for traces, and these runs are graded by their own rules")
        if max_cost is not None and not (self._from_traces and self._expectations.has_a_judge):
            raise InputError("--max-cost has no effect, since no --expectations file names a judge")

    def judge(self, corpus: Path, results: Path, max_cost: float | None) -> list[str]:
        """Settle the runs that wait for a judge, and say what that cost. The corpus may state the prices."""
        waiting = self._from_traces
        if not any(questions for _, questions in waiting):
            return []

        async def work(ask: Ask) -> list[list[Judgement | RequestFailed]]:
            return [await asyncio.gather(*(_answer(ask, it) for it in questions)) for _, questions in waiting]

        if (corpus / "variants.yaml").exists():
            config = load_corpus(corpus, with_cases=False).config
        else:
            config = VariantsFile.model_construct(variants={})
        answers, bought = with_models(work, config=config, project=self._project, results=results, max_cost=max_cost)
        for (evaluation, questions), its_answers in zip(waiting, answers, strict=True):
            _settle(evaluation, list(zip(questions, its_answers, strict=True)))
        return [f"judges: {bought}"]

    @cached_property
    def _project(self) -> ProjectCode:
        return self._load_project()

    @cached_property
    def _expectations(self) -> Expectations:
        return load_expectations(self._expectations_file) if self._expectations_file else Expectations()


def _whole_evaluation(path: Path) -> Evaluation | None:
    """Read our own artifact or a file of Agent Eval Lab's. Return None for anything else, which may be traces."""
    try:
        by_lines = is_json_lines(path)
        first = next(read_json_lines(path, []), None) if by_lines else read_json(path)
    except InputError:
        return None
    if first is None or not isinstance(first.data, dict):
        return None
    if first.data.get("schema") == SCHEMA:
        return read_agent_runs(first)
    if is_an_experiment(first.data):
        return evaluate_experiment(read_experiment(path, None if by_lines else first))
    return None


async def _answer(ask: Ask, question: JudgeQuestion) -> Judgement | RequestFailed:
    request = judge_request(question.judge, _ABOUT, {"run": question.transcript})
    try:
        return await ask_judge(ask, question.judge.model, request)
    except RequestFailed as error:
        return error


def _settle(evaluation: Evaluation, answered: list[tuple[JudgeQuestion, Judgement | RequestFailed]]) -> None:
    """A run that a judge could not settle neither passes nor fails: it is lost, and an error."""
    for (run, _, _, claim), answer in answered:
        if isinstance(answer, Judgement) and not answer.passed:
            run.causes, run.success_claim = (Cause("judge", kept(answer.reason)),), claim
    unsettled = [(it.run, error) for it, error in answered if isinstance(error, RequestFailed) and it.run.passed]
    evaluation.lose({id(run): kept(str(error)) for run, error in unsettled})
