"""Every reader gives one kind of trace, which `import`, `grade` and `evaluate` all take.

A reader records what a run says of itself without deciding what that means, and records what it had to leave out.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from .entry import first, mapping, number, text, whole_number

Role = Literal["system", "user", "assistant"]


@dataclass(slots=True)
class ToolCall:
    name: str
    input: Any = None
    """The arguments are None if the trace did not record them."""
    id: str = ""
    result: Any = None
    """The result is text or JSON data, or None if the trace holds none."""
    failed: bool = False
    """A reader sets this from the format's own mark, and the rule in support/failures.py then completes it."""
    marked_ok: bool = False
    other_records: list["ToolCall"] = field(default_factory=list)
    """A trace may record the same call again with another name, input or result, and a call may carry others."""


@dataclass(slots=True)
class Message:
    """A message holds what was said, and then the batch of calls that was made. Each call holds its own result."""

    role: Role
    text: str = ""
    reasoning: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)


@dataclass(slots=True)
class Generation:
    """A generation is one request to a model, as a tracing tool or a capture recorded it."""

    id: str
    name: str
    sent: list[Message]
    reply: list[Message]
    """`reply` is empty if no reply was recorded. An empty reply is a message with no text."""
    started: float | None = None
    uses_tools: bool = False
    """A request that uses tools is an agent's turn, and not a request for a label or the like."""
    expected: list[str] = field(default_factory=list)
    """A good reply holds these words."""
    model: str = ""
    place: str = ""
    error: str | None = None
    """`error` says why the request failed, or why its reply could not be read."""
    stop_reason: str = ""
    is_unreadable: bool = False
    """`is_unreadable` is true if a reply was recorded in a shape that no reader knows."""


@dataclass(slots=True)
class Trace:
    """A trace is one conversation, or one run of an agent. A field is empty or None where the format does not say."""

    source: str
    """The source names the format, as in "a Langfuse export"."""
    place: str
    """The place is `file:line`, which starts any message about this trace."""
    id: str = ""
    session: str = ""
    title: str = ""
    started: float | None = None
    """Times are in seconds since 1970."""
    messages: list[Message] = field(default_factory=list)
    generations: list[Generation] = field(default_factory=list)
    stop_reason: str = ""
    """`stop_reason` says why a transcript's last reply stopped."""
    input_tokens: int | None = None
    output_tokens: int | None = None

    task: str | None = None
    trial: int | None = None
    rewards: list[tuple[str, Any]] = field(default_factory=list)
    """`rewards` holds the name and the value, as written, of each score that the run's own harness gave it."""
    statuses: list[str] = field(default_factory=list)
    """A status says how the run ended, as in "submitted". It need not say whether the task was done."""
    error: str | None = None
    """`error` says why the run itself broke off, as opposed to one of its calls."""
    lost: bool = False
    """A run is lost if its harness says that a fault of its own, and not the agent's, ended it."""
    is_run: bool = True
    """An export of spans also holds traces that are no run of an agent, such as health checks."""
    ended: bool | None = None
    """`ended` is True if the format shows that the run's end was recorded, and False if it shows that it was not."""
    gaps: list[str] = field(default_factory=list)
    """Each gap names a part of the trace that could not be read, and that might have held a call."""
    other_spans: set[str] = field(default_factory=set)
    """`other_spans` names the spans of no known kind, which may be calls if a tracing tool has no type for tools."""

    @property
    def calls(self) -> list[ToolCall]:
        return [call for message in self.messages for call in message.calls]

    @property
    def reward(self) -> float | None:
        """Return the lowest reward that is a number, true or false. Grading reads `rewards`, to miss none."""
        values = (float(it) if isinstance(it, bool) else number(it) for _, it in self.rewards)
        return min((it for it in values if it is not None), default=None)

    @property
    def request(self) -> str:
        """Return the user's first words."""
        return next((it.text for it in self.messages if it.role == "user" and it.text), "")

    @property
    def final_answer(self) -> str:
        """Return the assistant's last words that led to no call of their own, or failing that its last words."""
        said = [it for it in reversed(self.messages) if it.role == "assistant" and it.text]
        return next((it.text for it in said if not it.calls), said[0].text if said else "")

    @property
    def ends_in_an_answer(self) -> bool:
        last = next((it for it in reversed(self.messages) if it.role != "system"), None)
        return bool(last and last.role == "assistant" and last.text and not last.calls)


