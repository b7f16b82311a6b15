"""Time the commands that read a user's files, and the functions that are called from Python.

python -m benchmarks.commands           # under 2 minutes
python -m benchmarks.commands --large   # 100,000 of each input
python -m benchmarks.commands --huge    # `grade` on a million labels: about 15 minutes, and 3 GB of disk
"""

import argparse
import contextlib
import json
import random
import shutil
import time
from statistics import median

import pytest_activitylabels
from tests.support import experiments
from tests.support.production import write_week

from .common import CLI, ROOT, SWEEP, measure, median_of, print_machine, row, table
from .workload import scratch_project


def write_trajectories(path, runs):
    """Each run has ten events, and a fifth of the runs fail."""
    names, draw = [f"task-{number}" for number in range(runs // 10)], random.Random(1)
    padding = [experiments.event(f"more-{at}", "tool_call", 4 + at, tool="lookup", text="x" * 60) for at in range(5)]
    head = {"manifest": experiments.manifest(names, 5), "tasks": map(experiments.task, names)}
    with path.open("w") as file:
        print(*experiments.as_lines(head), sep="\n", file=file)
        for name in names:
            for repeat in range(1, 6):
                for condition in ("baseline", "optimized"):
                    run = experiments.run(name, condition, repeat)
                    run["events"][-1]["citations"] *= draw.random() < 0.8
                    run["events"][1:1] = padding
                    print(json.dumps({"recordType": "run", "data": run}), file=file)


def write_export(path, generations):
    """Write a Langfuse file export, in sessions of 20, with prompts of about 600 characters."""
    with path.open("w") as file:
        for number in range(generations):
            calls = "".join(
                f'- read({{"path":"src/m{number}/{at}.py"}}) → def load(): return cache[{at}]\n' for at in range(10)
            )
            fields = {"id": f"o{number}", "session_id": f"s{number // 20}", "type": "GENERATION"}
            fields |= {"start_time": "2026-08-01 09:00:00", "output": "Found the loaders"}
            print(json.dumps(fields | {"input": json.dumps([{"role": "user", "content": calls}])}), file=file)


def write_review(folder, pairs):
    """Write a key, and the votes of two reviewers."""
    draw, review = random.Random(1), "0" * 16
    items = [{"caseId": f"c{at // 10}", "stepId": "s", "sample": at, "challengerSide": "left"} for at in range(pairs)]
    key = {"schema": "activitylabels-review-key-v1", "review": review, "control": "a", "challenger": "b"}
    (folder / "key.json").write_text(json.dumps(key | {"identical": 0, "items": items}))
    for name in ("first", "second"):
        votes = [{"item": at, "choice": draw.choice(["left", "right", "tie"])} for at in range(pairs)]
        ballot = {"schema": "activitylabels-votes-v1", "review": review, "reviewer": name, "votes": votes}
        (folder / f"{name}.json").write_text(json.dumps(ballot))


def figures(usage):
    return f"{usage.seconds:.2f} s, {usage.cpu_seconds:.2f} s of CPU, {usage.megabytes:.0f} MB"


def time_grade(sizes):
    """Each label has its tool call beside it in the export, and 2% of the labels are bad."""
    table("labels", "export", "`grade`", "CPU for each label")
    with scratch_project() as folder:
        shutil.rmtree(folder / "corpus")
        export = folder / "week.jsonl"
        for size in sizes:
            write_week(export, size, bad=size // 50)
            usage = median_of(3 if size < 10_000 else 1, [*CLI, "grade", export], folder)
            megabytes, each = export.stat().st_size / 2**20, usage.cpu_seconds / size * 1000
            row(f"{size:,}", f"{megabytes:,.1f} MB", figures(usage), f"{each:.2f} ms")


def time_readers(sizes):
    table("runs or generations", "`evaluate`", "`--trajectories`", "`import`", "`--dry` on what was imported")
    with scratch_project() as folder:
        trajectories, export = folder / "runs.jsonl", folder / "export.jsonl"
        commands = [
            [*CLI, "evaluate", "--input", trajectories, "--output", "out.json"],
            [*SWEEP, f"--trajectories={trajectories}", "--rootdir=.", "--cache-clear"],
            [*CLI, "import", export],
            [*SWEEP, "--dry", "--variants", "baseline", "--cache-clear"],
        ]
        for size in sizes:
            write_trajectories(trajectories, size)
            write_export(export, size)
            shutil.rmtree(folder / "corpus" / "cases")
            row(f"{size:,}", *(figures(measure(command, folder)) for command in commands))


def time_small_commands():
    table("command", "small input", "100 times larger")
    with scratch_project() as folder:
        example, published = ROOT / "examples" / "trajectories" / "runs.jsonl", folder / "summary.json"
        measure([*CLI, "evaluate", "--input", example, "--output", published, "--aggregate-only"], folder)
        summary = json.loads(published.read_bytes())

        def seconds(*command, runs=3):
            return f"{median_of(runs, [*CLI, *command], folder).seconds:.2f} s"

        def tally(scale):
            write_review(folder, 200 * scale)
            return seconds("tally", folder / "first.json", folder / "second.json", "--key", folder / "key.json")

        def verify(scale):
            copies = {str(number): summary["experiments"] for number in range(scale)}
            published.write_text(json.dumps(summary | {"experiments": copies}))
            return seconds("verify", published)

        row("`tally`, from 200 pairs", tally(1), tally(100))
        row("`verify`, from one experiment", verify(1), verify(100))
        row("`schemas`", seconds("schemas"), "no input")
        shutil.rmtree(folder / "corpus")
        row("`init`", seconds("init", runs=1), "no input")


def call_check_label(number, calls):
    """Every call has new input, so that no cache flatters it."""
    made = [
        {"tool": "read_config", "input": {"service": f"billing-{at}"}, "output": f"the timeout is {number} seconds"}
        for at in range(calls)
    ]
    return lambda: pytest_activitylabels.check_label(f"Found billing timeout at {number} seconds", calls=made)


def call_grade_trace(number, calls):
    messages = [{"role": "user", "content": f"Refund order {number}."}]
    for at in range(calls):
        made = {
            "id": f"call-{at}",
            "type": "function",
            "function": {"name": "refund", "arguments": f'{{"line": {at}}}'},
        }
        messages.append({"role": "assistant", "tool_calls": [made]})
        messages.append({"role": "tool", "tool_call_id": made["id"], "content": f"line {at} of {number} is refunded"})
    messages.append({"role": "assistant", "content": "The order is refunded."})
    return lambda: pytest_activitylabels.grade_trace(messages, {"required": ["refund"]})


INSTANT_MODEL = """
from pytest_activitylabels import Reply

def pytest_activitylabels_model(model_id):
    async def answer(request):
        return Reply("Found billing timeout at 30 seconds", 100, 10)

    return answer
"""


def call_run_sweep(number, cases):
    """The model answers at once, so the time is all the package's own."""
    call = {"tool": "read_config", "input": {"run": number}, "output": "the billing timeout is 30 seconds"}
    steps = {f"case-{at}": {"steps": [{"intent": f"Check service {at}.", "calls": [call]}]} for at in range(cases)}
    variants = {"short": {"instruction": "Write a header."}}
    return lambda: pytest_activitylabels.run_sweep(variants=variants, cases=steps, model="instant", samples=1)


FUNCTIONS = {
    "check_label": (call_check_label, "call", {1: 500, 12: 200}),
    "grade_trace": (call_grade_trace, "call", {3: 200, 1000: 5}),
    "run_sweep": (call_run_sweep, "case", {1: 9, 1000: 3}),
}
"""Each function has a maker of calls, the unit of its input, and how often each size of input is timed."""


def time_functions():
    """The first call of each size is not timed, since it pays for the imports."""
    table("function", "small input", "large input")
    for name, (prepare, unit, repeats) in FUNCTIONS.items():
        cells = []
        for size, times in repeats.items():
            prepare(0, size)()
            milliseconds = median(seconds_of(prepare(number, size)) for number in range(1, times + 1)) * 1000
            cells.append(f"{milliseconds:,.2f} ms ({size:,} {unit}{'s' * (size > 1)})")
        row(f"`{name}`", *cells)


def seconds_of(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--huge", action="store_true")
    arguments = parser.parse_args()
    print_machine()
    if arguments.huge:
        time_grade([1_000_000])
    elif arguments.large:
        time_grade([100_000])
        time_readers([100_000])
    else:
        time_grade([100, 10_000])
        time_readers([1_000, 10_000])
        time_small_commands()
        # These go last, because a child's peak memory starts from that of this process.
        with scratch_project() as project, contextlib.chdir(project):
            (project / "conftest.py").write_text(INSTANT_MODEL)
            time_functions()
