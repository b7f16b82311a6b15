"""Every reader gives one kind of trace, which `import`, `grade` and `evaluate` all take."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from .entry import first, mapping, number, text, whole_number

Role = Literal["system", "user", "assistant"]


@dataclass(slots=True)
class ToolCall:
    name: str
    input: Any = None
    id: str = ""
    result: Any = None
    """Text or JSON data; the error if the call failed; None if the trace holds no result."""
    failed: bool = False


@dataclass(slots=True)
class Message:
    """What was said, and then the batch of calls that was made. A tool's result is kept on its call."""

    role: Role
    text: str = ""
    reasoning: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)


@dataclass(slots=True)
class Generation:
    """One request to a model, as a tracing tool or a capture recorded it."""

    id: str
    name: str
    sent: list[Message]
    reply: list[Message]
    started: float | None = None
    uses_tools: bool = False
    """Whether it is a turn of an agent, and not a request for a label or the like."""
    expected: list[str] = field(default_factory=list)
    """Words that a good reply holds."""


@dataclass(slots=True)
class Trace:
    """One conversation, or one run of an agent. A field is empty or None where the format does not say."""

    source: str
    """The format, as in "a Langfuse export"."""
    place: str
    """`file:line`, to start a message about this trace."""
    id: str = ""
    session: str = ""
    title: str = ""
    """What production called the conversation."""
    started: float | None = None
    """In seconds since 1970."""
    messages: list[Message] = field(default_factory=list)
    generations: list[Generation] = field(default_factory=list)
    task: str | None = None
    trial: int | None = None
    reward: float | None = None
    """The score that the run's own harness gave it."""
    status: str | None = None
    """How the run says that it ended, as in "submitted". It need not say whether the task was done."""
    error: str | None = None
    """Why the run itself broke off, as opposed to one of its calls."""
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def calls(self) -> list[ToolCall]:
        return [call for message in self.messages for call in message.calls]

    @property
    def request(self) -> str:
        """The user's first words."""
        return next((it.text for it in self.messages if it.role == "user" and it.text), "")

    @property
    def final_answer(self) -> str:
        """The assistant's last words that led to no further call of their own, or failing that its last words."""
        said = [it for it in reversed(self.messages) if it.role == "assistant" and it.text]
        return next((it.text for it in said if not it.calls), said[0].text if said else "")


_TASK = ("task_id", "taskId", "instance_id", "dataset_item_id", "experiment_item_id", "reference_example_id", "task")
_TRIAL = ("trial", "trial_id", "repeat", "epoch")
REWARD = ("reward", "success", "passed", "resolved")
_FACTS = {*_TASK, *_TRIAL, *REWARD}
_VERDICTS = dict.fromkeys(("true", "yes", "pass", "passed"), 1.0) | dict.fromkeys(
    ("false", "no", "fail", "failed"), 0.0
)


def run_facts(fields: dict[str, Any]) -> dict[str, Any]:
    """Those of the fields, or of their `metadata`, that `describe_run` reads."""
    fields = mapping(fields.get("metadata")) | fields
    return {name: it for name, it in fields.items() if name in _FACTS and isinstance(it, str | int | float)}


def describe_run(trace: Trace, fields: dict[str, Any]) -> Trace:
    if not fields:
        return trace
    facts = run_facts(fields)
    trace.task = text(first(facts, *_TASK)) or trace.task
    trace.trial = whole_number(first(facts, *_TRIAL))
    reward = text(first(facts, *REWARD)).lower()
    trace.reward = _VERDICTS.get(reward, number(reward))
    if trace.reward is None and text((mapping(fields.get("metadata")) | fields).get("reward")):
        trace.reward = math.nan  # Grading refuses it. Taken for no reward, it would let the run pass by its status.
    return trace


def token_counts(usage: Any) -> tuple[int | None, int | None]:
    """Of input and output."""
    usage = mapping(usage)
    sent = first(usage, "input_tokens", "prompt_tokens", "inputTokens", "promptTokens", "input")
    written = first(usage, "output_tokens", "completion_tokens", "outputTokens", "completionTokens", "output")
    return whole_number(sent), whole_number(written)