Fact = tuple[str, Any]
"""A fact is the name and the value of a field that speaks of a run's task or outcome."""

# These names are in lower case and without underscores, as `plain_name` gives them.
_TASK = ("taskid", "instanceid", "datasetitemid", "experimentitemid", "referenceexampleid", "task")
_TRIAL = ("trial", "trialid", "repeat", "epoch")
REWARD = {"reward", "success", "issuccess", "succeeded", "pass", "passed", "resolved", "isresolved", "solved"}
REWARD |= {"correct", "iscorrect"}
_STATUS = {"status", "exitstatus", "terminationreason", "stopreason", "finishreason", "outcome", "verdict"}
_ERROR = {"error", "errors", "errormessage", "exception", "iserror", "failed", "crashed", "timedout", "exitcode"}
_ERROR |= {"truncated"}
_FINISHED = {"completed", "finished", "ok"}
# These may hold anything, such as the answer itself, so they count only as a word of failure.
_VAGUE = {"state", "result", "subtype"}
ABOUT_THEIR_HOLDER = {*_STATUS, *_ERROR, *_FINISHED, *_VAGUE, "score"}
"""On a span inside a run, these facts speak of that span alone."""
_FACTS = {*_TASK, *_TRIAL, *REWARD, *ABOUT_THEIR_HOLDER}
_HOLDERS = ("metadata", "info", "extra", "reward_info", "rewards", "result", "evaluation", "outcome")
# Under these, a name such as `errors` is only a count, so nothing but a reward is read.
_HOLDERS_OF_REWARDS = ("metrics", "scores", "grade")
_FAILED = re.compile(r"fail(?:ed|ure)?|error(?:ed|_\w+)?|crashed|timed?[ _]?out|aborted|cancell?ed|killed", re.I)
_NO_ERROR = ("", "0", "false", "none", "null", "[]", "{}")


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """An API writes traceId where a file export writes trace_id, and CSV headers are read in lower case."""
    return name.lower().replace("_", "")


def run_facts(fields: dict[str, Any]) -> list[Fact]:
    """Return the facts among these fields, and those in a mapping such as their `metadata`."""
    layers = [*(mapping(fields[name]) for name in _HOLDERS if name in fields), fields]
    scores = [mapping(fields[name]) for name in _HOLDERS_OF_REWARDS if name in fields]
    facts = [it for layer in layers for it in layer.items() if plain_name(it[0]) in _FACTS]
    return facts + [it for layer in scores for it in layer.items() if plain_name(it[0]) in REWARD]


def describe_run(trace: Trace, facts: list[Fact]) -> Trace:
    """Put the facts into the trace. Every outcome is kept, so that grading can see when two of them disagree."""
    if not facts:
        return trace
    names = {plain_name(name): value for name, value in facts if isinstance(value, str | int | float)}
    trace.task = text(first(names, *_TASK)) or trace.task
    trace.trial = whole_number(first(names, *_TRIAL))
    for name, value in facts:
        key, said = plain_name(name), text(value)
        if key in REWARD and (name, value) not in trace.rewards:
            trace.rewards.append((name, value))
        elif key == "outcome" and run_facts(mapping(value)):
            continue  # The facts inside it are in the list too.
        elif (key in _STATUS and said) or (key in _VAGUE and _FAILED.fullmatch(said)):
            trace.statuses.append(said)
        elif (key in _ERROR and said.lower() not in _NO_ERROR) or (key in _FINISHED and said.lower() == "false"):
            trace.error = trace.error or (f"its `{name}` is {said.lower()}" if isinstance(value, int) else said)
    if not trace.rewards:
        trace.rewards = [it for it in facts if plain_name(it[0]) == "score"]
    return trace


def token_counts(usage: Any) -> tuple[int | None, int | None]:
    """Return the input and the output tokens."""
    usage = mapping(usage)
    sent = first(usage, "input_tokens", "prompt_tokens", "inputTokens", "promptTokens", "promptTokenCount", "input")
    written = first(
        usage,
        "output_tokens",
        "completion_tokens",
        "outputTokens",
        "completionTokens",
        "candidatesTokenCount",
        "output",
    )
    return whole_number(sent), whole_number(written)
