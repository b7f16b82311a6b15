"""Agent runs are read from the files that a user names, and graded."""

import asyncio
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..checks.base import Ask
from ..checks.judge import Judgement, ask_judge, judge_request
from ..corpus.loading import load_corpus
from ..corpus.project import ProjectCode
from ..corpus.variants import VariantsFile
from ..importing.agent_runs import Question
from ..models.protocol import RequestFailed
from ..support.documents import raise_problems
from ..support.errors import InputError, did_you_mean
from ..support.text import from_system
from ..trajectories.evaluation import Evaluation
from ..trajectories.files import read_evaluation
from ..trajectories.runs import Cause
from ..trajectories.traced.outcomes import kept
from .asking import Bought, with_models

if TYPE_CHECKING:
    from ..corpus.project import ProjectCode
    from ..importing.agent_runs import Question
    from ..trajectories.traced.expectations import Expectations

_ABOUT = "You are shown one run of an agent: its messages and tool calls in order, each as a line of JSON."

Answer = Judgement | RequestFailed


def ask_judges(
    waiting: Sequence[tuple[Evaluation, list[Question]]],
    project: ProjectCode,
    corpus: Path,
    results: Path,
    max_cost: float | None,
) -> Bought:
    """Puts each answer into its run. The corpus is needed only for the prices that it may state."""

    async def work(ask: Ask) -> list[list[Answer]]:
        return [await asyncio.gather(*(_answer(ask, it) for it in questions)) for _, questions in waiting]

    has_corpus = (corpus / "variants.yaml").exists()
    config = load_corpus(corpus, with_cases=False).config if has_corpus else VariantsFile.model_construct(variants={})
    answers, bought = with_models(work, config=config, project=project, results=results, max_cost=max_cost)
    for (evaluation, questions), its_answers in zip(waiting, answers, strict=True):
        _settle(evaluation, list(zip(questions, its_answers, strict=True)))
    return bought


async def _answer(ask: Ask, question: Question) -> Answer:
    request = judge_request(question.judge, _ABOUT, {"run": question.transcript})
    try:
        return await ask_judge(ask, question.judge.model, request)
    except RequestFailed as error:
        return error


def _settle(evaluation: Evaluation, answered: list[tuple[Question, Answer]]) -> None:
    """A run that a judge could not settle neither passes nor fails: it is lost, and an error."""
    for (run, _, _, claim), answer in answered:
        if isinstance(answer, Judgement) and not answer.passed:
            run.causes, run.success_claim = (Cause("judge", kept(answer.reason)),), claim
    errors = {id(it.run): error for it, error in answered if isinstance(error, RequestFailed) and it.run.passed}
    for condition in evaluation.conditions:
        unsettled = [run for run in condition.runs if id(run) in errors]
        evaluation.errors.extend(f"{run.name}: {kept(str(errors[id(run)]))}" for run in unsettled)
        condition.lost.update(run.task_id for run in unsettled)
        condition.runs[:] = [run for run in condition.runs if id(run) not in errors]
    if not all(condition.runs for condition in evaluation.conditions):
        raise_problems(evaluation.errors)


UNNAMED = "agent"


class Source(NamedTuple):
    condition: str | None
    path: Path

    @classmethod
    def typed(cls, text: str, base: Path = Path()) -> "Source":
        """From `FILE` or `NAME=FILE`. A file that has `=` in its name is still a file."""
        named = re.fullmatch(r"([^=/\\]+)=(.+)", text)
        if not named or (base / text).exists():
            return cls(None, base / Path(text).expanduser())
        if "," in named[1]:
            raise InputError(f"{text}: a condition's name cannot hold a comma")
        return cls(from_system(named[1]).strip(), base / Path(named[2]).expanduser())


class AgentRuns:
    """First `read` every input, so that all faults are found before any money is spent. Then `judge`."""

    def __init__(self, project: "Callable[[], ProjectCode]", expectations: Path | None, select: str | None) -> None:
        self._load_project, self._expectations_file, self._select = project, expectations, select
        self._waiting: list[tuple[Evaluation, list[Question]]] = []
        self._read_traces = False

    def read(self, sources: Sequence[Source]) -> Evaluation:
        for name, path in sources:
            if evaluation := read_evaluation(path):
                if name or len(sources) > 1:
                    raise InputError(f"{path}: this file names its own conditions, so give it alone, with no NAME=")
                return evaluation
        return self._from_traces(sources)

    def refuse_idle_options(self, max_cost: float | None) -> None:
        if not self._read_traces and (self._expectations_file or self._select):
            option = "--expectations" if self._expectations_file else "--select"
            raise InputError(f"{option} has no effect: it is for traces, and these runs are graded by their own rules")
        if max_cost is not None and not (self._read_traces and self._expectations.has_a_judge):
            raise InputError("--max-cost has no effect, since no --expectations file names a judge")

    def judge(self, corpus: Path, results: Path, max_cost: float | None) -> list[str]:
        """Settles the runs that wait for a judge, and says what that cost."""
        if not any(questions for _, questions in self._waiting):
            return []

        return [f"judges: {ask_judges(self._waiting, self._project, corpus, results, max_cost)}"]

    @cached_property
    def _project(self) -> "ProjectCode":
        return self._load_project()

    @cached_property
    def _expectations(self) -> "Expectations":
        from ..trajectories.traced.expectations import Expectations, load_expectations

        return load_expectations(self._expectations_file) if self._expectations_file else Expectations()

    def _from_traces(self, sources: Sequence[Source]) -> Evaluation:
        from ..importing.agent_runs import Grader
        from ..importing.read import read_traces

        self._read_traces = True
        grader = Grader(self._expectations)
        for name in dict.fromkeys(it.condition or UNNAMED for it in sources):
            paths = [it.path for it in sources if (it.condition or UNNAMED) == name]
            grader.add(
                name, read_traces(paths, select=self._select, hook=self._project.read_traces, notes=grader.notes)
            )
        evaluation = Evaluation(grader.conditions(), grader.notes)
        if (absent := evaluation.tasks_never_run) and len(absent) == len(self._expectations.tasks):
            ran = dict.fromkeys(run.task_id for it in evaluation.conditions for run in it.runs)
            raise InputError(
                f"{self._expectations_file}: none of its tasks was run. {absent[0]!r}: {did_you_mean(absent[0], ran)}"
            )
        self._waiting.append((evaluation, grader.questions))
        return evaluation
