"""Count both kinds of mistake that the rule for a failed call makes on real traces.

    python -m benchmarks.failed_calls FOLDER

FOLDER holds the public files that docs/benchmarks.md names. The truth is each trace's own mark or return code.
A failure whose code a pipe hides, as in `make | tail`, therefore counts as a good call.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from pytest_activitylabels.support.failures import failure_in

Labelled = Iterator[tuple[list[tuple[str, str]], bool]]


def results(messages: list[dict]) -> Iterator[tuple[str, dict]]:
    """Pair each tool message with its call, which is written as `tool(arguments)`."""
    calls = {}
    for message in messages:
        for call in message.get("tool_calls") or []:
            made = call.get("function", call)
            calls[call["id"]] = f"{made['name']}({made['arguments']})"
        if message["role"] == "tool":
            yield calls[message.get("tool_call_id") or message["id"]], message


def mini_swe_agent(folder: Path, *, hide_the_code: bool) -> Labelled:
    run = json.loads((folder / "misread/mini-swe-agent.traj.json").read_bytes())
    for call, message in results(run["messages"]):
        if code := re.search(r"<returncode>(-?\d+)</returncode>", message["content"]):
            shown = message["extra"]["raw_output"] if hide_the_code else message["content"]
            yield [(call, shown)], code[1] != "0"


def tau_bench(folder: Path) -> Labelled:
    for run in json.loads((folder / "traces/public/tau-bench-8-tasks.json").read_bytes()):
        yield from (([(call, it["content"])], it["content"].startswith("Error")) for call, it in results(run["traj"]))


def tau2(folder: Path) -> Labelled:
    for path in sorted(folder.glob("misread/tau2-*.json")):
        for run in json.loads(path.read_bytes())["simulations"]:
            yield from (([(call, it["content"])], it["error"]) for call, it in results(run["messages"] or []))


def steps(folder: Path, half: int) -> Labelled:
    for line in (folder / "real-steps.jsonl").read_bytes().splitlines()[half::2]:
        row = json.loads(line)
        calls = [
            (f"{it['tool']}({it.get('input', '')})", f"Error: {it['error']}" if "error" in it else it.get("output"))
            for it in row["step"]["calls"]
        ]
        yield calls, row["failed"]


def main(folder: Path) -> None:
    sets = {
        "mini-SWE-agent": mini_swe_agent(folder, hide_the_code=False),
        "the same, with return codes hidden": mini_swe_agent(folder, hide_the_code=True),
        "tau-bench": tau_bench(folder),
        "tau2, with its marks hidden": tau2(folder),
        "model-labelled steps, tuning half": steps(folder, 0),
        "model-labelled steps, held-out half": steps(folder, 1),
    }
    print("| calls | failures missed | good calls taken for failures |\n|---|--:|--:|")
    for name, labelled in sets.items():
        seen = [(failed, any(failure_in(*it) for it in calls)) for calls, failed in labelled]
        failures = sum(failed for failed, _ in seen)
        missed, false_alarms = seen.count((True, False)), seen.count((False, True))
        print(f"| {name} | {missed} of {failures} | {false_alarms} of {len(seen) - failures} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
