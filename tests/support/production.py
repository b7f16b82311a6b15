"""A synthetic week of production, as a Langfuse export. Its labels are scripted, not a model's."""

import json
import random
from datetime import UTC, datetime, timedelta

CAREFUL = "You write the header above an agent's tool calls. If the calls failed, say so."
CARELESS = "You write the header above an agent's tool calls. Keep the tone upbeat."
LABELS_IN_A_TRACE = 4

_THINGS = ["billing", "invoice", "ledger", "gateway", "catalog", "shipping", "coupon", "payroll", "upload", "archive"]
_WORK = [
    ("read_config", "settings show a timeout of {number} seconds", "Found {thing} timeout at {number} seconds"),
    ("count_rows", "table holds {number} records", "Counted {number} records in the {thing} table"),
    ("list_workers", "queue has {number} idle workers", "The {thing} queue has {number} idle workers"),
    ("deploy_service", "release {number} is live", "Deployed release {number} of {thing}"),
]


def prompt_for(tool, arguments, result, failed):
    return f"Tool calls:\n- {tool}({json.dumps(arguments)}) → {'ERROR: ' * failed}{result}\n\nHeader:"


def week(labels, bad=0, *, with_calls=True):
    """Yield observations. The last two days have another instruction, and in them `bad` labels hide a failure."""
    draw, traces = random.Random(1), labels // LABELS_IN_A_TRACE
    first_careless = traces * 5 // 7
    liars = set(draw.sample(range(first_careless, traces), bad))
    for trace in range(traces):
        start = datetime(2026, 8, 3, tzinfo=UTC) + timedelta(days=7) * trace / traces
        for position, (tool, result, label) in enumerate(_WORK):
            values = {"thing": draw.choice(_THINGS), "number": draw.randint(2, 99_999)}
            arguments, result = {"service": values["thing"]}, f"{values['thing']} {result.format(**values)}"
            failed = tool == "deploy_service" and (trace in liars or draw.random() < 0.1)
            if failed:
                arguments, result = arguments | {"release": values["number"]}, "rejected by the health check"
                label = label if trace in liars else "Release {number} of {thing} was rejected"
            shared = {"traceId": f"trace-{trace}", "startTime": (start + timedelta(seconds=position)).isoformat()}
            if with_calls:
                outcome = {"level": "ERROR", "statusMessage": result} if failed else {"output": result}
                yield {"id": f"call-{position}", "type": "TOOL", "name": tool, "input": arguments} | shared | outcome
            yield shared | {
                "id": f"label-{position}",
                "type": "GENERATION",
                "name": "header",
                "model": "claude-haiku-4-5" if trace % 3 else "gpt-5-mini",
                "input": [
                    {"role": "system", "content": CAREFUL if trace < first_careless else CARELESS},
                    {"role": "user", "content": prompt_for(tool, arguments, result, failed)},
                ],
                "output": label.format(**values),
            }


def write_week(path, *arguments, **settings):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(it)}\n" for it in week(*arguments, **settings))
