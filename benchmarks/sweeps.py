"""Start-up, pull requests and scale: python -m benchmarks.sweeps [start_up] [pull_requests] [scale] [--since COMMIT]"""

import sys
import time
from statistics import mean, median

from tests.support.server import Server

from .common import CLI, PYTEST, SWEEP, measure, median_of, print_machine, row, table
from .projects import scratch_projects
from .workload import NINE_VARIANTS, REQUESTS_A_SAMPLE, scratch_project, varied_label


def start_up():
    table("start-up, median of 25", "time", "× bare pytest")
    with scratch_projects() as projects:
        for folder in projects.folders:
            (folder / "test_one.py").write_text("def test_one(): pass\n")
        commands = {
            "bare pytest, one empty test": [*PYTEST, "test_one.py"],
            "`--collect-only`": [*SWEEP, "--collect-only"],
            "`--dry`": [*SWEEP, "--dry"],
        }
        timings = {name: projects.time(25, command) for name, command in commands.items()}
    for name, timing in timings.items():
        row(name, timing.seconds, f"{timing.today.seconds / next(iter(timings.values())).today.seconds:.2f}")


def pull_requests():
    table("the shipped corpus at 3 samples, with `--reuse`", "requests", "seconds", "× bare pytest")
    sweep = [*SWEEP, "--samples", 3]
    gate = [*sweep, "--against", "corpus/baseline.json", "--reuse", "corpus/baseline.json"]
    with scratch_project() as folder, Server(varied_label, remember=False) as server:
        (folder / "test_one.py").write_text("def test_one(): pass\n")
        bare = median_of(15, [*PYTEST, "test_one.py"], folder).seconds

        def report(name, usages, requests):
            seconds = median(usage.seconds for usage in usages)
            row(name, requests, f"{seconds:.2f}", f"{seconds / bare:.1f}")

        report("the baseline", [measure(sweep, folder, server.environment, exit_codes=(0, 1))], server.count)
        measure([*CLI, "promote"], folder)
        before = server.count
        report(
            "no prompt touched, median of 15", [median_of(15, gate, folder, exit_codes=(0, 1))], server.count - before
        )
        variants = folder / "corpus" / "variants.yaml"
        variants.write_text(variants.read_text().replace("[role, register, verbs,", "[role, verbs, register,", 1))
        usages, counts = [], []
        for _ in range(10):
            before = server.count
            usages.append(measure(gate, folder, server.environment, exit_codes=(0, 1)))
            counts.append(server.count - before)
        spread = f"{mean(counts):.0f} ({min(counts)} to {max(counts)})"
        report("a harmless edit to one variant of ten, 10 runs", usages, spread)


def scale():
    table(
        "records",
        "sweep at 0 s",
        "a request",
        "memory",
        "`rescore`",
        "with a check changed",
        "`compare`",
        "`promote`",
        "`review`",
        "`latest.html` opens in",
    )
    for samples, sweeps, runs in ((1, 7, 15), (40, 3, 15), (400, 2, 5)):
        with scratch_projects() as projects, Server(varied_label, remember=False) as server:
            requests = samples * REQUESTS_A_SAMPLE
            sweep = projects.time(sweeps, [*NINE_VARIANTS, "--samples", samples], server.environment, (0, 1))
            assert server.count == requests * sweeps * len(projects.folders)
            commands = [
                [*CLI, "rescore"],
                lambda folder: [*CLI, "compare", *sorted(folder.glob("results/*.json"))[:2]],
                [*CLI, "promote"],
                [*CLI, "review", "--variants", "baseline,shipping"],
            ]
            offline = [projects.time(runs, command, exit_codes=(0, 1)).seconds for command in commands]
            for folder in projects.folders:
                with (folder / "corpus" / "variants.yaml").open("a") as variants:
                    variants.write("checks: {overlap: 0.6}\n")
            offline.insert(1, projects.time(3, [*CLI, "rescore"], exit_codes=(0, 1)).seconds)
            opening = _seconds_to_open(projects.folders[0] / "results" / "latest.html")
            each = 1000 * sweep.today.seconds / requests
            row(f"{requests:,}", sweep.seconds, f"{each:.2f} ms", sweep.memory, *offline, f"{opening:.2f} s")


def _seconds_to_open(report):
    from playwright.sync_api import sync_playwright

    from tests.support.browser import launch

    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.locator(".cell").first.wait_for()
        return time.perf_counter() - started


if __name__ == "__main__":
    print_machine()
    parts = (start_up, pull_requests, scale)
    for part in [it for it in parts if it.__name__ in sys.argv] or parts:
        part()
