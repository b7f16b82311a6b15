"""The commands that read a user's files: python -m benchmarks.commands [--huge-export] [--since COMMIT]"""

import json
import random
import shutil
import sys

from tests.support import experiments

from .common import CLI, ROOT, SWEEP, measure, print_machine, row, table
from .projects import scratch_projects
from .workload import scratch_project

RUNS_BY_SIZE = {1_000: 15, 10_000: 7, 100_000: 1}


def write_trajectories(path, runs):
    """Ten events a run, and a fifth of the runs fail."""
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
    """A Langfuse file export, in sessions of 20, with prompts of about 600 characters."""
    with path.open("w") as file:
        for number in range(generations):
            calls = "".join(
                f'- read({{"path":"src/m{number}/{at}.py"}}) → def load(): return cache[{at}]\n' for at in range(10)
            )
            fields = {"id": f"o{number}", "session_id": f"s{number // 20}", "type": "GENERATION"}
            fields |= {"start_time": "2026-08-01 09:00:00", "output": "Found the loaders"}
            print(json.dumps(fields | {"input": json.dumps([{"role": "user", "content": calls}])}), file=file)


def write_review(folder, pairs):
    """A key, and the votes of two reviewers."""
    draw, review = random.Random(1), "0" * 16
    items = [{"caseId": f"c{at // 10}", "stepId": "s", "sample": at, "challengerSide": "left"} for at in range(pairs)]
    key = {"schema": "activitylabels-review-key-v1", "review": review, "control": "a", "challenger": "b"}
    (folder / "key.json").write_text(json.dumps(key | {"identical": 0, "items": items}))
    for name in ("first", "second"):
        votes = [{"item": at, "choice": draw.choice(["left", "right", "tie"])} for at in range(pairs)]
        ballot = {"schema": "activitylabels-votes-v1", "review": review, "reviewer": name, "votes": votes}
        (folder / f"{name}.json").write_text(json.dumps(ballot))


def small_commands():
    table("command", "small input", "100 times larger")
    with scratch_projects() as projects:
        example, folder = ROOT / "examples" / "trajectories" / "runs.jsonl", projects.folders[0]
        published = folder / "summary.json"
        measure([*CLI, "evaluate", "--input", example, "--output", published, "--aggregate-only"], folder)
        summary = json.loads(published.read_bytes())

        def seconds(*command, **settings):
            return projects.time(15, [*CLI, *command], **settings).seconds

        def tally(scale):
            write_review(folder, 200 * scale)
            return seconds("tally", folder / "first.json", folder / "second.json", "--key", folder / "key.json")

        def verify(scale):
            copies = {str(number): summary["experiments"] for number in range(scale)}
            published.write_text(json.dumps(summary | {"experiments": copies}))
            return seconds("verify", published)

        row("`tally`, from 200 pairs", tally(1), tally(100))
        row("`verify`, from one experiment", verify(1), verify(100))
        row("`init`", seconds("init", before=lambda it: shutil.rmtree(it / "corpus")), "no input")
        row("`schemas`", seconds("schemas"), "no input")


def large_commands():
    with scratch_projects() as projects:
        trajectories, export = projects.folders[0] / "runs.jsonl", projects.folders[0] / "export.jsonl"

        def cell(size, *command, **settings):
            timing = projects.time(RUNS_BY_SIZE[size], command, **settings)
            return f"{timing.seconds}, {timing.memory}"

        table("runs or generations", "`evaluate`", "`--trajectories`", "`import`", "`--dry` on what was imported")
        for size in RUNS_BY_SIZE:
            write_trajectories(trajectories, size)
            write_export(export, size)
            row(
                f"{size:,}",
                cell(size, *CLI, "evaluate", "--input", trajectories, "--output", "out.json"),
                cell(size, *SWEEP, f"--trajectories={trajectories}", "--rootdir=.", "--cache-clear"),
                cell(size, *CLI, "import", export, before=lambda it: shutil.rmtree(it / "corpus" / "cases")),
                cell(size, *SWEEP, "--dry", "--variants", "baseline", "--cache-clear"),
            )


def huge_export():
    """Takes about five minutes, and a few GB of disk."""
    table("export", "generations", "CPU", "CPU for each MB", "memory")
    with scratch_project() as folder:
        export = folder / "export.jsonl"
        for generations in (52_000, 520_000):
            write_export(export, generations)
            shutil.rmtree(folder / "corpus" / "cases")
            usage, size = measure([*CLI, "import", export], folder), export.stat().st_size / 2**20
            figures = f"{usage.cpu_seconds:.0f} s", f"{usage.cpu_seconds / size:.2f} s", f"{usage.megabytes:.0f} MB"
            row(f"{size:.0f} MB", f"{generations:,}", *figures)


if __name__ == "__main__":
    print_machine()
    if "--huge-export" in sys.argv:
        huge_export()
    else:
        large_commands()
        small_commands()
